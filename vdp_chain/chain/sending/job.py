"""One thing that a command does on chain, in one transaction or several, over one run or more."""

import threading
import time

from eth_account.signers.local import LocalAccount

from vdp_chain.chain.contract import Call
from vdp_chain.chain.rpc.errors import NodeError
from vdp_chain.chain.rpc.node import Node
from vdp_chain.chain.sending.fate import Fate, fate_of
from vdp_chain.chain.sending.journal import Attempt, Journal, Step, digest_of
from vdp_chain.chain.transactions import (
    Receipt,
    broadcast,
    check_funds,
    estimate_gas,
    market_fees,
    sign,
)
from vdp_chain.errors import VdpError

#: How long to go on looking at a transaction that is waiting to be mined,
_MINING_SECONDS = 600
#: at a node that fails,
_OUTAGE_SECONDS = 60
#: and at one that has refused a transaction, in case it took it all the same.
_REFUSAL_SECONDS = 15
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.005, 2
_NONCE_ATTEMPTS = 30

_choosing_a_nonce = threading.Lock()


class Job:
    def __init__(self, node: Node, account: LocalAccount, journal: Journal, name: str) -> None:
        self._node = node
        self._account = account
        self._journal = journal
        self._name = name
        self._steps = list(journal.read(name))
        #: An earlier run's step that no node is known to have. The next `send` takes its nonce.
        self._unseen: Step | None = None
        #: What earlier runs got mined, in order, each by the digest of its call.
        self._earlier: list[tuple[str, Receipt]] = []

    @property
    def earlier(self) -> list[Receipt]:
        """The transactions of earlier runs that succeeded."""
        return [receipt for _, receipt in self._earlier]

    @property
    def last_signed(self) -> str | None:
        """The newest transaction that may have taken effect."""
        return self._steps[-1].hashes[0] if self._steps else None

    def catch_up(self) -> None:
        """Find out what became of earlier runs' transactions, so that the chain's state tells."""
        for step in list(self._steps):
            outcome = self._follow(step, may_leave_unseen=step is self._steps[-1])
            if outcome is Fate.UNSEEN:
                self._unseen = step
            elif isinstance(outcome, Receipt) and outcome.succeeded:
                mined = next(each for each in step.attempts if each.hash == outcome.transaction)
                self._earlier.append((mined.call, outcome))
            else:
                self._replace(step, None)

    def send_once(self, call: Call) -> Receipt:
        """As `send`, unless an earlier run has already made this very call."""
        return dict(self._earlier).get(digest_of(call)) or self.send(call)

    def send(self, call: Call) -> Receipt:
        """Simulate the call, write it down, send it, and wait until it is mined.

        If an earlier run's transaction turns up in its place, the receipt is that one's. If another
        program with the same account takes the nonce, the call is sent again with the next.
        """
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

    def end(self) -> None:
        """Forget it, so that the same command from now on is a new job."""
        self._journal.write(self._name, ())
        self._steps = []

    def _sign(self, call: Call) -> Step:
        node, sender, unseen = self._node, self._account.address, self._unseen
        check_funds(node, sender, call.value)
        gas, fees = estimate_gas(node, sender, call), market_fees(node)
        check_funds(node, sender, call.value + gas * fees.most)
        since, nonce = node.block().number, node.nonce(sender, "pending")
        if unseen is not None:
            if nonce < unseen.nonce:
                raise self._behind_a_gap(unseen)
            since, nonce = unseen.since, unseen.nonce
        signed = sign(self._account, node.chain_id, call, nonce, gas, fees)
        attempt = Attempt(hash=signed.hash, raw=signed.raw.hex(), call=digest_of(call))
        others = [each for each in unseen.attempts if each != attempt] if unseen else []
        step = Step(nonce=nonce, since=since, attempts=(*others, attempt))
        self._replace(unseen, step)
        self._unseen = None
        return step

    def _replace(self, old: Step | None, new: Step | None) -> None:
        steps = [step for step in (*self._steps, new) if step is not None and step is not old]
        self._journal.write(self._name, tuple(steps))
        self._steps = steps

    def _offer(self, step: Step) -> NodeError | None:
        """An error here doesn't mean that the node didn't take it, so it is only kept."""
        try:
            broadcast(self._node, step.attempts[-1].transaction)
        except NodeError as error:
            return error
        return None

    def _follow(
        self,
        step: Step,
        *,
        refusal: NodeError | None = None,
        is_taken: bool = False,
        may_leave_unseen: bool = False,
    ) -> Receipt | Fate:
        """Its receipt, or DISPLACED, or UNSEEN if that is allowed. Any error names its hash."""
        started = last_heard = time.monotonic()
        pause = _SHORTEST_PAUSE
        while True:
            try:
                fate, last_heard = (
                    fate_of(self._node, self._account.address, step),
                    time.monotonic(),
                )
            except NodeError as error:
                if time.monotonic() - last_heard > _OUTAGE_SECONDS:
                    raise _pending(step, f"the node can't say what became of it. {error}") from None
                fate = Fate.WAITING
            if isinstance(fate, Receipt) or fate is Fate.DISPLACED:
                return fate
            if fate is Fate.UNTRACEABLE:
                raise self._untraceable(step)
            if fate is Fate.UNSEEN:
                if may_leave_unseen:
                    return fate
                if refusal and not is_taken and time.monotonic() - started > _REFUSAL_SECONDS:
                    raise _refused(step, refusal)
                refusal = self._offer(step)
                is_taken |= refusal is None
            if time.monotonic() - started > _MINING_SECONDS:
                raise _pending(step, "it isn't mined yet.")
            time.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE)

    def _untraceable(self, step: Step) -> VdpError:
        return VdpError(
            "transaction-untraceable",
            f"An earlier run signed transaction {step.hashes[0]}, and the node at "
            f"{self._node.name} lacks the history to say whether it was mined. Use another node; "
            f"or look it up, and if you want to start afresh, {self._journal.to_forget(self._name)}.",
        )

    def _behind_a_gap(self, step: Step) -> VdpError:
        return VdpError(
            "transaction-pending",
            f"An earlier run signed transaction {step.hashes[0]} with nonce {step.nonce}, and the "
            f"node lacks the transactions of {self._account.address} that come before it. It could "
            "still be mined after them. Use another node, or send them again; or if this chain was "
            f"rolled back, {self._journal.to_forget(self._name)}.",
        )


#: Ends every message about a transaction whose outcome wasn't reported.
RUN_IT_AGAIN = "Running the same command again finishes it, and pays nothing twice."


def _pending(step: Step, cause: str) -> VdpError:
    return VdpError(
        "transaction-pending", f"Transaction {step.hashes[0]} was sent, but {cause}\n{RUN_IT_AGAIN}"
    )


def _refused(step: Step, refusal: NodeError) -> VdpError:
    return VdpError(
        refusal.code, f"{refusal}\nIt shows no sign of transaction {step.hashes[0]}. {RUN_IT_AGAIN}"
    )
