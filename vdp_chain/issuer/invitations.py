"""Invitations, and the CSV file that carries them to whoever sends them out."""

import contextlib
import csv
import hashlib
import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import sqlalchemy as sa

from vdp_chain.errors import VdpError
from vdp_chain.issuer.tables import deliveries
from vdp_chain.protocol.link import LinkedSurvey, invitation_link, server_url
from vdp_chain.storage.database import Database
from vdp_chain.storage.files import PathLike, write_bytes
from vdp_chain.text import spreadsheet_cell

_HEADER = b"id,code,link\n"


@dataclass(frozen=True, slots=True)
class Invitation:
    id: str
    #: Good for one credential. The issuer keeps only its hash.
    code: str = field(repr=False)


class Outbox:
    """Keeps a file of codes and the database's hashes of them in step, through any crash.

    Codes can't be had again, so their file is on disk before they are stored. A crash in between
    leaves a file of codes that don't work. A marker names that file, so that running the command
    again replaces it, while any other file is left alone.
    """

    def __init__(self, database: Database, folder: Path, issuer: int) -> None:
        self._database = database
        self._markers = folder / "unconfirmed"
        self._issuer = issuer

    @contextlib.contextmanager
    def transaction(
        self, out: PathLike | None, url: str | None, survey: LinkedSurvey | None
    ) -> Iterator[tuple[sa.Connection, list[Invitation]]]:
        """It commits only once the invitations that are added to the list are in `out`."""
        server = None if url is None else server_url(url)
        if survey is not None and server is None:
            raise VdpError("invalid-url", "Only a link can name a survey, so pass --url too.")
        invitations: list[Invitation] = []
        digest = None
        try:
            with self._database.writing() as connection:
                if out is not None:
                    self._check_replaceable(connection, Path(out))
                yield connection, invitations
                if out is not None:
                    content = _csv(invitations, self._issuer, server, survey)
                    digest = hashlib.sha256(content).hexdigest()
                    write_bytes(self._markers / digest, b"", private=True)
                    write_bytes(out, content, private=True)
                    connection.execute(
                        deliveries.insert().prefix_with("OR IGNORE"), {"sha256": digest}
                    )
        finally:
            if out is not None and digest is not None:
                self._settle(Path(out), digest)

    def _check_replaceable(self, connection: sa.Connection, out: Path) -> None:
        if not out.exists() or (out.is_file() and out.stat().st_size == 0):
            return
        digest = _digest_of(out)
        if digest == hashlib.sha256(_HEADER).hexdigest():
            return
        if (
            digest is None
            or not (self._markers / digest).exists()
            or _is_stored(connection, digest)
        ):
            raise VdpError(
                "file-exists",
                f"{out} exists, and may hold codes that can't be had again. Choose another name.",
            )

    def _settle(self, out: Path, digest: str) -> None:
        """Asks the database, for an interruption may come just after the commit."""
        with self._database.reading() as connection:
            if not _is_stored(connection, digest) and _digest_of(out) == digest:
                out.unlink()
        (self._markers / digest).unlink(missing_ok=True)


def _is_stored(connection: sa.Connection, digest: str) -> bool:
    return connection.scalar(deliveries.select().where(deliveries.c.sha256 == digest)) is not None


def _digest_of(path: Path) -> str | None:
    with contextlib.suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return None


def _csv(
    invitations: Iterable[Invitation], issuer: int, server: str | None, survey: LinkedSurvey | None
) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        (
            spreadsheet_cell(each.id),
            each.code,
            invitation_link(server, issuer, each.code, survey) if server else "",
        )
        for each in invitations
    )
    return _HEADER + text.getvalue().encode()
