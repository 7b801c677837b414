"""From a survey file's questions to words, and back to what they really ask."""

import random
from datetime import date
from decimal import Decimal

import pytest

from tests.support.checks import refused
from tests.support.questions import random_word
from vdp_chain.privacy.mechanisms import TWO_COINS
from vdp_chain.protocol.identity.attributes import MISSING, date_code
from vdp_chain.protocol.identity.schema import Schema
from vdp_chain.protocol.questions.question_word import QuestionWord
from vdp_chain.protocol.questions.signed_question import Question
from vdp_chain.protocol.survey.compiler import compile_survey
from vdp_chain.protocol.survey.wording import Wording

SCHEMA = Schema(
    name="People",
    attributes={
        "age": {"type": "number", "min": 0, "max": 127},
        "balance": {"type": "number", "min": -1000, "max": 1000, "decimals": 2},
        "smokes": {"type": "yes-no", "optional": True},
        "size": {"type": "choice", "options": ["S", "M", "L", "XL"]},
        "born": {"type": "date"},
    },
)
AS_OF = date(2028, 2, 29)


def read(attribute, as_of=AS_OF, **keys):
    """The question as anyone would read it from the chain."""
    written = Wording(
        title="T", as_of=as_of, questions=[{"text": "?", "attribute": attribute, **keys}]
    )
    (word,) = compile_survey(written, SCHEMA).words
    published = Wording.from_bytes(written.published())
    question = Question.read(
        QuestionWord.unpack(word.pack()), SCHEMA, published.questions[0], published.as_of
    )
    assert question.spec is not None
    return question


def bucket(question, value):
    return question.word.bucketing.bucket_of(question.attribute.encode(value))


@pytest.mark.parametrize(
    ("attribute", "keys", "meaning", "yes", "no"),
    [
        ("smokes", {}, "whether smokes is yes", [True], [False]),
        ("smokes", {"is": False}, "whether smokes is no", [False], [True]),
        ("age", {"at_least": 65}, "whether age is at least 65", [65, 127], [64]),
        (
            "age",
            {"at_least": Decimal("17.5"), "at_most": Decimal("29.5")},
            "whether age is 18 to 29",
            [18, 29],
            [17, 30],
        ),
        (
            "balance",
            {"at_most": Decimal("-0.01")},
            "whether balance is at most -0.01",
            ["-0.01"],
            [0],
        ),
        ("size", {"at_least": "l"}, "whether size is L or XL", ["L", "XL"], ["M"]),
        ("size", {"is": "S"}, "whether size is S", ["S"], ["M"]),
        (
            "born",
            {"at_least": 18, "at_most": 29},
            "whether born is 18 to 29 completed years before 2028-02-29",
            ["2010-02-28", "1998-03-01"],
            ["2010-03-01", "1998-02-28"],
        ),
        (
            "born",
            {"at_least": date(2000, 1, 1)},
            "whether born is 2000-01-01 or later",
            ["2000-01-01"],
            ["1999-12-31"],
        ),
    ],
)
def test_yes_no_questions(attribute, keys, meaning, yes, no):
    question = read(attribute, **keys)
    assert (question.kind, question.labels, question.meaning) == ("yes-no", ("no", "yes"), meaning)
    assert question.mechanism == TWO_COINS
    assert [bucket(question, value) for value in yes + no] == [1] * len(yes) + [0] * len(no)
    assert question.word.bucketing.bucket_of(MISSING) is None


@pytest.mark.parametrize(
    ("attribute", "keys", "sentence"),
    [
        ("smokes", {}, "Is “smokes” true of you?"),
        ("smokes", {"is": False}, "Is “smokes” untrue of you?"),
        ("age", {"at_least": 65}, "Is your age at least 65?"),
        ("age", {"min": 20, "max": 59, "epsilon": 1}, "What is your age, from 20 to 59?"),
        ("age", {"step": 64, "epsilon": 1}, "What is your age, from 0 to 127 in steps of 64?"),
        (
            "size",
            {"missing": "bucket", "epsilon": 1},
            "What is your size: S, M, L or XL? “Not stated” is an answer too.",
        ),
    ],
)
def test_a_question_as_a_person_would_ask_it(attribute, keys, sentence):
    assert read(attribute, **keys).sentence == sentence


