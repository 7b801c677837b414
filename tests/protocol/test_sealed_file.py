"""The `[sealed]` section of a survey file, and the parts and words that it compiles to."""

import re
from decimal import Decimal

import pytest

import vdp_chain as vdp
from tests.support.checks import refused
from tests.support.offline import asking
from tests.support.sealed_offline import (
    HAPPY,
    TODAY,
    choice,
    compiled,
    opening_of,
    read,
    staff_file,
)
from vdp_chain.protocol.encoding.v2.encoding import ENCODING_2
from vdp_chain.protocol.encoding.v3.encoding import ENCODING_3
from vdp_chain.protocol.questions.question_word import Bucketing
from vdp_chain.protocol.survey.wording import Wording

HEAD = 'title = "Staff"\nreward = "0.001 ether"\ncloses = "7d"\n'
QUESTION = '\n[[questions]]\nid = "happy"\ntext = "Are you happy?"\ntype = "yes-no"\n'
BY = "[[sealed.by]]\n"


@pytest.fixture
def written(tmp_path):
    def load(text, places=100):
        path = tmp_path / "survey.toml"
        path.write_text(f"{HEAD}max_responses = {places}\n{text}\n{QUESTION}", encoding="utf-8")
        return vdp.SurveyFile.from_toml(path)

    return load


def number(name, least, most, **keys):
    return {"id": name, "text": "How many?", "type": "number", "min": least, "max": most} | keys


def test_an_empty_section_seals_the_survey_with_the_defaults(written):
    wording = written("[sealed]").wording(TODAY)
    sealing = wording.sealed
    assert (sealing.min_group, sealing.by, sealing.public_results) == (10, (), False)
    assert (sealing.folding, wording.version) == (1, 3)
    assert Wording.from_bytes(wording.published()) == wording
    assert written("").sealed is None


def test_epsilon_is_4_unless_the_survey_or_the_question_gives_one():
    questions = [asking("member"), asking("pay"), HAPPY, choice("a", 5), choice("b", 5, epsilon=1)]
    for keys, usual in (({}, 4), ({"epsilon": 2}, 2)):
        slots = compiled(staff_file(questions=questions, **keys)).slots.values()
        for slot, stated in zip(slots, [usual] * 4 + [1], strict=True):
            assert stated - Decimal("0.001") < slot.epsilon <= stated


@pytest.mark.parametrize("epsilon", ["0.1", "4"])
def test_a_number_with_no_step_has_at_most_64_answers(epsilon):
    signed = [asking(each) for each in ("pay", "rating", "born")]
    own = [number("a", 0, 47), number("b", 0, 48), number("c", "-0.5", 99, optional=True)]
    asked = compiled(staff_file(questions=[*signed, *own], epsilon=epsilon))
    assert [each.buckets for each in asked.slots.values()] == [48, 34, 43, 48, 25, 2, 21]
    assert max(each.answer_count for each in asked.slots.values()) <= 64


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("sealed = true", "sealed: write it as a section, [sealed]"),
        ("hide_among = 5\n[sealed]", "hide_among is only for public surveys"),
        ("[sealed]\nmin_group = 4", "sealed.min_group: input should be greater than or equal to 5"),
        ("[sealed]\nmin_group = 7.5", "sealed.min_group: input should be a valid integer"),
        ("[sealed]\nmin_group = 101", "max_responses must be from its min_group, 101"),
        ("[sealed]\nmin-group = 5", 'Did you mean "min_group"?'),
        ("[sealed]\nfolding = 2", "sealed.folding is no key that belongs there"),
        ('[sealed]\ntrustees = ["https://a.example"]', "sealed.trustees.2 is missing"),
        ('[sealed]\ntrustees = "https://a.example"', "sealed.trustees: expected a list"),
        ('[sealed]\nby = ["gender"]', "[[sealed.by]], with two pairs of brackets"),
        ('[sealed]\nby = "gender"', "[[sealed.by]], with two pairs of brackets"),
        ('[sealed.by]\nattribute = "gender"', "[[sealed.by]], with two pairs of brackets"),
        (f'{BY}atribute = "gender"', 'Did you mean "attribute"?'),
        (f'{BY}id = "x"', "sealed.by.1: give it either an attribute, or cross"),
        (f'{BY}attribute = "a"\ncross = ["b", "c"]', "give it either an attribute, or cross"),
        (f'{BY}cross = ["a", "b"]', "a table with cross needs an id"),
        (f'{BY}id = "x"\ncross = ["a", "b"]\ngroups = {{ A = [1] }}', "takes no groups"),
        (f'{BY}id = "x"\ncross = ["a", "b", "c"]', "cross: it has too many entries: the most is 2"),
        (f'{BY}attribute = "a"\ngroups = {{ Arts = "Music" }}', "groups.Arts: expected a list"),
        (f'{BY}attribute = "pay"\n{BY}attribute = "Pay"', 'two tables have the id "Pay"'),
        (f'{BY}attribute = "a"\n' * 9, "sealed.by: it has too many entries: the most is 8"),
        *(
            (f'[sealed]\n[[questions]]\ntext = "Pay?"\nattribute = "pay"\n{line}', "takes neither")
            for line in ('mechanism = "laplace"', 'repeat = "same-answer"')
        ),
    ],
)
def test_a_faulty_section_is_refused_with_its_cause(written, text, cause):
    with refused("invalid-survey", re.escape(cause)):
        written(text)


