"""The mechanisms and true distributions that the statistical benchmarks and tests share."""

from decimal import Decimal

import numpy as np

from vdp_chain.privacy.calibration import laplace_with_parameter
from vdp_chain.privacy.estimate import Vector
from vdp_chain.privacy.mechanisms import Laplace

SHAPES = ("uniform", "skewed", "one end")


def truth(shape: str, buckets: int) -> Vector:
    """Each bucket's share. In a skewed one they fall off exponentially, by e^4 over the range."""
    place = np.arange(buckets) / buckets
    weights = {"uniform": place * 0 + 1, "skewed": np.exp(-4 * place), "one end": place == 0}[shape]
    shares: Vector = weights / weights.sum()
    return shares


def laplace_at_exact(buckets: int, epsilon: Decimal) -> Laplace:
    """Algorithm 2 with the largest parameter whose exact epsilon is within `epsilon`."""
    # Below a parameter of about 1, the exact epsilon rises again as the parameter falls.
    low, high = Decimal(1), Decimal(200)
    for _ in range(24):
        middle = (low + high) / 2
        if laplace_with_parameter(buckets, middle).epsilon <= epsilon:
            low = middle
        else:
            high = middle
    return laplace_with_parameter(buckets, low)
