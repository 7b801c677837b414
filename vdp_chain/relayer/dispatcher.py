"""Turns queued responses into transactions, when they are due and worth sending."""

import logging
import time

from eth_account.signers.local import LocalAccount

from vdp_chain.chain.connection import Chain
from vdp_chain.chain.contract import Call
from vdp_chain.chain.events import Accepted
from vdp_chain.chain.rpc.errors import NodeError, NodeRefusedError
from vdp_chain.chain.rpc.node import Block
from vdp_chain.chain.transactions import (
    GAS_CAP,
    Fees,
    check_funds,
    estimate_gas,
    market_fees,
    sign,
)
from vdp_chain.errors import VdpError
from vdp_chain.protocol.response import Response
from vdp_chain.protocol.survey import SurveyState
from vdp_chain.relayer.journal import Journal, attempt_now
from vdp_chain.relayer.policy import RelayPolicy
from vdp_chain.relayer.queue import Backlog, Queue, Waiting
from vdp_chain.relayer.tracker import Tracker

_log = logging.getLogger(__name__)

_MOST_IN_FLIGHT = 4
# Enough for a batch to be halved down to one response, and for that to fail twice more.
_MOST_FAILURES = 9
# A recipient can use little gas when simulated and all that it may when mined. Spare gas is free.
_SPARE_GAS_PER_RESPONSE = 100_000
_FAULTS_OF_A_RESPONSE = {"invalid-proof", "over-gas-cap", "reverted"}


