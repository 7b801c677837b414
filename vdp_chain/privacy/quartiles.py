"""A number question's median and quartiles. A level is a value that some bucket stands for."""

import bisect
import math
from collections.abc import Callable

import numpy as np

from vdp_chain.privacy.estimate import Z_95, Estimate, Skipped, Vector, transition_matrix
from vdp_chain.privacy.likelihood import profile_of
from vdp_chain.privacy.mechanisms import Mechanism, Window
from vdp_chain.privacy.sampling import sampling_margin

QUARTILES = (0.25, 0.5, 0.75)

# How much to blur a step, from none to a whole window's width, as a ridge penalty.
_BLURS = (0, 1e-4, 1e-3, 3e-3, 1e-2, 3e-2, 0.1, 0.3)

#: For a share of people and its sampling error, the first and last level that could be its quantile.
_Bounds = Callable[[float, float], tuple[int, int]]


def quartiles(
    mechanism: Mechanism,
    counts: Vector,
    values: Vector,
    shares: Vector,
    skipped: Skipped | None = None,
    unseen: float = 0,
) -> tuple[Estimate, ...]:
    """Estimate each quartile q as the least level v with Σ shares[values ≤ v] ≥ q.

    Its interval holds each value that the counts don't rule out, and doesn't rest on `shares`.
    With `skipped`, which needs a window, they are of those who stated a number. `unseen` is the
    share of a population that gave no response.
    """
    levels = np.unique(values)
    if len(levels) == 1:
        return (Estimate(*[float(levels[0])] * 3),) * len(QUARTILES)
    # A column for each level but the last, which everyone is at or below.
    at_or_below = (values[:, None] <= levels[:-1]).astype(np.float64)
    bounds = (
        _window_bounds(mechanism, counts, at_or_below, skipped)
        if isinstance(mechanism, Window)
        else _likelihood_bounds(mechanism, counts, at_or_below)
    )
    found, people = [], counts.sum() * (skipped.stated.estimate if skipped else 1)
    for share in QUARTILES:
        level = int(np.searchsorted(shares @ at_or_below, share))
        sampling = float(sampling_margin(share, share, people, unseen, is_share=False))
        ends = (level, *bounds(share, sampling))
        found.append(Estimate(*(float(levels[at]) for at in (level, min(ends), max(ends)))))
    return tuple(found)


def possible_levels(least: Vector, most: Vector, share: Vector | float) -> tuple[int, int]:
    """Give the first and last level that could be the quantile for `share`.

    `least` and `most` bound the share of people at or below each level but the last. The true
    quantile has enough people at or below it, and too few below it. So it is missed only if one
    of two bounds fails, each of which does so 2.5% of the time.
    """
    enough, too_few_below = np.append(most >= share, True), np.append(True, least < share)
    return int(np.flatnonzero(enough)[0]), int(np.flatnonzero(too_few_below)[-1])


def _window_bounds(
    window: Window, counts: Vector, at_or_below: Vector, skipped: Skipped | None
) -> _Bounds:
    """Bound a window's quantiles, through the share of everyone at or below each level.

    `_upper_bounds` gives a centre and a margin for that share, and for the share above. With s the
    share who stated a number, and h = 1 if the skips' bucket is at or below the level:

        needed = q s + h (1 − s)
        doubt  = √((q − h)² × s's margin² + s² × sampling²)
        most   = centre below + √(margin below² + doubt²)
        least  = 1 − centre above − √(margin above² + doubt²)
    """
    below, below_margins = _upper_bounds(window, counts, at_or_below)
    above, above_margins = _upper_bounds(window, counts, 1 - at_or_below)
    stated = skipped.stated if skipped else Estimate(1, 1, 1)
    holds_skips = at_or_below[skipped.bucket if skipped else 0]

    def bounds(share: float, sampling: float) -> tuple[int, int]:
        # What share of everyone is at or below a level that is the quantile: `share` of those who
        # stated, and all the rest if their bucket is. The two slots' noises are independent.
        needed = share * stated.estimate + holds_skips * (1 - stated.estimate)
        doubt = np.hypot(
            (share - holds_skips) * (stated.high - stated.estimate), sampling * stated.estimate
        )
        most = below + np.hypot(below_margins, doubt)
        least = 1 - above - np.hypot(above_margins, doubt)
        return possible_levels(least, most, needed)

    return bounds


def _upper_bounds(window: Window, counts: Vector, sets: Vector) -> tuple[Vector, Vector]:
    """Bound the share in each column's set of buckets at 97.5%, as a centre and a margin.

    Scores that are unbiased for a sharp edge are very noisy. But any scores whose expectation is
    at least a inside the set and b outside give share <= (mean score - b) / (a - b). Of many
    blurred edges, each set takes the one that would bound an even crowd best: a choice that the
    answers have no part in.

    With V the score's variance in its noisiest bucket, over n answers:

        centre = (mean score − b) / (a − b)
        margin = 1.96 √(V / n) / (a − b)
    """
    matrix, total = transition_matrix(window), counts.sum()
    left, gains, right = np.linalg.svd(matrix, full_matrices=False)
    edges = left.T @ (sets - sets.mean(axis=0))
    scores = np.hstack([right.T * (gains / (gains**2 + blur)) @ edges for blur in _BLURS])
    means = matrix @ scores
    variances = np.maximum((matrix @ scores**2 - means**2).max(axis=0), 0)
    margins = Z_95 / math.sqrt(total) * np.sqrt(variances)
    expected, observed = means.mean(axis=0) + margins, counts @ scores / total

    bounds = []
    for members in sets.T == 1:
        inside, outside = means[members].min(axis=0), means[~members].min(axis=0)
        useful = np.flatnonzero(inside > outside)
        gaps = (inside - outside)[useful]
        best = np.argmin((expected - outside)[useful] / gaps)
        bounds.append(np.array([observed - outside, margins])[:, useful[best]] / gaps[best])
    centres, reaches = np.array(bounds).T
    return centres, reaches


def _likelihood_bounds(mechanism: Mechanism, counts: Vector, at_or_below: Vector) -> _Bounds:
    """Bound Algorithm 2's quantiles, through the profile of the share F at or below each level.

    first = the least level whose highest F ≥ q − sampling
    last  = the least level whose lowest F ≥ q + sampling
    """
    profile, columns = profile_of(mechanism, counts), list(at_or_below.T)

    def bounds(share: float, sampling: float) -> tuple[int, int]:
        return (
            bisect.bisect_left(columns, share - sampling, key=profile.highest_mean),
            bisect.bisect_left(
                columns, share + sampling, key=lambda at: 1 - profile.highest_mean(1 - at)
            ),
        )

    return bounds
