"""Chooses a mechanism's integers for a stated epsilon, which the exact one never exceeds."""

import math
from decimal import Decimal, localcontext

from vdp_chain.privacy.mechanisms import COIN_SCALE, Laplace, Window

#: Far above any epsilon that 24-bit coins can reach, and small enough for exp().
MAX_EPSILON = Decimal(200)


def window_for(
    buckets: int, epsilon: Decimal, width: int | None = None, most_answers: int = 255
) -> Window:
    """Choose the most informative window within `epsilon`. The default width is best for a mean."""
    if buckets > most_answers:
        raise ValueError(
            f"it has {buckets} possible answers, and the most is {most_answers}. "
            "Use fewer options, or a larger step."
        )
    if width is None:
        widths = range(1, min(buckets, most_answers - buckets + 1) + 1)
        width = min(widths, key=lambda w: _worst_variance(buckets, w, epsilon))
    # The ideal threshold ignores the rounding in uniform(), so start above it and step down.
    ideal = int(_near_chance(buckets, width, epsilon) * COIN_SCALE)
    for threshold in range(min(ideal + 1, COIN_SCALE - 1), 0, -1):
        window = Window(buckets, width, threshold)
        if window.epsilon <= epsilon:
            return window
    raise ValueError(f"epsilon {epsilon} is too small for a 24-bit coin. Raise it.")


def laplace_with_parameter(buckets: int, parameter: Decimal) -> Laplace:
    """Make Algorithm 2 with the paper's parameter, which is not its exact epsilon."""
    if buckets & (buckets - 1):
        raise ValueError(f"expected a power of two, got {buckets} buckets")
    with localcontext(prec=60):
        biases = (
            1 / (1 + (parameter * 2**k / buckets).exp()) for k in range(buckets.bit_length() - 1)
        )
        return Laplace(tuple(int(bias * COIN_SCALE) for bias in biases))


def laplace_for(buckets: int, epsilon: Decimal) -> Laplace:
    """Make Algorithm 2 for a stated epsilon, or raise ValueError if its exact one is higher."""
    laplace = laplace_with_parameter(buckets, epsilon)
    if laplace.epsilon > epsilon:
        raise ValueError(
            f"the laplace mechanism's exact epsilon would be {laplace.epsilon:.4f}, above the "
            f"stated {epsilon}. Use the window mechanism."
        )
    return laplace


def _near_chance(buckets: int, width: int, epsilon: Decimal) -> float:
    """Solve exp(epsilon) = 1 + (p / width) / ((1 - p) / answers) for p."""
    odds = math.expm1(epsilon) * width / (buckets + width - 1)
    return odds / (1 + odds)


def _worst_variance(buckets: int, width: int, epsilon: Decimal) -> float:
    """Give the variance of the mean's estimator, for one answer from a bucket at either end."""
    near = _near_chance(buckets, width, epsilon)
    answers = buckets + width - 1
    within = (near * (width**2 - 1) + (1 - near) * (answers**2 - 1)) / 12
    between = near * (1 - near) * ((buckets - 1) / 2) ** 2
    return (within + between) / near**2
