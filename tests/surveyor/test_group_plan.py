import json
import math

import pytest

import vdp_chain as vdp
from benchmarks.group_margins import MOST_ERROR, Case, departments, health
from tests.support.checks import refused
from tests.support.health import HEALTH, own
from tests.support.offline import asking
from tests.support.world import SCHEMA, survey_file
from vdp_chain.cli.render.group_lines import group_lines

PLAN = ("survey", "plan", HEALTH / "survey.toml", "--schema", HEALTH / "schema.toml")
STAFF = departments()


def changed(case, place, **keys):
    questions = [
        each.model_dump(exclude_defaults=True, by_alias=True) for each in case.file.questions
    ]
    questions[place] |= keys
    return vdp.SurveyFile(**dict(case.file) | {"questions": questions})


def staff_plan(file=STAFF.file, **options):
    return vdp.plan_survey(file, STAFF.schema, by="department", **options)


def plan_by(by, *questions, **options):
    return vdp.plan_survey(survey_file(questions=list(questions)), SCHEMA, by=by, **options)


def groups_in(plan, question):
    return next(each for each in plan["questions"] if each["id"] == question)["groups"]


def test_forty_departments():
    plan = staff_plan(roster=STAFF.roster, runs=1)
    department, happy = plan.to_json()["questions"]
    assert "groups" not in department
    assert happy["margin"] == pytest.approx(0.049, abs=0.001)
    assert happy["groups"] == [
        {"group": f"Department {n}", "respondents": 30, "margin": pytest.approx(0.74, abs=0.01)}
        for n in range(1, 41)
    ]
    assert '"happy" can\'t give a useful answer in 40 of 40 groups' in plan.warnings[-1]


def test_each_remedy_gives_what_it_says():
    def margin(file=STAFF.file, **options):
        return staff_plan(file, **options).groups.margins["happy"][0].margin

    merged, department, happy, twice, enough = staff_plan().groups.advice.remedies
    eight = {"Eight": [f"Department {n}" for n in range(1, 9)]}
    assert "8 merged into one" in merged.change
    assert merged.margin == pytest.approx(margin(changed(STAFF, 0, groups=eight)))
    assert department.change.startswith('ε = 5.0 in place of 4.0 for "department"')
    assert department.margin == pytest.approx(margin(changed(STAFF, 0, epsilon=5)))
    assert happy.margin == pytest.approx(margin(changed(STAFF, 1, epsilon=2.1)))
    assert twice.margin == pytest.approx(margin(respondents=2_400))
    needed = int(enough.change.split()[0].replace(",", ""))
    assert margin(respondents=needed) <= 0.05 < margin(respondents=needed - 1)
    assert staff_plan(respondents=needed).groups.advice is None


def test_the_margins_are_the_simulated_ones():
    whole = health("education")
    kept = [
        each
        for each in whole.file.questions
        if each.name in {"education", "conditions", "sleep_hours", "cannabis"}
    ]
    names = {each.name for each in kept}
    answers = {
        who: {k: v for k, v in row.items() if k in names} for who, row in whole.answers.items()
    }
    file = vdp.SurveyFile(**dict(whole.file) | {"questions": kept})
    for case, cells in (
        (Case(file, whole.schema, whole.roster, answers, "education"), 12),
        (departments(10), 10),
    ):
        errors = case.simulated(40, seed=0).errors_of(case.planned(knows_answers=True))
        assert errors == pytest.approx([0] * cells, abs=MOST_ERROR)


def test_sizes_come_from_a_roster_or_from_the_issuers_margins(command, tmp_path):
    by = (*PLAN, "--by", "Education", "--respondents", 1_000)
    from_roster = command.ok(*by, "--roster", HEALTH / "roster.csv", "--runs", 1)
    counts = {"No diploma": 347, "High school": 459, "Some college": 684, "Degree": 510}
    vdp.Margins({"education": counts}).save(weights := tmp_path / "margins.csv")
    from_weights = command.ok(*by, "--weights", weights)
    assert [each["by"]["sizes_from"] for each in (from_roster, from_weights)] == [
        "people",
        "weights",
    ]
    assert from_weights["warnings"] == []
    for one, other, (name, count) in zip(
        groups_in(from_roster, "diet"), groups_in(from_weights, "diet"), counts.items(), strict=True
    ):
        assert (one["group"], one["respondents"]) == (name, pytest.approx(count / 2, abs=0.5))
        assert other == one | {
            "respondents": pytest.approx(count / 2, abs=0.5),
            "margin": pytest.approx(one["margin"]),
        }
    shown = command(*by, "--weights", weights).out
    assert 'Margins by "education", with sizes from the weights' in shown
    assert "What would help" in shown
    assert "spreads them evenly" in command.ok(*by)["warnings"][0]


