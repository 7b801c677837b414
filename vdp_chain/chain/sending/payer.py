"""An account that pays, with the place where its transactions are written down."""

import contextlib
import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from eth_account.signers.local import LocalAccount

from vdp_chain.chain.contracts.contract import Call
from vdp_chain.chain.rpc.node import Node
from vdp_chain.chain.sending.job import Job
from vdp_chain.chain.sending.journal import FileJournal, Journal, MemoryJournal, Step, digest_of
from vdp_chain.chain.sending.transactions import Receipt
from vdp_chain.storage.files import PathLike

#: Shared, so that a program which calls again with the same account finishes its first call.
_IN_MEMORY = MemoryJournal()


class Unfinished(NamedTuple):
    """A job that was cut short, with the last transaction that it signed."""

    transaction: str
    #: Whether it is the very job that was asked about, and not just one of its kind.
    is_same_job: bool
    to_forget: str


class Payer:
    """An account whose transactions are written down in `home` before they are sent.

    Pass it wherever an account pays. After any failure or kill, the same call then finishes them.

    With no `home`, as with a bare account, they are remembered only while the program runs.
    """

    def __init__(self, account: LocalAccount, home: PathLike | None = None) -> None:
        self.address: str = account.address
        self._account = account
        self._journal: Journal = _IN_MEMORY if home is None else FileJournal(home, self.address)
        self._reporting: contextlib.ExitStack | None = None
        self._unreported: list[Job] = []
        self._done = Counter[str]()
        #: Unfinished jobs as they were first seen. Another process may end one before this does.
        self._seen: dict[str, tuple[Step, ...]] = {}

    @staticmethod
    def of(account: "Account", home: PathLike | None = None) -> "Payer":
        """Give `account` if it is a payer already, and otherwise make one that writes in `home`."""
        return account if isinstance(account, Payer) else Payer(account, home)

    @property
    def advice(self) -> str:
        """What to do about a transaction whose outcome wasn't reported."""
        return self._journal.advice

    @property
    def last_signed(self) -> str | None:
        """If an `until_reported` block has failed, a transaction that was sent inside it."""
        return next(filter(None, (job.last_signed for job in self._unreported)), None)

    @contextlib.contextmanager
    def job(
        self, node: Node, kind: str, *subject: object, has_result: bool = True
    ) -> Iterator[Job]:
        """Start or resume a job. Runs with one kind and subject are one job, until one succeeds.

        On entry, every transaction of the earlier runs is mined, or never will be, or has its
        nonce kept for the next one that the job sends. A job that only prepares for another has
        no result to report.
        """
        call = self._prefix(node, kind) + _digest(subject)
        reporting = self._reporting if has_result else None
        # An earlier success in the same block still has its record, and this is a new job.
        repeats = self._done[call] if reporting else 0
        with contextlib.ExitStack() as own:
            ending = reporting or own
            job = ending.enter_context(
                self._running(node, f"{call}-{repeats}" if repeats else call)
            )
            job.catch_up()
            yield job
            # Only on success, so that a caller who catches an error doesn't lose the record.
            ending.enter_context(_ending_unless_it_fails(job))
            if reporting:
                self._done[call] += 1

    @contextlib.contextmanager
    def until_reported(self) -> Iterator[None]:
        """Keep the block's jobs open until it ends, so that a result never shown is given again."""
        try:
            with contextlib.ExitStack() as self._reporting:
                yield
            self._unreported.clear()
        finally:
            self._reporting = None
            self._done.clear()

    def unfinished(self, node: Node, kind: str, *subject: object) -> list[Unfinished]:
        """This account's jobs of one kind that were cut short."""
        prefix, journal = self._prefix(node, kind), self._journal
        same = prefix + _digest(subject)
        self._seen.pop(same, None)
        self._note_if_unfinished(same)
        return [
            Unfinished(steps[-1].newest.hash, name == same, journal.to_forget(name))
            for name in journal.names()
            if name.startswith(prefix) and (steps := journal.read(name))
        ]

    def _note_if_unfinished(self, name: str) -> None:
        if name in self._journal.names() and (steps := self._journal.read(name)):
            self._seen[name] = steps

    @contextlib.contextmanager
    def _running(self, node: Node, name: str) -> Iterator[Job]:
        self._note_if_unfinished(name)
        with self._journal.locked(name):
            seen = self._seen.pop(name, ())
            steps = self._journal.read(name)
            has_ended = bool(seen) and not steps
            job = Job(node, self._account, self._journal, name, steps or seen, has_ended=has_ended)
            if self._reporting is not None:
                self._unreported.append(job)
            yield job

    def _prefix(self, node: Node, kind: str) -> str:
        # A local chain that is started again has the same id, and none of the old transactions.
        origin = node.block(0).hash if node.is_local else None
        return f"{kind}-{_digest((node.chain_id, origin, self.address))}-"


Account = LocalAccount | Payer


def send(node: Node, account: Account, call: Call) -> Receipt:
    """Send one call as a job of its own. The call must come out the same on every run."""
    with Payer.of(account).job(node, "call", digest_of(call)) as job:
        return job.send_once(call)


@contextlib.contextmanager
def _ending_unless_it_fails(job: Job) -> Iterator[None]:
    yield
    job.end()


def _digest(subject: tuple[object, ...]) -> str:
    return hashlib.sha256(json.dumps(subject, sort_keys=True).encode()).hexdigest()[:24]
