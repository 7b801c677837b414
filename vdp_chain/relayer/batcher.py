"""Chooses which queued responses go next, and settles those that needn't or can't be sent."""

from typing import NamedTuple

from vdp_chain.chain.connection import Chain
from vdp_chain.chain.events import Accepted
from vdp_chain.chain.rpc.node import Block
from vdp_chain.errors import VdpError
from vdp_chain.protocol.response import Response
from vdp_chain.protocol.survey import SurveyState
from vdp_chain.relayer.holding import is_due
from vdp_chain.relayer.policy import RelayPolicy
from vdp_chain.relayer.queue import Backlog, Queue, Waiting

#: A response is given up after this many reverted batches. Six halvings take a batch of 64 down
#: to one response, which then has three tries alone.
_MOST_FAILURES = 9


class Choice(NamedTuple):
    #: Empty if nothing should be sent now.
    batch: list[Response]
    #: Whether some responses were confirmed or failed without being sent.
    has_settled_any: bool


class Batcher:
    def __init__(self, chain: Chain, queue: Queue, policy: RelayPolicy) -> None:
        self._chain = chain
        self._node = chain.node
        self._queue = queue
        self._policy = policy

    def choose(self, backlog: Backlog, head: Block, most: int) -> Choice:
        """One survey's next batch, of at most `most` responses."""
        state = self._state(backlog, head)
        if state is not None and state.status == "open" and not self._is_due(backlog, state):
            return Choice([], has_settled_any=False)
        waiting = self._queue.next_waiting(backlog.scope, self._policy.batch_size)
        if state is None:
            # The survey is missing at this head. That means a reorg only if the node has reached
            # the blocks at which the responses were accepted; otherwise it is just behind.
            if any(item.received_block > head.number for item in waiting):
                return Choice([], has_settled_any=False)
            reason = f"Survey {backlog.survey} was reorged away. Review it, and answer again."
            self._queue.fail(_nullifiers(waiting), reason, head)
            return Choice([], has_settled_any=True)

        fresh = self._without_counted(waiting, state, head)
        try:
            state.check_open()
        except VdpError as ended:
            self._queue.fail(_nullifiers(fresh), ended.message, head)
            return Choice([], has_settled_any=True)
        if hopeless := [item for item in fresh if item.failures >= _MOST_FAILURES]:
            self._queue.fail(_nullifiers(hopeless), "Its transactions keep reverting.", head)
            return Choice([], has_settled_any=True)

        # Each failure halves the batch, until the response that causes them is alone.
        failures = fresh[0].failures if fresh else 0
        room = state.room - len(self._queue.sent(backlog.scope))
        size = min(max(1, self._policy.batch_size >> failures), most, max(room, 0))
        batch = [item.response for item in fresh if item.failures == failures][:size]
        return Choice(batch, has_settled_any=len(fresh) < len(waiting))

    def _state(self, backlog: Backlog, head: Block) -> SurveyState | None:
        """None if the survey doesn't exist at `head`, or another survey now has its number."""
        if backlog.survey > self._chain.surveys.count(head.number):
            return None
        state = self._chain.surveys.state(backlog.survey, head.number)
        return state if state.inputs.scope == backlog.scope else None

    def _is_due(self, backlog: Backlog, state: SurveyState) -> bool:
        return is_due(backlog, state, self._node.now(), self._policy)

    def _without_counted(
        self, waiting: list[Waiting], state: SurveyState, head: Block
    ) -> list[Waiting]:
        """Confirm the responses that the contract has already counted, and return the rest."""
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


def _nullifiers(waiting: list[Waiting]) -> list[int]:
    return [item.response.nullifier for item in waiting]
