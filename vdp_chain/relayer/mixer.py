"""Decides when a mixed survey's held responses leave, and which of them.

Responses leave only as a whole mix, in one write to the queue, so no kill can split one. A mix may
take many transactions. They tell nothing, as the queue has forgotten the order of arrival by then.
"""

import secrets
from collections.abc import Callable

from vdp_chain.chain.connection import Chain
from vdp_chain.chain.rpc.node import Block
from vdp_chain.protocol.defaults import MAX_BATCH
from vdp_chain.protocol.relaying.mixing import last_mix_at, next_mix
from vdp_chain.protocol.survey.survey import SurveyState
from vdp_chain.relayer.holding import present_time
from vdp_chain.relayer.queue import Backlog, Queue

#: Confirms those of these responses that the contract has counted already, and gives the rest.
WithoutCounted = Callable[[list[int], Backlog, Block], list[int]]


class Mixer:
    """Releases held responses in mixes, and a last one as the deadline or the places run out."""

    def __init__(self, chain: Chain, queue: Queue, without_counted: WithoutCounted) -> None:
        self._chain = chain
        self._queue = queue
        self._without_counted = without_counted
        #: By scope, how many places had gone by other routes when this process first looked.
        self._first_taken: dict[int, int] = {}

    def release(self, backlog: Backlog, state: SurveyState, head: Block, least_mix: int) -> None:
        """Release a mix if one is due. Otherwise keep the tickets' time in step with the deadline."""
        last_at, node = last_mix_at(state.closes_at), self._chain.node
        if present_time(node, node.now()) >= last_at:
            self._release_last(state, head, least_mix)
            return
        if next_mix(backlog.held, least_mix) or self._are_places_short(state, head):
            # A response that was counted by another route hides nobody, and needs no place.
            held = self._without_counted(self._queue.held(backlog.scope), backlog, head)
            if self._are_places_short(state, head):
                self._release_last(state, head, least_mix)
            elif size := next_mix(len(held), least_mix):
                self._queue.release(secrets.SystemRandom().sample(held, size), purge=True)
        if backlog.send_by != last_at:
            self._queue.reschedule(backlog.scope, last_at)

    def _release_last(self, state: SurveyState, head: Block, least_mix: int) -> None:
        self._queue.release_last_mix(state, head, least_mix)
        # After an extension, the same reserve would send the very next response alone.
        self._first_taken.pop(state.inputs.scope, None)

    def _are_places_short(self, state: SurveyState, head: Block) -> bool:
        """Whether the places that aren't promised have run out, or others may soon take them."""
        scope = state.inputs.scope
        counted = self._chain.surveys.spent(state.id, self._queue.sent(scope), head.number)
        places = self._queue.places(scope, head.number, counted)
        taken = state.responses - places.counted
        # Other routes may take as many places again as they have since this process first looked.
        reserve = min(taken - self._first_taken.setdefault(scope, taken), MAX_BATCH)
        return state.room - places.promised <= max(reserve, 0)
