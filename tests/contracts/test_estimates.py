"""The contract's estimates and margins, against Python's."""

import random
from decimal import Decimal

import numpy as np
import pytest
from scipy.stats import binom

from tests.support.estimates import ONE, pythons, pythons_share, scaled
from tests.support.questions import random_window, random_word
from tools.flooding import unproved
from tools.statements import EXAMPLE_SURVEY
from vdp_chain.privacy.calibration import laplace_for, window_for
from vdp_chain.privacy.estimate import transition_matrix
from vdp_chain.privacy.mechanisms import COIN_SCALE, TWO_COINS, Window
from vdp_chain.privacy.unbiased import mean_and_margin
from vdp_chain.protocol.questions.asked import Asked
from vdp_chain.protocol.questions.question_word import Bucketing, QuestionWord
from vdp_chain.protocol.questions.slot import Slot

SCALE, NUMBER = Window(5, 1, COIN_SCALE * 2 // 3), Window(25, 4, COIN_SCALE * 3 // 4)


@pytest.fixture(scope="module")
def harness(module_isolation, accounts, EstimatesHarness):
    return EstimatesHarness.deploy({"from": accounts[0]})


def word_of(window):
    return QuestionWord(Bucketing(0, window.buckets, 0, 1), window).pack()


def answers_of_many(window, shares):
    """The counts that ten million people give, with none of the luck of a real survey."""
    return [round(count) for count in 10**7 * np.array(shares) @ transition_matrix(window)]


@pytest.mark.parametrize("seed", range(12))
def test_estimates_equal_pythons_to_a_part_in_a_million(harness, seed):
    source = random.Random(seed)
    while not isinstance(window := (word := random_word(source)).mechanism, Window):
        pass
    most = source.choice([1, 50, 2**24 // window.answer_count])
    counts = [source.randint(0, most) for _ in range(window.answer_count - 1)] + [1]

    def expected(values):
        estimate, _ = mean_and_margin(window, np.array(counts, float), values)
        return pytest.approx(estimate, rel=1e-6, abs=1e-7)

    assert scaled(harness.mean(word.pack(), counts))[0] == expected(np.arange(window.buckets * 1.0))
    if window.width == 1:
        shares = scaled(harness.shares(word.pack(), counts))
        assert shares == [expected(indicator) for indicator in np.eye(window.buckets)]


def test_an_estimate_can_be_negative(harness):
    shares = [harness.share(word_of(TWO_COINS), [80, 20], bucket)[0] for bucket in (0, 1)]
    assert shares == [11 * ONE // 10, -ONE // 10]


@pytest.mark.parametrize("seed", range(12))
def test_a_share_and_its_margin_are_pythons_for_any_counts(harness, seed):
    source = random.Random(seed)
    drawn = random_window(source)
    window = Window(drawn.buckets, 1, drawn.threshold)
    most = source.choice([1, 50, 2**24 // window.buckets])
    counts = [source.randint(0, most) for _ in range(window.buckets - 1)] + [1]
    for bucket in (0, window.buckets - 1):
        found = scaled(harness.share(word_of(window), counts, bucket))
        assert found == pythons_share(window, counts, bucket)


@pytest.mark.parametrize("seed", range(12))
def test_a_mean_and_its_margin_are_pythons_for_many_people(harness, seed):
    """With a wide window the two estimate the variance differently, and agree only on average."""
    window = random_window(random.Random(seed))
    shares = np.random.default_rng(seed).dirichlet(np.ones(window.buckets))
    counts = answers_of_many(window, shares)
    found = scaled(harness.mean(word_of(window), counts))
    assert found == pythons(window, counts, range(window.buckets))


@pytest.mark.parametrize("counts", [[0, 0, 9, 0, 0], [9, 0, 0, 0, 0], [5, 0, 0, 0, 4]])
def test_freak_counts_give_a_margin_that_some_people_could_have(harness, counts):
    assert scaled(harness.mean(word_of(SCALE), counts)) == pythons(SCALE, counts, range(5))
    for bucket in (0, 2):
        found = scaled(harness.share(word_of(SCALE), counts, bucket))
        assert found == pythons_share(SCALE, counts, bucket)


def test_a_wide_windows_interval_covers_the_truth(harness):
    source, matrix = np.random.default_rng(1), transition_matrix(NUMBER)
    people = source.multinomial(300, source.dirichlet(np.ones(NUMBER.buckets)))
    truth = people @ np.arange(NUMBER.buckets) / 300
    covered = 0
    for _ in range(200):
        counts = source.multinomial(people, matrix).sum(axis=0).tolist()
        mean, margin = scaled(harness.mean(word_of(NUMBER), counts))
        covered += abs(mean - truth) <= margin
    # Two standard deviations of such a count, round 190.
    assert 184 <= covered <= 196


@pytest.mark.parametrize("people", [20, 30])
def test_a_short_survey_with_little_noise_is_covered(harness, people):
    """Exactly, over every count that an evenly split yes/no at ε = 5 can give."""
    window = window_for(2, Decimal(5), width=1)
    half = np.arange(people // 2 + 1)
    from_no, from_yes = transition_matrix(window)[:, 1]
    chances = np.convolve(*(binom.pmf(half, people // 2, each) for each in (from_no, from_yes)))
    covered = 0
    for yes, chance in enumerate(chances):
        share, margin = scaled(harness.share(word_of(window), [people - yes, yes], 1))
        covered += chance * (abs(share - 0.5) <= margin)
    assert covered >= 0.95


@pytest.mark.parametrize("members", [10, 14, 20])
def test_a_rare_options_interval_seldom_lies_below_the_truth(harness, members):
    """Exactly, for 20 options at ε = 2. A margin at the estimate itself does so in 5% to 8%."""
    window, people = window_for(20, Decimal(2), width=1), 50
    inside, outside = transition_matrix(window)[:2, 0]
    groups = ((members, inside), (people - members, outside))
    chances = np.convolve(*(binom.pmf(np.arange(size + 1), size, each) for size, each in groups))
    below = 0
    for count, chance in enumerate(chances[:12]):
        share, margin = scaled(
            harness.share(word_of(window), [count, people - count, *[0] * 18], 0)
        )
        below += chance * (share + margin < members / people)
    assert below < 0.03


def test_a_survey_gives_estimates_for_signed_and_self_reported_slots(credulous, harness, reverts):
    surveys, (age, dole) = credulous.surveys, EXAMPLE_SURVEY.words[:2]
    laplace = QuestionWord(Bucketing(0, 128, 0, 1), laplace_for(128, Decimal(4)))
    asked = Asked((), (age, dole, laplace), (Slot(TWO_COINS), Slot(NUMBER, True), Slot(SCALE)))
    survey, source = credulous.open(asked=asked).id, random.Random(1)
    reverts("NoResponses", surveys.meanOf, survey, 4)
    reverts("NoResponses", surveys.shareOf, survey, 4, 0)

    sizes = {slot: mechanism.answer_count for slot, mechanism in asked.slots.items()}
    answers = [bytes(source.randrange(sizes.get(slot, 1)) for slot in range(52)) for _ in range(20)]
    responses = [unproved(*each) for each in enumerate(answers)]
    surveys.submitBatch(survey, responses, {"from": credulous.account})
    for slot in (0, 1, 4, 5, 6):
        window = asked.slots[slot]
        counts = np.bincount([each[slot] for each in answers], minlength=sizes[slot]).tolist()
        assert scaled(surveys.meanOf(survey, slot)) == scaled(harness.mean(word_of(window), counts))
        if window.width == 1:
            found = scaled(surveys.shareOf(survey, slot, 1))
            assert found == pythons_share(window, counts, 1)

    reverts("NoEstimator", surveys.meanOf, survey, 2)
    reverts("NoEstimator", surveys.shareOf, survey, 5, 0)
    reverts("UnknownBucket", surveys.shareOf, survey, 6, 5)
    reverts("UnknownQuestion", surveys.meanOf, survey, 7)
