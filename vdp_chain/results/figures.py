"""Estimates as people are shown them: within the possible range, and marked where clipped."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from vdp_chain.privacy.estimate import Estimate
from vdp_chain.protocol.questions import AnyQuestion
from vdp_chain.results.estimation import QuestionResult
from vdp_chain.results.targets import QUARTILE_NAMES, SHARE_RANGE, Target, targets_of

CLIPPED_NOTE = "Noise put the estimate outside the possible range, so it is shown clipped to it."
INTERVAL_NOTE = (
    "Intervals are 95%, for the true value among those who answered. "
    "They don't include sampling error."
)

_TOO_FEW = "too few to tell"


@dataclass(frozen=True)
class Figure:
    """One row of a table of results."""

    name: str
    #: Its name among its question's estimates.
    key: str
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


@dataclass(frozen=True)
class Panel:
    """Figures that are about the same people, in the same units."""

    #: Who those are. Empty if the question can't be skipped.
    heading: str
    bounds: tuple[float, float]
    figures: list[Figure]


def panels_of(result: QuestionResult) -> list[Panel]:
    question, targets = result.question, targets_of(result.question)
    if len(question.slots) == 1:
        # Its "not stated" says the same.
        targets = [each for each in targets if each.statistic != "stated"]
    if question.kind == "number":
        targets += [replace(targets[-1], name=name) for name in QUARTILE_NAMES]
    absence = _TOO_FEW if result.responses else Figure.absence
    return _panels(question, targets, result.estimates, absence)


def figures_of(result: QuestionResult) -> list[Figure]:
    return [figure for panel in panels_of(result) for figure in panel.figures]


def group_panels(question: AnyQuestion, estimates: Mapping[str, Estimate | None]) -> list[Panel]:
    """What a reader compares between groups: who stated an answer, and their mean or shares."""
    targets = targets_of(question)
    last = targets[-1]
    chosen = [
        each
        for each in targets
        if each.statistic == "stated"
        or (each.statistic, each.among) == (last.statistic, last.among)
    ]
    return _panels(question, chosen, estimates, _TOO_FEW)


def share_figure(name: str, share: Estimate | None) -> Figure:
    return _figure(name, name, share, SHARE_RANGE, is_share=True)


def _panels(
    question: AnyQuestion,
    targets: Sequence[Target],
    estimates: Mapping[str, Estimate | None],
    absence: str,
) -> list[Panel]:
    can_skip = any(each.among for each in targets)
    panels: dict[tuple[str, bool], Panel] = {}
    for target in targets:
        heading = "Among those who stated an answer" if target.among else "Of everyone" * can_skip
        is_share, name = target.statistic != "mean", _name(question, target)
        panel = panels.setdefault((heading, is_share), Panel(heading, target.bounds, []))
        found = estimates[target.name]
        panel.figures.append(
            _figure(name, target.name, found, target.bounds, is_share=is_share, absence=absence)
        )
    return list(panels.values())


def _name(question: AnyQuestion, target: Target) -> str:
    if target.statistic == "stated":
        return "stated an answer"
    if target.statistic == "mean" and question.kind == "scale":
        return f"mean score, from 1 to {len(question.values)}"
    return target.option or target.name


def _figure(
    name: str,
    key: str,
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
    is_clipped = excess > 1e-9 * (most - least)
    return Figure(name, key, shown, is_clipped, is_share, decimals_for(least, most), absence)


def decimals_for(least: float, most: float) -> int:
    """Enough for about three digits of the range."""
    return max(0, 2 - math.floor(math.log10(most - least))) if most > least else 0
