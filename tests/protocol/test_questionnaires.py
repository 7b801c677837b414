"""Self-reported questions: from a survey file to slots, and back from the chain."""

import dataclasses
import json
from decimal import Decimal

import pytest

import vdp_chain as vdp
from tests.support.checks import refused
from tests.support.health import FORTY_EIGHT, HEALTH_SCHEMA, HEALTH_SURVEY, own
from tests.support.offline import TODAY, asking, offline_survey
from tests.support.world import SCHEMA, survey_file
from vdp_chain.privacy.mechanisms import TWO_COINS, Window
from vdp_chain.protocol.encoding.slot_words import pack_slots
from vdp_chain.protocol.encoding.v2.encoding import ENCODING_2
from vdp_chain.protocol.questions.reading import epsilon_with_follow_ups
from vdp_chain.protocol.questions.slot import Slot
from vdp_chain.protocol.survey.survey import Survey
from vdp_chain.protocol.survey.wording import Wording

ABC = ["a", "b", "c"]
HEAD = 'title = "T"\nreward = "1 gwei"\nmax_responses = 5\ncloses = "1d"\nepsilon = 2\n'
LEAD = '[[questions]]\nid = "lead"\ntext = "L"\ntype = "choice"\noptions = ["Red", "Blue"]\n'


def survey_of(*questions, **changes):
    return offline_survey(questions=list(questions), **{"epsilon": 3} | changes)


@pytest.mark.parametrize(
    ("question", "buckets", "dependent"),
    [
        (own("q"), [2], []),
        (own("q", optional=True), [3], []),
        (own("q", "choice", options=ABC), [3], []),
        (own("q", "scale", options=ABC, optional=True), [4], []),
        (own("q", "multiple", options=ABC), [2, 2, 2], []),
        (own("q", "multiple", options=ABC, optional=True), [2, 2, 2, 2], [1, 2, 3]),
        (own("q", "number", min=2, max=14, step=0.5), [25], []),
        (own("q", "number", min=2, max=14, optional=True), [2, 13], [1]),
    ],
)
def test_the_slots_that_each_kind_takes(question, buckets, dependent):
    survey = survey_of(asking("votes_dole"), question)
    slots, (found,) = survey.asked.reported, survey.reported
    assert [slot.window.buckets for slot in slots] == buckets
    assert [place for place, slot in enumerate(slots) if slot.is_dependent] == dependent
    assert list(survey.slots) == [0, *range(4, 4 + len(buckets))]
    assert (slots[-1].window.width > 1) == (found.kind == "number")
    assert Decimal("2.9999") < found.epsilon <= 3
    each = len(buckets) if found.kind == "multiple" else 1
    assert found.total_epsilon == each * found.epsilon


def test_the_surveys_epsilon_is_for_questions_that_give_none():
    survey = survey_of(asking("votes_dole"), own("a", epsilon=1), own("b"))
    assert [round(each.epsilon) for each in survey.questions] == [3, 1, 3]
    assert survey_of(own("a"), epsilon=None).slots == {4: TWO_COINS}


def test_signed_and_own_questions_keep_their_order_and_sections():
    survey = survey_of(
        own("a"), asking("party", section="Politics"), own("b"), asking("votes_dole")
    )
    assert [(each.id, *each.slots, each.section) for each in survey.questions] == [
        ("a", 4, None),
        ("party", 0, "Politics"),
        ("b", 5, "Politics"),
        ("votes_dole", 1, "Politics"),
    ]
    assert [each.to_json()["source"] for each in survey.questions[:2]] == [
        "self-reported",
        "signed",
    ]


@pytest.mark.parametrize(
    ("bounds", "first", "last", "count"),
    [
        ({"min": 0, "max": 127}, "1", "126", 128),
        ({"min": 0, "max": 131}, "2", "130", 67),
        ({"min": 0, "max": 250_000}, "2000", "248000", 126),
        ({"min": -1.5, "max": 1}, "-1.4", "0.9", 26),
    ],
)
def test_a_number_with_no_step_gets_a_round_one(bounds, first, last, count):
    choices = survey_of(own("q", "number", **bounds)).reported[0].labels
    assert (choices[1], choices[-2], len(choices)) == (first, last, count)


