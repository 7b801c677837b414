"""Whole surveys with no chain and no proofs, through the mechanisms' own code.

Its randomness is seeded, and must never become a holder's noise.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from vdp_chain.privacy.estimate import Vector
from vdp_chain.privacy.likelihood import likely_mean
from vdp_chain.privacy.means import Estimator, Mean, mean_interval
from vdp_chain.privacy.mechanisms import Integers, Mechanism, Window
from vdp_chain.privacy.stated import Counts, Reading

#: A row for each survey, which says how many of its people are in each bucket.
Crowds = NDArray[np.int64]

# Few enough that the arrays stay in the processor's cache.
_ANSWERS_AT_ONCE = 1 << 15


@dataclass(frozen=True)
class Accuracy:
    """How an estimator fared against the truth among each survey's own people."""

    #: The share of surveys whose interval held the truth.
    coverage: float
    bias: float
    #: The standard error of `bias`, from simulating only so many surveys.
    bias_error: float
    rmse: float
    #: The intervals' mean half-width.
    margin: float
    #: The share of surveys that had an estimate, and that the other figures are of.
    estimated: float = 1


def draw_crowds(
    population: Crowds, people: int, runs: int, generator: np.random.Generator
) -> Crowds:
    """Draw crowds from a population's count in each bucket, without replacement if there are enough."""
    if people <= population.sum():
        return generator.multivariate_hypergeometric(population, people, size=runs)
    return generator.multinomial(people, population / population.sum(), size=runs)


def noisy_answers(
    mechanism: Mechanism, buckets: Integers, generator: np.random.Generator
) -> Crowds:
    """Run the mechanism on an array of true buckets, with bits from the generator."""

    def draw(_offset: int, width: int) -> Integers:
        return generator.integers(1 << width, size=len(buckets))

    return np.asarray(mechanism.run(buckets, draw))


def noisy_counts(mechanism: Mechanism, crowds: Crowds, generator: np.random.Generator) -> Vector:
    """Simulate each survey's histogram of answers. All must have the same number of people."""
    people, answers = int(crowds[0].sum()), mechanism.answer_count
    counts = np.zeros((len(crowds), answers))
    step = max(1, _ANSWERS_AT_ONCE // people)
    for first in range(0, len(crowds), step):
        some = crowds[first : first + step]
        buckets = np.repeat(np.tile(np.arange(mechanism.buckets), len(some)), some.ravel())
        for start in range(0, len(buckets), _ANSWERS_AT_ONCE):
            given = noisy_answers(mechanism, buckets[start : start + _ANSWERS_AT_ONCE], generator)
            cells = np.arange(len(given)) // people * answers + given
            found = np.bincount(cells, minlength=len(some) * answers)
            counts[first : first + step] += found.reshape(-1, answers)
    return counts


def accuracy_of(mechanism: Mechanism, crowds: Crowds, counts: Vector, values: Vector) -> Accuracy:
    """Measure the estimator that results use for the mean of `values[bucket]`."""
    if isinstance(mechanism, Window):
        wanted = Mean.of_everyone(Reading(0, mechanism, values))
        estimates, lows, highs = mean_interval(wanted, {0: counts})
    else:
        found = (likely_mean(mechanism, row, values) for row in counts)
        estimates, lows, highs = np.array([(x.estimate, x.low, x.high) for x in found]).T
    return _accuracy(estimates, lows, highs, crowds @ values / crowds.sum(axis=1), values)


def accuracy_among_stated(
    estimator: Estimator, wanted: Mean, crowds: Mapping[int, Crowds], counts: Counts
) -> Accuracy | None:
    """Measure an estimator of a mean among those who stated one. None if too few ever did."""
    found = estimator(wanted, counts)
    return accuracy_where_given(found, true_means(wanted, crowds), wanted.reading.values)


def true_means(wanted: Mean, crowds: Mapping[int, Crowds | Vector]) -> Vector:
    """Give a figure's true value in each crowd. It is NaN where nobody counts in it."""
    reading, stated = wanted.reading, wanted.among.stated if wanted.among else None
    people = crowds[stated.slot] @ stated.values if stated else crowds[reading.slot].sum(axis=-1)
    total = crowds[reading.slot] @ (reading.values - wanted.origin)
    truths: Vector = wanted.origin + total / np.where(people > 0, people, np.nan)
    return truths


def accuracy_where_given(found: Vector, truths: Vector, values: Vector) -> Accuracy | None:
    """Measure estimates, lows and highs where there is both one and a truth. None if nowhere."""
    kept = ~np.isnan(found[0] + truths)
    if not kept.any():
        return None
    estimates, lows, highs = found[:, kept]
    accuracy = _accuracy(estimates, lows, highs, truths[kept], values)
    return replace(accuracy, estimated=float(kept.mean()))


def _accuracy(
    estimates: Vector, lows: Vector, highs: Vector, truths: Vector, values: Vector
) -> Accuracy:
    errors, rounding = estimates - truths, 1e-12 * np.abs(values).max()
    return Accuracy(
        coverage=float(np.mean((lows - rounding <= truths) & (truths <= highs + rounding))),
        bias=float(errors.mean()),
        bias_error=float(errors.std()) / math.sqrt(len(errors)),
        rmse=math.sqrt(np.mean(errors**2)),
        margin=float(np.mean(highs - lows)) / 2,
    )
