"""What Python says that a contract's estimates and margins should be."""

import numpy as np
import pytest
from scipy.stats import norm

from vdp_chain.privacy.estimate import transition_matrix
from vdp_chain.privacy.mechanisms import COIN_SCALE
from vdp_chain.privacy.unbiased import mean_and_margin

ONE = 10**18


def scaled(estimate):
    return [int(each) / ONE for each in estimate]


def pythons(window, counts, values):
    """With the half a count that the contract adds to a margin."""
    mean, margin = mean_and_margin(window, np.array(counts, float), np.array(values, float))
    half_a_count = COIN_SCALE / (2 * sum(counts) * window.threshold)
    return pytest.approx([mean, margin + half_a_count], rel=1e-5, abs=1e-7)


def pythons_share(window, counts, bucket):
    """Python's estimate, with the margin that the share at the top of its interval would have."""
    share, margin = pythons(window, counts, np.eye(window.buckets)[bucket]).expected
    top, near = np.clip(share + margin, 0, 1), window.threshold / COIN_SCALE
    outside, inside = transition_matrix(window)[[bucket - 1, bucket], bucket]
    variance = top * inside * (1 - inside) + (1 - top) * outside * (1 - outside)
    widened = (norm.ppf(0.975) * np.sqrt(variance / sum(counts)) + 0.5 / sum(counts)) / near
    assert widened >= margin * (1 - 1e-5)
    return pytest.approx([share, widened], rel=1e-5, abs=1e-7)
