"""Plans of sealed surveys."""

import json

import numpy as np
import pytest

import vdp_chain as vdp
from benchmarks.sealed_polls import UNIVERSITY, SealedPolls
from tests.support.checks import refused
from tests.support.world import SCHEMA as ELECTION
from tests.support.world import survey_file
from vdp_chain.cli.commands.survey.planning import _plan_lines
from vdp_chain.protocol.survey.read_back import read_questions
from vdp_chain.results.model.analysis import analyse
from vdp_chain.roster.answers import read_answers_table
from vdp_chain.surveyor.planning.earlier_surveys import EarlierSurveys

SCHEMA = vdp.Schema.from_toml(UNIVERSITY / "schema.toml")
ROSTER = vdp.read_roster(UNIVERSITY / "roster.csv", SCHEMA)
WHOLE = vdp.SurveyFile.from_toml(UNIVERSITY / "survey.toml")
GENDER = {"text": "Your gender", "attribute": "gender"}
KEPT = ("hours", "bullied")


def short(**changes):
    own = [each for each in WHOLE.questions if each.id in KEPT]
    return vdp.SurveyFile(**dict(WHOLE) | {"questions": [GENDER, *own]} | changes)


def questions_of(file, schema=SCHEMA):
    return read_questions(file.wording(vdp.PlanSetting(schema).today), schema)


def groups_in(plan, question="bullied"):
    found = next(each for each in plan.to_json()["questions"] if each["id"] == question)
    return {each["group"]: each for each in found["groups"]}


@pytest.fixture(scope="module")
def answers():
    every = read_answers_table(UNIVERSITY / "answers.csv", SCHEMA, questions_of(WHOLE)[1])
    return {person: {x: own[x] for x in KEPT if x in own} for person, own in every.items()}


def test_a_sealed_plan_has_parts_and_none_of_a_public_ones_warnings():
    # The example's own questions just fill one part.
    assert vdp.plan_survey(WHOLE, SCHEMA).parts == 1
    one_more = {"id": "parking", "text": "Can you park?", "type": "yes-no"}
    plan = vdp.plan_survey(short(questions=[*WHOLE.questions, one_more]), SCHEMA)
    found, lines = json.loads(json.dumps(plan.to_json())), "\n".join(_plan_lines(plan))
    assert (found["parts"], found["best_guess"], found["mixing"]) == (2, None, None)
    assert found["epsilon_total"] > 100
    assert plan.warnings == ()
    assert "in 2 parts" in lines
    assert "one of faculty, department, gender, role" in lines
    assert "best guess" not in lines
    assert vdp.plan_survey(survey_file(), ELECTION).to_json()["parts"] == 1


def test_signed_questions_spend_no_budget():
    file = short(questions=[GENDER, *({"text": x, "attribute": x} for x in ("role", "faculty"))])
    earlier = EarlierSurveys((questions_of(file)[0].words,))
    plan = vdp.plan_survey(file, vdp.PlanSetting(SCHEMA, earlier=earlier))
    assert (plan.signed_epsilon, plan.warnings) == (0, ())


def test_each_answer_is_held_to_the_limit_and_one_warning_says_so_of_them_all():
    (warning,) = vdp.plan_survey(vdp.SurveyFile(**dict(WHOLE) | {"epsilon": 6}), SCHEMA).warnings[
        :1
    ]
    assert warning.startswith(
        'Each of 30 questions ("work1", "work2", "work3" and 27 more) has ε = 6'
    )


def test_it_warns_if_the_trustees_would_see_more_than_the_groups():
    by_faculty = short(sealed={"by": WHOLE.sealed.by[:1]})
    (warning,) = vdp.plan_survey(by_faculty, SCHEMA).warnings
    assert '"department" in' in warning
    assert "finer than its tables' 6 groups" in warning


@pytest.mark.parametrize(
    ("respondents", "said"), [(9, "nothing would be opened"), (19, "no group would be opened")]
)
def test_it_warns_if_too_few_will_answer(respondents, said):
    plan = vdp.plan_survey(
        short(), SCHEMA, respondents=respondents, by="gender", roster=ROSTER, runs=2
    )
    assert any(said in each for each in plan.warnings)
    assert list(groups_in(plan)) == ["Other"]
    assert (groups_in(plan)["Other"]["margin"] is None) == (respondents < 10)
    assert "Probably folded" in "\n".join(_plan_lines(plan))


