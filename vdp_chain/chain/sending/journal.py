"""Where transactions are written down: in a party's home, or for a program with none, in memory."""

import contextlib
import hashlib
import logging
import threading
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, ClassVar, Protocol

from filelock import FileLock, Timeout
from pydantic import Field

from vdp_chain.chain.contracts.contract import Call
from vdp_chain.chain.sending.transactions import Fees, SignedTransaction
from vdp_chain.errors import VdpError
from vdp_chain.protocol.values import Uint256
from vdp_chain.storage.documents import Document, Model
from vdp_chain.storage.files import MIB, PathLike, make_private_folder

_log = logging.getLogger(__name__)
#: The records of the jobs that this process is working on.
_running_here: list[Path] = []

_Hash = Annotated[str, Field(pattern=r"^0x[0-9a-f]{64}$")]


class Attempt(Model):
    """A signed transaction, as the journal stores it."""

    hash: _Hash
    raw: Annotated[str, Field(pattern=r"^([0-9a-f]{2})+$", repr=False)]
    #: The digest of its call, by which a later run knows the step that it was for.
    call: str
    most_fee: Uint256
    tip: Uint256

    @property
    def transaction(self) -> SignedTransaction:
        """The attempt in the form that is broadcast."""
        return SignedTransaction(self.hash, bytes.fromhex(self.raw), Fees(self.most_fee, self.tip))


class Step(Model):
    """One nonce, and every transaction that was signed with it, the newest last."""

    nonce: Annotated[int, Field(ge=0)]
    #: The newest block when the first was signed. None of them can be in an earlier one.
    since: Annotated[int, Field(ge=0)]
    attempts: Annotated[tuple[Attempt, ...], Field(min_length=1)]

    @property
    def newest(self) -> SignedTransaction:
        """The transaction that was signed last, which is the one to broadcast."""
        return self.attempts[-1].transaction

    @property
    def hashes(self) -> list[str]:
        """The attempts' hashes, the newest first."""
        return [attempt.hash for attempt in reversed(self.attempts)]


class Record(Document):
    """A job that has signed something, and whose result nobody has been told yet."""

    KIND: ClassVar[str] = "sending record"
    SIZE_LIMIT: ClassVar[int] = 64 * MIB
    PRIVATE: ClassVar[bool] = True

    steps: tuple[Step, ...]


class Journal(Protocol):
    """A store of unfinished jobs' steps, by the job's name."""

    #: Ends every message about a transaction whose outcome wasn't reported.
    advice: str

    def locked(self, name: str) -> contextlib.AbstractContextManager[Any]:
        """Give a lock that keeps other threads and processes from working on this job."""

    def names(self) -> list[str]:
        """List the jobs that a new run with the same name should finish.

        Not those that this process is running: two threads that make one call mean it twice.
        """

    def read(self, name: str) -> tuple[Step, ...]:
        """Give a job's steps, or none if it has no record."""

    def write(self, name: str, steps: tuple[Step, ...]) -> None:
        """Replace a job's steps. With no steps, its record is removed."""

    def to_forget(self, name: str) -> str:
        """What a person can do to make vdp forget a job."""


class FileJournal:
    """A journal with a private file for each job, which outlasts the process."""

    advice = "Running the same command again finishes it, and pays nothing twice."

    def __init__(self, home: PathLike, account: str) -> None:
        make_private_folder(Path(home))
        self._folder = make_private_folder(Path(home, "sending"))
        # A lock's file stays behind. Named after a job, it could tie this home to a response.
        self._lock = FileLock(self._folder / f"{account}.lock", mode=0o600)

    @contextlib.contextmanager
    def locked(self, name: str) -> Iterator[None]:
        """Hold the account's file lock, waiting for any other command that has it."""
        try:
            try:
                self._lock.acquire(timeout=0)
            except Timeout:
                _log.warning("Waiting for another command that sends from this account.")
                self._lock.acquire()
        except OSError as error:
            raise VdpError(
                "unwritable-file", f"Can't write in {self._folder}: {error.strerror}."
            ) from None
        running = self._path(name).resolve()
        _running_here.append(running)
        try:
            yield
        finally:
            _running_here.remove(running)
            self._lock.release()

    def names(self) -> list[str]:
        """List the jobs that have a file, apart from those that this process is running."""
        records = self._folder.resolve().glob("*.json")
        return sorted(path.stem for path in records if path not in _running_here)

    def read(self, name: str) -> tuple[Step, ...]:
        """Load a job's steps. A damaged file is an error, since ignoring it could pay twice."""
        path = self._path(name)
        try:
            return Record.load(path).steps
        except VdpError as error:
            if error.code == "file-not-found":
                return ()
            if error.code != "damaged-file":
                raise
        raise VdpError(
            "damaged-file",
            f"{path} records an earlier run's transactions, and is damaged. Look up what that "
            "account has sent, and then delete the file.",
        )

    def write(self, name: str, steps: tuple[Step, ...]) -> None:
        """Save a job's steps durably, or with none delete its file."""
        if steps:
            Record(steps=steps).save(self._path(name))
        else:
            self._path(name).unlink(missing_ok=True)

    def to_forget(self, name: str) -> str:
        """Say which file to delete."""
        return f"delete {self._path(name)}"

    def _path(self, name: str) -> Path:
        return self._folder / f"{name}.json"


class MemoryJournal:
    """A journal that lasts only as long as the process."""

    advice = "Only this run of the program knows of it. Look it up before another, which could pay twice."

    def __init__(self) -> None:
        self._records: dict[str, tuple[Step, ...]] = {}
        self._locks = weakref.WeakValueDictionary[str, "threading.RLock"]()
        self._making_a_lock = threading.Lock()

    def locked(self, name: str) -> contextlib.AbstractContextManager[Any]:
        """Give the job's thread lock, which exists only while someone holds or awaits it."""
        with self._making_a_lock:
            return self._locks.setdefault(name, threading.RLock())

    def names(self) -> list[str]:
        """List the recorded jobs that no thread is running."""
        return sorted(name for name in list(self._records) if name not in self._locks)

    def read(self, name: str) -> tuple[Step, ...]:
        """Give a job's remembered steps, if any."""
        return self._records.get(name, ())

    def write(self, name: str, steps: tuple[Step, ...]) -> None:
        """Remember a job's steps, or with none forget it."""
        if steps:
            self._records[name] = steps
        else:
            self._records.pop(name, None)

    def to_forget(self, name: str) -> str:
        """Say to restart, which empties this journal."""
        return "restart this program"


def digest_of(call: Call) -> str:
    """Hash a call's address, value and data, so that a later run can recognise it."""
    return hashlib.sha256(f"{call.to} {call.value} ".encode() + call.data).hexdigest()
