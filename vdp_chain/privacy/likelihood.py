"""Estimates by likelihood, constrained to distributions that are possible.

Algorithm 2's matrix is close to singular, so inverting it would only magnify the noise.
"""

import numpy as np

from vdp_chain.privacy.estimate import Estimate, Vector, transition_matrix
from vdp_chain.privacy.mechanisms import Mechanism, Window

# Half the 95% point of chi-squared with three degrees of freedom. One degree is the textbook
# choice, but it covers too rarely when the truth lies on the constraints; see docs/privacy.md.
_LIKELIHOOD_DROP = 7.815 / 2

_EM_ROUNDS = 2000
_EM_TOLERANCE = 1e-6
_NEWTON_STEPS = 50
# The barrier's whole weight, in units of log-likelihood, from first to last.
_BARRIERS = (100.0, 10.0, 1.0, 0.1, 0.01)
_BISECTIONS = 10


def likely_distribution(mechanism: Mechanism, counts: Vector) -> Vector:
    """Each bucket's share, non-negative and summing to one, by expectation-maximisation.

    Where an answer blurs neighbouring buckets, each round is smoothed: the bare maximum is a comb
    of spikes that fits the noise.
    """
    matrix = transition_matrix(mechanism)
    blurs = mechanism.buckets > 8 and not (isinstance(mechanism, Window) and mechanism.width == 1)
    observed = counts / counts.sum()
    shares = np.full(mechanism.buckets, 1 / mechanism.buckets)
    for _ in range(_EM_ROUNDS):
        updated = shares * (matrix @ (observed / (shares @ matrix)))
        if blurs:
            padded = np.concatenate((updated[:1], updated, updated[-1:]))
            updated = (padded[:-2] + 2 * updated + padded[2:]) / 4
        change, shares = np.abs(updated - shares).sum(), updated
        if change < _EM_TOLERANCE:
            break
    shares /= shares.sum()
    return shares


def likely_mean(mechanism: Mechanism, counts: Vector, values: Vector) -> Estimate:
    """The mean of `values[bucket]` under the likeliest distribution, with a profile interval."""
    least, span = float(values.min()), float(np.ptp(values))
    if span == 0:
        return Estimate(least, least, least)
    profile = _Profile(transition_matrix(mechanism), counts)
    scaled = (values - least) / span
    return Estimate(
        least + span * float(profile.likeliest @ scaled),
        least + span * (1 - profile.highest_mean(1 - scaled)),
        least + span * profile.highest_mean(scaled),
    )


class _Profile:
    """Explores the distributions that explain the counts almost as well as the best one."""

    def __init__(self, matrix: Vector, counts: Vector) -> None:
        self._matrix = matrix[:, counts > 0]
        self._counts = counts[counts > 0]
        self.likeliest = self._maximise(np.zeros(len(matrix)))
        self._floor = self._log_likelihood(self.likeliest) - _LIKELIHOOD_DROP

    def highest_mean(self, values: Vector) -> float:
        """An upper bound on their mean, for values from 0 to 1.

        For any reward r > 0, a distribution above the floor has a mean of at most
        (max(log-likelihood + r * mean) - floor) / r. The search for the best r only tightens it.
        """
        low, high, bound = 0.0, np.log(100 * self._counts.sum()), 1.0
        for _ in range(_BISECTIONS):
            middle = (low + high) / 2
            reward = np.exp(middle)
            shares = self._maximise(reward * values)
            slack = self._log_likelihood(shares) - self._floor
            bound = min(bound, shares @ values + (slack + _BARRIERS[-1]) / reward)
            low, high = (middle, high) if slack > 0 else (low, middle)
        return float(bound)

    def _log_likelihood(self, shares: Vector) -> float:
        return float(self._counts @ np.log(shares @ self._matrix))

    def _maximise(self, rewards: Vector) -> Vector:
        """Maximises log-likelihood + rewards · shares by Newton's method inside a log barrier."""
        shares = np.full(len(rewards), 1 / len(rewards))
        for whole_weight in _BARRIERS:
            barrier = whole_weight / len(rewards)
            for _ in range(_NEWTON_STEPS):
                shares, gain = self._newton_step(shares, rewards, barrier)
                if gain < whole_weight / 100:
                    break
        return shares

    def _newton_step(self, shares: Vector, rewards: Vector, barrier: float) -> tuple[Vector, float]:
        def objective(point: Vector) -> float:
            return float(
                self._log_likelihood(point) + rewards @ point + barrier * np.log(point).sum()
            )

        # In steps relative to each share, the system stays well conditioned as shares near zero.
        scaled = shares[:, None] * self._matrix / (shares @ self._matrix)
        gradient = scaled @ self._counts + shares * rewards + barrier
        curvature = (scaled * self._counts) @ scaled.T + barrier * np.eye(len(shares))
        free, normal = np.linalg.solve(curvature, np.column_stack((gradient, shares))).T
        step = free - normal * (shares @ free) / (shares @ normal)
        gain = float(step @ curvature @ step)

        length = 0.99 / max(-step.min(), 0.99)
        start = objective(shares)
        while (
            length > 1e-9 and objective(shares * (1 + length * step)) < start + length * gain / 10
        ):
            length /= 2
        moved = shares * (1 + length * step)
        return moved / moved.sum(), gain