def test_a_numbers_bands():
    age = asking("age", min=20, max=59, epsilon=5, groups={"Young": [20, 34], "Old": [35, 59]})
    plan = plan_by("age", age, own("a"), weights=vdp.Margins({"age": {"Young": 1, "Old": 3}}))
    young, old = plan.groups.margins["a"]
    assert (young.group, young.respondents, old.respondents) == ("Young", 250, 750)
    assert young.margin > 2 * old.margin
    across = plan_by("age", age, own("a"), weights=vdp.Margins({"age": {"20-39": 2, "40-59": 3}}))
    assert [each.respondents for each in across.groups.margins["a"]] == [300, 700]


def test_groups_that_are_too_small_are_folded_away(command, tmp_path):
    counts = {"No diploma": 1, "High school": 0, "Some college": 500, "Degree": 499}
    vdp.Margins({"education": counts}).save(weights := tmp_path / "margins.csv")
    by = (*PLAN, "--by", "education", "--weights", weights)
    assert [x["margin"] is None for x in groups_in(command.ok(*by), "diet")] == [
        True,
        True,
        False,
        False,
    ]
    assert (
        'Too few people to tell anything: "No diploma" (2), "High school" (0).' in command(*by).out
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("epsilon", "respondents"), [(0.001, 1), (3, 1_000), (15, 2**24 - 1)])
def test_every_kind_by_every_kind(epsilon, respondents):
    kinds = [
        own("a"),
        own("b", "scale", options=["x", "y", "not sure"], optional=True),
        own("c", "multiple", options=["x", "y"], optional=True),
        own("d", "number", min=0, max=20, optional=True),
        asking("party", id="e", missing="bucket"),
    ]
    for by in "abcde":
        plan = plan_by(
            by, *(each | {"epsilon": epsilon} for each in kinds), respondents=respondents
        )
        json.dumps(plan.to_json(), allow_nan=False)
        forecasts = {each.forecast.question.id: each.forecast for each in plan.questions}
        assert "nan" not in " ".join(group_lines(plan.groups, forecasts))
        told = [x.margin is not None for each in plan.groups.margins.values() for x in each]
        assert any(told) == (respondents > 1)


def test_it_leaves_out_what_results_do():
    follow_up = own("b", show_if={"question": "a", "is": True})
    laplace = asking("age", step=8, epsilon=3, mechanism="laplace")
    plan = plan_by("a", own("a"), follow_up, laplace).groups
    assert [each.group for each in plan.margins["b"]] == ["yes"]
    assert list(plan.left_out) == ["age"]
    assert {each.margin for each in plan.margins["age"]} == {None}
    with refused("no-cross-table", "laplace"):
        plan_by("age", own("a"), laplace)


def test_an_id_in_another_case_means_the_question_that_results_would_take():
    questions = own("Vote"), own("vote")
    assert [plan_by(by, *questions).groups.by for by in ("VOTE", "vote")] == ["Vote", "vote"]


def test_refusals(command):
    assert "Its questions are" in command.refused(*PLAN, "--by", "height")["message"]
    assert command(*PLAN, "--weights", "margins.csv").status == 2
    assert (
        "absent.csv" in command.refused(*PLAN, "--by", "age", "--weights", "absent.csv")["message"]
    )
    with refused("no-cross-table", "only question"):
        plan_by("a", own("a"))


@pytest.mark.parametrize(("epsilon", "most"), [(math.log(3), 11), (2, 24), (3, 62)])
def test_a_choice_with_too_many_options_for_its_epsilon(epsilon, most):
    def warnings(count, epsilon):
        question = own(
            "a", "choice", options=[f"o{n}" for n in range(count)], epsilon=round(epsilon, 6)
        )
        return vdp.plan_survey(survey_file(questions=[question]), SCHEMA).warnings

    assert warnings(most, epsilon) == ()
    (warning,) = warnings(most + 1, epsilon)
    assert "has too many options" in warning
    assert warning.endswith(f"offer at most {most}.")
    assert warnings(most + 1, float(warning.split("epsilon to ")[1].split(",")[0])) == ()
