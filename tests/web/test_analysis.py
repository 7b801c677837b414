"""Weights, populations, changes and rows, from a chain to the commands, files and routes."""

import csv
import json

import numpy as np
import pytest
import requests

import vdp_chain as vdp
from benchmarks.health_polls import HealthPolls
from tests.support import hostile
from tests.support.guides import DOCS, blocks
from tests.support.health import HEALTH_SCHEMA, HEALTH_SURVEY
from tools.flooding import unproved
from vdp_chain.web.routes import rows as row_routes

ASKED = ("gender", "age", "conditions", "sleep_hours", "smoked")
POLLS = HealthPolls(only=ASKED)
PAGE = (DOCS / "results.md").read_text(encoding="utf-8")
BEFORE, AFTER, UNLIKE, RESPONSES = 1, 2, 3, 300


@pytest.fixture(scope="module", autouse=True)
def surveys(module_world):
    world, generator = module_world, np.random.default_rng(0)
    issuer = hostile.register(world, HEALTH_SCHEMA.published())
    questions = [each for each in HEALTH_SURVEY.questions if each.name in ASKED]
    file = vdp.SurveyFile(**dict(HEALTH_SURVEY) | {"questions": questions})
    for survey in (BEFORE, AFTER):
        world.surveyor.open(world.surveyor.draft(file, issuer))
        # This lays out its histograms.
        world.flood(survey, 0)
        poll = POLLS.poll(POLLS.random_sample(generator, RESPONSES), generator)
        answers = np.zeros((RESPONSES, 52), np.uint8)
        for slot in POLLS.survey.slots:
            answers[:, slot] = poll.rows(slot)
        responses = [unproved(n, row.tobytes()) for n, row in enumerate(answers)]
        for start in range(0, RESPONSES, 100):
            call = world.flooder.call("record", survey, responses[start : start + 100])
            assert world.send_quickly(call)
    world.open_survey()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "margins.csv").write_text(*blocks(PAGE, "csv"))


def test_every_option_at_once(world, command, tmp_path, capsys):
    options = ("--weights", "margins.csv", "--by", "gender", "--compare", BEFORE)
    files = ("--csv", "t.csv", "--html", "r.html", "--rows", "rows.csv")
    found = command.ok("results", AFTER, *options, *files)
    before = command.ok("results", BEFORE, *options[:4])
    assert (found["population"], found["weights"]["by"]) == (2000, ["gender", "age"])
    now, then, change = (
        each["questions"][-1]["shares"]["yes"] for each in (found, before, found["compare"])
    )
    assert change["before"] == then
    assert change["estimate"] == pytest.approx(now["estimate"] - then["estimate"])

    with (tmp_path / "t.csv").open(encoding="utf-8-sig") as file:
        rows = {
            (r["question"], r["statistic"], r["option"], r["group"]): r
            for r in csv.DictReader(file)
        }
    row = rows["smoked", "change in share", "yes", ""]
    assert (float(row["low"]), row["compared_with"]) == (change["low"], "1")
    assert (row["method"], row["weighted_by"], row["population"]) == (
        "raking",
        "gender, age",
        "2000",
    )
    assert ("smoked", "change in share", "yes", "Male") in rows
    for text in ((tmp_path / "r.html").read_text(), command("results", AFTER, *options).out):
        assert "Figures are weighted by" in text

    pandas_program, _ = blocks(PAGE, "python")
    exec(pandas_program, names := {})
    weighted = names["rows"]["weight"] * names["rows"]["smoked_yes"]
    assert (len(weighted), weighted.mean()) == (RESPONSES, pytest.approx(now["estimate"]))
    assert "standard error" in capsys.readouterr().out


def test_the_pages_python(world, monkeypatch):
    monkeypatch.setattr(vdp.Chain, "check_code", lambda _: None)
    world.deployment.save("deployment.json")
    exec(blocks(PAGE, "python")[1].replace("http://127.0.0.1:8545", world.url), names := {})
    names["index"].close()
    assert names["report"].comparison.before.weights.by == ("gender", "age")
    assert len(names["columns"]["age_score"]) == RESPONSES


def test_the_routes_give_what_the_command_does(world, command, serve, tmp_path, monkeypatch):
    def get(path):
        return requests.get(url + path, timeout=120)

    url, options = serve(), ("results", AFTER, "--population", 2000, "--compare", BEFORE)
    found = command.ok(*options, "--csv", "t.csv")
    assert get("/api/v1/surveys/2/results?population=2000&compare=1").json() == found
    assert command.ok(*options, "--on-chain") == found
    served = get("/surveys/2/results.csv?population=2000&compare=1")
    assert served.content == (tmp_path / "t.csv").read_bytes()
    assert (
        get("/api/v1/surveys/2/results?population=9").json()["error"]["code"]
        == "invalid-population"
    )
    assert get("/api/v1/surveys/2/results?compare=9").status_code == 404

    command.ok("results", AFTER, "--rows", "rows.csv")
    for name in ("rows.csv", "rows.codebook.json"):
        assert get(f"/surveys/2/{name}").content == (tmp_path / name).read_bytes()
    monkeypatch.setattr(row_routes, "MOST_SERVED_NUMBERS", 5_000)
    refusal = get("/surveys/2/rows.csv")
    assert (refusal.status_code, "too many to serve" in refusal.text) == (400, True)


def test_an_audit_works_weights_and_a_population_out_again(world, command, tmp_path):
    def verdict(document):
        (tmp_path / "r.json").write_text(json.dumps(document))
        checks = command("audit", AFTER, "--against", "r.json", "--json").json["checks"]
        return next(each["ok"] for each in checks if each["name"] == "results")

    found = command.ok("results", AFTER, "--weights", "margins.csv", "--by", "smoked")
    assert verdict(found)
    assert not verdict(found | {"population": 400})
    found["weights"]["margins"][0]["count"] += 100
    assert not verdict(found)


def test_a_refusal_says_which_survey_and_writes_nothing(world, command, tmp_path):
    error = command.refused(
        "results", AFTER, "--weights", "margins.csv", "--compare", UNLIKE, "--rows", "rows.csv"
    )
    assert error["message"].startswith("Can't compare with survey 3. The weights file names")
    assert command("results", 1, "--weights", "margins.csv", "--rows", "margins.csv").status == 2
    assert not list(tmp_path.glob("rows*"))
