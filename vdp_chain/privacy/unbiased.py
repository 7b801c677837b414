"""Unbiased estimates from a window question's counts.

Each answer y gets a score whose expectation, given the bucket, is that bucket's value. The mean
score is then unbiased whoever answered, and only the mechanism's noise makes it vary.
"""

from functools import lru_cache
from statistics import NormalDist

import numpy as np

from vdp_chain.privacy.estimate import Estimate, Vector, transition_matrix
from vdp_chain.privacy.mechanisms import COIN_SCALE, Window

_Z = NormalDist().inv_cdf(0.975)


def unbiased_mean(window: Window, counts: Vector, values: Vector) -> Estimate:
    """The mean of `values[bucket]` over those who answered. Needs at least one answer."""
    total = counts.sum()
    scores = _scores(window, values)
    estimate = counts @ scores / total

    # The noise's variance depends on the bucket, so it is itself a mean to estimate.
    matrix = transition_matrix(window)
    by_bucket = (matrix * (scores - values[:, None]) ** 2).sum(axis=1)
    variance = counts @ _right_inverse(window) @ by_bucket / total
    margin = _Z * np.sqrt(np.clip(variance, by_bucket.min(), by_bucket.max()) / total)
    return Estimate(float(estimate), float(estimate - margin), float(estimate + margin))


def bucket_slope(values: Vector) -> float:
    """The step from one bucket's value to the next, away from an end that a bound cut short."""
    steps = np.diff(values)
    return float(steps[np.argmax(np.abs(steps))])


def _scores(window: Window, values: Vector) -> Vector:
    matrix = transition_matrix(window)
    answers = np.arange(window.answer_count, dtype=np.float64)
    # E[answer] is linear in the bucket, so this is unbiased for the bucket's number.
    bucket = (answers - matrix[0] @ answers) * COIN_SCALE / window.threshold

    slope = bucket_slope(values)
    residuals = values - slope * np.arange(window.buckets)
    intercept = float(np.median(residuals))
    # What the line misses, which is nothing for evenly spaced values.
    scores: Vector = intercept + slope * bucket + _right_inverse(window) @ (residuals - intercept)
    return scores


@lru_cache(maxsize=64)
def _right_inverse(window: Window) -> Vector:
    """Maps values to the smallest scores that are unbiased for them."""
    return np.linalg.pinv(transition_matrix(window)).astype(np.float64)
