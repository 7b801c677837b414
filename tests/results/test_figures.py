"""Estimates as people are shown them."""

import math

import numpy as np
import pytest

import vdp_chain as vdp
from tests.support.health import own
from tests.support.offline import asking, figures_of, offline_survey, results_from
from vdp_chain.cli.render.results_lines import breakdown_lines, results_lines
from vdp_chain.privacy.simulation import noisy_answers
from vdp_chain.results.estimation.cross_table import break_down

STAFF = vdp.Schema.model_validate(
    {
        "name": "Staff",
        "attributes": {
            "joined": {"type": "number", "min": 1980, "max": 2030},
            "salary": {"type": "number", "min": 0, "max": 500_000},
            "department": {"type": "choice", "options": [f"D{n}" for n in range(40)]},
        },
    }
)
TWO_COINS = own("q", epsilon=math.log(3))


def survey_of(*questions):
    return offline_survey(STAFF, questions=list(questions), epsilon=4, eligibility=None)


def everyone_in(survey, bucket):
    (mechanism,) = survey.slots.values()
    answers = noisy_answers(mechanism, np.full(2000, bucket), np.random.default_rng(0))
    return results_from(survey, np.bincount(answers, minlength=mechanism.answer_count).tolist())


def test_an_estimate_below_zero_keeps_an_upper_bound():
    no, yes = figures_of(results_from(survey_of(TWO_COINS), [36, 4]).questions[0])
    assert (yes.estimate_text, yes.interval_text) == ("0.0% (clipped)", "0.0% to 15.7%")
    assert no.interval_text == "84.3% to 100.0%"


@pytest.mark.parametrize("total", [1, 40, 100_000])
def test_no_count_gives_an_interval_of_no_width(total):
    survey = survey_of(TWO_COINS)
    for yes in np.linspace(0, total, 41).astype(int).tolist():
        for figure in figures_of(results_from(survey, [total - yes, yes]).questions[0]):
            low, high = figure.interval_text.split(" to ")
            assert low != high


def test_a_year_has_no_separator():
    mean, *quartiles = figures_of(everyone_in(survey_of(asking("joined")), 30).questions[0])
    assert float(mean.estimate_text) == pytest.approx(2010, abs=0.5)
    assert not [each for each in (mean, *quartiles) if "," in each.interval_text]


def test_no_figure_passes_a_numbers_bound():
    survey = survey_of(asking("salary"))
    results = everyone_in(survey, survey.slots[0].buckets - 1)
    (salary,) = results.to_json()["questions"]
    assert "to 500000" in salary["asks"]
    assert salary["histogram"][-1]["to"] == 500_000
    assert max(each.shown.high for each in figures_of(results.questions[0])) <= 500_000
    assert "to 500000" in "\n".join(results_lines(results))


def test_groups_of_which_nothing_can_be_told_are_folded_away():
    survey, generator = survey_of(asking("department"), TWO_COINS), np.random.default_rng(0)
    departments = np.concatenate((np.zeros(500, int), generator.integers(1, 40, 700)))
    truths = dict(zip(survey.slots, (departments, generator.integers(0, 2, 1200)), strict=True))
    answers = {slot: noisy_answers(survey.slots[slot], truths[slot], generator) for slot in truths}

    def pairs(slot, other):
        counts = np.zeros((survey.slots[slot].answer_count, survey.slots[other].answer_count), int)
        np.add.at(counts, (answers[slot], answers[other]), 1)
        return counts

    lines = list(breakdown_lines(break_down(survey, "department", pairs)))
    table = lines[next(n for n, line in enumerate(lines) if line.startswith("About q?")) :]
    assert table[2].split()[:2] == ["D0", "no"]
    (folded,) = (line for line in table if "too few to tell" in line)
    assert "other groups" in folded
    assert len(table) < 20
