import random

import pytest

from tests.support.questions import random_word
from tools.stage import STATUS
from tools.statements import FULL_SURVEY
from vdp_chain.privacy.mechanisms import COIN_SCALE
from vdp_chain.protocol.encoding.scope import (
    Eligibility,
    pack_eligibility,
    unpack_eligibility,
    unpack_scope,
)
from vdp_chain.protocol.identity.attributes import MISSING
from vdp_chain.protocol.questions.asked import Asked
from vdp_chain.protocol.questions.question_word import QuestionWord
from vdp_chain.protocol.survey.wording import MAX_WORDING_BYTES


def refuses(stage, reverts, error, wording=b"", extra=0, **changes):
    terms = stage.terms(**changes)
    reverts(error, stage.surveys.open, stage.spelled(terms), wording, value=terms.escrow + extra)


def test_opening_escrows_and_freezes_the_root(stage, accounts):
    opened = stage.open()
    assert stage.surveys.balance() == stage.terms().escrow
    scope = unpack_scope(opened.inputs.scope)
    assert scope.opening_day == opened.transaction.timestamp // 86_400
    assert scope.eligibility == unpack_eligibility(stage.terms().eligibility)

    stage.registry.publish(1, 2, STATUS.root, 7, STATUS.issued, b"", {"from": accounts[0]})
    assert stage.surveys.getSurvey(opened.id)["statusRoot"] == STATUS.root
    assert stage.open().inputs.status_root == 7
    assert (stage.surveys.surveyCount(), stage.surveys.eventCount()) == (2, 2)


def test_the_same_terms_twice_give_two_challenges(stage):
    closes_at = stage.terms().closes_at
    first, second = (unpack_scope(stage.open(closes_at=closes_at).inputs.scope) for _ in range(2))
    assert first.challenge != second.challenge


def test_guards(stage, reverts, accounts, chain):
    refuses(stage, reverts, "WrongDeposit", extra=-1)
    refuses(stage, reverts, "WrongDeposit", extra=1)
    refuses(stage, reverts, "NoCapacity", max_responses=0)
    refuses(stage, reverts, "DeadlineInPast", closes_at=chain[-1].timestamp)
    longest = MAX_WORDING_BYTES
    refuses(stage, reverts, "WordingTooLong", wording=bytes(longest + 1))
    assert stage.open(wording=bytes(longest)).id == 1
    refuses(stage, reverts, "UnknownIssuer", issuer=2)
    stage.registry.register((1, 2), 3, b"", {"from": accounts[0]})
    refuses(stage, reverts, "IssuerHasNotPublished", issuer=2)
    reverts("UnknownSurvey", stage.surveys.getSurvey, 2)


def test_the_largest_escrow_doesnt_overflow(stage, reverts):
    most = 2**128 - 1
    terms = stage.terms(reward=most, relayer_fee=most, max_responses=2**24 - 1)
    reverts("WrongDeposit", stage.surveys.open, stage.spelled(terms), b"")


@pytest.mark.parametrize(
    "eligibility",
    [
        pack_eligibility(Eligibility(0, 18, 65)) - 1,  # bounds, but not restricted
        1 | 66 << 5 | 65 << 37,  # lower above upper
        1 | MISSING << 37,  # takes in the code for missing
        1 | 2**32 << 37,  # a bound of exactly 2^32, which would reach into the day
    ],
)
def test_invalid_eligibility(stage, reverts, eligibility):
    refuses(stage, reverts, "InvalidEligibility", eligibility=eligibility)
    with pytest.raises(ValueError, match="expected"):
        unpack_eligibility(eligibility)


def test_a_survey_may_admit_everyone_and_ask_one_question(stage):
    opened = stage.open(asked=Asked((), FULL_SURVEY.words[:1]))
    assert unpack_scope(opened.inputs.scope).eligibility is None


def test_questions_fill_the_slots_from_the_first(stage, reverts):
    word = stage.terms().questions[0]
    for words in [
        (0, word, 0, 0),
        (word, 0, word, 0),
        (word, word, word, word | 1 << 249),
    ]:
        refuses(stage, reverts, "InvalidQuestion", questions=words)


def test_a_survey_must_ask_something(stage, reverts):
    refuses(stage, reverts, "NoQuestions", asked=Asked((), ()))


def is_valid(word):
    try:
        QuestionWord.unpack(word)
    except ValueError:
        return False
    return True


def test_solidity_and_python_accept_the_same_words(accounts, QuestionHarness):
    source, words = random.Random(1), [0, 2**256 - 1]
    fields = [(9, 8), (17, 32), (49, 32), *((81 + 24 * k, 24) for k in range(7))]
    for _ in range(250):
        word = random_word(source).pack()
        words += [word, word ^ 1 << source.randrange(256), word ^ source.randrange(32)]
        for offset, width in source.sample(fields, 3):
            value = source.choice(
                [0, 1, 2, 3, 128, 129, COIN_SCALE // 2, COIN_SCALE // 2 + 1, -2, -1]
            )
            mask = (1 << width) - 1
            words.append(word & ~(mask << offset) | (value & mask) << offset)

    expected = list(map(is_valid, words))
    assert 0.3 < sum(expected) / len(words) < 0.7
    assert list(QuestionHarness.deploy({"from": accounts[0]}).areValid(words)) == expected
