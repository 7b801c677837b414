"""Post-stratified estimates, from the histograms of sets of responses whose sizes are exact.

Such a set is a cell, and all of a cell's responses have one weight. The weighted answers are
treated as an unweighted survey of fewer people, so they get all of `mean_interval`'s corrections.

Everything is worked out for many groups at once. A group is the first axis of each array.
"""

from typing import NamedTuple, Self

import numpy as np

from vdp_chain.privacy.estimate import Vector
from vdp_chain.privacy.means import Mean, enough_stated
from vdp_chain.privacy.selection import selective_interval
from vdp_chain.privacy.stated import Counts, Reading
from vdp_chain.privacy.unbiased import noise_variances, scores_for, smallest_scores


class WeightedAnswers(NamedTuple):
    """Each group's answers, with its cells mixed in the proportions that its estimates need.

    For cell c, W is its share of its group's population, n its size, u the share of its population
    that gave no response, and p the share of its responses with each answer.
    """

    #: Kish's effective number of people: 1 / Σ W² / n.
    people: Vector
    #: The mean of u, weighted by W² / n.
    unseen: Vector
    #: By slot, Σ W p.
    shares: Counts
    #: The mean of p, weighted by W² / n, which is how much a cell adds to the noise.
    by_noise: Counts
    #: The mean of p, weighted by u W² / n, which is how much it adds to the sampling error.
    by_sampling: Counts
    #: How often each answer was given, with no weights.
    counts: Counts

    @classmethod
    def of(cls, population: Vector, sizes: Vector, unseen: Vector, counts: Counts) -> Self:
        """Mix cells that each have a response. `population` has a column for each cell.

        It gives the people whom a cell stands for in its own group's row, and 0 in the others.
        """
        weights = _as_shares(population)
        squares = weights**2 / sizes
        # Where there is no sampling error, any proportions will do.
        sampled = np.where((squares @ unseen > 0)[:, None], squares * unseen, squares)
        mixes = (weights / sizes, _as_shares(squares) / sizes, _as_shares(sampled) / sizes)
        by_slot = (
            {slot: mix @ each for slot, each in counts.items()} for mix in (*mixes, weights > 0)
        )
        return cls(1 / squares.sum(axis=1), _as_shares(squares) @ unseen, *by_slot)


def weighted_interval(wanted: Mean, answers: WeightedAnswers) -> Vector:
    """Give each group's estimate, low and high, in the first axis. NaN where too few stated one.

    They are `selective_interval`'s, from the `effective_counts`. So the estimate is Σ W × the cell's own,
    or among those who stated an answer a ratio of two such sums. A group of one cell gets just what
    a whole survey with its answers would.
    """
    found = selective_interval(wanted, effective_counts(wanted, answers), answers.unseen)
    if wanted.among is None:
        return found
    # Weights can make a few people stand for many, but they are still few.
    return np.where(enough_stated(wanted.among, answers.counts), found, np.nan)


def effective_counts(wanted: Mean, answers: WeightedAnswers) -> Counts:
    """Give the counts of an unweighted survey that has the same estimate, and no less variance.

    Kish's number of people is right only if every cell varies alike. So it is divided by the
    figure's own design effect where that is above 1, much as in Korn and Graubard's interval:

        e      = (value − estimate) × stated, for one person
        effect = (e's noise in `by_noise` + unseen × mean e² in `by_sampling`) / both in `shares`
        counts = `shares` × people / max(effect, 1)

    It takes no credit for the differences between cells, so it errs wide where those are large.
    """
    reading, stated = wanted.reading, _stated(wanted)
    values, window = wanted.scaled, reading.window
    least, most = ((bound - wanted.origin) / wanted.span for bound in wanted.bounds)
    scores, stated_scores = scores_for(window, values), np.ones(window.answer_count)
    if wanted.among is not None:
        stated_scores = scores_for(stated.window, stated.values)
    size = answers.shares[stated.slot] @ stated_scores
    part = answers.shares[reading.slot] @ scores
    ratio = np.clip(part / np.where(size > 0, size, 1), least, most)

    # In each true bucket, the variance of e's score is own + shared × ratio + of_stated × ratio².
    own, of_stated = noise_variances(window, scores), noise_variances(stated.window, stated_scores)
    is_one_slot = stated.slot == reading.slot
    shared = noise_variances(window, scores - stated_scores) - own - of_stated if is_one_slot else 0

    def mean_of(mix: Counts, place: Reading, by_bucket: Vector) -> Vector:
        found: Vector = mix[place.slot] @ smallest_scores(place.window, by_bucket)
        return np.clip(found, by_bucket.min(), by_bucket.max())

    def variance(noisy: Counts, sampled: Counts) -> Vector:
        noise = mean_of(noisy, reading, own) + ratio**2 * mean_of(noisy, stated, of_stated)
        noise += ratio * mean_of(noisy, reading, shared + np.zeros_like(own))
        spread = mean_of(sampled, reading, values**2) - 2 * ratio * mean_of(
            sampled, reading, values
        )
        spread += ratio**2 * mean_of(sampled, stated, stated.values)
        return np.maximum(noise, 0) + answers.unseen * np.maximum(spread, 0)

    weighted = variance(answers.by_noise, answers.by_sampling)
    plain = variance(answers.shares, answers.shares)
    effect = np.divide(weighted, plain, out=np.ones_like(plain), where=plain > 0)
    people = np.maximum(answers.people / np.maximum(effect, 1), 1)
    return {slot: people[:, None] * answers.shares[slot] for slot in (reading.slot, stated.slot)}


def _stated(wanted: Mean) -> Reading:
    """Give the reading that is 1 for each person whom the figure is of."""
    if wanted.among is not None:
        return wanted.among.stated
    reading = wanted.reading
    return Reading(reading.slot, reading.window, np.ones(reading.window.buckets))


def _as_shares(rows: Vector) -> Vector:
    shares: Vector = rows / rows.sum(axis=1, keepdims=True)
    return shares
