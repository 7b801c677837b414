"""Estimates as people are shown them: within the possible range, and marked where clipped."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from vdp_chain.privacy.estimate import Estimate
from vdp_chain.protocol.question import Question
from vdp_chain.results.cross_table import GroupResult
from vdp_chain.results.estimation import QuestionResult, possible_range

CLIPPED_NOTE = "Noise put the estimate outside the possible range, so it is shown clipped to it."
INTERVAL_NOTE = (
    "Intervals are 95%, for the true value among those who answered. "
    "They don't include sampling error."
)

QUARTILE_NAMES = ("lower quartile", "median", "upper quartile")


@dataclass(frozen=True)
class Figure:
    """One row of a table of results."""

    name: str
    #: Held to the possible range. None with no responses.
    shown: Estimate | None
    is_clipped: bool
    is_share: bool
    decimals: int
    #: What stands in the place of an estimate that there isn't.
    absence: str = "no responses"

    def format(self, value: float) -> str:
        return f"{value:z.1%}" if self.is_share else f"{value:z,.{self.decimals}f}"

    @property
    def estimate_text(self) -> str:
        if self.shown is None:
            return self.absence
        return self.format(self.shown.estimate) + (" (clipped)" if self.is_clipped else "")

    @property
    def interval_text(self) -> str:
        if self.shown is None:
            return ""
        return f"{self.format(self.shown.low)} to {self.format(self.shown.high)}"


def figures_of(result: QuestionResult) -> list[Figure]:
    if result.question.kind != "number":
        return _figures(result.question, result.shares)
    quartiles = dict(zip(QUARTILE_NAMES, result.quartiles, strict=True))
    return _figures(result.question, {"mean": result.mean} | quartiles)


def group_figures(question: Question, group: GroupResult) -> list[Figure]:
    """One row of a cross-table."""
    return _figures(question, group.estimates, "too few to tell")


def share_figure(name: str, share: Estimate | None) -> Figure:
    return _figure(name, share, (0, 1), is_share=True)


def _figures(
    question: Question, estimates: Mapping[str, Estimate | None], absence: str = Figure.absence
) -> list[Figure]:
    bounds, is_share = possible_range(question), question.kind != "number"
    return [
        _figure(name, estimate, bounds, is_share=is_share, absence=absence)
        for name, estimate in estimates.items()
    ]


def _figure(
    name: str,
    estimate: Estimate | None,
    bounds: tuple[float, float],
    *,
    is_share: bool,
    absence: str = Figure.absence,
) -> Figure:
    least, most = bounds
    shown = estimate and estimate.clipped(least, most)
    # Rounding in the last place is no reason to say that noise put it outside.
    excess = abs(estimate.estimate - shown.estimate) if estimate and shown else 0
    return Figure(
        name, shown, excess > 1e-9 * (most - least), is_share, decimals_for(least, most), absence
    )


def decimals_for(least: float, most: float) -> int:
    """Enough for about three digits of the range."""
    return max(0, 2 - math.floor(math.log10(most - least))) if most > least else 0
