"""Estimates among those who stated an answer, where who did is itself a noisy answer.

A skipped question enters one known bucket. Measured from that bucket's value, those who skipped
add nothing to a total. So the mean among the rest is a ratio of two unbiased estimates.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from vdp_chain.privacy.estimate import Z_95, Vector, transition_matrix
from vdp_chain.privacy.mechanisms import Window
from vdp_chain.privacy.unbiased import mean_and_margin, scores_for, smallest_scores

#: By slot, how often each answer was given: in one survey, or in a row for each of many.
Counts = Mapping[int, Vector]


@dataclass(frozen=True, eq=False)
class Reading:
    """A number that each person has: `values[bucket]`, for their true bucket in one slot."""

    slot: int
    window: Window
    values: Vector


@dataclass(frozen=True, eq=False)
class Skipping:
    """How those who skipped a question show in its slots."""

    #: 1 for those who stated an answer, and 0 for the rest.
    stated: Reading
    #: What the question's value slots hold for the rest.
    bucket: int


def mean_among_stated(
    reading: Reading, skipping: Skipping, counts: Counts
) -> tuple[Vector, Vector, Vector]:
    """Give the mean among those who stated one, and the ends of Fieller's interval.

    `part` is the unbiased mean of value − origin, where the origin is the skips' value. `size` is
    the unbiased share who stated one, and C the covariance of the two.

        estimate = origin + part / size
        interval = origin + m, for each m with
                   (part − m × size)² ≤ 1.96² (C₀₀ − 2 m C₀₁ + m² C₁₁)

    C₀₁ is 0 if they come from different slots. All three are NaN where nobody may have stated one.
    """
    origin, stated = reading.values[skipping.bucket], skipping.stated
    values = reading.values - origin
    part, part_margin = mean_and_margin(reading.window, counts[reading.slot], values)
    size, size_margin = mean_and_margin(stated.window, counts[stated.slot], stated.values)
    if reading.slot == stated.slot:
        noise = _shared_noise(reading.window, counts[reading.slot], values, stated.values)
    else:
        noise = (part_margin**2, np.zeros_like(part), size_margin**2)

    # Those m have a m² − 2 b m + c ≤ 0, which is a bounded interval just when a is above 0.
    a, b, c = size**2 - noise[2], part * size - noise[1], part**2 - noise[0]
    can_tell = (size > size_margin) & (a > 0)
    a, size = np.where(can_tell, a, np.nan), np.where(can_tell, size, np.nan)
    reach = np.sqrt(np.maximum(b * b - a * c, 0))
    return origin + part / size, origin + (b - reach) / a, origin + (b + reach) / a


def _shared_noise(
    window: Window, counts: Vector, first: Vector, second: Vector
) -> tuple[Vector, Vector, Vector]:
    """Give 1.96² times the variance, covariance and variance of two means from the same answers.

    With p the buckets' estimated shares, and d and e the errors of one answer's two scores:

        covariance = Σ_x p[x] E[d e | bucket x] / n
    """
    matrix = transition_matrix(window)
    # With no negative weight on any bucket, the three make a possible covariance.
    people = np.maximum(counts @ smallest_scores(window, np.eye(window.buckets)), 0)
    weights = Z_95**2 * people / (people.sum(axis=-1) * counts.sum(axis=-1))[..., None]
    x, y = (scores_for(window, values) - values[:, None] for values in (first, second))
    xx, xy, yy = (weights @ (matrix * product).sum(axis=1) for product in (x * x, x * y, y * y))
    return xx, xy, yy
