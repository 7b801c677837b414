"""Estimates within a group, where who is in the group is itself a noisy answer.

Two different questions draw independent noise. So the product of two unbiased scores is unbiased
for the product of the true values, and a group's mean is a ratio of two unbiased estimates.
"""

import math

import numpy as np

from vdp_chain.privacy.estimate import Z_95, Estimate, Vector
from vdp_chain.privacy.mechanisms import Window
from vdp_chain.privacy.unbiased import noise_variances, scores_for, smallest_scores


class Group:
    """Those in the buckets where `members` is 1.

    `pairs[y, z]` counts the responses with answer y to another question, and z to the group's.
    """

    def __init__(self, window: Window, members: Vector, pairs: Vector) -> None:
        scores = smallest_scores(window, members)
        self._total = float(pairs.sum())
        self._least_variance = float(noise_variances(window, scores).min())
        self._most_variance = float(noise_variances(window, scores).max())
        # For each answer y, the group's scores and their squares, averaged over all responses.
        self._scores = pairs @ scores / self._total
        self._squares = pairs @ scores**2 / self._total

    @property
    def share(self) -> Estimate:
        """Of all who answered. Unbiased."""
        estimate = float(self._scores.sum())
        variance = np.clip(
            self._squares.sum() - estimate, self._least_variance, self._most_variance
        )
        margin = Z_95 * math.sqrt(variance / self._total)
        return Estimate(estimate, estimate - margin, estimate + margin)

    def mean(self, window: Window, values: Vector) -> Estimate | None:
        """Of the other question's `values[bucket]` in the group; None if the group may be empty.

        The interval is Fieller's: each possible mean m for which the sum over the group of
        (value − m) could be zero. For a small group, that may be all of them.
        """
        least, span, size = float(values.min()), float(np.ptp(values)), float(self._scores.sum())
        if self.share.low <= 0:
            return None
        if span == 0:
            return Estimate(least, least, least)
        scaled = (values - least) / span
        scores = scores_for(window, scaled)
        part = float(scores @ self._scores)
        noise = self._noise(scores, smallest_scores(window, scaled**2))
        form = np.outer((part, size), (part, size)) - Z_95**2 / self._total * noise
        low, high = _non_positive_range(form[1, 1], form[0, 1], form[0, 0], part / size)
        return Estimate(*(least + span * x for x in (part / size, low, high)))

    def _noise(self, scores: Vector, scores_of_squares: Vector) -> Vector:
        """The covariance that one response's noise adds to (value × member, member)."""

        def moments(squared: Vector, weights: Vector) -> Vector:
            cross = scores @ weights
            return np.array([[squared @ weights, cross], [cross, weights.sum()]])

        observed = moments(scores**2, self._squares)
        noise = observed - moments(scores_of_squares, self._scores)
        # With few responses the difference may be no covariance. The whole moment errs wide.
        return noise if np.linalg.eigvalsh(noise)[0] > 0 else observed


def _non_positive_range(a: float, b: float, c: float, estimate: float) -> tuple[float, float]:
    """The least and greatest m from 0 to 1 with a m² − 2 b m + c ≤ 0, and the clipped estimate."""
    found = [min(max(estimate, 0), 1), *(m for m in (0, 1) if a * m * m - 2 * b * m + c <= 0)]
    if a != 0 and b * b >= a * c:
        roots = ((b + sign * math.sqrt(b * b - a * c)) / a for sign in (-1, 1))
        found += [root for root in roots if 0 <= root <= 1]
    return float(min(found)), float(max(found))