def test_no_counter_can_spill_into_the_next(written):
    assert written("[sealed]", 2**20 - 1).max_responses == 2**20 - 1
    with refused("invalid-survey", "to 1,048,575"):
        written("[sealed]", 2**20)


def ticks(name, options, **keys):
    return choice(name, options, type="multiple", **keys)


def many(count, options):
    return [choice(f"q{place}", options) for place in range(count)]


@pytest.mark.parametrize(
    ("questions", "sizes"),
    [
        pytest.param(many(48, 2), (48,), id="48 slots"),
        pytest.param([*many(48, 2), asking("member")], (48, 1), id="a signed one takes a slot"),
        pytest.param(many(192, 5), (48,) * 4, id="192 scales"),
        pytest.param([*many(4, 64), HAPPY], (4, 1), id="252 counters"),
        pytest.param([*many(40, 2), ticks("t", 8, optional=True), HAPPY], (40, 10), id="not split"),
    ],
)
def test_questions_fill_the_parts_in_order(questions, sizes):
    file = staff_file(questions=questions)
    assert compiled(file).seal.part_sizes == sizes
    survey = read(opening_of(file))
    assert survey.asked == compiled(file)
    assert [len(each) for each in survey.asked.parts] == list(sizes)


@pytest.mark.parametrize(
    ("questions", "cause"),
    [
        (many(17, 64), 'question "q16" is more than a sealed survey holds'),
        ([ticks("t", 48, optional=True)], 'question "t" takes 49 answers'),
        ([choice("c", 65)], "65 possible answers, and the most is 64"),
        ([choice("c", 64, optional=True)], "65 possible answers, and the most is 64"),
        ([number("n", 0, 64, step=1)], "65 possible answers, and the most is 64"),
        ([asking("rating", step="0.1")], "over 64 buckets. Use a step of 0.2 or more"),
    ],
)
def test_questions_that_dont_fit(questions, cause):
    with refused("invalid-survey", re.escape(cause)):
        compiled(staff_file(questions=questions))


def test_signed_questions_count_towards_the_192_answers():
    questions = [*many(191, 2), asking("member")]
    assert compiled(staff_file(questions=questions)).seal.part_sizes == (48,) * 4
    with pytest.raises(ValueError, match='"happy" takes the survey past 191 self-reported'):
        staff_file(questions=[*questions, HAPPY])


def test_a_table_gets_the_coarsest_word_after_the_signed_questions():
    bands = {"Low": [0, 29_999], "Middle": [30_000, 49_999], "High": [50_000, 200_000]}
    file = staff_file({"attribute": "pay", "groups": bands}, questions=[asking("pay")])
    assert compiled(file).seal.groups == {1: Bucketing(5, 4, 10_000, 20_000, missing_bucket=True)}


@pytest.mark.parametrize("missing", ["ineligible", "bucket"])
@pytest.mark.parametrize("attribute", ["gender", "member"])
def test_a_question_with_the_same_buckets_is_also_the_group(attribute, missing):
    file = staff_file(attribute, questions=[asking("pay"), asking(attribute, missing=missing)])
    asked = read(opening_of(file)).asked
    assert asked.seal.groups == {1: asked.words[1].bucketing}


def test_a_finer_question_serves_as_the_group_only_if_the_words_run_out():
    faculty = {"attribute": "department", "groups": {"Arts": ["Law", "Physics"]}}
    questions = [asking(each) for each in ("department", "pay", "rating", "born")]
    assert compiled(staff_file(faculty, questions=questions[:3])).seal.groups.keys() == {3}
    assert read(opening_of(staff_file(faculty, questions=questions))).asked.seal.groups.keys() == {
        0
    }


@pytest.mark.parametrize(
    ("tables", "signed"),
    [
        (["department", "gender", "member", "rating", "born"], []),
        pytest.param(["pay"], ["department", "gender", "member", "pay"], id="other steps"),
    ],
)
def test_more_than_four_words(tables, signed):
    with refused("invalid-survey", "need 5 attributes' words, and a survey has 4"):
        compiled(staff_file(*tables, questions=[HAPPY, *map(asking, signed)]))


def test_each_kind_of_survey_is_refused_by_the_other_protocol():
    with refused("wrong-protocol", r"Add \[sealed\]"):
        ENCODING_3.pack(compiled(staff_file(sealed=None)))
    with refused("wrong-protocol", "sealed"):
        ENCODING_2.pack(compiled(staff_file()))
