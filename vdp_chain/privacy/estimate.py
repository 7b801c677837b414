"""What every estimator takes and returns."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from vdp_chain.privacy.mechanisms import Mechanism

Vector = NDArray[np.float64]

#: A normal variable is within this many standard deviations of its mean 95% of the time.
Z_95 = 1.959963984540054


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval, for the true value among those who answered."""

    estimate: float
    low: float
    high: float

    def clipped(self, least: float, most: float) -> "Estimate":
        """The same, held to the range that the true value must lie in."""
        return Estimate(*(min(max(x, least), most) for x in (self.estimate, self.low, self.high)))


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
