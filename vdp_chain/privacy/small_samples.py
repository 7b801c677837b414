"""What a normal interval lacks when a figure rests on few people, or on little noise.

With few answers, an estimate moves in whole steps, and its variance is itself a rough estimate.
The corrections here shrink as 1/n, so they fade beside a margin that shrinks as 1/√n.

Each estimator takes `corrected`. It is false only when an audit works out a version 1 results file
again, whose intervals had none of this.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vdp_chain.privacy.estimate import Z_95, Vector, transition_matrix
from vdp_chain.privacy.mechanisms import Window

#: A figure of some of the respondents is given only if their number's interval starts this high.
FEWEST_PEOPLE = 5
#: Among this many people, half of the half step is left. With all of it, a yes/no at ε = 5 would
#: cover over 98% of the time among 1,000, since its count still moves in only a dozen steps.
_FADING_PEOPLE = 5_000
#: A sample may have missed this many people at an end of the range. With 2, the mean of a very
#: skewed population was covered just under 94% of the time.
_MISSED_PEOPLE = 2.5


@dataclass(frozen=True)
class SmallSample:
    """What a figure rests on, in units that its range spans 1 of.

    Each field is a number, or an array with one for each figure.
    """

    people: Vector | float
    #: How far one answer's noise moves the sum of their values, when it moves it.
    step: Vector | float
    #: The share of a population that gave no response, or 0 if the figure is of those who did.
    unseen: Vector | float
    #: The variance of the true values in the sample, as far as the interval doesn't count it yet.
    #: For a share it is infinite, which leaves the variance to follow from the share itself.
    spread: Vector | float
    #: How much more variance the noisiest true value gives a score than the least noisy. It is for
    #: an interval whose noise was estimated from so few answers that it may be too low.
    noise_gap: Vector | float = 0

    def widen(self, found: Vector, least: Vector | float = 0) -> Vector:
        """Add half a step and the sampling error to an interval, whose range starts at `least`.

        The first axis of `found` is the estimate, the low and the high.
        """
        estimate, low, high = found
        below = self._side(1 - (estimate - least), estimate - low)
        above = self._side(estimate - least, high - estimate)
        return np.array([estimate, estimate - below, estimate + above])

    def _side(self, estimate: Vector, margin: Vector) -> Vector:
        """How far the interval reaches above an estimate, whose noise alone gives `margin`.

        The true values' variance is taken to be the sample's, with `_MISSED_PEOPLE` more at the top
        of the range. But values with a mean of m vary by at most m (1 − m), which is Wilson's bound.

        With n people, and h the `half_step`:

            noise = √(margin² + 1.96² × noise_gap × min(margin + h, 1) / n)
            s²    = min(spread + 2.5 (1 − estimate)² / n, 1/4)
            side  = h + √(noise² + 1.96² × unseen × s² / n)

        The side is cut to that of `score_interval` with the same noise, if that is shorter.
        """
        people, half = self.people, half_step(self.step, self.people)
        # The people who would take the truth to the interval's end may be the noisiest.
        hidden = self.noise_gap * np.clip(margin + half, 0, 1)
        margin = np.hypot(margin, Z_95 * np.sqrt(hidden / people))
        missed = _MISSED_PEOPLE * (1 - np.clip(estimate, 0, 1)) ** 2 / people
        spread = np.minimum(np.maximum(self.spread, 0) + missed, 1 / 4)
        by_spread = half + np.hypot(margin, Z_95 * np.sqrt(self.unseen * spread / people))
        noise = people * (margin / Z_95) ** 2
        by_bound = _upper_end(estimate + half, people, (noise, noise), self.unseen) - estimate
        side: Vector = np.minimum(by_spread, by_bound)
        return side


def half_step(step: Vector | float, people: Vector | float) -> Vector | float:
    """Give the continuity correction for a mean of n scores: step / 2n / (1 + n / 5,000)."""
    return step / 2 / people / (1 + people / _FADING_PEOPLE)


def spread_of(mean: Vector, square: Vector, is_share: Vector | bool) -> Vector:
    """Give a `SmallSample.spread`: square − mean² of the true values, or infinity for a share."""
    return np.where(is_share, np.inf, square - mean**2)


def noise_step(window: Window, scores: Vector) -> float:
    """How far noise moves one answer's score, when it moves it.

    That is the widest gap between two scores, or E|e|³ / E e² for the noise e if that is more. With
    little noise, most answers are true and a few jump far, and the ratio is the length of such a
    jump. Half of it is about the Cornish-Fisher correction for the skew that they cause.
    """
    gaps = np.diff(np.unique(scores))
    if len(gaps) < 2:
        return float(gaps.sum())
    matrix = transition_matrix(window)
    errors = np.abs(scores - (matrix @ scores)[:, None])
    squares = matrix * errors**2
    return float(max(gaps.max(), ((squares * errors).sum(axis=1) / squares.sum(axis=1)).max()))


def score_interval(
    share: Vector, people: Vector, step: float, noise: tuple[float, float], unseen: Vector | float
) -> Vector:
    """Wilson's interval for a noisy share, with half a step: the estimate, the low and the high.

    It holds each m that is within 1.96 √(V(m) / n) and half a step of the estimate. V(m) is the
    variance if m were the truth: (1 − m) V₀ + m V₁ + unseen × m (1 − m), where `noise` is V₀ and
    V₁, the variances of an outsider's and a member's score.
    """
    half = half_step(step, people)
    high = _upper_end(share + half, people, noise, unseen)
    low = 1 - _upper_end(1 - share + half, people, noise[::-1], unseen)
    return np.array([share, low, high])


def _upper_end(
    share: Vector, people: Vector | float, noise: Sequence[Vector | float], unseen: Vector | float
) -> Vector:
    """The greatest m with m − share ≤ 1.96 √(V(m) / n). Beyond 0 or 1, V is as it is there."""
    scale = Z_95**2 / people
    at_zero, at_one = (share + np.sqrt(scale * each) for each in noise)
    a = 1 + scale * unseen
    b = share + scale * (noise[1] - noise[0] + unseen) / 2
    discriminant = b**2 - a * (share**2 - scale * noise[0])
    root = (b + np.sqrt(np.maximum(discriminant, 0))) / a
    return np.where(at_one >= 1, at_one, np.where((discriminant >= 0) & (root >= 0), root, at_zero))
