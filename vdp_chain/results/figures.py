"""Estimates as people are shown them: within the possible range, and marked where clipped."""

import math
from dataclasses import dataclass

from vdp_chain.privacy.estimate import Estimate
from vdp_chain.results.estimation import QuestionResult

CLIPPED_NOTE = "Noise put the estimate outside the possible range, so it is shown clipped to it."
INTERVAL_NOTE = (
    "Intervals are 95%, for the true value among those who answered. "
    "They don't include sampling error."
)


@dataclass(frozen=True)
class Figure:
    """One row of a table of results."""

    name: str
    #: Held to the possible range. None with no responses.
    shown: Estimate | None
    is_clipped: bool
    is_share: bool
    decimals: int

    def format(self, value: float) -> str:
        return f"{value:.1%}" if self.is_share else f"{value:,.{self.decimals}f}"

    @property
    def estimate_text(self) -> str:
        if self.shown is None:
            return "no responses"
        return self.format(self.shown.estimate) + (" (clipped)" if self.is_clipped else "")

    @property
    def interval_text(self) -> str:
        if self.shown is None:
            return ""
        return f"{self.format(self.shown.low)} to {self.format(self.shown.high)}"


def figures_of(result: QuestionResult) -> list[Figure]:
    least, most = result.possible_range
    is_share = result.question.kind != "number"
    # About three digits of the range.
    decimals = max(0, 2 - math.floor(math.log10(most - least))) if most > least else 0
    return [
        Figure(
            name,
            shown=estimate and estimate.clipped(least, most),
            is_clipped=estimate is not None and not least <= round(estimate.estimate, 9) <= most,
            is_share=is_share,
            decimals=decimals,
        )
        for name, estimate in (result.shares if is_share else {"mean": result.mean}).items()
    ]
