"""All that is published about one survey."""

from dataclasses import dataclass

from vdp_chain.protocol.live_survey import LiveSurvey
from vdp_chain.protocol.survey import SurveyState
from vdp_chain.results.results import Results


@dataclass(frozen=True)
class Report:
    live: LiveSurvey
    results: Results
    #: (time, responses by then), from the opening. Empty if the events weren't read.
    timeline: tuple[tuple[int, int], ...]
    uses_development_key: bool


def is_final(
    state: SurveyState, last_response_block: int, finalized_block: int, finalized_time: int
) -> bool:
    """Whether the survey ended in a block that can no longer be reorganised."""
    if state.status == "full":
        return last_response_block <= finalized_block
    return finalized_time >= state.closes_at
