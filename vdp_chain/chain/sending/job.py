"""One thing that a command does on chain, in one transaction or several, over one run or more."""

import logging
import threading
import time
from collections.abc import Iterable

from eth_account.signers.local import LocalAccount

from vdp_chain.chain.contracts.contract import Call
from vdp_chain.chain.rpc.errors import NodeError, chain_moved
from vdp_chain.chain.rpc.node import Node
from vdp_chain.chain.sending.journal import Attempt, Journal, Step, digest_of
from vdp_chain.chain.sending.transaction_status import (
    Attempts,
    MinedWithoutReceipt,
    Status,
    confirmed_status_of,
)
from vdp_chain.chain.sending.transactions import (
    Receipt,
    awaited,
    broadcast,
    check_funds,
    estimate_gas,
    funds_needed,
    market_fees,
    outbidding,
    sign,
)
from vdp_chain.errors import VdpError

_log = logging.getLogger(__name__)

#: How long to wait for a transaction to be mined.
_MINING_SECONDS = 600
#: How long to wait in silence, and then between looks at what it is waiting for.
_QUIET_SECONDS = 5
#: How long to go on asking a node that keeps failing.
_OUTAGE_SECONDS = 60
#: How long to go on offering, and looking for, a transaction that the node has refused.
_REFUSAL_SECONDS = 15
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.005, 2
_NONCE_ATTEMPTS = 30

_choosing_a_nonce = threading.Lock()