def test_the_groups_and_margins_are_those_that_results_give(answers):
    options = {"respondents": 700, "roster": ROSTER, "answers": answers, "runs": 60}
    plan = vdp.plan_survey(short(), SCHEMA, by="Department", **options)
    polls, generator = SealedPolls(short(), SCHEMA, ROSTER, answers), np.random.default_rng(1)
    tally = polls.poll(generator.permutation(3000)[:700], generator)
    real = analyse(tally, by="department").breakdown
    by, groups = plan.to_json()["by"], groups_in(plan)
    chances = {each["group"]: each["chance"] for each in by["groups"]}
    assert (by["sizes_from"], by["runs"]) == ("people", 60)
    assert by["folded"] == [name for name, chance in chances.items() if chance < 0.5] != []
    assert np.mean([chances[name] for name in real.folded if name in chances]) < 0.6
    assert np.mean([chances[name] for name in real.groups if name != "Other"]) > 0.85
    assert sum(each["respondents"] for each in groups.values()) == pytest.approx(700, abs=10)
    for group in real.tables[-1].groups:
        size, found = real.respondents[group.label].estimate, group.estimates["yes"]
        if group.label in groups and groups[group.label]["respondents"] == size:
            margin = (found.high - found.low) / 2
            assert groups[group.label]["margin"] == pytest.approx(margin, rel=0.05)
    assert 0.95 < np.mean([each["coverage"] for each in groups.values()]) < 1
    assert 'Within the groups of "department", over 60 surveys' in "\n".join(_plan_lines(plan))


def test_sizes_come_from_weights_or_are_supposed():
    file = short(sealed={"by": [{"attribute": "role"}, {"attribute": "gender"}]})
    counts = vdp.Margins({"gender": {"Woman": 0.6, "Man": 0.395, "Another": 0.005}})
    weighted = vdp.plan_survey(file, SCHEMA, respondents=1000, by="gender", weights=counts)
    assert weighted.groups.sizes_from == "weights"
    # The few can't be opened, nor be all that is left, so the smaller of the rest joins them.
    assert {x: each["respondents"] for x, each in groups_in(weighted).items()} == {
        "Woman": 600,
        "Other": 400,
    }
    assert list(weighted.groups.left_out) == ["gender"]
    supposed = vdp.plan_survey(file, SCHEMA, respondents=1000, by="role")
    assert [each["respondents"] for each in groups_in(supposed).values()] == [250] * 4
    assert any("spreads them evenly" in each for each in supposed.warnings)


def test_it_warns_if_one_count_spans_several_groups():
    def plan(counts):
        weights = vdp.Margins({"role": counts | {"Professional": 1000, "Technical": 500}})
        return vdp.plan_survey(short(), SCHEMA, respondents=1200, by="role", weights=weights)

    joined = plan({"Academic | Research": 1500})
    assert [each["respondents"] for each in groups_in(joined).values()] == [300, 300, 400, 200]
    (warning,) = joined.warnings
    assert 'doesn\'t count these groups of "role" apart: "Academic", "Research".' in warning
    assert plan({"Academic": 900, "Research": 600}).warnings == ()


def test_a_cross_is_planned_as_any_table():
    by = [
        {"attribute": "gender"},
        {"attribute": "role"},
        {"id": "both", "cross": ["gender", "role"]},
    ]
    plan = vdp.plan_survey(short(sealed={"by": by}), SCHEMA, respondents=1200, by="both")
    assert [each["respondents"] for each in groups_in(plan).values()] == [100] * 12


def test_it_refuses_what_results_would():
    with refused("no-cross-table", "never two answers"):
        vdp.plan_survey(short(), SCHEMA, by="bullied")
    with refused("unknown-question", 'Its tables are "faculty"'):
        vdp.plan_survey(short(), SCHEMA, by="floor")
    with refused("invalid-weights", 'Did you mean "role"'):
        vdp.plan_survey(short(), SCHEMA, by="role", weights=vdp.Margins({"rol": {"Academic": 1}}))
    with refused("invalid-plan", "from 1 to 1,048,575"):
        vdp.plan_survey(short(), SCHEMA, respondents=2**20)
