"""Whether observed answers follow an exact distribution."""

import importlib

import numpy as np

from vdp_chain.privacy.estimate import Vector

_LEAST_EXPECTED = 5


def fit_p_value(counts: Vector, chances: Vector) -> float:
    """Give the p-value of Pearson's chi-squared test, pooling answers until each expects five."""
    observed, expected = [0.0], [0.0]
    for count, due in zip(counts, counts.sum() * chances, strict=True):
        if expected[-1] >= _LEAST_EXPECTED:
            observed.append(0)
            expected.append(0)
        observed[-1] += count
        expected[-1] += due
    if expected[-1] < _LEAST_EXPECTED:
        observed[-2:], expected[-2:] = [sum(observed[-2:])], [sum(expected[-2:])]
    stats = importlib.import_module("scipy.stats")
    return float(stats.chisquare(np.array(observed), np.array(expected)).pvalue)
