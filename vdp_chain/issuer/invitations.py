"""Invitations, and the CSV file that carries them to whoever sends them out."""

import contextlib
import csv
import hashlib
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import sqlalchemy as sa

from vdp_chain.errors import VdpError
from vdp_chain.issuer.tables import deliveries
from vdp_chain.protocol.identity.link import LinkedSurvey, encrypted_server_url, invitation_link
from vdp_chain.roster.reader import Person
from vdp_chain.storage.database import Database
from vdp_chain.storage.files import KIB, PathLike, write_bytes
from vdp_chain.text import folded, quoted, spreadsheet_cell

_COLUMNS = ("id", "code", "link")
_LONGEST_HEADER = 64 * KIB


@dataclass(frozen=True, slots=True)
class Invitation:
    """One person's id in the roster, and the code with which they can enrol."""

    id: str
    #: Good for one credential. The issuer keeps only its hash.
    code: str = field(repr=False)
    #: Only `Issuer.reinvite` sets it, given a `url`. Other links go straight into their file.
    link: str | None = field(default=None, repr=False, compare=False)


class Outbox:
    """Keeps a file of codes and the database's hashes of them in step, through any crash.

    Codes can't be had again, so their file is on disk before they are stored. A crash in between
    leaves a file of codes that don't work. A marker names that file, so that running the command
    again replaces it, while any other file is left alone.
    """

    def __init__(self, database: Database, folder: Path) -> None:
        self._database = database
        self._markers = folder / "unconfirmed"

    @contextlib.contextmanager
    def transaction(
        self,
        issuer: int,
        out: PathLike | None,
        url: str | None,
        survey: LinkedSurvey | None,
        listed: Mapping[str, Person],
    ) -> Iterator[tuple[sa.Connection, list[Invitation]]]:
        """Open a transaction that commits only once the invitations in its list are in `out`."""
        server = None if url is None else encrypted_server_url(url)
        if survey is not None and server is None:
            raise VdpError("invalid-url", "Only a link can name a survey, so pass --url too.")
        kept = _kept_columns(listed)
        invitations: list[Invitation] = []
        digest = None
        try:
            with self._database.writing() as connection:
                if out is not None:
                    self._check_replaceable(connection, Path(out))
                yield connection, invitations
                if out is not None:
                    content = self._csv(issuer, invitations, server, survey, listed, kept)
                    digest = hashlib.sha256(content).hexdigest()
                    write_bytes(self._markers / digest, b"", private=True)
                    write_bytes(out, content, private=True)
                    connection.execute(
                        deliveries.insert().prefix_with("OR IGNORE"), {"sha256": digest}
                    )
        finally:
            if out is not None and digest is not None:
                self._settle(Path(out), digest)

    def _csv(
        self,
        issuer: int,
        invitations: Iterable[Invitation],
        server: str | None,
        survey: LinkedSurvey | None,
        listed: Mapping[str, Person],
        kept: Sequence[str],
    ) -> bytes:
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow([*_COLUMNS, *map(spreadsheet_cell, kept)])
        for each in invitations:
            link = invitation_link(server, issuer, each.code, survey) if server else ""
            cells = dict(listed[each.id].kept) if kept else {}
            further = (spreadsheet_cell(cells.get(name, "")) for name in kept)
            writer.writerow((spreadsheet_cell(each.id), each.code, link, *further))
        return text.getvalue().encode()

    def _check_replaceable(self, connection: sa.Connection, out: Path) -> None:
        if not out.exists() or (out.is_file() and out.stat().st_size == 0):
            return
        digest = _digest_of(out)
        if digest is not None and _is_only_a_header(out):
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
        """Deletes the file if its codes were never stored, and then its marker.

        It asks the database, because an exception can arrive just after the commit has succeeded.
        """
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


def _is_only_a_header(path: Path) -> bool:
    with path.open("rb") as file:
        columns = file.readline(_LONGEST_HEADER).decode(errors="replace").rstrip().split(",")
        return tuple(columns[: len(_COLUMNS)]) == _COLUMNS and not file.read(1)


def _kept_columns(listed: Mapping[str, Person]) -> list[str]:
    names = list(dict.fromkeys(name for person in listed.values() for name, _ in person.kept))
    for name in names:
        if folded(name) in _COLUMNS:
            raise VdpError(
                "name-clash",
                f"The invitations file has its own column {quoted(name)}. To keep the roster's "
                "too, rename it there.",
            )
    return names
