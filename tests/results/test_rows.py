"""`--rows`: its scores and codebook, and what docs/results.md does with them in pandas."""

import json

import numpy as np
import pandas as pd
import pytest

import vdp_chain as vdp
from benchmarks.health_polls import HealthPolls
from tests.support.guides import DOCS, blocks
from tests.support.health import own
from tests.support.offline import Poll, asking, offline_survey
from tests.support.world import ROSTER
from vdp_chain.results.estimation.cross_table import question_of
from vdp_chain.results.model.analysis import analyse

POLLS = HealthPolls(only=("gender", "age", "health", "conditions", "sleep_hours", "smoked"))
PAGE = (DOCS / "results.md").read_text(encoding="utf-8")
(PROGRAM,) = (each for each in blocks(PAGE, "python") if "pandas" in each)


def truth_of(name, place=-1):
    return POLLS.buckets[list(question_of(POLLS.survey, name).slots)[place]]


def test_the_scores_average_to_the_results():
    poll = POLLS.poll(POLLS.everyone, np.random.default_rng(0))
    rows = pd.DataFrame(vdp.Rows.of(poll).columns())
    _, age, health, conditions, sleep, _ = analyse(poll, population=2000).results.questions
    for ours, theirs in (
        (rows["age_score"].mean(), age.mean),
        (rows["health_Good"].mean(), health.shares["Good"]),
        (rows["health_score"].sum() / rows["health_stated"].sum(), health.mean),
        (rows["conditions_Asthma"].mean(), conditions.shares["Asthma"]),
        (rows["sleep_hours_score"].sum() / rows["sleep_hours_stated"].sum(), sleep.mean),
    ):
        assert ours == pytest.approx(theirs.estimate)

    weighted = pd.DataFrame(vdp.Rows.of(poll, POLLS.margins).columns())
    smoked = analyse(poll, weights=POLLS.margins).results.questions[-1].shares["yes"]
    assert (weighted["weight"] * weighted["smoked_yes"]).mean() == pytest.approx(smoked.estimate)


def test_the_codebooks_matrices_turn_the_files_scores_into_true_values(tmp_path):
    rows = vdp.Rows.of(POLLS.poll(POLLS.everyone, np.random.default_rng(0)), POLLS.margins)
    codebook = json.loads(rows.save(tmp_path / "r.csv").read_text())
    table = pd.read_csv(tmp_path / "r.csv", keep_default_na=False)
    described = [each for part in (codebook, *codebook["questions"]) for each in part["columns"]]
    assert [each["name"] for each in described] == list(table)

    (age,), (health,) = (each["matrices"] for each in codebook["questions"][1:3])
    for question, matrix, column, truths in (
        ("age", age, "age_score", np.arange(20, 60)),
        ("age", age, "age_square", np.arange(20, 60) ** 2),
        ("health", health, "health_score", [1, 2, 3, 4, 5, 0]),
        ("health", health, "health_Fair", [label == "Fair" for label in health["truths"]]),
    ):
        scores = table.groupby(f"{question}_noisy")[column].first()[matrix["answers"]]
        assert np.array(matrix["matrix"]) @ scores == pytest.approx(
            np.array(truths, float), abs=1e-5
        )


def test_the_pages_program_finds_the_truth_where_naive_use_does_not(monkeypatch):
    generator, runs = np.random.default_rng(0), 100
    x = np.column_stack((truth_of("age") + 20, truth_of("gender"), POLLS.everyone))
    truth = np.linalg.lstsq(x, truth_of("conditions", 1))[0]
    slopes, errors, naive, means = [], [], [], []
    for _ in range(runs):
        # Drawn with replacement, since the program's errors are for a large population.
        people = generator.integers(0, 2000, 2000)
        table = pd.DataFrame(vdp.Rows.of(POLLS.poll(people, generator)).columns())
        monkeypatch.setattr(pd, "read_csv", lambda *_, table=table, **__: table)
        exec(PROGRAM, names := {"print": lambda *_, **__: None})
        slopes.append(names["slopes"])
        errors.append(names["errors"])
        naive.append(np.linalg.lstsq(names["x"], names["y"])[0][0])
        means.append((names["smoked"], names["sleep"]))

    assert np.all(np.abs(np.mean(slopes, axis=0) - truth) < 3 * np.mean(errors, axis=0) / runs**0.5)
    assert np.mean(errors, axis=0) == pytest.approx(np.std(slopes, axis=0), rel=0.2)
    assert np.mean(naive) < truth[0] / 2
    sleep = POLLS.truths(question_of(POLLS.survey, "sleep_hours"), POLLS.everyone)["mean"]
    assert np.mean(means, axis=0) == pytest.approx([truth_of("smoked").mean(), sleep], rel=0.01)


def test_any_label_makes_a_distinct_and_harmless_column(tmp_path):
    options = ["score", "noisy", '=1+1,"', "Ελλάς"]
    survey = offline_survey(
        questions=[own("q", "scale", options=options), asking("age", mechanism="laplace")],
        epsilon=3,
        eligibility=None,
    )
    poll = Poll(survey, ROSTER[:40], own_answers=[{"q": each} for each in options * 10])
    vdp.Rows.of(poll.tally()).save(tmp_path / "r.csv")
    table = pd.read_csv(tmp_path / "r.csv")
    assert set(table["q_noisy"]) == {"score", "noisy", "'=1+1,\"", "Ελλάς"}
    assert {"q_score", "q_score_", "q_noisy_"} < set(table)
    assert [name for name in table if name.startswith("age")] == ["age_noisy"]
