"""Groups that a survey's conditions keep from a question get no figure and no margin."""

import pytest

import vdp_chain as vdp
from tests.support.health import own
from tests.support.offline import Poll, offline_survey
from tests.support.reports import report_of, text_of
from tests.support.world import SCHEMA, survey_file
from vdp_chain.cli.render.group_lines import group_lines
from vdp_chain.cli.render.results_lines import report_lines
from vdp_chain.results.estimation.cross_table import break_down
from vdp_chain.results.export.spreadsheet import results_csv


def after(lead, reply):
    return {"show_if": {"question": lead, "is": reply}}


QUESTIONS = [
    own("travel", "choice", options=["Walk", "Car", "Bus", "Train"]),
    own("alone", **after("travel", "Car")),
    own("miles", "number", min=0, max=20, **after("alone", True)),
    own("pets", "multiple", options=["cat", "dog"], optional=True, **after("travel", "Car")),
    own("walked", **after("pets", "dog")),
    own("ticket", **after("travel", "Bus")),
]
KEYS = {"questions": QUESTIONS, "epsilon": 4, "eligibility": None}
ANSWERS = [
    {"travel": "Car", "alone": True, "miles": 5, "pets": ["cat", "dog"], "walked": True},
    {"travel": "Car", "alone": False},
    {"travel": "Bus", "ticket": True},
    {"travel": "Walk"},
    {"travel": "Train"},
]


@pytest.fixture(scope="module")
def poll():
    return Poll(offline_survey(**KEYS), times=100, own_answers=ANSWERS)


@pytest.mark.parametrize(
    ("by", "question", "not_asked"),
    [
        ("travel", "alone", ("Walk", "Bus", "Train")),
        ("travel", "miles", ("Walk", "Bus", "Train")),
        ("travel", "walked", ("Walk", "Bus", "Train")),
        ("alone", "miles", ("no", "not stated")),
        # Those who drive must answer "alone", but may skip "pets".
        ("alone", "pets", ("not stated",)),
        ("pets", "alone", ()),
        ("pets", "walked", ("not stated",)),
        ("ticket", "miles", ("no", "yes")),
    ],
)
def test_the_results_and_the_plan_name_the_same_groups(poll, by, question, not_asked):
    breakdown = break_down(poll.survey, by, poll.pair_counts)
    (table,) = (each for each in breakdown.tables if each.question.id == question)
    plan = vdp.plan_survey(survey_file(**KEYS), SCHEMA, by=by).groups
    assert table.not_asked == plan.not_asked.get(question, ()) == not_asked
    asked = [name for name in breakdown.groups if name not in not_asked]
    assert [x.label for x in table.groups] == [x.group for x in plan.margins[question]] == asked


def test_the_first_question_has_no_table_by_a_follow_up_of_a_follow_up(poll):
    left_out = break_down(poll.survey, "miles", poll.pair_counts).left_out
    assert list(left_out) == ["travel", "alone"]


def test_every_surface_says_so(poll):
    report = report_of(poll, "travel")
    assert 'Not asked "miles": Walk, Bus, Train.' in report_lines(report)
    assert "Not asked: Walk, Bus, Train." in text_of(report)
    assert report.to_json()["by"]["questions"][1]["not_asked"] == ["Walk", "Bus", "Train"]
    rows = [row for row in results_csv(report).decode().splitlines() if '"miles"' in row]
    assert any('"travel","Car"' in row for row in rows)
    assert not any('"travel","Walk"' in row for row in rows)


def test_the_plan_advises_no_merging_with_groups_that_were_not_asked():
    answers = {str(n): each for n, each in enumerate(ANSWERS)}
    plan = vdp.plan_survey(survey_file(**KEYS), SCHEMA, by="travel", answers=answers, runs=1)
    assert plan.groups.advice.remedies
    assert "groups" not in [each.kind for each in plan.groups.advice.remedies]
    forecasts = {each.forecast.question.id: each.forecast for each in plan.questions}
    lines = [" ".join(line.split()) for line in group_lines(plan.groups, forecasts)]
    assert any(line.startswith("miles ±") and line.endswith("not asked") for line in lines)
    assert 'Not asked "miles": "Walk", "Train".' in lines


@pytest.mark.parametrize("respondents", [20, 50, 100, 200, 400])
def test_no_planned_margin_is_more_than_the_whole_range(respondents):
    file = survey_file(**KEYS | {"epsilon": 1.5})
    plan = vdp.plan_survey(file, SCHEMA, by="travel", respondents=respondents).groups
    for name, groups in plan.margins.items():
        assert all((each.margin or 0) <= (20 if name == "miles" else 1) for each in groups)