@pytest.mark.parametrize(
    ("lead", "test", "words"),
    [
        (own("lead"), {"is": True}, "lead is yes"),
        (own("lead", "choice", options=ABC), {"is": ["C", "a"]}, "lead is a or c"),
        (own("lead", "multiple", options=ABC), {"is": "b"}, "lead includes b"),
        (own("lead", "scale", options=ABC), {"at_least": "b"}, "lead is b or c"),
        (own("lead", "scale", options=ABC), {"at_most": 2}, "lead is a or b"),
        (own("lead", "scale", options=[0, 1, 2]), {"at_least": 2}, "lead is 2"),
        (own("lead", "number", min=0, max=9), {"at_least": 2.5, "at_most": 7}, "lead is 3 to 7"),
        (own("lead", "number", min=0, max=9), {"is": [0, 9]}, "lead is 0 or 9"),
    ],
)
def test_conditions(lead, test, words):
    follow_up = survey_of(lead, own("next", show_if={"question": "lead", **test})).reported[1]
    assert (follow_up.shown_if, follow_up.labels[-1]) == (words, "not stated")


@pytest.mark.parametrize(
    ("test", "advice"),
    [({"at_least": 1}, "counts as 0.*Write 0 or 5"), ({"at_most": 19}, "Write 20 or 15")],
)
def test_a_bound_that_rounding_would_break(test, advice):
    """With no step given, this number goes in fives."""
    lead = own("lead", "number", min=0, max=300)
    with pytest.raises(ValueError, match=advice):
        survey_of(lead, own("next", show_if={"question": "lead", **test}))


def test_follow_ups_add_to_the_epsilon_of_all_that_lead_to_them():
    def after(lead):
        return {"show_if": {"question": lead, "is": True}}

    ticks = own("c", "multiple", options=ABC, **after("b"))
    survey = survey_of(own("a"), own("b", **after("a")), ticks, own("d"), epsilon=1)
    found = epsilon_with_follow_ups(survey.questions)
    assert {name: round(epsilon) for name, epsilon in found.items()} == {"a": 6, "b": 5}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("", "either an attribute, to ask what the issuer signed, or a type"),
        ('type = "yes-no"\nattribute = "age"', "either an attribute"),
        ('type = "text"', "questions.2.type: input should be 'yes-no'"),
        ('type = "choice"', 'in question "q": a choice question needs options'),
        ('type = "yes-no"\noptions = ["a", "b"]', "takes no options"),
        ('type = "scale"\noptions = "agre"', 'no list "agre" under .scales.. Did you mean "agree"'),
        ('type = "choice"\noptions = ["Tea", " tea"]', 'the option " tea" comes twice'),
        ('type = "choice"\noptions = ["Tea", ""]', "an option is empty"),
        (
            'type = "choice"\noptions = ["a", "Not stated"]\noptional = true',
            "leave that option out",
        ),
        (f'type = "choice"\noptions = {list(range(129))}', "129 options, and the most is 128"),
        (f'type = "choice"\noptions = {list(range(128))}\noptional = true', "at most 127"),
        (f'type = "multiple"\noptions = {list(range(48))}', '"q" takes the survey past 48'),
        ('type = "scale"\noptions = "agree"\nmax = 5', 'only for type = "number"'),
        ('type = "number"\nmin = 0', "needs min and max"),
        ('type = "number"\nmin = 5\nmax = 5', "min must be below max"),
        ('type = "number"\nmin = 0\nmax = 1000\nstep = 1', "over 128 values"),
        ('type = "yes-no"\noptionl = true', 'Did you mean "optional"'),
        ('type = "yes-no"\nshow_if = { question = "q", is = true }', "no earlier self-reported"),
        ('type = "yes-no"\nshow_if = { question = "lead" }', "give either is, or at_least"),
        ('type = "yes-no"\nshow_if = { question = "lead", is = "Bleu" }', 'Did you mean "Blue"'),
        ('type = "yes-no"\nshow_if = { question = "lead", is = [] }', "no answer to .lead. meets"),
        ('type = "yes-no"\nshow_if = { question = "lead", at_most = 1 }', "have no order"),
        ('attribute = "party"\noptions = ["a", "b"]', "come from the issuer's schema"),
        ('attribute = "party"\noptional = true', 'write missing = "bucket"'),
    ],
)
def test_a_mistake_is_told_in_a_surveyors_words(tmp_path, keys, message):
    path, scales = tmp_path / "survey.toml", '[scales]\nagree = ["No", "Yes"]\n'
    path.write_text(f'{HEAD}{scales}{LEAD}[[questions]]\nid = "q"\ntext = "Q"\n{keys}\n')
    with refused("invalid-survey", message):
        vdp.SurveyFile.from_toml(path)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"questions": [own("q", "choice", options=ABC)]}, "give it an epsilon"),
        ({"questions": [asking("party", id=f"q{n}") for n in range(5)]}, "at most 4 of those"),
        ({"questions": [asking("party"), own("party")]}, 'two questions have the id "party"'),
        ({"eligibility": [{"attribute": "age", "at_least": 1}] * 4}, "4 eligibility ranges"),
    ],
)
def test_the_limits_of_a_whole_survey(changes, message):
    with pytest.raises(ValueError, match=message):
        survey_file(**changes)


