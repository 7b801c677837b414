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
    """A value with its 95% interval, for the true value among those who answered."""

    estimate: float
    low: float
    high: float

    def clipped(self, least: float, most: float) -> "Estimate":
        """The same, held to the range that the true value must lie in."""
        return Estimate(*(min(max(x, least), most) for x in (self.estimate, self.low, self.high)))

    def within(self, least: float, most: float) -> "Estimate":
        """As `clipped`, but an estimate outside the range doesn't shrink its interval to nothing."""
        low, high = self.low, self.high
        if self.estimate < least:
            high = least + _reach(least - self.estimate, high - self.estimate)
        elif self.estimate > most:
            low = most - _reach(self.estimate - most, self.estimate - low)
        return Estimate(self.estimate, low, high).clipped(least, most)

    def widened(self, margin: float) -> "Estimate":
        """By an independent error with this 95% half-width."""
        return self.minus(Estimate(0, -margin, margin))

    def minus(self, other: "Estimate") -> "Estimate":
        """For independent errors. Each end takes the two sides that push it, as they may differ."""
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