class Job:
    """Sends a job's transactions, each written down first so that a later run can finish it."""

    def __init__(
        self,
        node: Node,
        account: LocalAccount,
        journal: Journal,
        name: str,
        steps: Iterable[Step],
        *,
        has_ended: bool,
    ) -> None:
        #: Another run ended it after `steps` were read, and may have sent more than they show.
        self._has_ended = has_ended
        self._node = node
        self._account = account
        self._journal = journal
        self._name = name
        self._steps = list(steps)
        #: An earlier run's step that is going nowhere. The next `send` takes over its nonce.
        self._stalled: Step | None = None
        #: What earlier runs got mined, in order, each by the digest of its call.
        self._earlier: list[tuple[str, Receipt]] = []

    @property
    def earlier(self) -> list[Receipt]:
        """The transactions of earlier runs that succeeded."""
        return [receipt for _, receipt in self._earlier]

    @property
    def last_signed(self) -> str | None:
        """The newest transaction that may have taken effect."""
        return self._steps[-1].newest.hash if self._steps else None

    def catch_up(self) -> None:
        """Follow earlier runs' transactions to their ends, so that the caller reads their effects."""
        for step in list(self._steps):
            outcome = self._follow(step, stop_if_stalled=step is self._steps[-1])
            if isinstance(outcome, Status) and outcome is not Status.DISPLACED:
                self._stalled = step
            elif isinstance(outcome, Receipt) and outcome.succeeded:
                mined = next(each for each in step.attempts if each.hash == outcome.transaction)
                self._earlier.append((mined.call, outcome))
            else:
                self._replace(step, None)

    def made_earlier(self, call: Call) -> Receipt | None:
        """Give the receipt of this very call, if an earlier run has already made it."""
        return dict(self._earlier).get(digest_of(call))

    def send_once(self, call: Call) -> Receipt:
        """Send the call, unless an earlier run has made it. Either way, give its receipt."""
        return self.made_earlier(call) or self.send(call)

    def send(self, call: Call) -> Receipt:
        """Simulate the call, write it down, send it, and wait until it is mined.

        If an earlier run's transaction turns up in its place, the receipt is that one's. If another
        program with the same account takes the nonce, the call is sent again with the next.
        """
        if self._has_ended:
            raise VdpError(
                "finished-elsewhere",
                "Another run of the same command finished while this one waited, so this one sent "
                "nothing. See that run's result.",
            )
        if self._steps:
            self.check_earlier_steps(self._node.nonce(self._account.address))
        for _ in range(_NONCE_ATTEMPTS):
            with _choosing_a_nonce:
                step = self._sign(call)
                refusal = self._offer(step)
            outcome = self._follow(step, refusal=refusal, is_taken=refusal is None)
            if isinstance(outcome, Receipt) and outcome.succeeded:
                return outcome
            self._replace(step, None)
            if isinstance(outcome, Receipt):
                # Something changed after the simulation. Simulating again usually says what.
                estimate_gas(self._node, self._account.address, call)
                raise VdpError(
                    "reverted", f"Transaction {outcome.transaction} was mined, but failed."
                )
        raise VdpError(
            "account-busy",
            f"Other transactions from {self._account.address} keep taking the nonce. Try again.",
        )

    def check_earlier_steps(self, first_nonce: int = 0) -> dict[str, Receipt]:
        """Give the steps' current receipts, by hash. Any that a reorg took out is sent again."""
        receipts = {}
        for step in self._steps:
            if step is not self._stalled and step.nonce >= first_nonce:
                outcome = self._follow(step)
                if not isinstance(outcome, Receipt) or not outcome.succeeded:
                    raise chain_moved()
                receipts[outcome.transaction] = outcome
        return receipts

    def end(self) -> None:
        """Forget the job, so that the same command from now on is a new one."""
        self._journal.write(self._name, ())
        self._steps = []

    def _sign(self, call: Call) -> Step:
        node, sender, stalled = self._node, self._account.address, self._stalled
        check_funds(node, sender, call.value)
        gas, fees = estimate_gas(node, sender, call), market_fees(node)
        since, nonce = node.block().number, node.nonce(sender, "pending")
        # A node that lags, or a reorg, can make a nonce of this job's look free again.
        nonce = max([nonce, *(step.nonce + 1 for step in self._steps if step is not stalled)])
        if stalled is not None:
            if nonce < stalled.nonce:
                raise self._behind_a_gap(stalled)
            since, nonce = stalled.since, stalled.nonce
            if stalled.newest.fees.is_priced_out(node.block()):
                fees = fees.at_least(outbidding(stalled.newest.fees))
        check_funds(node, sender, funds_needed(node, call, gas, fees))
        signed = sign(self._account, node.chain_id, call, nonce, gas, fees)
        attempt = Attempt(
            hash=signed.hash,
            raw=signed.raw.hex(),
            call=digest_of(call),
            most_fee=fees.most,
            tip=fees.tip,
        )
        others = [each for each in stalled.attempts if each != attempt] if stalled else []
        step = Step(nonce=nonce, since=since, attempts=(*others, attempt))
        self._replace(stalled, step)
        self._stalled = None
        return step

    def _replace(self, old: Step | None, new: Step | None) -> None:
        steps = [step for step in (*self._steps, new) if step is not None and step is not old]
        if not self._has_ended:
            self._journal.write(self._name, tuple(steps))
        self._steps = steps

    def _offer(self, step: Step) -> NodeError | None:
        """Broadcast a step, and return any error: it doesn't prove that the node didn't take it."""
        try:
            broadcast(self._node, step.newest)
        except NodeError as error:
            return error
        return None

    def _follow(
        self,
        step: Step,
        *,
        refusal: NodeError | None = None,
        is_taken: bool = False,
        stop_if_stalled: bool = False,
    ) -> Receipt | Status:
        """Wait for its receipt, or for it to be displaced. Every error names its hash.

        `refusal` and `is_taken` say how offering it went. With `stop_if_stalled` it also returns
        if the node doesn't have the transaction, or holds it at a price that can't be mined.
        """
        started = last_heard = last_explained = time.monotonic()
        pause, cause = _SHORTEST_PAUSE, None
        attempts = Attempts(self._account.address, step.nonce, step.hashes)
        while True:
            try:
                status = confirmed_status_of(self._node, attempts, step.since)
                if (
                    stop_if_stalled
                    and isinstance(status, Status)
                    and self._has_stalled(step, status)
                ):
                    return status
                last_heard = time.monotonic()
            except NodeError as error:
                if time.monotonic() - last_heard > _OUTAGE_SECONDS:
                    raise self._pending(
                        step, f"the node can't say what became of it. {error}"
                    ) from None
                status = Status.PENDING
            if isinstance(status, Receipt) or status is Status.DISPLACED:
                return status
            if isinstance(status, MinedWithoutReceipt):
                raise self._without_a_receipt(status)
            if status is Status.UNTRACEABLE:
                raise self._untraceable(step)
            if status is Status.UNSEEN:
                if refusal and not is_taken and time.monotonic() - started > _REFUSAL_SECONDS:
                    raise self._refused(step, refusal)
                refusal = self._offer(step)
                is_taken |= refusal is None
            is_sent = is_taken or status is not Status.UNSEEN
            if is_sent and time.monotonic() - last_explained >= _QUIET_SECONDS:
                cause, last_explained = self._explain(step, cause), time.monotonic()
            if time.monotonic() - started > _MINING_SECONDS:
                raise self._pending(step, f"it still waits for {self._explain(step, cause)}.")
            time.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE)

    def _explain(self, step: Step, last_said: str | None) -> str:
        """Give what a step waits for, and log that if it has changed."""
        try:
            cause = awaited(self._node, self._account.address, step.nonce, step.newest.fees)
        except NodeError:
            cause = f"the node at {self._node.name} to answer"
        if cause != last_said:
            _log.warning("Transaction %s was sent, and waits for %s.", step.newest.hash, cause)
        return cause

    def _has_stalled(self, step: Step, status: Status) -> bool:
        if status in (Status.PENDING, Status.OTHER_PENDING):
            return step.newest.fees.is_priced_out(self._node.block())
        return status is Status.UNSEEN

    def _pending(self, step: Step, cause: str) -> VdpError:
        sent = f"Transaction {step.newest.hash} was sent, but {cause}"
        return VdpError("transaction-pending", f"{sent}\n{self._journal.advice}")

    def _refused(self, step: Step, refusal: NodeError) -> VdpError:
        unseen = f"It shows no sign of transaction {step.newest.hash}."
        return VdpError(refusal.code, f"{refusal}\n{unseen} {self._journal.advice}")

    def _without_a_receipt(self, mined: MinedWithoutReceipt) -> VdpError:
        return VdpError(
            "transaction-untraceable",
            f"An earlier run's transaction {mined.transaction} was mined in block "
            f"{mined.block}, but the node at {self._node.name} has no receipt for it. Use another node.",
        )

    def _untraceable(self, step: Step) -> VdpError:
        return VdpError(
            "transaction-untraceable",
            f"An earlier run signed transaction {' or '.join(step.hashes)}, and the node at "
            f"{self._node.name} lacks the history to say whether it was mined. Use another node; "
            f"or look it up, and if you want to start afresh, {self._journal.to_forget(self._name)}.",
        )

    def _behind_a_gap(self, step: Step) -> VdpError:
        return VdpError(
            "transaction-pending",
            f"An earlier run signed transaction {step.newest.hash} with nonce {step.nonce}, and the "
            f"node lacks the transactions of {self._account.address} that come before it. It could "
            "still be mined after them. Use another node, or send them again; or if this chain was "
            f"rolled back, {self._journal.to_forget(self._name)}.",
        )
