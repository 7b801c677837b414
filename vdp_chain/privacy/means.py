"""A window question's share or mean with its 95% interval, from the counts of its own slots.

Results, a plan's rehearsal and the benchmarks all get their intervals here.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vdp_chain.privacy.estimate import Vector, transition_matrix
from vdp_chain.privacy.sampling import is_share, sampling_margin
from vdp_chain.privacy.small_samples import (
    FEWEST_PEOPLE,
    SmallSample,
    noise_step,
    score_interval,
    spread_of,
)
from vdp_chain.privacy.stated import Counts, Reading, Skipping, mean_among_stated
from vdp_chain.privacy.unbiased import mean_and_margin, noise_variances, scores_for


class Mean(NamedTuple):
    """What to estimate: the mean of a reading, which lies within `bounds`."""

    reading: Reading
    bounds: tuple[float, float]
    #: Given if it is among those who stated an answer.
    among: Skipping | None

    @classmethod
    def of_everyone(cls, reading: Reading) -> "Mean":
        """Make the mean of a reading over all who answered, bounded by its own values."""
        return cls(reading, (float(reading.values.min()), float(reading.values.max())), None)

    @property
    def origin(self) -> float:
        """The value to measure from, so that those who skipped add nothing."""
        return float(self.reading.values[self.among.bucket]) if self.among else self.bounds[0]

    @property
    def span(self) -> float:
        """The width of the bounds, or 1 if they have none."""
        return self.bounds[1] - self.bounds[0] or 1

    @property
    def scaled(self) -> Vector:
        """Each bucket's value, measured from `origin` in units of `span`."""
        return (self.reading.values - self.origin) / self.span

    @property
    def step(self) -> float:
        """How far one answer's noise moves the sum of the values, less their mean."""
        window, values = self.reading.window, self.reading.values
        if self.among is None:
            return noise_step(window, scores_for(window, values))
        stated = self.among.stated
        if stated.slot == self.reading.slot:
            from_ends = ((values - bound) * stated.values for bound in self.bounds)
            return max(noise_step(window, scores_for(window, each)) for each in from_ends)
        farthest = max(abs(bound - self.origin) for bound in self.bounds)
        return max(
            noise_step(window, scores_for(window, values)),
            farthest * noise_step(stated.window, scores_for(stated.window, stated.values)),
        )

    @property
    def noise_gap(self) -> float:
        """Its `SmallSample.noise_gap`, in units of its span."""
        window, values = self.reading.window, self.scaled
        return float(
            np.ptp(transition_matrix(window) @ scores_for(window, values) ** 2 - values**2)
        )


#: `mean_interval`, or an estimator that builds on it.
Estimator = Callable[[Mean, Counts], Vector]


def mean_interval(
    wanted: Mean, counts: Counts, unseen: Vector | float = 0, *, corrected: bool = True
) -> Vector:
    """Give the estimate, the low and the high, in the first axis. All NaN where too few stated one.

    `counts` are of one survey or of many, each with at least one response. `unseen` is the share of
    a population that gave no response, or 0 for an interval that is for those who did.

    Which estimator gives it depends on the figure:

        a share of everyone, at width 1   `mean_and_margin`'s estimate, with `score_interval`
        any other figure of everyone      `mean_and_margin`, then `SmallSample.widen`
        one among those who stated        `mean_among_stated`, then `SmallSample.widen`

    Unless it is `corrected`, each side h of the normal or Fieller interval becomes √(h² + s²)
    instead, where s is the `sampling_margin` in the figure's own units.
    """
    reading, (least, most) = wanted.reading, wanted.bounds
    people = counts[reading.slot].sum(axis=-1)
    found = _normal_interval(reading, wanted.among, counts)
    if corrected and wanted.among is None and _is_direct_share(reading):
        variances = noise_variances(reading.window, scores_for(reading.window, reading.values))
        outsiders, members = (float(variances[reading.values == each].max()) for each in (0, 1))
        return score_interval(found[0], people, wanted.step, (outsiders, members), unseen)

    if wanted.among is not None:
        if corrected:
            found = np.where(enough_stated(wanted.among, counts), found, np.nan)
        stated = _normal_interval(wanted.among.stated, None, counts)[0]
        people = np.maximum(people * np.minimum(stated, 1), 1)
    mean = (found[0] - wanted.origin) / wanted.span
    squares = Reading(reading.slot, reading.window, wanted.scaled**2)
    square = _normal_interval(squares, wanted.among, counts)[0] if np.any(unseen) else mean**2
    if not corrected:
        sampling = sampling_margin(mean, square, people, unseen, is_share(reading.values))
        return with_error(found, (most - least) * sampling)
    spread = spread_of(mean, square, is_share(reading.values))
    # An option's noise grows with its share, which `score_interval` can't allow for in a ratio.
    is_of_options = wanted.among is not None and wanted.among.stated.slot == reading.slot
    gap = wanted.noise_gap if is_of_options and is_share(reading.values) else 0
    small = SmallSample(people, wanted.step / wanted.span, unseen * (most > least), spread, gap)
    return least + wanted.span * small.widen((found - least) / wanted.span)


def enough_stated(among: Skipping, counts: Counts) -> NDArray[np.bool_]:
    """Tell whether the interval of how many stated an answer starts at `FEWEST_PEOPLE` or more."""
    _, least_share, _ = mean_interval(Mean.of_everyone(among.stated), counts)
    return np.asarray(least_share * counts[among.stated.slot].sum(axis=-1) >= FEWEST_PEOPLE)


def with_error(found: Vector, margin: Vector | float) -> Vector:
    """Widen each side h of an estimate, low and high to √(h² + margin²), for an independent error."""
    estimate, low, high = found
    below, above = np.hypot([estimate - low, high - estimate], margin)
    return np.array([estimate, estimate - below, estimate + above])


def _normal_interval(reading: Reading, among: Skipping | None, counts: Counts) -> Vector:
    if among is not None:
        return np.array(mean_among_stated(reading, among, counts))
    estimate, margin = mean_and_margin(reading.window, counts[reading.slot], reading.values)
    return np.array([estimate, estimate - margin, estimate + margin])


def _is_direct_share(reading: Reading) -> bool:
    """Whether it is a share whose noise's variance depends on that share and on nothing else."""
    return reading.window.width == 1 and set(reading.values.tolist()) == {0, 1}
