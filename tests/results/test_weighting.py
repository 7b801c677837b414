"""Weighted estimates: against a survey library's, and against the whole roster's truth."""

import json

import numpy as np
import polars as pl
import pytest
import svy

import vdp_chain as vdp
from benchmarks import weighting
from benchmarks.health_polls import HealthPolls
from tests.support.checks import refused
from tests.support.offline import figures_of
from vdp_chain.cli.render.results_lines import breakdown_lines, results_lines
from vdp_chain.results.estimation.cross_table import question_of
from vdp_chain.results.model.analysis import analyse

FEW = ("gender", "age", "education", "diet", "conditions", "activity", "sleep_hours", "smoked")
POLLS = HealthPolls(only=FEW)


def uneven(polls=POLLS, seed=0, chance=0.9):
    generator = np.random.default_rng(seed)
    return polls.poll(polls.uneven_sample(generator, chance), generator)


def by_id(results):
    return {each.question.id: each for each in results.questions}


def test_with_no_noise_estimates_and_errors_are_a_survey_librarys():
    names = ("gender", "education", "health", "diet", "insured")
    # One answer in 2**24 is then changed.
    polls = HealthPolls({name: {"epsilon": 20} for name in names}, names)
    generator = np.random.default_rng(0)
    people = polls.uneven_sample(generator)
    poll = polls.poll(people, generator)
    # The library has no correction for small samples, and nor has version 1.
    ours, breakdown, _ = analyse(
        poll, by="insured", population=10**12, weights=polls.margins, version=1
    )
    diet, wider = (
        by_id(x)["diet"].mean
        for x in (ours, analyse(poll, population=10**12, weights=polls.margins).results)
    )
    assert wider.estimate == diet.estimate
    assert 1 < (wider.high - wider.low) / (diet.high - diet.low) < 1.05

    questions = {name: question_of(polls.survey, name) for name in names}
    truth = {name: polls.buckets[min(each.slots)][people] for name, each in questions.items()}
    table = pl.DataFrame(
        {name: np.array(questions[name].labels)[truth[name]] for name in ("gender", "education")}
        | {name: truth[name] + 1.0 for name in ("health", "diet")}
        | {"insured": 1.0 * truth["insured"], "start": np.ones(people.sum())}
    )
    controls = {name: dict(polls.margins.counts[name]) for name in ("gender", "education")}
    raked = svy.Sample(table, svy.Design(wgt="start")).weighting.rake(controls=controls, tol=1e-12)

    (diet_by_insured,) = (each for each in breakdown.tables if each.question.id == "diet")
    for found, name, where in (
        (by_id(ours)["diet"].mean, "diet", None),
        (by_id(ours)["insured"].shares["yes"], "insured", None),
        (by_id(ours)["health"].mean, "health", svy.col("health") < 6),
        (diet_by_insured.groups[0].estimates["mean"], "diet", svy.col("insured") == 0),
    ):
        (theirs,) = raked.estimation.mean(name, where=where).estimates
        assert found.estimate == pytest.approx(theirs.est, abs=1e-6)
        assert found.high - found.low == pytest.approx(theirs.uci - theirs.lci, rel=0.01)


def test_weighted_intervals_cover_the_roster_where_unweighted_ones_miss():
    scores, quartiles = weighting.simulate(POLLS, runs=120, seed=1)
    for way in (weighting.BY_ISSUER, weighting.BY_BANDS):
        assert 0.93 <= scores[way].pooled() <= 0.97, way
    sport = ("activity", "Hard sport")
    assert scores[weighting.UNWEIGHTED].coverages()[sport] < 0.3
    assert scores[weighting.BY_ISSUER].coverages()[sport] > 0.9
    assert quartiles.pooled() >= 0.93


def test_raking_on_the_noisy_answers_would_leave_most_of_a_bias():
    """At the two coins' epsilon, a quarter of the men say that they are women."""
    polls = HealthPolls({"gender": {"epsilon": 1.1}}, ("gender", "activity"))
    generator, margins = np.random.default_rng(0), {"gender": {"Female": 53, "Male": 47}}
    question, ours, naive = question_of(polls.survey, "activity"), [], []
    for _ in range(300):
        people = generator.random(len(polls.is_male)) < np.where(polls.is_male, 0.45, 0.9)
        poll = polls.poll(people, generator)
        found = analyse(poll, weights=vdp.Margins(margins)).results
        ours.append(found.questions[1].shares["Heavy work"].estimate)
        scores, said_male = vdp.Rows.of(poll).columns()["activity_Heavy work"], poll.rows(0) == 1
        naive.append(0.47 * scores[said_male].mean() + 0.53 * scores[~said_male].mean())
    truth = polls.truths(question, polls.everyone)["Heavy work"]
    assert np.mean(ours) == pytest.approx(truth, abs=0.004)
    assert np.mean(naive) < truth - 0.015


