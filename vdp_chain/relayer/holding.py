"""How long responses are held for a fuller batch."""

import contextlib
import logging
import math
from typing import NamedTuple

from vdp_chain.chain.connection import Chain
from vdp_chain.errors import VdpError
from vdp_chain.protocol.batching import most_held
from vdp_chain.protocol.scope import unpack_scope
from vdp_chain.protocol.survey import SurveyState
from vdp_chain.protocol.wording import Wording
from vdp_chain.relayer.clock import CLOCK
from vdp_chain.relayer.policy import RelayPolicy
from vdp_chain.relayer.queue import Backlog, Hold

_log = logging.getLogger(__name__)

_READ_AGAIN_SECONDS = 60


class _Known(NamedTuple):
    asked: int | None
    least_fee: int
    #: When to read the opening again, by `CLOCK`. Never, once it has been read.
    until: float


class Holds:
    """Each survey's `batch_wait` and least fee, read from its opening and cached. Not thread-safe."""

    def __init__(self, chain: Chain, policy: RelayPolicy) -> None:
        self._chain = chain
        self._policy = policy
        self._by_scope: dict[int, _Known] = {}

    def least_fee(self, state: SurveyState) -> int:
        """For one response. The survey must pay in a currency that the policy accepts."""
        return self._known(state).least_fee

    def hold(self, state: SurveyState, now: int) -> Hold:
        asked, policy = self._known(state).asked, self._policy
        time_left = state.closes_at - policy.deadline_margin - now
        return Hold(asked, now + math.ceil(policy.batching.hold(asked, time_left)))

    def _known(self, state: SurveyState) -> _Known:
        known = self._by_scope.get(state.inputs.scope)
        if known is None or known.until <= CLOCK.now():
            known = self._by_scope[state.inputs.scope] = self._read(state)
        return known

    def _read(self, state: SurveyState) -> _Known:
        alone, asked = self._policy.least_fees[state.token], None
        try:
            opening = self._chain.surveys.opening(state)
        except VdpError as error:
            # Counting a response needs no old logs, so a node without them is no reason to refuse.
            _log.warning("Survey %d's batch_wait is unknown, and not followed: %s", state.id, error)
            return _Known(None, alone, CLOCK.now() + _READ_AGAIN_SECONDS)
        with contextlib.suppress(VdpError):
            asked = Wording.from_bytes(opening.wording).batch_wait
        day = unpack_scope(opening.scope).opening_day
        least_fee = self._policy.batching.least_fee(alone, opening.terms, day, asked)
        return _Known(asked, least_fee, math.inf)


def is_due(backlog: Backlog, state: SurveyState, now: int, policy: RelayPolicy) -> bool:
    """Whether a survey's held responses should be sent. `now` is the chain's time."""
    places = most_held(state.room) if backlog.asked_wait else state.room
    time_left = state.closes_at - policy.deadline_margin - now
    waited = CLOCK.since(backlog.oldest)
    return (
        backlog.size >= min(policy.batch_size, places)
        or time_left <= 0
        # Either clock can end the wait: an idle chain's time stands still, and the relayer's own
        # clock can lose time in a restart.
        or (backlog.send_by is not None and now >= backlog.send_by)
        or waited >= policy.batching.wait(backlog.asked_wait)
        # The surveyor may have brought the deadline forward.
        or (backlog.asked_wait is not None and waited >= time_left)
    )
