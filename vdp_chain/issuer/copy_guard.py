"""Keeps a restored or copied home from signing, since it can't know what the original has signed.

The database names the one place where it may be changed, and counts its changes. Three files beside
it bear that out:

- An *anchor* is an empty file that is never touched again. A place's id is a hash of the anchor's
  inode and change time. A reboot or a rename of the folder keeps both, and no program that copies
  files can set them. So a copy of the home, even at the same path, is another place.
- A *change record* repeats the count after each commit. So an older database that is put into the
  same place is behind its record. A crash can only leave the database ahead, which is harmless.
- A *stamp* is like an anchor, but each record names a new one. So a restore that leaves the anchor
  alone, and writes an older database and its record into today's files, lacks that record's stamp.

A disk or a virtual machine that is rolled back whole passes every check.
"""

import contextlib
import hashlib
import re
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar

import sqlalchemy as sa
from filelock import BaseFileLock, FileLock

from vdp_chain.errors import VdpError
from vdp_chain.issuer.migrations import MIGRATIONS
from vdp_chain.issuer.tables import custody
from vdp_chain.storage.database import Database
from vdp_chain.storage.documents import Document
from vdp_chain.storage.files import copy_proof_mark, write_bytes

_ANCHORS = "anchor-*"
_RECORDS = "changes-*.json"
_STAMPS = "changes-{place}-*.stamp"
_ID_DIGITS = 20
_CHECK_DIGITS = 4


class _ChangeRecord(Document):
    KIND: ClassVar[str] = "change record"
    PRIVATE: ClassVar[bool] = True

    changes: int
    #: A running server would otherwise go on with a file that another has replaced.
    database_inode: int
    stamp: str


