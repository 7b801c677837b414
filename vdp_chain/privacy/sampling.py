"""The error of taking those who answered for a simple random sample of a population."""

import numpy as np

from vdp_chain.privacy.estimate import Z_95, Vector

#: A share that nobody in the sample has may still be about 3/n, which so many people would give.
UNSEEN_PEOPLE = 2


def unseen_share(responses: float, population: float | None) -> float:
    """Give the finite-population correction, 1 − n / N. It is 0 if no population is given."""
    return 0 if population is None else max(0, 1 - responses / population)


def sampling_margin(
    mean: Vector | float,
    square: Vector | float,
    people: Vector | float,
    unseen: Vector | float,
    is_share: Vector | bool,
) -> Vector:
    """Give the 95% half-width, from estimates of the mean and mean square of values that span 1.

        margin = 1.96 √(unseen × s² / n), where s² = square − mean²

    s² is held to at most 1/4. Below that it is at least 0, or for a share `UNSEEN_PEOPLE` / n.
    """
    people = np.maximum(people, 1)
    spread = np.maximum(square - mean**2, is_share * UNSEEN_PEOPLE / people)
    margin: Vector = Z_95 * np.sqrt(unseen * np.minimum(spread, 1 / 4) / people)
    return margin


def is_share(values: Vector) -> bool:
    """Tell whether every value is 0 or 1, so that their mean is a share of people."""
    return bool(((values == 0) | (values == 1)).all())
