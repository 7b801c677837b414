"""Unbiased estimates from a window question's counts.

Each answer y gets a score whose expectation, given the bucket, is that bucket's value. The mean
score is then unbiased whoever answered, and only the mechanism's noise makes it vary.
"""

from functools import lru_cache

import numpy as np

from vdp_chain.privacy.estimate import Z_95, Vector, transition_matrix
from vdp_chain.privacy.mechanisms import COIN_SCALE, Window


def mean_and_margin(window: Window, counts: Vector, values: Vector) -> tuple[Vector, Vector]:
    """Estimate the mean of `values[bucket]`, with the normal margin that `means.py` corrects.

    With c the counts of n answers, and t the scores from `scores_for`:

        estimate = Σ_y c[y] t[y] / n
        margin   = 1.96 √(V / n)

    V is an unbiased estimate of the mean of `noise_variances`, held between its least and greatest.

    It takes one survey's counts, or a row of counts from each of many. Each needs an answer.
    """
    total = counts.sum(axis=-1)
    scores = scores_for(window, values)
    # The noise's variance depends on the bucket, so it is itself a mean to estimate.
    by_bucket = noise_variances(window, scores)
    variance = counts @ smallest_scores(window, by_bucket) / total
    margin = Z_95 * np.sqrt(np.clip(variance, by_bucket.min(), by_bucket.max()) / total)
    return counts @ scores / total, margin


def noise_variances(window: Window, scores: Vector) -> Vector:
    """Give the variance of one answer's score for each bucket x: Σ_y M[x, y] (t[y] − E[t | x])².

    M is the transition matrix, and t the scores.
    """
    matrix = transition_matrix(window)
    variances: Vector = (matrix * (scores - (matrix @ scores)[:, None]) ** 2).sum(axis=1)
    return variances


def scores_for(window: Window, values: Vector) -> Vector:
    """Give scores t with E[t[answer] | bucket x] = values[x].

    With p = threshold / 2^24, and r the chances of an answer that is drawn at random:

        at width 1   t[y] = (values[y] − (1 − p) r @ values) / p
        otherwise    t[y] = a + b (y − E[answer | bucket 0]) / p + `smallest_scores` of the rest

    a + b x is a line through the values, and the rest is what it misses. So for evenly spaced
    values the scores are linear in the answer, as in the contract's Debias.
    """
    matrix = transition_matrix(window)
    if window.width == 1:
        # In closed form, which keeps its digits at a tiny epsilon where a matrix inverse doesn't.
        by_chance = np.concatenate((matrix[1, :1], matrix[0, 1:]))
        direct: Vector = (values - by_chance @ values) * COIN_SCALE / window.threshold
        return direct

    answers = np.arange(window.answer_count, dtype=np.float64)
    # E[answer] is linear in the bucket, so this is unbiased for the bucket's number.
    bucket = (answers - matrix[0] @ answers) * COIN_SCALE / window.threshold

    # The slope is the step between two buckets' values, away from an end that a bound cut short.
    slope = float(max(np.diff(values), key=abs))
    residuals = values - slope * np.arange(window.buckets)
    intercept = float(np.median(residuals))
    # What the line misses, which is nothing for evenly spaced values.
    scores: Vector = intercept + slope * bucket + smallest_scores(window, residuals - intercept)
    return scores


def smallest_scores(window: Window, values: Vector) -> Vector:
    """Give, of all the scores that are unbiased for these values, those nearest the values' mean.

    With m that mean, and M⁺ the transition matrix's pseudo-inverse, they are m + M⁺ (values − m).
    """
    centre = values.mean(axis=0)
    scores: Vector = centre + _right_inverse(window) @ (values - centre)
    return scores


@lru_cache(maxsize=64)
def _right_inverse(window: Window) -> Vector:
    return np.linalg.pinv(transition_matrix(window)).astype(np.float64)
