"""What every estimator takes and returns."""

import math
from dataclasses import dataclass
from functools import lru_cache
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from vdp_chain.privacy.mechanisms import Mechanism

Vector = NDArray[np.float64]

#: A normal variable is within this many standard deviations of its mean 95% of the time.
Z_95 = 1.959963984540054

#: In standard deviations. Further out, the normal's tail is lost to rounding.
_FURTHEST_OUTSIDE = 6


@dataclass(frozen=True)
class Estimate:
    """An estimate with the two ends of its 95% interval."""

    estimate: float
    low: float
    high: float

    def clipped(self, least: float, most: float) -> "Estimate":
        """Hold all three numbers to the range that the true value must lie in."""
        return Estimate(*(min(max(x, least), most) for x in (self.estimate, self.low, self.high)))

    def within(self, least: float, most: float) -> "Estimate":
        """Clip as `clipped` does, but leave some interval to an estimate that is outside the range."""
        low, high = self.low, self.high
        if self.estimate < least:
            high = least + _reach(least - self.estimate, high - self.estimate)
        elif self.estimate > most:
            low = most - _reach(self.estimate - most, self.estimate - low)
        return Estimate(self.estimate, low, high).clipped(least, most)

    def widened(self, margin: float) -> "Estimate":
        """Widen each side h to √(h² + margin²), for an independent error of that 95% half-width."""
        return self.minus(Estimate(0, -margin, margin))

    def minus(self, other: "Estimate") -> "Estimate":
        """Subtract an estimate whose error is independent.

        An interval's sides may differ, so each side of the result takes the two that push it:

            below = √(self's side below² + other's side above²)
            above = √(self's side above² + other's side below²)
        """
        change = self.estimate - other.estimate
        below = math.hypot(self.estimate - self.low, other.high - other.estimate)
        above = math.hypot(self.high - self.estimate, other.estimate - other.low)
        return Estimate(change, change - below, change + above)


def _reach(outside: float, margin: float) -> float:
    """How far inside a bound lies 95% of the part of a normal error that is inside it.

    At the bound that is the margin itself, and it is never less than what clipping would leave.
    """
    if margin <= 0:
        return 0
    deviation, normal = margin / Z_95, NormalDist()
    beyond = min(outside / deviation, _FURTHEST_OUTSIDE)
    return deviation * (-normal.inv_cdf(0.05 * normal.cdf(-beyond)) - beyond)


@dataclass(frozen=True)
class Skipped:
    """Those who skipped a number question, and whose answers all started from one bucket."""

    bucket: int
    #: The share of people who didn't skip it. Its interval must lie above zero.
    stated: Estimate


@lru_cache(maxsize=64)
def transition_matrix(mechanism: Mechanism) -> Vector:
    """The channel in floating point: a row for each bucket, a column for each answer."""
    channel = mechanism.channel()
    matrix = np.array([[weight / channel.denominator for weight in row] for row in channel.rows])
    matrix.flags.writeable = False
    return matrix