def test_a_full_survey():
    ranges = [
        {"attribute": "age", "at_least": 18},
        {"attribute": "party", "is": "Democrat"},
        {"attribute": "votes_dole", "is": False},
    ]
    survey = offline_survey(questions=[*survey_file().questions, *FORTY_EIGHT], eligibility=ranges)
    assert list(survey.slots) == list(range(52))
    assert survey.restriction.meaning == (
        "age is at least 18, and party is Democrat, and votes_dole is no"
    )


@pytest.mark.parametrize(
    ("changes", "version"),
    [
        ({}, 1),
        ({"epsilon": 2, "eligibility": [{"attribute": "age", "at_least": 18}]}, 1),
        ({"description": "Short."}, 2),
        ({"batch_wait": "6h"}, 2),
        ({"questions": [asking("votes_dole", hint="In 1996")]}, 2),
        ({"questions": [own("q")]}, 2),
        ({"eligibility": [{"attribute": "age", "at_least": 18}] * 2}, 2),
    ],
)
def test_wording_is_in_the_oldest_version_that_holds_it(changes, version):
    wording = survey_file(**changes).wording(TODAY)
    assert json.loads(wording.published())["version"] == version
    assert Wording.from_bytes(wording.published()) == wording


@pytest.mark.parametrize(
    ("written", "seconds"), [("30m", 1800), ("5 min", 300), ("1.5h", 5400), ("7d", 604_800)]
)
def test_a_batch_wait_goes_on_chain_in_seconds(written, seconds):
    assert offline_survey(batch_wait=written).batch_wait == seconds


def test_a_survey_with_no_batch_wait_publishes_none():
    assert offline_survey().batch_wait is None
    assert b"batch_wait" not in survey_file().wording(TODAY).published()


@pytest.mark.parametrize("written", ["6", '"0m"', '"8d"', '"-1h"', '"soon"', "true"])
def test_a_batch_wait_that_is_no_duration_of_up_to_a_week(tmp_path, written):
    (tmp_path / "s.toml").write_text(f"{HEAD}batch_wait = {written}\n{LEAD}")
    with pytest.raises(vdp.VdpError, match="batch_wait: expected a duration of at most 7 days"):
        vdp.SurveyFile.from_toml(tmp_path / "s.toml")


def test_the_health_example():
    survey = offline_survey(HEALTH_SCHEMA, **dict(HEALTH_SURVEY))
    assert (len(survey.signed), len(survey.reported), len(survey.slots)) == (3, 18, 29)


HONEST = survey_of(
    own("a", "choice", options=ABC), own("b", "multiple", options=ABC, optional=True)
)
CHOICE, STATED, *TICKS = HONEST.asked.reported


def read(slots=HONEST.asked.reported, wording=HONEST.opening.wording):
    terms = dataclasses.replace(HONEST.opening.terms, slots=pack_slots(slots))
    opening = dataclasses.replace(HONEST.opening, terms=terms, wording=wording)
    return Survey.read(opening, SCHEMA, ENCODING_2)


@pytest.mark.parametrize(
    "slots",
    [
        [Slot(Window(4, 1, 9)), STATED, *TICKS],
        [Slot(Window(3, 2, 9)), STATED, *TICKS],
        [CHOICE, STATED, STATED, *TICKS[1:]],
        [CHOICE, STATED, *TICKS[1:]],
        [CHOICE, STATED, *TICKS, STATED],
    ],
    ids=["a hidden option", "a wide window", "an independent tick", "one too few", "one too many"],
)
def test_slots_that_the_wording_doesnt_compile_to(slots):
    assert read() == HONEST
    with refused("unreadable-survey"):
        read(slots)


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: "",
        lambda text: text.replace('"version":2', '"version":4'),
        lambda text: text.replace('"optional":true', '"show_if":{"question":"b","among":[0]}'),
        lambda text: text.replace('"optional":true', '"show_if":{"question":"a","among":[3]}'),
    ],
    ids=["none", "a later version", "a loop", "a reply that isn't offered"],
)
def test_slots_with_no_wording_that_can_be_read(edit):
    with refused("unreadable-survey", "no readable wording"):
        read(wording=edit(HONEST.opening.wording.decode()).encode())
