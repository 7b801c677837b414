"""Estimates by likelihood, constrained to distributions that are possible.

Algorithm 2's matrix is close to singular, so inverting it would only magnify the noise.
"""

import math

import numpy as np

from vdp_chain.privacy.estimate import Z_95, Estimate, Vector, transition_matrix
from vdp_chain.privacy.mechanisms import Mechanism
from vdp_chain.privacy.profile import Profile

_Z_ONE_SIDED = 1.6448536269514722


def likely_mean(mechanism: Mechanism, counts: Vector, values: Vector) -> Estimate:
    """Estimate the mean of `values[bucket]` under the likeliest distribution.

    With c the counts and M the transition matrix, shares p have L(p) = Σ_y c[y] log (p M)[y].

        estimate = p @ values, at the p with the greatest L
        interval = every p @ values with L(p) ≥ the greatest L − `likelihood_drop`
    """
    least, span = float(values.min()), float(np.ptp(values))
    if span == 0:
        return Estimate(least, least, least)
    profile = profile_of(mechanism, counts)
    scaled = (values - least) / span
    return Estimate(
        least + span * float(profile.likeliest @ scaled),
        least + span * (1 - profile.highest_mean(1 - scaled)),
        least + span * profile.highest_mean(scaled),
    )


def profile_of(mechanism: Mechanism, counts: Vector) -> Profile:
    """Find the distributions that these counts leave inside a 95% interval."""
    return Profile(transition_matrix(mechanism), counts, likelihood_drop(mechanism))


def likelihood_drop(mechanism: Mechanism) -> float:
    """How far below the greatest a log-likelihood may lie, and still be inside a 95% interval.

    The textbook's one degree of freedom fails on the constraints. With everyone in one end bucket,
    each other bucket that the mechanism can tell apart may fit some of the noise. The degrees here
    are fitted to that case, and `python -m benchmarks.cutoff` checks them.

    For k buckets, with M the transition matrix:

        degrees = min(k − 1, 0.75 (log₂ k + k M[0, 0]))
        drop    = max(the 95% point of chi-squared with those degrees, 1.96²) / 2
    """
    buckets = mechanism.buckets
    resolution = buckets * float(transition_matrix(mechanism)[0, 0])
    degrees = min(buckets - 1, 0.75 * (math.log2(buckets) + resolution))
    # Wilson and Hilferty's approximation to the 95% point of chi-squared.
    spread = 2 / (9 * degrees)
    return max(degrees * (1 - spread + _Z_ONE_SIDED * math.sqrt(spread)) ** 3, Z_95**2) / 2
