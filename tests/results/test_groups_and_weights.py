"""A question's `groups`, and how a weights file's rows find their questions."""

import json
from datetime import date

import openpyxl
import pytest

import vdp_chain as vdp
from tests.support.checks import refused
from tests.support.health import HEALTH, HEALTH_SCHEMA, HEALTH_SURVEY, own
from tests.support.offline import TODAY, Poll, asking, offline_survey
from tests.support.world import SCHEMA, survey_file
from vdp_chain.issuer.population_counts import counts_by_attribute, counts_by_question
from vdp_chain.protocol.identity.attributes import MISSING
from vdp_chain.protocol.questions.grouping import groups_of
from vdp_chain.protocol.survey.read_back import read_questions
from vdp_chain.protocol.survey.wording import Wording
from vdp_chain.results.estimation.cross_table import break_down
from vdp_chain.results.weighting.population_counts import fit_margins

AGE = asking("age", min=20, max=59)
FIELD = own("field", "choice", options=["Physics", "Law", "Biology", "Art"], optional=True)
PEOPLE = vdp.read_roster(HEALTH / "roster.csv", HEALTH_SCHEMA)


def survey_of(*questions, schema=HEALTH_SCHEMA, eligibility=None):
    return offline_survey(schema, questions=list(questions), epsilon=3, eligibility=eligibility)


def fitted(survey, margins):
    return fit_margins(margins, survey.questions, survey.schema, survey.asked.ranges)


def by_group(known):
    return {
        name: sum(count for part, count in known.parts.items() if part <= group)
        for name, group in groups_of(known.question).items()
    }


def counts_of(question, rows, name=None, **keys):
    survey = survey_of(question, **keys)
    (known,), _ = fitted(survey, vdp.Margins({name or survey.questions[0].id: rows}))
    return by_group(known)


@pytest.mark.parametrize(
    ("question", "groups", "expected"),
    [
        (FIELD, {"Sciences": ["physics", "Biology"]}, {"Sciences": [0, 2], "Law": [1], "Art": [3], "not stated": [4]}),
        (own("q", "scale", options=[1, 2, 3]), {"Low": [1, 2]}, {"Low": [0, 1], "3": [2]}),
        (own("q"), {"Smokers": [True]}, {"Smokers": [1], "no": [0]}),
        (AGE | {"step": 10}, {"Old": [50, 99], "Young": [0, 29]}, {"Young": [0], "30 to 49": [1, 2], "Old": [3]}),
        (own("q", "number", min=0, max=2, step=0.5), {"Low": [0, 0.5]}, {"Low": [0, 1], "1 to 2": [2, 3, 4]}),
    ],
)  # fmt: skip
def test_groups_merge_options_or_band_a_number(question, groups, expected):
    found = groups_of(survey_of(question | {"groups": groups}).questions[0])
    assert [(name, sorted(buckets)) for name, buckets in found.items()] == list(expected.items())


@pytest.mark.parametrize(
    ("question", "groups", "cause"),
    [
        (FIELD, {"A": ["Physic"]}, 'Did you mean "Physics"'),
        (FIELD, {"A": ["Law"], "B": ["Art", "law"]}, '"Law" is in both "A" and "B"'),
        (FIELD, {"law": ["Art"]}, "two groups would be called"),
        (own("q"), {"All": ["yes", "no"]}, "one group"),
        (own("q", "multiple", options=["a", "b"]), {"A": ["a"]}, "multiple question takes none"),
        (AGE, {"A": [20]}, "a least and a greatest"),
        (AGE, {"A": [34, 20]}, "no answer lies within"),
        (AGE, {"A": ["x", 20]}, "isn't a number"),
        (AGE | {"step": 10}, {"A": [20, 34]}, "ends inside 30 to 39"),
        (AGE | {"mechanism": "laplace"}, {"A": [20, 34]}, "window mechanism"),
    ],
)
def test_senseless_groups_are_refused_at_first_and_passed_over_on_chain(question, groups, cause):
    file = survey_file(questions=[question | {"groups": groups}], epsilon=3, eligibility=None)
    with refused("invalid-survey", cause):
        read_questions(file.wording(TODAY), HEALTH_SCHEMA)
    if question.get("type") != "multiple":
        plain, grouped = survey_of(question), survey_of(question | {"groups": groups})
        assert groups_of(grouped.questions[0]) == groups_of(plain.questions[0])


