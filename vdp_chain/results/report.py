"""All that is published about one survey."""

from dataclasses import dataclass
from typing import Any

from vdp_chain.protocol.live_survey import LiveSurvey
from vdp_chain.protocol.survey import SurveyState
from vdp_chain.results.cross_table import Breakdown
from vdp_chain.results.results import Results


@dataclass(frozen=True)
class Report:
    live: LiveSurvey
    results: Results
    #: (time, responses by then), from the opening. Empty if the events weren't read.
    timeline: tuple[tuple[int, int], ...]
    uses_development_key: bool
    breakdown: Breakdown | None = None

    def to_json(self) -> dict[str, Any]:
        """The results, as `vdp results --json` prints them."""
        tables = {} if self.breakdown is None else {"by": self.breakdown.to_json()}
        return self.results.to_json() | tables


def is_final(
    state: SurveyState, last_response_block: int, finalized_block: int, finalized_time: int
) -> bool:
    """Whether the survey ended in a block that can no longer be reorganised."""
    if state.status == "full":
        return last_response_block <= finalized_block
    return finalized_time >= state.closes_at
