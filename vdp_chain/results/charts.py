"""Lays out charts. Places are percentages of the plot, so that it stretches and its text doesn't."""

import dataclasses
import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from vdp_chain.privacy.mechanisms import Window
from vdp_chain.protocol.values import SECONDS_A_DAY
from vdp_chain.results.cross_table import CrossTable
from vdp_chain.results.estimation import QuestionResult
from vdp_chain.results.figures import Figure, Panel, group_panels, panels_of

_MOST_BARS = 32
_MOST_STEPS = 6


class Tick(NamedTuple):
    at: float
    label: str


class Bar(NamedTuple):
    left: float
    width: float
    height: float


@dataclass(frozen=True)
class IntervalRow:
    figure: Figure
    #: The places of the interval's low end, the estimate and the high end. None with no responses.
    places: tuple[float, float, float] | None
    #: The share of the noisy answers that name this option, where answers are options.
    noisy: float | None


@dataclass(frozen=True)
class IntervalChart:
    #: Whom it is about, where the chart before it doesn't say.
    heading: str
    rows: list[IntervalRow]
    ticks: list[Tick]


@dataclass(frozen=True)
class Plot:
    bars: list[Bar]
    line: list[tuple[float, float]]
    x_ticks: list[Tick]
    y_ticks: list[Tick]


@dataclass(frozen=True)
class _Axis:
    least: float
    most: float

    def place(self, value: float) -> float:
        span = self.most - self.least
        return round(100 * (value - self.least) / span, 2) if span else 50

    def ticks(self, label: Callable[[float], str], least_step: float = 0) -> list[Tick]:
        """At multiples of 1, 2 or 5 times a power of ten."""
        rough = max((self.most - self.least) / _MOST_STEPS, least_step)
        if rough == 0:
            return [Tick(50, label(self.least))]
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        multiples = range(math.ceil(self.least / step), math.floor(self.most / step + 1e-9) + 1)
        return [Tick(self.place(n * step), label(n * step)) for n in multiples]


def interval_charts(result: QuestionResult) -> list[IntervalChart]:
    question, total = result.question, result.responses
    noisy = {}
    if total and question.kind != "number" and len(result.counts) == len(question.labels):
        noisy = {
            label: count / total
            for label, count in zip(question.labels, result.counts, strict=True)
        }
    return _charts(panels_of(result), noisy)


def cross_table_charts(table: CrossTable) -> list[IntervalChart]:
    """Each option's groups stand together, since those are what a reader compares."""
    by_group = [group_panels(table.question, group.estimates) for group in table.groups]
    merged = []
    for panels in zip(*by_group, strict=True):
        figures = [
            dataclasses.replace(figure, name=f"{figure.name}, among {group.label}")
            for option in zip(*(panel.figures for panel in panels), strict=True)
            for figure, group in zip(option, table.groups, strict=True)
        ]
        merged.append(dataclasses.replace(panels[0], figures=figures))
    return _charts(merged, {})


def _charts(panels: list[Panel], noisy: dict[str, float]) -> list[IntervalChart]:
    charts, heading = [], ""
    for panel in panels:
        axis, rows = _Axis(*panel.bounds), []
        for figure in panel.figures:
            places = None
            if (shown := figure.shown) is not None:
                places = (axis.place(shown.low), axis.place(shown.estimate), axis.place(shown.high))
            rows.append(IntervalRow(figure, places, noisy.get(figure.key)))
        ticks = axis.ticks(_percentage if panel.figures[0].is_share else _number)
        charts.append(IntervalChart("" if panel.heading == heading else panel.heading, rows, ticks))
        heading = panel.heading
    return charts


def distribution_plot(result: QuestionResult) -> Plot | None:
    """A number question's noisy answers as bars, under the line of its debiased distribution."""
    question, total = result.question, result.responses
    if question.kind != "number" or result.mean is None:
        return None
    starts = sorted({float(least) for least, _ in question.spans})
    step = max((after - before for before, after in itertools.pairwise(starts)), default=1)
    lowest = min(question.values)
    # Buckets of dates run from the oldest to the youngest.
    counts = result.counts if question.values[0] == lowest else result.counts[::-1]
    # A window's answer lies above its bucket by half the window, on average.
    mechanism = question.mechanism
    overhang = mechanism.width / 2 if isinstance(mechanism, Window) else 1 / 2
    left = lowest - overhang * step
    across = _Axis(left, left + len(counts) * step)

    size = math.ceil(len(counts) / _MOST_BARS)
    groups = {first: counts[first : first + size] for first in range(0, len(counts), size)}
    heights = {first: sum(group) / len(group) / total for first, group in groups.items()}
    points = [(float(bin_.least + bin_.most) / 2, bin_.share or 0) for bin_ in result.histogram]
    up = _axis_from_zero([*heights.values(), *(share for _, share in points)])
    slots = _Axis(0, len(counts))
    return Plot(
        bars=[
            Bar(slots.place(first), slots.place(len(groups[first])), up.place(height))
            for first, height in heights.items()
        ],
        line=[(across.place(value), up.place(share)) for value, share in points],
        x_ticks=across.ticks(_number),
        y_ticks=up.ticks(_percentage),
    )


def timeline_plot(timeline: Sequence[tuple[int, int]]) -> Plot | None:
    if len(timeline) < 2:
        return None
    (opened, _), (last, total) = timeline[0], timeline[-1]
    across, up = _Axis(opened, max(last, opened + 1)), _axis_from_zero([total])
    line = [(0.0, 0.0)]
    for (_, before), (time, count) in itertools.pairwise(timeline):
        line += [(across.place(time), up.place(before)), (across.place(time), up.place(count))]
    pattern = "%Y-%m-%d %H:%M" if last - opened >= SECONDS_A_DAY else "%b %d, %H:%M:%S"
    ends = [
        Tick(across.place(time), datetime.fromtimestamp(time, UTC).strftime(pattern))
        for time in sorted({opened, last})
    ]
    return Plot([], line, ends, up.ticks(_number, least_step=1))


def _axis_from_zero(values: Iterable[float]) -> _Axis:
    return _Axis(0, 1.1 * max(values))


def _number(value: float) -> str:
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= max(size, 1e4):
            return f"{value / size:.10g}{suffix}"
    return f"{value:.10g}"


def _percentage(share: float) -> str:
    return f"{100 * share:.6g}%"