def test_not_stated_as_a_bucket():
    assert read("smokes", missing="bucket").labels == ("no", "yes", "not stated")
    assert read("smokes", missing="bucket").epsilon <= TWO_COINS.epsilon
    question = read("size", missing="bucket", epsilon=2)
    assert question.labels == ("S", "M", "L", "XL", "not stated")
    assert (bucket(question, "XL"), question.word.bucketing.bucket_of(MISSING)) == (3, 4)


def test_numbers_are_clamped_and_a_bucket_stands_for_its_midpoint():
    question = read("age", min=20, max=100, step=10, epsilon=2)
    assert [bucket(question, age) for age in (0, 29, 30, 99, 100, 127)] == [0, 0, 1, 7, 8, 8]
    assert question.values == (24.5, 34.5, 44.5, 54.5, 64.5, 74.5, 84.5, 94.5, 100)


def test_the_default_step_is_the_least_that_gives_128_buckets():
    assert read("age", epsilon=1).word.bucketing.buckets == 128
    question = read("balance", epsilon=1)
    assert (question.word.bucketing.step, question.word.bucketing.buckets) == (1563, 128)
    assert (question.spans[0][0], question.spans[-1][1]) == (-1000, 1000)


def test_laplace_pads_its_buckets_to_a_power_of_two_and_clamps_the_rest():
    question = read("age", min=18, max=95, mechanism="laplace", epsilon=10)
    assert question.mechanism.buckets == 128
    assert [question.values[bucket(question, age)] for age in (0, 50, 95, 127)] == [18, 50, 95, 95]


@pytest.mark.parametrize("step", [1, 5])
@pytest.mark.parametrize("as_of", [AS_OF, date(2027, 1, 1), date(2027, 12, 31), date(2027, 2, 28)])
def test_ages_are_completed_years(as_of, step):
    question, source = read("born", as_of, min=18, max=80, step=step, epsilon=2), random.Random(1)
    for _ in range(500):
        near_birthday = (
            as_of.toordinal() - int(source.randint(0, 100) * 365.25) + source.randint(-2, 2)
        )
        born = date.fromordinal(near_birthday)
        age = as_of.year - born.year - ((as_of.month, as_of.day) < (born.month, born.day))
        least, most = question.spans[question.word.bucketing.bucket_of(date_code(born))]
        assert least <= min(max(age, 18), 80) <= most < least + step


@pytest.mark.parametrize(
    ("attribute", "keys", "cause"),
    [
        ("agee", {}, 'Did you mean "age"'),
        ("age", {}, "epsilon is required"),
        ("age", {"epsilon": 1, "min": -1}, "within the schema's"),
        ("age", {"epsilon": 1, "min": 50, "max": 50}, "min must be below max"),
        ("age", {"epsilon": 1, "step": Decimal("0.5")}, "multiples of 1"),
        ("age", {"epsilon": 1, "step": 128}, "only one bucket"),
        ("balance", {"epsilon": 1, "step": 1}, "step of 15.63"),
        ("age", {"epsilon": 1, "missing": "bucket"}, "only for yes/no and choice"),
        ("age", {"epsilon": Decimal("0.1"), "mechanism": "laplace"}, "above the stated"),
        ("age", {"epsilon": Decimal("1e-12")}, "too small"),
        ("age", {"at_least": 128}, "no value lies within"),
        ("age", {"at_least": 0}, "everyone would answer yes"),
        ("age", {"at_least": "old"}, "isn't a number"),
        ("size", {"is": "XXL"}, 'Did you mean "XL"'),
        ("size", {"epsilon": 1, "max": 2}, "only for number questions"),
        ("born", {"at_least": Decimal("17.5")}, "completed years"),
    ],
)
def test_a_question_that_cant_be_asked(attribute, keys, cause):
    with refused("invalid-survey", cause):
        read(attribute, **keys)


def test_every_valid_word_round_trips_and_can_be_described_on_any_attribute():
    source = random.Random(2)
    for _ in range(300):
        word = random_word(source)
        assert QuestionWord.unpack(word.pack()) == word
        if word.bucketing.attribute < len(SCHEMA.attributes):
            question = Question.read(word, SCHEMA, None, source.choice([None, AS_OF]))
            assert question.attribute_name in question.meaning
            names = question.values if question.kind == "number" else set(question.labels)
            assert len(names) == word.bucketing.buckets
