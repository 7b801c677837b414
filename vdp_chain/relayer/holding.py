"""How long responses are held: for a mix that hides their authors, or for a fuller batch."""

import contextlib
import logging
import math
import time
from typing import NamedTuple

from vdp_chain.chain.connection import Chain
from vdp_chain.chain.rpc.node import Node
from vdp_chain.errors import VdpError
from vdp_chain.protocol.defaults import DEADLINE_HEADROOM
from vdp_chain.protocol.questions.asked import Asked
from vdp_chain.protocol.relaying.batching import most_held
from vdp_chain.protocol.relaying.mixing import Mixing, last_mix_at
from vdp_chain.protocol.survey.survey import Opening, SurveyState
from vdp_chain.protocol.survey.wording import Wording
from vdp_chain.relayer.clock import CLOCK
from vdp_chain.relayer.policy import RelayPolicy
from vdp_chain.relayer.queue import Backlog, Hold

_log = logging.getLogger(__name__)

_READ_AGAIN_SECONDS = 60


class HoldRequest(NamedTuple):
    """How one survey asks relayers to hold its responses: for a mix, or for a fuller batch."""

    asked: Asked
    #: None while the node can't give it.
    opening: Opening | None
    batch_wait: int | None
    #: The fewest responses to send together. It is 1 for a survey that isn't mixed.
    least_mix: int

    @property
    def is_mixed(self) -> bool:
        """Whether the survey's responses may leave only in a mix."""
        return self.least_mix > 1

    def hold(self, state: SurveyState, now: int, policy: RelayPolicy) -> Hold:
        """Give the hold for a response that arrives at `now`."""
        if self.is_mixed:
            return Hold(None, last_mix_at(state.closes_at))
        time_left = state.closes_at - DEADLINE_HEADROOM - now
        seconds = policy.batching.hold(self.batch_wait, time_left)
        return Hold(self.batch_wait, now + math.ceil(seconds))


class HoldRequests:
    """Reads each survey's request from its opening, once. Two threads may both read one."""

    def __init__(self, chain: Chain) -> None:
        self._chain = chain
        #: By scope, each with the time by `CLOCK` at which to read it again.
        self._known: dict[int, tuple[HoldRequest, float]] = {}

    def of(self, state: SurveyState) -> HoldRequest:
        """Give what a survey asks of relayers. If its opening was missing, it is tried again later."""
        request, until = self._known.get(state.inputs.scope, (None, 0))
        if request is None or until <= CLOCK.now():
            request = self._read(state)
            until = math.inf if request.opening else CLOCK.now() + _READ_AGAIN_SECONDS
            self._known[state.inputs.scope] = request, until
        return request

    def _read(self, state: SurveyState) -> HoldRequest:
        try:
            asked = self._chain.version.encoding.unpack(state.inputs)
        except ValueError as error:
            message = f"Survey {state.id} can't be read: {error}"
            raise VdpError("unreadable-survey", message) from None
        try:
            opening = self._chain.surveys.opening(state)
        except VdpError as error:
            # Counting a response needs no old logs, so a node without them is no reason to refuse.
            # But the survey may ask for a mix of any size, so public own answers wait for the last.
            _log.warning("Survey %d's hide_among and batch_wait are unknown: %s", state.id, error)
            least_mix = state.max_responses + 1 if asked.publishes_own_answers else 1
            return HoldRequest(asked, None, None, least_mix)
        wording = None
        with contextlib.suppress(VdpError):
            wording = Wording.from_bytes(opening.wording)
        mixing = Mixing.of(asked, wording)
        batch_wait = wording.batch_wait if wording else None
        return HoldRequest(asked, opening, batch_wait, mixing.least_mix if mixing else 1)


def present_time(node: Node, chain_time: int) -> int:
    """Correct the old time that a quiet public chain, or a lagging node, gives."""
    return chain_time if node.is_local else max(chain_time, int(time.time()))


def is_batch_due(backlog: Backlog, state: SurveyState, now: int, policy: RelayPolicy) -> bool:
    """Whether the held responses of a survey that isn't mixed should go. `now` is the chain's."""
    places = most_held(state.room) if backlog.asked_wait else state.room
    time_left = state.closes_at - DEADLINE_HEADROOM - now
    waited = CLOCK.since(backlog.oldest)
    return (
        backlog.held >= min(policy.batch_size, places)
        or time_left <= 0
        # Either clock can end the wait: an idle chain's time stands still, and the relayer's own
        # clock can lose time in a restart.
        or (backlog.send_by is not None and now >= backlog.send_by)
        or waited >= policy.batching.wait(backlog.asked_wait)
        # The surveyor may have brought the deadline forward, to before the time that was promised.
        or (backlog.send_by or 0) > state.closes_at - DEADLINE_HEADROOM
        or (backlog.asked_wait is not None and waited >= time_left)
    )
