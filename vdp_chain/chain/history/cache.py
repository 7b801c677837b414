"""The SQLite file in which history is kept. It holds public data, and losing it costs only time."""

import contextlib
import sqlite3
import threading
import weakref
from collections.abc import Iterator
from pathlib import Path

from vdp_chain.chain.rpc.errors import NodeError
from vdp_chain.errors import VdpError
from vdp_chain.storage.files import make_private_folder

_VERSION = 1
_BUSY_SECONDS = 30
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
#: SQLite's name for a temporary file that nobody else can open.
_TEMPORARY = ""
_TABLES = f"""
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS logged (
    kind TEXT, subject TEXT, ordinal INTEGER, data BLOB,
    block INTEGER, position INTEGER, block_hash TEXT, transaction_hash TEXT,
    PRIMARY KEY (block, position, kind)
);
CREATE INDEX IF NOT EXISTS by_subject ON logged (kind, subject, ordinal, block, position);
CREATE TABLE IF NOT EXISTS scanned (is_bulky INTEGER PRIMARY KEY, low INTEGER, high INTEGER);
CREATE TABLE IF NOT EXISTS served (
    kind TEXT, subject TEXT, ordinal INTEGER, data BLOB, PRIMARY KEY (kind, subject, ordinal)
);
CREATE TABLE IF NOT EXISTS nullifiers (
    scope TEXT PRIMARY KEY, digest BLOB, skipped_for TEXT, is_finished INTEGER, tags BLOB
);
CREATE TABLE IF NOT EXISTS inputs (survey INTEGER PRIMARY KEY, words TEXT);
CREATE TABLE IF NOT EXISTS anchors (name TEXT PRIMARY KEY, block INTEGER, hash TEXT);
PRAGMA user_version = {_VERSION};
"""


class Cache:
    """The history's database, which threads may share.

    Made on first use. Without a `path`, or where that can't be used, it lasts for this run.
    """

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None

    @contextlib.contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Hold the connection for one block, and commit unless that raises."""
        with self._lock:
            try:
                if self._connection is None:
                    self._connection = self._open()
                    weakref.finalize(self, self._connection.close)
                with self._connection:
                    yield self._connection
            except sqlite3.Error as error:
                raise self._failure(error) from None

    def anchor(self, name: str) -> tuple[int, str] | None:
        """Give the number and hash of the block on which the data kept under `name` depends."""
        with self.transaction() as kept:
            found = kept.execute("SELECT block, hash FROM anchors WHERE name = ?", [name])
            return next(found, None)

    def set_anchor(self, name: str, block: int, block_hash: str) -> None:
        """Note that the data kept under `name` holds only while the chain has this block."""
        with self.transaction() as kept:
            kept.execute("REPLACE INTO anchors VALUES (?, ?, ?)", [name, block, block_hash])

    def _open(self) -> sqlite3.Connection:
        if self._path is not None:
            with contextlib.suppress(OSError, VdpError, sqlite3.Error):
                make_private_folder(self._path.parent.parent)
                make_private_folder(self._path.parent)
                try:
                    return _connect(self._path)
                except sqlite3.Error as error:
                    if not self._remove_if_damaged(error):
                        raise
                    return _connect(self._path)
        self._path = None
        return _connect(_TEMPORARY)

    def _failure(self, error: sqlite3.Error) -> NodeError:
        """Describe a database error as a NodeError, since it says nothing of any survey or issuer."""
        place = self._path or "a temporary file"
        if self._remove_if_damaged(error):
            message = f"The history kept in {place} was damaged, and has been removed. Try again."
            return NodeError("damaged-file", message)
        return NodeError("unwritable-file", f"Can't keep the chain's history in {place}: {error}.")

    def _remove_if_damaged(self, error: sqlite3.Error) -> bool:
        if self._path is None or getattr(error, "sqlite_errorcode", None) not in _DAMAGED:
            return False
        if self._connection is not None:
            self._connection.close()
            self._connection = None
        for suffix in ("", "-wal", "-shm"):
            Path(f"{self._path}{suffix}").unlink(missing_ok=True)
        return True


def _connect(path: Path | str) -> sqlite3.Connection:
    with contextlib.ExitStack() as on_failure:
        connection = sqlite3.connect(path, _BUSY_SECONDS, check_same_thread=False)
        on_failure.callback(connection.close)
        if connection.execute("PRAGMA user_version").fetchone()[0] > _VERSION:
            raise VdpError("newer-format", "A later release keeps its history there.")
        connection.executescript(_TABLES)
        on_failure.pop_all()
    return connection