def test_what_the_weights_fix_is_the_known_figure():
    results, breakdown, _ = analyse(uneven(), by="gender", weights=POLLS.margins)
    gender, age = results.questions[:2]
    assert (results.population, results.weights.by) == (2000, ("gender", "age", "education"))
    assert gender.shares["Male"].estimate == pytest.approx(0.47)
    assert breakdown.groups["Male"].estimate == pytest.approx(0.47)
    assert breakdown.respondents["Male"].high < 0.4 * results.responses
    assert age.mean.estimate == pytest.approx(POLLS.truths(age.question, POLLS.everyone)["mean"])
    assert [each.interval_text for each in figures_of(age)] == ["exact", *["this value alone"] * 3]
    # 17.35% is on the edge between two roundings.
    assert {each.interval_text for each in figures_of(results.questions[2])} == {"exact"}
    assert all(each.low == each.high for each in results.questions[2].shares.values())
    text = "\n".join([*results_lines(results), *breakdown_lines(breakdown)])
    assert "weighted by gender, age, education" in text
    assert 'Question "age" is matched in its mean' in text


def test_shares_are_of_a_large_population_unless_one_is_stated():
    poll = uneven()

    def smoked(counts, population=None):
        results = analyse(
            poll, population=population, weights=vdp.Margins({"gender": counts})
        ).results
        return results.population, by_id(results)["smoked"].shares["yes"]

    counts, shares = {"Female": 1060, "Male": 940}, {"Female": 0.53, "Male": 0.47}
    (size, narrow), (no_size, wide) = smoked(counts), smoked(shares)
    assert (size, no_size) == (2000, None)
    assert wide.estimate == pytest.approx(narrow.estimate)
    assert wide.high > narrow.high + 0.005
    assert smoked(shares, 2000)[1].high == pytest.approx(narrow.high)


def test_groups_too_small_for_the_noise_are_merged_and_named():
    counts = {"No diploma": 4, "High school": 600, "Some college": 700, "Degree": 696}
    results = analyse(uneven(), weights=vdp.Margins({"education": counts})).results
    assert results.weights.notes == (
        'In "education", small groups count as one: "No diploma or High school".',
    )


def test_a_laplace_question_is_left_unweighted():
    polls = HealthPolls({"age": {"mechanism": "laplace"}}, ("gender", "age", "smoked"))
    results = analyse(uneven(polls), weights=polls.margins).results
    assert [each.method for each in results.questions] == [
        "raking",
        "constrained likelihood",
        "raking",
    ]
    assert 'Question "age" isn\'t weighted' in results.weights.notes[-1]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("chance", [0.02, 0.04, 0.1, 0.2])
def test_few_responses_give_sound_figures_or_a_refusal(chance):
    for seed in range(4):
        try:
            results, groups, _ = analyse(
                uneven(seed=seed, chance=chance), by="age", weights=POLLS.margins
            )
        except vdp.VdpError as error:
            assert (error.code, chance < 0.1) == ("too-few-responses", True)
            continue
        json.dumps([results.to_json(), groups.shape().to_json()], allow_nan=False)
        for each in filter(None, (e for one in results.questions for e in one.estimates.values())):
            assert each.low <= each.estimate <= each.high


def test_refusals():
    with refused("too-few-responses", "0 responses can't be weighted"):
        analyse(uneven(chance=0), weights=POLLS.margins)
    with refused("invalid-weights", "nothing to weight this survey by.*tick several"):
        analyse(uneven(), weights=vdp.Margins({"activity": {"Hard sport": 1}}))
    with refused("invalid-population"):
        analyse(uneven(), population=10, weights=POLLS.margins)

    whole = HealthPolls()
    single = [each for each in whole.survey.reported if len(each.slots) == 1][:9]
    with refused("invalid-weights", "9 questions, and the most is 8"):
        counts = {each.id: dict.fromkeys(each.labels, 1) for each in single}
        analyse(uneven(whole), weights=vdp.Margins(counts))
