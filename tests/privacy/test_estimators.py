"""A quick, seeded part of benchmarks/coverage.py, and what can be checked without simulating."""

from decimal import Decimal

import numpy as np
import pytest
from scipy import optimize

from benchmarks.coverage import CASES, EPSILONS, measure, meets_target
from benchmarks.cutoff import TEXTBOOK_DROP, drops_at_one_end
from benchmarks.error import TARGET_RATIO, Ages
from benchmarks.truths import SHAPES, laplace_at_exact, truth
from vdp_chain.privacy.calibration import laplace_with_parameter, window_for
from vdp_chain.privacy.distribution import likely_distribution
from vdp_chain.privacy.estimate import transition_matrix
from vdp_chain.privacy.groups import Group, Groups
from vdp_chain.privacy.likelihood import likelihood_drop, likely_mean, profile_of
from vdp_chain.privacy.margins import respondents_for, worst_margin
from vdp_chain.privacy.means import Mean, mean_interval
from vdp_chain.privacy.mechanisms import TWO_COINS
from vdp_chain.privacy.quartiles import QUARTILES, quartiles
from vdp_chain.privacy.simulation import accuracy_of, noisy_answers, noisy_counts
from vdp_chain.privacy.stated import Reading
from vdp_chain.privacy.unbiased import scores_for, smallest_scores

pytestmark = pytest.mark.slow

WINDOW = window_for(78, Decimal(3))
LAPLACE = laplace_with_parameter(16, Decimal(10))


@pytest.mark.parametrize("case", ["number", "yes-no", "first"])
@pytest.mark.parametrize("epsilon", EPSILONS)
@pytest.mark.parametrize("people", [100, 1_000])
def test_window_intervals_cover_with_no_bias(case, epsilon, people):
    window = CASES[case].mechanism(epsilon)
    for shape in SHAPES:
        found = measure(window, CASES[case].values, shape, people, runs=2_000, seed=0)
        assert meets_target(window, people, found), (shape, found)


@pytest.mark.parametrize("shape", SHAPES)
def test_algorithm_2_intervals_cover(shape):
    laplace = laplace_at_exact(16, Decimal(2))
    found = measure(laplace, np.arange(16.0), shape, people=1_000, runs=200, seed=0)
    assert found.coverage >= 0.93
    assert found.margin < 15 / 4


def test_the_cut_off_holds_on_the_constraints_where_the_textbook_one_fails():
    laplace = laplace_with_parameter(32, Decimal(30))
    drops = drops_at_one_end(laplace, people=10_000, runs=400, seed=0)
    assert np.mean(drops <= likelihood_drop(laplace)) >= 0.93
    assert np.mean(drops <= TEXTBOOK_DROP) < 0.6


@pytest.mark.parametrize("scoring", [scores_for, smallest_scores])
@pytest.mark.parametrize("window", [TWO_COINS, WINDOW, window_for(128, Decimal("0.05"))])
def test_scores_are_exactly_unbiased(scoring, window):
    even = np.arange(float(window.buckets))
    for values in (even, -3 * even, np.minimum(even, window.buckets - 1.5), 1.0 * (even == 1)):
        assert transition_matrix(window) @ scoring(window, values) == pytest.approx(
            values, abs=1e-6
        )


def test_the_two_coins_by_hand():
    yes = Mean.of_everyone(Reading(0, TWO_COINS, np.array([0.0, 1.0])))
    # One more noisy "yes" is a step of 2 in 100.
    margin = 1.959964 * (0.75 / 100) ** 0.5 + 0.01 / 1.02
    found = mean_interval(yes, {0: np.array([54.0, 46.0])})
    assert found == pytest.approx((0.42, 0.42 - margin, 0.42 + margin))


@pytest.mark.parametrize("shape", SHAPES)
def test_the_profile_interval_agrees_with_a_general_optimiser(shape):
    matrix, values = transition_matrix(LAPLACE), np.linspace(0, 1, 16)
    counts = np.random.default_rng(0).multinomial(500, truth(shape, 16) @ matrix).astype(float)

    def fit(shares):
        return counts @ np.log(shares @ matrix)

    def greatest(objective, start, *constraints):
        whole = {"type": "eq", "fun": lambda shares: shares.sum() - 1}
        options = {"bounds": [(0, 1)] * 16, "constraints": [whole, *constraints], "tol": 1e-10}
        return optimize.minimize(lambda x: -objective(x), start, method="SLSQP", **options).x

    best = greatest(lambda shares: fit(shares) / 500, truth("uniform", 16))
    floor = {"type": "ineq", "fun": lambda x: fit(x) - fit(best) + likelihood_drop(LAPLACE)}
    low, high = (greatest(lambda x, s=s: s * x @ values, best, floor) @ values for s in (-1, 1))
    found = likely_mean(LAPLACE, counts, values)
    assert fit(profile_of(LAPLACE, counts).likeliest) == pytest.approx(fit(best), abs=0.02)
    assert -1e-6 <= low - found.low < 0.003
    assert -1e-6 <= found.high - high < 0.003


