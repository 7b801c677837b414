"""The distributions that explain some counts almost as well as the likeliest one.

Both searches are primal-dual interior-point methods. Each stops on a bound that holds at any
iterate, so stopping early can only widen an interval.
"""

import math

import numpy as np

from vdp_chain.privacy.estimate import Vector

_MOST_STEPS = 60
#: In units of log-likelihood.
_TOLERANCE = 0.02
_TO_BOUNDARY = 0.99
_MOST_REWARD_CHANGE = 3.0


class Profile:
    """The distributions p over buckets with L(p) ≥ L(likeliest) − `drop`, for the log-likelihood L."""

    def __init__(self, matrix: Vector, counts: Vector, drop: float) -> None:
        self._matrix = matrix[:, counts > 0]
        self._counts = counts[counts > 0]
        self._total = float(counts.sum())
        self._drop = drop
        self.likeliest = self._likeliest()
        self._floor = self.log_likelihood(self.likeliest) - drop
        self._plausible_alone = np.log(self._matrix) @ self._counts >= self._floor

    def log_likelihood(self, shares: Vector) -> float:
        """Give L(shares) = Σ_y counts[y] log (shares @ matrix)[y]."""
        return float(self._counts @ np.log(shares @ self._matrix))

    def highest_mean(self, values: Vector) -> float:
        """Give an upper bound on p @ values over these distributions, for values from 0 to 1.

        It maximises log-likelihood + reward × mean, while steering the reward so that the
        log-likelihood ends on the floor.

        With n answers and g the gradient of L, any iterate p and reward r give the bound

            the greatest of values[x] + (g[x] − n + L(p) − floor) / r, over the buckets x
        """
        if self._plausible_alone[values == 1].any():
            return 1.0
        blend = min(0.5, 10 * self._drop / self._total)
        shares = (1 - blend) * self.likeliest + blend / len(values)
        duals = 2 * self._drop / len(values) / shares
        reward, bound, centring = math.sqrt(self._total), 1.0, 0.5
        for _ in range(_MOST_STEPS):
            gradient, curvature = self._derivatives(shares)
            slack = self.log_likelihood(shares) - self._floor
            # The log-likelihood lies below its tangent, so this holds for any reward above 0.
            ceiling = (values + (gradient - self._total + slack) / reward).max()
            bound = min(bound, float(ceiling))
            excess = reward * (bound - shares @ values) + max(-slack, 0)
            if excess < _TOLERANCE * self._drop and abs(slack) < _TOLERANCE * self._drop:
                break
            target = centring * float(shares @ duals) / len(shares)
            pulls = np.column_stack((gradient + target / shares, values))
            free, rewarded = _newton_steps(curvature, shares, duals, pulls).T

            # To second order, a step of free + r × rewarded leaves a slack of c + b r − a r².
            bent = curvature @ rewarded
            a, b = rewarded @ bent / 2, gradient @ rewarded - free @ bent
            c = slack + gradient @ free - free @ curvature @ free / 2
            root = (b + math.sqrt(max(b * b + 4 * a * c, 0))) / (2 * a) if a > 0 else math.inf
            reward = min(max(root, reward / _MOST_REWARD_CHANGE), reward * _MOST_REWARD_CHANGE)
            shares, duals, centring = _advance(shares, duals, free + reward * rewarded, target)
        return bound

    def _likeliest(self) -> Vector:
        """Maximise L.

        It stops once max(gradient) − n, which bounds what is left to gain, is small.
        """
        shares = np.full(len(self._matrix), 1 / len(self._matrix))
        duals, centring = np.full(len(shares), self._total / 10), 0.1
        for _ in range(_MOST_STEPS):
            gradient, curvature = self._derivatives(shares)
            if gradient.max() - self._total < _TOLERANCE:
                break
            target = centring * float(shares @ duals) / len(shares)
            pull = (gradient + target / shares)[:, None]
            step = _newton_steps(curvature, shares, duals, pull)[:, 0]
            shares, duals, centring = _advance(shares, duals, step, target)
        return shares

    def _derivatives(self, shares: Vector) -> tuple[Vector, Vector]:
        """The log-likelihood's gradient, and minus its Hessian."""
        chances = shares @ self._matrix
        root = self._matrix * (np.sqrt(self._counts) / chances)
        return self._matrix @ (self._counts / chances), root @ root.T


def _newton_steps(curvature: Vector, shares: Vector, duals: Vector, pulls: Vector) -> Vector:
    """Solve for the Newton step that keeps the shares' sum, for each column of `pulls`."""
    system = curvature + np.diag(duals / shares)
    solved = np.linalg.solve(system, np.column_stack((pulls, np.ones(len(shares)))))
    free, normal = solved[:, :-1], solved[:, -1:]
    steps: Vector = free - normal * (free.sum(axis=0) / normal.sum())
    return steps


def _advance(
    shares: Vector, duals: Vector, step: Vector, target: float
) -> tuple[Vector, Vector, float]:
    """Go as far as leaves everything positive. After a short step, stay nearer the centre."""
    dual_step = (target - duals * step) / shares - duals
    length = _TO_BOUNDARY / max(float(-(step / shares).min()), _TO_BOUNDARY)
    dual_length = _TO_BOUNDARY / max(float(-(dual_step / duals).min()), _TO_BOUNDARY)
    moved = shares + length * step
    centring = max(0.1, (1 - min(length, dual_length)) ** 2)
    return moved / moved.sum(), duals + dual_length * dual_step, centring
