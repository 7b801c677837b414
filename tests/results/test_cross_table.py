import json
from dataclasses import replace

import pytest

from tests.support.checks import refused
from tests.support.offline import Poll, asking, offline_survey
from tests.support.world import ROSTER
from vdp_chain.cli.render.results_lines import breakdown_lines
from vdp_chain.results.estimation.cross_table import break_down
from vdp_chain.results.model.analysis import analyse

EXAMPLE = offline_survey()


def by(question, poll):
    return break_down(poll.survey, question, poll.pair_counts)


def test_it_finds_what_the_noisy_table_hides():
    poll = Poll(EXAMPLE, times=200)
    ages, votes, parties, _ = poll.buckets.values()
    found = by("Party", poll).shape().to_json()
    age, vote, _ = found["questions"]
    for party, label in enumerate(("Democrat", "Independent", "Republican")):
        members = parties == party
        assert found["groups"][label]["estimate"] == pytest.approx(members.mean(), abs=0.01)
        share, mean = vote["groups"][label]["shares"]["yes"], age["groups"][label]["mean"]
        assert share["estimate"] == pytest.approx(votes[members].mean(), abs=0.02)
        assert mean["estimate"] == pytest.approx(18 + ages[members].mean(), abs=0.5)
    noisy = poll.answers[1][poll.answers[2] == 0].mean()
    assert noisy - votes[parties == 0].mean() > 0.2


def test_a_number_is_grouped_into_bands():
    poll = Poll(EXAMPLE, times=200)
    found = by("age", poll)
    assert list(found.groups) == ["18 to 43", "44 to 69", "70 to 95"]
    young = found.tables[0].groups[0].estimates["yes"]
    assert young.low < poll.buckets[1][poll.buckets[0] < 26].mean() < young.high < young.low + 0.1


@pytest.mark.parametrize("people", [0, 1, 3, 30])
@pytest.mark.parametrize("question", ["age", "party"])
def test_few_responses(people, question):
    found = by(question, Poll(EXAMPLE, ROSTER[:people]))
    json.dumps(found.shape().to_json(), allow_nan=False)
    votes = next(table for table in found.tables if table.question.id == "votes_dole")
    for group in votes.groups:
        share = group.estimates["yes"]
        assert share is None or (people > 0 and share.high - share.low > 0.2)
        assert share is None or share.low <= share.estimate <= share.high
    assert people > 0 or "too few to tell" in "\n".join(breakdown_lines(found))


def test_what_cannot_be_crossed_is_named():
    questions = [
        asking("votes_dole"),
        asking("votes_dole", id="again"),
        asking("age", epsilon=10, mechanism="laplace"),
    ]
    poll = Poll(offline_survey(questions=questions))
    found = by("votes_dole", poll)
    assert (found.tables, list(found.left_out)) == ((), ["again", "age"])
    assert 'Question "again" is left out: it is the same' in "\n".join(breakdown_lines(found))
    with refused("no-cross-table", "laplace"):
        by("age", poll)
    with refused("unknown-question", '"votes_dole", "again", "age"'):
        by("gender", poll)
    with refused("no-cross-table", "only question"):
        by("votes_dole", Poll(offline_survey(questions=questions[:1])))


def test_counts_with_no_rows_give_no_groups():
    tally = replace(Poll(offline_survey()).tally(), rows=None)
    assert tally.groupings == ()
    with refused("no-cross-table", "each question alone"):
        analyse(tally, by="party")
