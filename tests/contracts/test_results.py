"""The contract's estimates, against Python's."""

import random
from decimal import Decimal

import numpy as np
import pytest

from tests.support.questions import random_word
from tools.stage import address_named, argument
from tools.statements import EXAMPLE_SURVEY
from vdp_chain.privacy.calibration import laplace_for
from vdp_chain.privacy.mechanisms import COIN_SCALE, TWO_COINS, Window
from vdp_chain.privacy.unbiased import mean_and_margin
from vdp_chain.protocol.encoding.v1.encoding import ENCODING_1
from vdp_chain.protocol.questions.question_word import Bucketing, QuestionWord

PROTOCOLS = [1]
ONE = 10**18
AGE, DOLE = EXAMPLE_SURVEY.words[:2]


@pytest.fixture(scope="module")
def harness(stage, QuestionHarness):
    return QuestionHarness.deploy({"from": stage.account})


def close_to(expected):
    return pytest.approx(expected, rel=1e-6, abs=1e-7)


@pytest.mark.parametrize("seed", range(25))
def test_estimates_equal_pythons_to_a_part_in_a_million(harness, seed):
    source = random.Random(seed)
    while not isinstance(window := (word := random_word(source)).mechanism, Window):
        pass
    most = source.choice([1, 50, 2**24 // window.answer_count])
    counts = [source.randint(0, most) for _ in range(window.answer_count - 1)] + [1]

    def expected(values):
        return close_to(mean_and_margin(window, np.array(counts, float), values)[0])

    assert int(harness.meanBucket(word.pack(), counts)) / ONE == expected(
        np.arange(float(window.buckets))
    )
    if window.width == 1:
        shares = [int(share) / ONE for share in harness.shares(word.pack(), counts)]
        assert shares == [expected(indicator) for indicator in np.eye(window.buckets)]


def test_an_estimate_can_be_negative(harness):
    assert DOLE.mechanism == TWO_COINS
    assert list(harness.shares(DOLE.pack(), [80, 20])) == [11 * ONE // 10, -ONE // 10]


@pytest.fixture(scope="module")
def survey(stage):
    truthful = QuestionWord(DOLE.bucketing, Window(2, 1, COIN_SCALE - 1))
    laplace = QuestionWord(Bucketing(0, 128, 0, 1), laplace_for(128, Decimal(4)))
    return stage.open(questions=ENCODING_1.pack_questions([truthful, AGE, laplace]))


def test_a_live_survey_gives_its_estimates(stage, survey, reverts):
    surveys = stage.surveys
    reverts("NoResponses", surveys.meanBucket, survey.id, 1)

    responses = stage.respond(
        survey, [address_named(n) for n in range(3)], codes=[(30, 1), (40, 0), (50, 1)]
    )
    shares = []
    for response in responses:
        surveys.submit(survey.id, argument(response), {"from": stage.account})
        shares.append(int(surveys.shares(survey.id, 0)[1]) / ONE)
    assert shares == close_to([1, 1 / 2, 2 / 3])

    counts = np.array(list(map(int, surveys.histogram(survey.id, 1))), float)
    python, _ = mean_and_margin(AGE.mechanism, counts, np.arange(float(AGE.mechanism.buckets)))
    assert int(surveys.meanBucket(survey.id, 1)) / ONE == close_to(python)
    assert sum(surveys.histogram(survey.id, 2)) == 3
    reverts("NoEstimator", surveys.shares, survey.id, 1)
    reverts("NoEstimator", surveys.meanBucket, survey.id, 2)
    for slot in (3, 4):
        reverts("UnknownQuestion", surveys.histogram, survey.id, slot)