def test_only_a_wording_with_groups_needs_version_2():
    assert b"groups" not in survey_file().wording(TODAY).published()
    grouped = asking("age", epsilon=2, groups={"Under 35": [0, 34]})
    wording = survey_file(questions=[grouped]).wording(TODAY)
    assert json.loads(wording.published())["version"] == 2
    assert Wording.from_bytes(wording.published()) == wording


def test_a_breakdown_is_by_the_groups():
    party = asking("party", groups={"Partisan": ["Democrat", "Republican"]})
    poll = Poll(survey_of(party, asking("votes_dole"), schema=SCHEMA), times=100)
    found = break_down(poll.survey, "party", poll.pair_counts)
    members = poll.buckets[0] != 1
    assert list(found.groups) == ["Partisan", "Independent"]
    assert found.groups["Partisan"].estimate == pytest.approx(members.mean(), abs=0.005)
    share = found.tables[0].groups[0].estimates["yes"]
    assert share.estimate == pytest.approx(poll.buckets[1][members].mean(), abs=0.005)


def test_the_issuers_margins_fit_the_health_survey(tmp_path):
    counts_by_attribute((each.codes for each in PEOPLE), HEALTH_SCHEMA, TODAY).save(
        tmp_path / "m.csv"
    )
    survey = offline_survey(HEALTH_SCHEMA, **dict(HEALTH_SURVEY))
    (gender, age, education), notes = fitted(survey, vdp.read_weights(tmp_path / "m.csv"))
    assert by_group(gender) == {"Female": 1060, "Male": 940}
    assert (age.has_every_value, age.total, education.total) == (True, 2000, 2000)
    assert notes == ["The survey doesn't ask \"marital_status\", so its counts aren't used."]


DATED = vdp.Schema.model_validate(
    {
        "name": "Dated",
        "attributes": {
            "born": {"type": "date"},
            "pay": {"type": "number", "min": -10, "max": 500, "decimals": 1, "optional": True},
            "staff": {"type": "yes-no"},
            "grade": {"type": "choice", "options": ["=A", "B", "C"]},
        },
    }
)


@pytest.mark.parametrize(
    "question",
    [
        asking("born", min=20, max=79, step=10),
        asking("born", at_least=40),
        asking("born", at_most=date(1980, 1, 15), id="early"),
        asking("pay", min=-5, max=100, step=20),
        asking("pay", at_least=10, at_most=30.5, missing="bucket"),
        asking("staff", **{"is": False}),
        asking("staff", id="outsider", **{"is": False}),
        asking("grade", at_least="B"),
        asking("grade", groups={"Top": ["=A", "C"]}),
    ],
    ids=str,
)
@pytest.mark.parametrize("for_survey", [False, True])
def test_the_issuers_margins_fit_any_signed_question(question, for_survey, tmp_path):
    born = [(1940 + n % 70) * 10_000 + (1 + n % 12) * 100 + 1 + n % 28 for n in range(300)]
    members = [
        (day, n * 7 if n % 9 else MISSING, int(n % 4 == 0), n % 3) for n, day in enumerate(born)
    ]
    survey = survey_of(question, schema=DATED)
    margins = (
        counts_by_question(members, survey)
        if for_survey
        else counts_by_attribute(members, DATED, TODAY)
    )
    margins.save(tmp_path / "m.csv")
    found, notes = fitted(survey, vdp.read_weights(tmp_path / "m.csv"))
    if not for_survey and (question.get("id") == "early" or question.get("min") == -5):
        # The issuer's round bands end at none of these questions' steps.
        assert not found and any("--survey N" in note for note in notes)
        return
    (known,) = found
    bucketing = survey.signed[0].word.bucketing
    buckets = [bucketing.bucket_of(each[bucketing.attribute]) for each in members]
    assert len(known.parts) > 1
    assert known.parts == {part: sum(each in part for each in buckets) for part in known.parts}


