"""Estimates within a group, where who is in the group is itself a noisy answer.

Two different slots draw independent noise. So the product of two unbiased scores is unbiased for
the product of the true values, and a group's mean is a ratio of two unbiased estimates.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from vdp_chain.privacy.estimate import Z_95, Estimate, Vector
from vdp_chain.privacy.stated import Reading, Skipping
from vdp_chain.privacy.unbiased import noise_variances, scores_for, smallest_scores

#: Given two slots, [y, z] counts the responses with answer y in the first and z in the second.
Pairs = Callable[[int, int], Vector]


@dataclass(frozen=True)
class Group:
    """Those whose reading of `members` is 1. There must be at least one response."""

    members: Reading
    pairs: Pairs
    #: 1 for some of those, who are to be left out. It reads another slot.
    but_for: Reading | None = None

    def share(self, other_slot: int) -> Estimate:
        """Of all who answered. Unbiased, and the same from the pairs with any other slot."""
        scores, squares = self._moments(other_slot)
        by_bucket = [
            noise_variances(each.window, smallest_scores(each.window, each.values))
            for each in filter(None, (self.members, self.but_for))
        ]
        estimate = float(scores.sum())
        variance = np.clip(
            squares.sum() - estimate, sum(map(np.min, by_bucket)), sum(map(np.max, by_bucket))
        )
        margin = Z_95 * math.sqrt(variance / self._total(other_slot))
        return Estimate(estimate, estimate - margin, estimate + margin)

    def mean(
        self, reading: Reading, bounds: tuple[float, float], skipping: Skipping | None = None
    ) -> Estimate | None:
        """Of another question's reading; with `skipping`, among the members who stated one.

        None if there may be nobody. The interval is Fieller's: each mean m within `bounds` for
        which their sum of (value − m) could be zero. For a small group, that may be all of them.
        """
        least, most = bounds
        if self.share(reading.slot).low <= 0:
            return None
        if least == most:
            return Estimate(least, least, least)
        origin = float(reading.values[skipping.bucket]) if skipping else least
        span = most - least
        scaled = Reading(reading.slot, reading.window, (reading.values - origin) / span)
        (part, size), noise = self._sums(scaled, skipping.stated if skipping else None)
        form = np.outer((part, size), (part, size)) - Z_95**2 / self._total(reading.slot) * noise
        if skipping and (size <= 0 or form[1, 1] <= 0):
            return None
        ends = ((least - origin) / span, (most - origin) / span)
        low, high = _non_positive_range(form[1, 1], form[0, 1], form[0, 0], part / size, ends)
        return Estimate(*(origin + span * x for x in (part / size, low, high)))

    def _sums(self, reading: Reading, stated: Reading | None) -> tuple[tuple[float, float], Vector]:
        """The means of member × value and member × stated, and one response's noise in them.

        The value is 0 unless it was stated, so value × stated is the value. That is why no
        count of three slots' answers together is needed.
        """
        scores, squares = self._moments(reading.slot)
        value = scores_for(reading.window, reading.values)
        if stated is None:
            counted, (its_scores, its_squares) = np.ones(len(value)), (scores, squares)
        else:
            counted = scores_for(stated.window, stated.values)
            its_scores, its_squares = self._moments(stated.slot)
        part, size = float(value @ scores), float(counted @ its_scores)
        cross = (value * counted if stated and stated.slot == reading.slot else value) @ squares
        observed = np.array([[value**2 @ squares, cross], [cross, counted**2 @ its_squares]])
        true_square = smallest_scores(reading.window, reading.values**2) @ scores
        noise = observed - np.array([[true_square, part], [part, size]])
        if np.linalg.eigvalsh(noise)[0] > 0:
            return (part, size), noise
        # With few responses the difference may be no covariance. The whole moment errs wide.
        sizes, axes = np.linalg.eigh(observed)
        return (part, size), (axes * np.abs(sizes)) @ axes.T

    def _moments(self, slot: int) -> tuple[Vector, Vector]:
        """For each answer in `slot`, the group's scores and their squares, over all responses."""
        pairs = self.pairs(slot, self.members.slot)
        inside = smallest_scores(self.members.window, self.members.values)
        scores, squares = pairs @ inside, pairs @ inside**2
        if self.but_for is not None:
            pairs = self.pairs(slot, self.but_for.slot)
            outside = smallest_scores(self.but_for.window, self.but_for.values)
            # All who are left out are members, so inside × outside is on average just outside.
            scores, squares = scores - pairs @ outside, squares + pairs @ (outside**2 - 2 * outside)
        return scores / pairs.sum(), squares / pairs.sum()

    def _total(self, slot: int) -> float:
        return float(self.pairs(slot, self.members.slot).sum())


def _non_positive_range(
    a: float, b: float, c: float, estimate: float, ends: tuple[float, float]
) -> tuple[float, float]:
    """The least and greatest m within `ends` with a m² − 2 b m + c ≤ 0, and the clipped estimate."""
    least, most = ends
    found = [min(max(estimate, least), most), *(m for m in ends if a * m * m - 2 * b * m + c <= 0)]
    if a != 0 and b * b >= a * c:
        roots = ((b + sign * math.sqrt(b * b - a * c)) / a for sign in (-1, 1))
        found += [root for root in roots if least <= root <= most]
    return float(min(found)), float(max(found))
