"""A number question's whole distribution."""

import math

import numpy as np

from vdp_chain.privacy.estimate import Skipped, Vector, transition_matrix
from vdp_chain.privacy.mechanisms import Mechanism, Window

_EM_ROUNDS = 1000
_EM_TOLERANCE = 1e-7
#: Imagined people, spread evenly, who keep a handful of responses from looking like a sharp peak.
_PRIOR_PEOPLE = 2


def likely_distribution(
    mechanism: Mechanism, counts: Vector, skipped: Skipped | None = None
) -> Vector:
    """Estimate each bucket's share, non-negative and summing to one, by expectation-maximisation.

    With c the counts of n answers, M the transition matrix and k buckets, a round takes shares p to

        p[x] ∝ 2 / k + p[x] Σ_y M[x, y] c[y] / (p M + skips)[y]

    The 2 is `_PRIOR_PEOPLE`. `skips` is 0, or (1 − s) / s × M[skipped.bucket] if a share s stated a
    number. The shares have no intervals.

    Where an answer blurs neighbouring buckets, each round is smoothed: the bare maximum is a comb
    of spikes that fits the noise. The smoothing fades as the responses grow. With `skipped`, the
    shares are of those who stated a number.
    """
    stated = min(skipped.stated.estimate, 1) if skipped else 1
    matrix, total = transition_matrix(mechanism), stated * counts.sum()
    from_skips = (1 - stated) / stated * matrix[skipped.bucket] if skipped else 0
    blurs = not (isinstance(mechanism, Window) and mechanism.width == 1)
    leak = min(0.25, mechanism.buckets**1.5 / (30 * math.sqrt(total))) if blurs else 0
    observed = counts / (total + _PRIOR_PEOPLE)
    prior = _PRIOR_PEOPLE / (total + _PRIOR_PEOPLE) / mechanism.buckets
    shares = np.full(mechanism.buckets, 1 / mechanism.buckets)
    for _ in range(_EM_ROUNDS):
        updated = prior + shares * (matrix @ (observed / (shares @ matrix + from_skips)))
        updated /= updated.sum()
        flow = leak * (updated[1:] - updated[:-1])
        updated[:-1] += flow
        updated[1:] -= flow
        change, shares = np.abs(updated - shares).sum(), updated
        if change < _EM_TOLERANCE:
            break
    shares /= shares.sum()
    return shares