class GuardedDatabase(Database):
    """The issuer's database. `writing` refuses unless it is the original, and up to date."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, "issuer", MIGRATIONS)
        self._path, self._folder = path, path.parent

    def adopt_if_unguarded(self) -> None:
        """Take a home from a release that kept no record to be the original."""
        with self.reading() as connection:
            is_unguarded = self._is_unguarded(connection)
        if is_unguarded:
            with self.writing():
                pass

    def check_is_original(self) -> None:
        """Raise `issuer-behind` if this home was restored, copied or moved."""
        with super().writing() as connection:
            self._checked_place(connection)

    @contextlib.contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """Open a transaction if this is the original, and record the change once it commits."""
        with super().writing() as connection:
            is_new = self._is_unguarded(connection)
            place = new_place(self._folder) if is_new else self._checked_place(connection)
            yield connection
            changes = _count_change(connection, place)
        self._record(place, changes)

    @contextlib.contextmanager
    def recovering(self) -> Iterator[sa.Connection]:
        """A transaction that makes this home the original, whatever it was before."""
        with super().writing() as connection:
            yield connection
            place = new_place(self._folder)
            changes = _count_change(connection, place)
        self._record(place, changes)
        self._forget_places(but=place)

    def move_to(self, place: str) -> None:
        """Hand the database over, so that from now on it can be changed only at that place."""
        place = place.strip().lower()
        if not re.fullmatch("[0-9a-f]+", place) or place != _with_check(place[:_ID_DIGITS]):
            raise VdpError(
                "invalid-place",
                "That isn't what `vdp issuer prepare-move` printed, so nothing was changed. "
                "Copy all of it.",
            )
        with super().writing() as connection:
            # A run that was cut short may have made this change already.
            if connection.scalar(sa.select(custody.c.place)) != place:
                self._checked_place(connection)
                _count_change(connection, place)
        self._empty_journal()
        self._forget_places(but=place)

    def _is_unguarded(self, connection: sa.Connection) -> bool:
        has_place = connection.execute(custody.select()).first() is not None
        return not has_place and not any(self._folder.glob(_RECORDS))

    def _checked_place(self, connection: sa.Connection) -> str:
        # Cached pages would hide a file that was overwritten under a running server.
        connection.exec_driver_sql("PRAGMA shrink_memory")
        stored = connection.execute(custody.select()).first()
        if stored is None or stored.place not in map(_place_of, self._folder.glob(_ANCHORS)):
            raise self._refusal("was restored, copied or moved, or its files' permissions were set")
        with self._record_lock():
            record = self._read_record(stored.place)
            stamps = list(map(_place_of, self._stamps(stored.place)))
        if record is not None and (
            stored.changes < record.changes
            or record.database_inode != self._path.stat().st_ino
            or record.stamp not in stamps
        ):
            raise self._refusal("has had its database replaced")
        return str(stored.place)

    def _record(self, place: str, changes: int) -> None:
        """Write the change record for a commit, with a new stamp.

        This ends before the caller lets a credential out, so the record covers every one.
        """
        self._empty_journal()
        with self._record_lock():
            # Another process may have committed later and got here first.
            earlier = self._read_record(place)
            if earlier is None or earlier.changes < changes:
                # The earlier stamps go last, so that a crash leaves the record with its own.
                spent = self._stamps(place)
                stamp = _new_mark(self._folder, _STAMPS.format(place=place))
                inode = self._path.stat().st_ino
                record = _ChangeRecord(changes=changes, database_inode=inode, stamp=stamp)
                record.save(self._record_path(place))
                for each in spent:
                    each.unlink()

    def _record_lock(self) -> BaseFileLock:
        return FileLock(self._folder / "changes.lock", mode=0o600)

    def _stamps(self, place: str) -> list[Path]:
        return list(self._folder.glob(_STAMPS.format(place=place)))

    def _empty_journal(self) -> None:
        """Empty SQLite's journal, which it would otherwise lay over a restored file.

        That would give the file today's count. This doesn't wait for another program's read to end.
        The next change then empties it.
        """
        with self._writer, self._connection() as connection:
            patience = connection.exec_driver_sql("PRAGMA busy_timeout").scalar_one()
            connection.exec_driver_sql("PRAGMA busy_timeout = 0")
            try:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
            finally:
                connection.exec_driver_sql(f"PRAGMA busy_timeout = {patience}")

    def _forget_places(self, *, but: str) -> None:
        # The anchors go first, because a place with no record would take any database.
        for anchor in self._folder.glob(_ANCHORS):
            if _place_of(anchor) != but:
                anchor.unlink()
        for record in self._folder.glob(_RECORDS):
            if record != self._record_path(but):
                record.unlink()
        for stamp in self._stamps("*"):
            if not stamp.match(_STAMPS.format(place=but)):
                stamp.unlink()

    def _read_record(self, place: str) -> _ChangeRecord | None:
        """Load a place's change record. None until the first change is made there."""
        path = self._record_path(place)
        return _ChangeRecord.load(path) if path.exists() else None

    def _record_path(self, place: str) -> Path:
        return self._folder / _RECORDS.replace("*", place)

    def _refusal(self, cause: str) -> VdpError:
        return VdpError(
            "issuer-behind",
            f"The issuer in {self._folder.parent} {cause}. It may not know all that has been "
            "signed, so it signs and changes nothing.\n"
            "If a newer home exists, use that one. Otherwise run `vdp issuer recover`.",
        )


def new_place(folder: Path) -> str:
    """Make an anchor in this folder, and give the id of the place."""
    return _new_mark(folder, _ANCHORS)


def _new_mark(folder: Path, pattern: str) -> str:
    """Make an anchor or a stamp, and give its id."""
    mark = folder / pattern.replace("*", secrets.token_hex(16))
    write_bytes(mark, b"", private=True)
    return _place_of(mark)


def _place_of(anchor: Path) -> str:
    return _with_check(_digest(copy_proof_mark(anchor))[:_ID_DIGITS])


def _with_check(digits: str) -> str:
    """Add check digits, since a move to a mistyped place would leave no home that can sign."""
    return digits + _digest(digits)[:_CHECK_DIGITS]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _count_change(connection: sa.Connection, place: str) -> int:
    changes = int(connection.scalar(sa.select(custody.c.changes)) or 0) + 1
    connection.execute(custody.delete())
    connection.execute(custody.insert().values(place=place, changes=changes))
    return changes