@pytest.mark.parametrize("parameter", ["0.6", "10", "200"])
@pytest.mark.parametrize("buckets", [2, 32])
@pytest.mark.parametrize("total", [1, 3, 2**24 - 1])
def test_counts_that_no_truth_would_give_still_have_an_ordered_interval(parameter, buckets, total):
    laplace = laplace_with_parameter(buckets, Decimal(parameter))
    for answer in (0, buckets // 2):
        found = likely_mean(laplace, total * np.eye(buckets)[answer], np.linspace(0, 1, buckets))
        assert 0 <= found.low <= found.estimate <= found.high <= 1


@pytest.mark.parametrize("mechanism", [WINDOW, window_for(9, Decimal(1)), LAPLACE])
def test_the_distribution_is_one_and_nears_the_truth(mechanism):
    shares, errors = truth("skewed", mechanism.buckets), []
    for people in (3, 1_000, 10_000_000):
        counts = np.random.default_rng(0).multinomial(people, shares @ transition_matrix(mechanism))
        found = likely_distribution(mechanism, counts.astype(float))
        assert found.min() >= 0
        assert found.sum() == pytest.approx(1)
        errors.append(np.abs(np.cumsum(found - shares)).max())
    assert errors[2] < min(0.01, errors[1])


@pytest.mark.parametrize(("mechanism", "runs"), [(WINDOW, 100), (LAPLACE, 15)])
@pytest.mark.parametrize("shape", SHAPES)
def test_quartile_intervals_cover(mechanism, runs, shape):
    generator, values = np.random.default_rng(0), np.arange(float(mechanism.buckets))
    crowds = generator.multinomial(10_000, truth(shape, mechanism.buckets), size=runs)
    surveys = noisy_counts(mechanism, crowds, generator)
    shares, held, widths = likely_distribution(mechanism, surveys[0]), [], []
    for crowd, counts in zip(crowds, surveys, strict=True):
        truths = np.searchsorted(crowd.cumsum(), 10_000 * np.array(QUARTILES))
        found = quartiles(mechanism, counts, values, shares)
        held.append([x.low <= true <= x.high for x, true in zip(found, truths, strict=True)])
        widths.append(found[1].high - found[1].low)
    assert np.mean(held, axis=0).min() >= 0.93
    assert np.median(widths) < mechanism.buckets / 3


@pytest.mark.parametrize("mechanism", [TWO_COINS, WINDOW, LAPLACE])
def test_the_respondents_needed_just_reach_the_margin(mechanism):
    targets = [np.linspace(0, 1, mechanism.buckets)]
    needed = respondents_for(mechanism, targets, 0.05, most=10**7)
    assert worst_margin(mechanism, targets, needed) <= 0.05
    assert worst_margin(mechanism, targets, int(needed * 0.97)) > 0.05
    assert respondents_for(mechanism, targets, 1e-6, most=10**7) is None


@pytest.mark.parametrize("mechanism", [WINDOW, LAPLACE])
def test_the_worst_margin_is_about_the_widest_that_surveys_give(mechanism):
    values = np.arange(float(mechanism.buckets))
    worst = worst_margin(mechanism, [values], 2_000)
    assert all(measure(mechanism, values, x, 2_000, 20, seed=0).margin <= worst for x in SHAPES)
    both_ends = np.zeros((40, mechanism.buckets), int)
    both_ends[:, [0, -1]] = 1_000
    counts = noisy_counts(mechanism, both_ends, np.random.default_rng(0))
    assert accuracy_of(mechanism, both_ends, counts, values).margin == pytest.approx(worst, rel=0.2)


@pytest.mark.parametrize("window", [TWO_COINS, window_for(12, Decimal(2))])
def test_intervals_within_a_group_cover(window):
    generator, grouping = np.random.default_rng(0), window_for(3, Decimal(2), 1)
    groups, values = np.arange(1_000) % 3, np.arange(float(window.buckets))
    # The two are related: the first group's values are the higher of two draws.
    draws = generator.integers(window.buckets, size=(2, 1_000))
    buckets = np.where(groups == 0, draws.max(axis=0), draws[0])
    truths, held = (buckets[groups == 0].mean(), np.mean(groups == 0)), []
    for _ in range(2_000):
        pairs = np.zeros((window.answer_count, 3))
        given = (
            noisy_answers(window, buckets, generator),
            noisy_answers(grouping, groups, generator),
        )
        np.add.at(pairs, given, 1)
        first = Group(Reading(1, grouping, np.eye(3)[0]))
        within = Groups([first], lambda *_, pairs=pairs: pairs, 1_000)
        mean = Mean(Reading(0, window, values), (0, values[-1]), None)
        found = (*within.means([mean])[0], *within.shares(0))
        held.append([x.low <= true <= x.high for x, true in zip(found, truths, strict=True)])
    assert np.mean(held, axis=0) == pytest.approx([0.95, 0.95], abs=0.02)


def test_windows_error_in_the_mean_age_is_well_below_unbounded_laplaces():
    ages, epsilon = Ages(runs=2_000, seed=0), Decimal(3)
    unbounded = ages.error_of_unbounded_laplace(epsilon)
    assert unbounded == pytest.approx(127 / 3 * (2 / 944) ** 0.5, rel=0.05)
    assert ages.error_of(window_for(128, epsilon)) <= TARGET_RATIO * unbounded