class Dispatcher:
    def __init__(
        self,
        chain: Chain,
        queue: Queue,
        journal: Journal,
        tracker: Tracker,
        account: LocalAccount,
        policy: RelayPolicy,
    ) -> None:
        self._chain = chain
        self._node = chain.node
        self._queue = queue
        self._journal = journal
        self._tracker = tracker
        self._account = account
        self._policy = policy

    def run(self) -> bool:
        """At most one batch for each survey. Returns whether anything left the queue."""
        moved, setback = False, None
        for backlog in self._queue.backlogs():
            try:
                moved |= self._serve(backlog)
            except VdpError as error:
                # One survey's trouble doesn't hold up the others.
                setback = error
        self._fill_nonce_gap()
        if setback := setback or self._tracker.refusal:
            raise setback
        return moved

    def _serve(self, backlog: Backlog) -> bool:
        head = self._node.block()
        state = self._state(backlog, head)
        if state is not None and state.status == "open" and not self._is_due(backlog, state):
            return False
        waiting = self._queue.next_waiting(backlog.scope, self._policy.batch_size)
        if state is None:
            # A node that has merely fallen behind doesn't know the survey either.
            if any(item.received_block > head.number for item in waiting):
                return False
            reason = f"Survey {backlog.survey} was reorged away. Review it, and answer again."
            self._queue.fail(_nullifiers(waiting), reason, head)
            return True

        fresh = self._without_counted(waiting, state, head)
        try:
            state.check_open()
        except VdpError as ended:
            self._queue.fail(_nullifiers(fresh), ended.message, head)
            return True
        if hopeless := [item for item in fresh if item.failures >= _MOST_FAILURES]:
            self._queue.fail(_nullifiers(hopeless), "Its transactions keep reverting.", head)
            return True

        # Each failure halves the batch, until the response that causes them is alone.
        failures = fresh[0].failures if fresh else 0
        room = state.room - len(self._queue.sent(backlog.scope))
        size = min(
            max(1, self._policy.batch_size >> failures), self._tracker.batch_limit, max(room, 0)
        )
        batch = [item.response for item in fresh if item.failures == failures][:size]
        return (bool(batch) and self._send(batch, head)) or len(fresh) < len(waiting)

    def _state(self, backlog: Backlog, head: Block) -> SurveyState | None:
        if backlog.survey > self._chain.surveys.count(head.number):
            return None
        state = self._chain.surveys.state(backlog.survey, head.number)
        return state if state.inputs.scope == backlog.scope else None

    def _is_due(self, backlog: Backlog, state: SurveyState) -> bool:
        policy = self._policy
        return (
            backlog.size >= min(policy.batch_size, state.room)
            or time.time() - backlog.oldest >= policy.wait
            or state.closes_at - self._node.now() <= policy.deadline_margin
        )

    def _without_counted(
        self, waiting: list[Waiting], state: SurveyState, head: Block
    ) -> list[Waiting]:
        surveys = self._chain.surveys
        spent = surveys.spent(state.id, _nullifiers(waiting), head.number)
        counted = [item for item in waiting if item.response.nullifier in spent]
        if counted:
            since = min(item.received_block for item in counted)
            found = {
                int.from_bytes(event.nullifier): log.transaction
                for event, log in surveys.events(Accepted, state.id, head.number, since)
            }
            self._queue.confirm({each: found.get(each) for each in _nullifiers(counted)}, head)
        return [item for item in waiting if item not in counted]

    def _send(self, responses: list[Response], head: Block) -> bool:
        held, nonce = self._held_nonces(), self._next_nonce("pending")
        while nonce in held:
            nonce += 1
        if len(held) >= _MOST_IN_FLIGHT and nonce > max(held):
            return False
        fees = self._affordable_fees(head)
        while True:
            try:
                call, gas = self._priced(responses, fees)
                return self._begin(call, nonce, gas, fees, [each.nullifier for each in responses])
            except VdpError as error:
                is_outage = isinstance(error, NodeError) and not isinstance(error, NodeRefusedError)
                if len(responses) > 1 and not is_outage:
                    # Fewer may fit the gas cap, the balance, or leave out the one at fault.
                    responses = responses[: len(responses) // 2]
                elif error.code in _FAULTS_OF_A_RESPONSE:
                    self._queue.fail([responses[0].nullifier], error.message, self._node.block())
                    return True
                else:
                    raise

    def _priced(self, responses: list[Response], fees: Fees) -> tuple[Call, int]:
        call = self._chain.surveys.submit_batch(responses)
        gas = estimate_gas(self._node, self._account.address, call)
        gas = min(gas + len(responses) * _SPARE_GAS_PER_RESPONSE, GAS_CAP)
        check_funds(self._node, self._account.address, gas * fees.most)
        return call, gas

    def _affordable_fees(self, head: Block) -> Fees:
        market, ceiling = market_fees(self._node), self._policy.max_gas_price
        base_fee = head.base_fee or 0
        if base_fee >= ceiling:
            raise VdpError(
                "gas-too-dear", "Gas costs more than the highest price allowed, so responses wait."
            )
        return Fees(min(market.most, ceiling), min(market.tip, ceiling - base_fee))

    def _begin(self, call: Call, nonce: int, gas: int, fees: Fees, nullifiers: list[int]) -> bool:
        address = self._account.address
        attempt = attempt_now(
            sign(self._account, self._node.chain_id, call, nonce, gas, fees), fees
        )
        batch = self._journal.begin(address, nonce, call, gas, attempt, nullifiers)
        if batch is None:
            return False
        _log.info("Sending %d responses with nonce %d.", len(nullifiers), nonce)
        self._tracker.push(batch)
        return True

    def _next_nonce(self, block: str) -> int:
        return self._node.number("eth_getTransactionCount", self._account.address, block)

    def _held_nonces(self) -> dict[int, float]:
        """Each nonce of this account that awaits mining, and when it was first signed for."""
        return {
            batch.nonce: batch.attempts[0].signed_at
            for batch in self._journal.unmined()
            if batch.sender == self._account.address
        }

    def _fill_nonce_gap(self) -> None:
        """A free nonce below a held one blocks it, so it gets a transaction that does nothing."""
        held = self._held_nonces()
        if not held or (nonce := self._next_nonce("latest")) in held or nonce > max(held):
            return
        # The node may hold someone else's transaction there, or may just be counting past the gap.
        waited = time.time() - min(held.values())
        if self._next_nonce("pending") == nonce or waited > self._policy.stuck_after:
            call = Call(self._account.address, b"")
            gas = estimate_gas(self._node, self._account.address, call)
            self._begin(call, nonce, gas, self._affordable_fees(self._node.block()), [])


def _nullifiers(waiting: list[Waiting]) -> list[int]:
    return [item.response.nullifier for item in waiting]
