"""How wide an interval will be, before anyone has answered."""

import math
from collections.abc import Sequence

import numpy as np

from vdp_chain.privacy.estimate import Z_95, Vector, transition_matrix
from vdp_chain.privacy.likelihood import likely_mean
from vdp_chain.privacy.mechanisms import Mechanism, Window
from vdp_chain.privacy.unbiased import noise_variances, scores_for

#: Algorithm 2's need is searched for, and found to within this factor.
_SEARCH_PRECISION = 1.02


def worst_margin(mechanism: Mechanism, targets: Sequence[Vector], respondents: int) -> float:
    """The 95% half-width for the mean of any target's `values[bucket]`, whatever the truth.

    For Algorithm 2 it is the widest that the expected counts of a few hard truths give.
    """
    if isinstance(mechanism, Window):
        variance = max(
            noise_variances(mechanism, scores_for(mechanism, values)).max() for values in targets
        )
        return Z_95 * math.sqrt(variance / respondents)
    matrix = transition_matrix(mechanism)
    # The noise wraps round, so the two ends are the hardest to tell apart.
    expected = (matrix[0], matrix[-1], (matrix[0] + matrix[-1]) / 2, matrix.mean(axis=0))
    intervals = (
        likely_mean(mechanism, respondents * chances, values)
        for chances in expected
        for values in targets
    )
    return float(np.max([interval.high - interval.low for interval in intervals])) / 2


def respondents_for(
    mechanism: Mechanism, targets: Sequence[Vector], margin: float, most: int
) -> int | None:
    """The fewest whose worst margin is within `margin`; None if even `most` are too few."""
    if worst_margin(mechanism, targets, most) > margin:
        return None
    if isinstance(mechanism, Window):
        return max(1, math.ceil((worst_margin(mechanism, targets, 1) / margin) ** 2))
    too_few, enough = 0, most
    while enough > max(too_few + 1, too_few * _SEARCH_PRECISION):
        middle = max(too_few + 1, math.isqrt(too_few * enough))
        if worst_margin(mechanism, targets, middle) > margin:
            too_few = middle
        else:
            enough = middle
    return enough
