"""The counts that an issuer gives a surveyor single nobody out, and still fit the survey."""

import random
import re

import pytest

import vdp_chain as vdp
from tests.support.offline import TODAY, asking, offline_survey
from tests.support.rosters import schema_of
from tests.support.world import ROSTER, SCHEMA
from vdp_chain.demo.run import EXAMPLE
from vdp_chain.issuer.population_counts import counts_by_attribute, counts_by_question
from vdp_chain.issuer.small_counts import band_starts
from vdp_chain.protocol.identity.attributes import MISSING
from vdp_chain.results.weighting.population_counts import fit_margins

STAFF = schema_of(
    born={"type": "date"},
    salary={"type": "number", "min": 0, "max": 500_000, "optional": True},
    team={"type": "choice", "options": ["Art", "Law | Tax", "Maths", "Music"], "optional": True},
    manager={"type": "yes-no"},
)
QUESTIONS = [
    asking("born", min=20, max=69, step=10),
    asking("salary", min=0, max=199_999, step=20_000),
    asking("team", missing="bucket"),
    asking("manager"),
]


def staff(size, seed):
    draw = random.Random(seed)
    return [
        (
            draw.randint(1960, 2000) * 10_000 + draw.randint(1, 12) * 100 + draw.randint(1, 28),
            MISSING if draw.random() < 0.05 else draw.randint(30_000, 120_000),
            draw.choices([0, 1, 2, 3, MISSING], [40, 5, 45, 5, 5])[0],
            int(draw.random() < 0.1),
        )
        for _ in range(size)
    ]


def survey_of(*questions, schema=STAFF, eligibility=None):
    return offline_survey(schema, questions=list(questions), epsilon=1, eligibility=eligibility)


@pytest.mark.parametrize("size", [5, 19, 20, 30, 100, 1000])
def test_no_count_is_under_10_nor_is_what_the_rest_leave(size, tmp_path):
    survey, path = survey_of(*QUESTIONS), tmp_path / "margins.csv"
    for seed in range(10):
        members = staff(size, seed)
        for margins in (
            counts_by_attribute(members, STAFF, TODAY),
            counts_by_question(members, survey),
        ):
            assert len(margins.counts) + sum("left out" in each for each in margins.notes) == 4
            for rows in margins.counts.values():
                assert min(rows.values()) >= 10
                assert size - sum(rows.values()) not in range(1, 10)
            if size >= 30:
                margins.save(path)
                known, _ = fit_margins(vdp.read_weights(path), survey.questions, STAFF)
                assert known and all(each.total <= size for each in known)


def test_thirty_peoples_dates_and_salaries_come_in_round_bands():
    counts = counts_by_attribute(staff(30, 0), STAFF, TODAY).counts
    starts = [re.search(r"\d+", label)[0] for label in counts["salary"]]
    assert len(counts["born"]) in (2, 3) and [int(each) % 5000 for each in starts] in (
        [0, 0],
        [0, 0, 0],
    )


def test_a_department_isnt_given_away_by_its_faculty():
    schema = schema_of(
        faculty={"type": "choice", "options": ["Arts", "Science"]},
        department={"type": "choice", "options": ["Art", "Greek", "Maths", "Physics"]},
    )
    margins = counts_by_attribute(
        [(0, 0)] * 22 + [(0, 1)] * 3 + [(1, 2)] * 12 + [(1, 3)] * 30, schema, TODAY
    )
    assert margins.counts == {"faculty": {"Arts": 25, "Science": 42}}
    assert "subtracting" in margins.notes[0]


@pytest.mark.parametrize("order", [1, -1])
def test_two_scales_whose_steps_nearly_meet_dont_give_away_those_between(order):
    schema = schema_of(
        grade={"type": "choice", "options": ["1", "2", "3", "4"]},
        pay={"type": "choice", "options": ["A", "B", "C", "D", "E"]},
    )
    # Pay A to C, less grades 1 and 2, is the two people of grade 3 on pay C. No one row shows it.
    cells = {(0, 0): 12, (0, 1): 12, (1, 1): 12, (1, 2): 12, (2, 2): 2}
    cells |= {(2, 3): 12, (3, 3): 12, (3, 4): 12}
    members = [
        (grade, range(5)[::order][pay]) for (grade, pay), n in cells.items() for _ in range(n)
    ]
    margins = counts_by_attribute(members, schema, TODAY)
    assert list(margins.counts) == ["grade"] and "subtracting" in margins.notes[0]


def test_neither_two_questions_nor_eligibility_leave_a_few():
    members = [(age, *ROSTER[0].codes[1:]) for age in range(20, 60)]
    close = (asking("age", at_least=age, id=f"over_{age}") for age in (40, 42))
    survey = survey_of(*close, schema=SCHEMA, eligibility={"attribute": "age", "at_least": 23})
    assert counts_by_question(members, survey).counts == {"over_42": {"no": 22, "yes": 18}}


def test_the_command_counts_the_members_for_a_plan(world, command, tmp_path):
    out, home = tmp_path / "margins.csv", {"VDP_HOME": world.issuer_home}
    world.enrol(1)
    assert command.refused("issuer", "margins", "--out", out, **home)["code"] == "too-few-members"
    assert not out.exists()
    world.issuer.invite(ROSTER[1:31])
    world.issuer.revoke([ROSTER[30].id])
    command.ok("issuer", "margins", "--out", out, **home)
    assert {sum(rows.values()) for rows in vdp.read_weights(out).counts.values()} == {30}
    plan = ("survey", "plan", EXAMPLE / "survey.toml", "--issuer", 1, "--weights", out)
    for question in ("age", "party"):
        command.ok(*plan, "--by", question)

    survey = world.open_survey(questions=[asking("age", at_least=35)], eligibility=None)
    command.ok("issuer", "margins", "--out", out, "--survey", survey, **home)
    old = sum(SCHEMA.decode(each.codes)["age"] >= 35 for each in ROSTER[:30])
    assert vdp.read_weights(out).counts == {"age": {"no": 30 - old, "yes": old}}


def test_a_huge_roster_gets_a_bounded_number_of_bands():
    assert 300 < len(band_starts(range(300_000))) < 1_000
