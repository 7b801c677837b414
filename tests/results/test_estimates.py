import json
from decimal import Decimal

import numpy as np
import pytest

import vdp_chain as vdp
from tests.support.offline import Poll, asking, figures_of, offline_survey, results_from
from vdp_chain.cli.render.results_lines import results_lines
from vdp_chain.results.figures import CLIPPED_NOTE
from vdp_chain.roster.reader import Person

MIXED = offline_survey(
    questions=[
        asking("age", min=18, max=95, epsilon=3),
        asking("age", id="by laplace", min=18, max=95, step=4, epsilon=10, mechanism="laplace"),
        asking("votes_dole"),
        asking("party", epsilon=2),
    ]
)


def test_twenty_noisy_yes_of_a_hundred():
    results = results_from(offline_survey(questions=[asking("votes_dole")]), [80, 20])
    shares = results.to_json()["questions"][0]["shares"]
    assert (shares["yes"]["estimate"], shares["no"]["estimate"]) == pytest.approx((-0.1, 1.1))
    shown = [" ".join(line.split()) for line in results_lines(results)]
    assert "yes 0.0% (clipped) 0.0% to 12.6%" in shown
    assert CLIPPED_NOTE in shown


def test_an_estimate_on_the_edge_is_not_called_clipped():
    results = results_from(offline_survey(questions=[asking("votes_dole")]), [75, 25])
    assert [each.estimate_text for each in figures_of(results.questions[0])] == ["100.0%", "0.0%"]


def test_no_responses():
    results = Poll(MIXED, people=[]).results()
    age, laplace, vote, _ = results.to_json()["questions"]
    nothing = {"estimate": None, "low": None, "high": None}
    assert age["mean"] == laplace["median"] == age["quartiles"]["upper"] == nothing
    assert vote["shares"]["yes"] == nothing
    assert {each["estimate"] for each in age["histogram"]} == {None}
    assert "no responses" in "\n".join(results_lines(results))


@pytest.mark.parametrize("seed", range(4))
def test_three_responses_give_wide_figures_within_the_range(seed):
    results = Poll(MIXED, people=[Person("a", (40, 1, 0))], times=3, seed=seed).results()
    json.dumps(results.to_json(), allow_nan=False)
    for result in results.questions:
        least, most = result.possible_range
        for figure in figures_of(result):
            assert least <= figure.shown.low <= figure.shown.estimate <= figure.shown.high <= most
            assert figure.shown.high - figure.shown.low > (most - least) / 10


def test_many_responses_find_the_truth():
    poll = Poll(MIXED, times=100)
    ages = poll.buckets[0] + 18
    age, laplace, _, party = poll.results().to_json()["questions"]
    assert (age["method"], laplace["method"]) == ("unbiased", "constrained likelihood")
    for found in (age, laplace):
        assert found["mean"]["estimate"] == pytest.approx(ages.mean(), abs=0.6)
        quartiles = (found["quartiles"]["lower"], found["median"], found["quartiles"]["upper"])
        assert [each["estimate"] for each in quartiles] == pytest.approx(
            np.quantile(ages, (0.25, 0.5, 0.75)), abs=2.5
        )
        assert sum(each["estimate"] for each in found["histogram"]) == pytest.approx(1)
        assert (found["histogram"][0]["from"], found["histogram"][-1]["to"]) == (18, 95)
    assert [each["estimate"] for each in party["shares"].values()] == pytest.approx(
        np.bincount(poll.buckets[3]) / len(ages), abs=0.01
    )


def test_ages_from_dates_run_from_youngest_to_oldest():
    schema = vdp.Schema(name="People", attributes={"born": {"type": "date"}})
    question = asking("born", min=0, max=99, epsilon=Decimal(5))
    survey = offline_survey(schema, questions=[question], eligibility=None)
    people = [Person(str(age), ((2030 - age) * 10_000 + 101,)) for age in range(10, 51)]
    (found,) = Poll(survey, people, times=1_000).results().questions
    assert [each.estimate for each in found.quartiles] == pytest.approx((20, 30, 40), abs=1)
    assert sum(each.share for each in found.histogram[10:51]) > 0.95


def test_three_like_answers_are_not_drawn_as_a_sharp_peak():
    survey = offline_survey(questions=[asking("age", min=18, max=95, epsilon=3)])
    counts = [0] * survey.questions[0].mechanism.answer_count
    counts[25] = counts[40] = counts[45] = 1
    (found,) = results_from(survey, counts).questions
    assert found.quartiles[2].estimate - found.quartiles[0].estimate > 10