def test_those_who_are_not_eligible_are_not_counted():
    rule = {"attribute": "age", "at_least": 40}
    survey, codes = survey_of(AGE, eligibility=rule), [each.codes for each in PEOPLE]
    for margins in (
        counts_by_attribute(codes, HEALTH_SCHEMA, TODAY),
        counts_by_question(codes, survey),
    ):
        assert fitted(survey, margins)[0][0].total == sum(each[1] >= 40 for each in codes)


def test_rows_may_be_groups_or_bands():
    grouped = AGE | {"groups": {"Young": [20, 34]}}
    expected = {"Young": 7, "35 to 59": 9}
    assert counts_of(grouped, {"young": 7, "35 to 59": 9}) == expected
    assert counts_of(grouped, {"Under 25": 3, "25–34": 4, "35+": 9}) == expected
    assert counts_of(asking("age", at_least=35), {"20-34": 7, "35-59": 9}) == {"no": 7, "yes": 9}
    sciences = FIELD | {"groups": {"Sciences": ["Physics", "Biology"]}}
    assert counts_of(sciences, {"Sciences": 5, "Law": 2, "Art": 0})["Sciences"] == 5
    hours = own("q", "number", min=0, max=2, step=0.5, groups={"Low": [0, 0.5]})
    assert counts_of(hours, {"0,5": 1, "0.8": 2, "7": 4}) == {"Low": 1, "1 to 2": 6}


@pytest.mark.parametrize(
    ("question", "name", "rows", "cause"),
    [
        (FIELD, "feild", {"Law": 1}, 'Did you mean "field"'),
        (FIELD, None, {"Lore": 1, "Physic": 2}, "no answer, group or band"),
        (FIELD, None, {"Law": 1, "Art": 2, "Physics": 3}, 'no row has "Biology"'),
        (AGE, None, {"20-34": 1, "35-49": 2}, 'no row has "50"'),
        (AGE, None, {"20-35": 1, "35-59": 2}, "overlap"),
        (own("q"), None, {"yes": 0, "no": 0}, "nobody is counted"),
    ],
)
def test_rows_that_do_not_fit(question, name, rows, cause):
    with refused("invalid-weights", cause):
        counts_of(question, rows, name)


@pytest.mark.parametrize(
    "content",
    [
        'question,option,count\ngender,Female,"1,060"\ngender,Male,940\n',
        "Census\n\nQuestion;Option;Count\ngender;Female;1.060\n;Male;940\n;Total;2.000\n",
        "count\tquestion\toption\n1 060\tgender\tFemale\n940.0\tGender\tMale\n",
    ],
)
def test_a_weights_file_as_people_save_it(content, tmp_path):
    (tmp_path / "w.csv").write_text(content, encoding="utf-8-sig")
    assert vdp.read_weights(tmp_path / "w.csv").counts == {"gender": {"Female": 1060, "Male": 940}}


def test_a_workbook_of_weights(tmp_path):
    book = openpyxl.Workbook()
    for row in (["question", "option", "count"], ["age", 20, 0.25], ["age", 21, "75 %"]):
        book.active.append(row)
    book.save(tmp_path / "w.xlsx")
    assert vdp.read_weights(tmp_path / "w.xlsx").counts == {"age": {"20": 0.25, "21": 75}}


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("", "0 rows of counts"),
        ("g,a,many", 'row 2, column "count": "many" isn\'t a number'),
        ("g,a,-1", "isn't from 0 to"),
        ("g,a,", "Write 0"),
        ("g,a,1\nG,A,2", 'row 2 has "A" too'),
        ("g,a,1\ng,b,1,060", "more cells than the header"),
        (",a,1", 'column "question": it is empty'),
    ],
)
def test_a_faulty_weights_file(rows, cause, tmp_path):
    (tmp_path / "w.csv").write_text(f"question,option,count\n{rows}\n")
    with refused("invalid-weights", cause):
        vdp.read_weights(tmp_path / "w.csv")
