"""Estimates as people are shown them: within the possible range, and marked where clipped."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from vdp_chain.privacy.estimate import Estimate
from vdp_chain.protocol.questions.reading import AnyQuestion
from vdp_chain.results.estimation.by_question import QuestionResult
from vdp_chain.results.estimation.cross_table import CrossTable, GroupResult
from vdp_chain.results.estimation.targets import QUARTILE_NAMES, SHARE_RANGE, Target, targets_of
from vdp_chain.results.model.comparison import Change
from vdp_chain.results.model.results import Results

CLIPPED_NOTE = "Noise put the estimate outside the possible range, so it is shown clipped to it."
INTERVAL_NOTE = (
    "Intervals are 95%, for the true value among those who answered. "
    "They don't include sampling error."
)

TOO_FEW = "too few to tell"
#: Below this a number has no thousands separator, since it may be a year.
_LEAST_GROUPED = 10_000
_MOST_FURTHER_DECIMALS = 4
_ROUNDING = 1e-7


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
    #: False if there is no estimate, or if its interval is as wide as the whole possible range.
    is_telling: bool = True
    #: It is a difference, so a share is in points.
    is_change: bool = False

    def format(self, value: float, further_decimals: int = 0) -> str:
        """Write a value in this figure's units: a percentage, points of change or a plain number."""
        sign = "+" * self.is_change
        if self.is_share:
            return f"{100 * value:{sign}z.{1 + further_decimals}f}" + "%" * (not self.is_change)
        grouping = "," * (abs(value) >= _LEAST_GROUPED)
        return f"{value:{sign}z{grouping}.{self.decimals + further_decimals}f}"

    @property
    def estimate_text(self) -> str:
        """The estimate in words, marked if it was clipped; or why there is none."""
        if self.shown is None:
            return self.absence
        unit = " points" * (self.is_change and self.is_share)
        return self.format(self.shown.estimate) + unit + " (clipped)" * self.is_clipped

    @property
    def interval_text(self) -> str:
        """The interval in words, with as many more decimals as tell its ends apart."""
        if self.shown is None:
            return ""
        low, high = self.shown.low, self.shown.high
        for further in range(_MOST_FURTHER_DECIMALS + 1):
            if self.format(low, further) != self.format(high, further):
                return f"{self.format(low, further)} to {self.format(high, further)}"
        # A quartile's interval is of the question's own values. Any other is fixed by the weights.
        return "this value alone" if self.key in QUARTILE_NAMES and not self.is_share else "exact"


@dataclass(frozen=True)
class Panel:
    """Figures that are about the same people, in the same units."""

    #: Who those are. Empty if the question can't be skipped.
    heading: str
    bounds: tuple[float, float]
    figures: list[Figure]


def interval_note(results: Results) -> str:
    """Say whom the intervals are for, and what they count."""
    if results.population is None and results.weights is None:
        return INTERVAL_NOTE
    people = (
        f"a population of {results.population:,}" if results.population else "a large population"
    )
    if results.weights is None:
        return (
            f"Intervals are 95%, for the true value in {people}. They include sampling error, as "
            "if those who answered were drawn from it at random."
        )
    # A sealed survey's groups are exact, so its weights have no noise.
    noise = " and any noise in the weights" * (results.weights.method == "raking")
    return (
        f"Figures are weighted by {', '.join(results.weights.by)}. Intervals are 95%, for the true "
        f"value in {people}. They include sampling error{noise}, but not any "
        "bias in who answered that the weights miss."
    )


def panels_of(result: QuestionResult) -> list[Panel]:
    """Lay out all of a question's figures, in a panel for each kind of people and of units."""
    question, targets = result.question, targets_of(result.question)
    if len(question.slots) == 1:
        # Its "not stated" says the same.
        targets = [each for each in targets if each.statistic != "stated"]
    if question.kind == "number":
        targets += [replace(targets[-1], name=name) for name in QUARTILE_NAMES]
    absence = TOO_FEW if result.responses else Figure.absence
    return _panels(question, targets, result.estimates, absence)


def group_panels(question: AnyQuestion, estimates: Mapping[str, Estimate | None]) -> list[Panel]:
    """Lay out what a reader compares between groups: who stated an answer, and their figures."""
    return _panels(question, _compared(targets_of(question)), estimates, TOO_FEW)


def told_groups(table: CrossTable) -> tuple[list[GroupResult], list[str]]:
    """Give the groups of which something can be told, and the names of the rest, to fold away."""
    told, rest = [], []
    for group in table.groups:
        figures = group_panels(table.question, group.estimates)[-1].figures
        if any(figure.is_telling for figure in figures):
            told.append(group)
        else:
            rest.append(group.label)
    return told, rest


def change_figures(
    question: AnyQuestion, changes: Mapping[str, Change], *, of_a_group: bool = False
) -> list[tuple[Figure, Figure, Figure]]:
    """Give the figure before, the figure after and the change, for each that two surveys share."""
    targets = [each for each in targets_of(question) if each.name in changes]
    found = []
    for target in _compared(targets, with_shares=not of_a_group):
        change, (least, most) = changes[target.name], target.bounds
        name, is_share = _name(question, target), target.statistic != "mean"
        before, after = (
            _figure(name, target.name, each, target.bounds, is_share=is_share, absence=TOO_FEW)
            for each in (change.before, change.after)
        )
        shown = replace(
            after,
            shown=change.shown(least, most),
            is_clipped=before.is_clipped or after.is_clipped,
            is_telling=_is_telling(change.difference, most - least),
            is_change=True,
        )
        found.append((before, after, shown))
    return found


def share_figure(name: str, share: Estimate | None) -> Figure:
    """Make the figure that shows one share, held between 0 and 1."""
    return _figure(name, name, share, SHARE_RANGE, is_share=True)


def size_text(respondents: Estimate | None) -> str:
    """Say how many of those who answered are in a group, exactly or as an estimate."""
    if respondents is None:
        return Figure.absence
    if 0 < respondents.low == respondents.high:
        return f"{respondents.estimate:,.0f}"
    if respondents.low <= 0:
        return f"at most {math.ceil(respondents.high):,}"
    return f"about {respondents.estimate:,.0f}"


def _compared(targets: Sequence[Target], *, with_shares: bool = False) -> list[Target]:
    last = targets[-1]
    return [
        each
        for each in targets
        if each.statistic == "stated"
        or (each.among is last.among and (with_shares or each.statistic == last.statistic))
    ]


def _is_telling(estimate: Estimate | None, span: float) -> bool:
    # Before clipping: otherwise only the estimates that noise threw furthest would look precise.
    return estimate is not None and estimate.high - estimate.low < span * (1 - _ROUNDING)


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
    shown, is_clipped = estimate and estimate.within(least, most), is_outside(estimate, bounds)
    decimals, is_telling = decimals_for(least, most), _is_telling(estimate, most - least)
    return Figure(name, key, shown, is_clipped, is_share, decimals, absence, is_telling)


def is_outside(estimate: Estimate | None, bounds: tuple[float, float]) -> bool:
    """Whether noise put an estimate outside its range, so that it is shown clipped."""
    least, most = bounds
    # Rounding in the last place is no reason to say so.
    slack = 1e-9 * (most - least)
    return estimate is not None and not least - slack <= estimate.estimate <= most + slack


def decimals_for(least: float, most: float) -> int:
    """Give the number of decimals that shows about three digits of a range."""
    return max(0, 2 - math.floor(math.log10(most - least))) if most > least else 0
