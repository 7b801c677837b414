import csv
import json
import os
import random
import signal
import socket
from pathlib import Path

import pytest

import vdp_chain as vdp
from tests.support.checks import eventually, refused
from tests.support.world import PASSPHRASE, REWARD
from vdp_chain.demo import hosting
from vdp_chain.demo.run import EXAMPLE
from vdp_chain.protocol.identity.link import parse_link
from vdp_chain.proving.circuits import CIRCUIT_2
from vdp_chain.proving.keys import development_key

pytestmark = pytest.mark.slow

ROSTER = """id;born;smokes;height
a;1990-06-15;yes;170
b;1960-01-01;;190
c;2020-03-03;no;100
d;1975-12-31;no;
e;2000-06-16;no;160
"""
SCHEMA = """name = "A club"
attributes.born = { type = "date" }
attributes.smokes = { type = "yes-no", optional = true }
attributes.height = { type = "number", min = 100, max = 227, optional = true }
"""
SURVEY = """title = "Habits"
reward = "5 gwei"
max_responses = {places}
closes = "1d"
as_of = 2030-06-15
eligibility = {{ attribute = "born", at_least = {age} }}
questions = [
  {{ text = "Age?", attribute = "born", epsilon = 2 }},
  {{ text = "Smoke?", attribute = "smokes", missing = "bucket" }},
  {{ text = "Height?", attribute = "height", epsilon = 6, mechanism = "laplace" }},
]
"""


def club(folder, places=10, age=18):
    texts = {"roster": ROSTER, "schema": SCHEMA, "survey": SURVEY.format(places=places, age=age)}
    paths = {name: folder / f"{name}.{'csv' if name == 'roster' else 'toml'}" for name in texts}
    for name, text in texts.items():
        paths[name].write_text(text)
    return paths


def flags(paths):
    return [f"--{name}={path}" for name, path in paths.items()]


def test_the_example_with_its_truth_and_its_files(command, tmp_path):
    out = tmp_path / "out"
    report = command.ok("demo", "--respondents", 3, "--seed", 5, "--out", out)

    with (EXAMPLE / "roster.csv").open() as file:
        drawn = random.Random(5).sample(list(csv.DictReader(file)), 3)
    age, _, party, _ = report["questions"]
    assert age["mean"]["truth"] == pytest.approx(sum(int(row["age"]) for row in drawn) / 3)
    for name, share in party["shares"].items():
        assert share["truth"] == pytest.approx(sum(row["party"] == name for row in drawn) / 3)
    assert [sum(question["counts"]) for question in report["questions"]] == [3] * 4
    assert (report["responses"], report["paid"]) == (3, str(3 * REWARD))
    assert report["gas_used"] > 0 and report["proving_seconds"] > 0

    assert report.pop("report") == str(out / "report.html")
    assert "The 1996 electorate" in (out / "report.html").read_text()
    assert json.loads((out / "results.json").read_text()) == report
    assert "votes_dole" in (out / "results.csv").read_text()
    responses = list(map(vdp.Response.load, (out / "responses").iterdir()))
    assert len({response.nullifier for response in responses}) == 3
    key = development_key(CIRCUIT_2).verifying_key
    assert all(key.accepts(response.proof, response.public_signals) for response in responses)
    assert command.refused("demo", "--out", out)["code"] == "file-exists"


def test_another_roster_with_dates_missing_values_and_laplace(command, tmp_path):
    report = command.ok("demo", *flags(club(tmp_path)))
    born, smokes, height = report["questions"]
    assert (report["enrolled"], report["responses"]) == (5, 3)
    assert report["excluded"] == {"ineligible": 1, "missing-value": 1}
    assert born["mean"]["truth"] == pytest.approx((40 + 70 + 29) / 3)
    quartiles = (born["quartiles"]["lower"], born["median"], born["quartiles"]["upper"])
    assert [each["truth"] for each in quartiles] == [29, 40, 70]
    truths = {name: share["truth"] for name, share in smokes["shares"].items()}
    assert truths == pytest.approx(dict.fromkeys(("no", "yes", "not stated"), 1 / 3))
    assert height["mechanism"] == "laplace"
    assert height["mean"]["truth"] == pytest.approx((170 + 190 + 160) / 3)
    assert any("only 5 people" in note for note in report["notes"])
    assert Path(report["report"]).is_relative_to(tmp_path / "home")


def test_a_survey_that_fills(command, tmp_path):
    outcome = command("demo", *flags(club(tmp_path, places=1)))
    assert outcome.status == 0
    for text in ("came after it was full", "Rewards:", "Gas:", "Proving:", "report.html"):
        assert text in outcome.out
    assert "Proving" in outcome.err


def test_a_survey_that_nobody_can_answer(tmp_path, prover):
    with vdp.run_demo(**club(tmp_path, age=90), prover=prover) as demo:
        report = demo.report.to_json()
        assert "Habits" in demo.report_page()
        with refused("nobody-eligible"), vdp.serving_demo(demo):
            pass
    assert (report["responses"], report["excluded"]) == (0, {"ineligible": 5})
    assert report["questions"][0]["mean"]["truth"] is None


def test_each_guests_link_leads_to_a_survey_that_is_already_open(tmp_path, prover, monkeypatch):
    monkeypatch.setattr(hosting, "_COMPANIONS", 0)
    monkeypatch.setattr(hosting, "_GUESTS", 2)
    files = club(tmp_path, places=1)
    with vdp.run_demo(**files, prover=prover) as demo, vdp.serving_demo(demo) as host:
        for number, survey in enumerate((2, 2, 3, 4)):
            assert host.step() is None
            link, wallet = host.link, vdp.Wallet(tmp_path / f"guest-{number}", PASSPHRASE)
            assert parse_link(link).survey == survey == demo.chain.surveys.count()
            vdp.enrol(wallet, demo.chain, link)
            assert wallet.review(demo.chain, survey, min_crowd=1).obstacle is None
            if survey == 3:
                demo.chain.node.request("evm_increaseTime", 8 * 86_400)
                demo.chain.node.request("evm_mine")
            guest = host.step()
            assert guest.survey == survey and guest.next_link == host.link != link


def test_a_guest_of_the_smallest_demo_has_a_crowd_and_company(tmp_path, prover):
    files = club(tmp_path, places=1)
    with vdp.run_demo(**files, prover=prover) as demo, vdp.serving_demo(demo) as host:
        wallet = vdp.Wallet(tmp_path / "guest", PASSPHRASE)
        vdp.enrol(wallet, demo.chain, host.link)
        survey = host.step().survey
        eventually(lambda: demo.chain.surveys.state(survey).responses == 1)
        assert wallet.review(demo.chain, survey).obstacle is None


def test_mistakes_are_refused_before_any_work(command, tmp_path):
    files = club(tmp_path)
    assert command.refused("demo", f"--survey={files['survey']}")["code"] == "invalid-survey"
    assert command.refused("demo", "--out", files["roster"])["code"] == "unwritable-file"
    assert command("demo", "--port", 8000).status == 2
    with socket.create_server(("127.0.0.1", 0)) as taken:
        error = command.refused("demo", "--serve", "--port", taken.getsockname()[1])
    assert error["code"] == "port-in-use"


@pytest.mark.parametrize(
    ("stage", "stop"),
    [
        ("Proving", lambda pid: os.killpg(pid, signal.SIGINT)),
        ("Enrolling", lambda pid: os.kill(pid, signal.SIGTERM)),
    ],
    ids=["ctrl-c", "terminated"],
)
def test_stopping_it_leaves_nothing_behind(command, tmp_path, stage, stop):
    (scratch := tmp_path / "scratch").mkdir()
    options = {"variables": {"TMPDIR": scratch}, "start_new_session": True}
    with command.spawn("demo", "--respondents", 30, **options) as process:
        assert any(line.startswith(stage) for line in process.stderr)
        assert list(scratch.iterdir())
        stop(process.pid)
        _, err = process.communicate()
    assert process.returncode == 130 and "Traceback" not in err
    assert list(scratch.iterdir()) == []
    # Its process group, which the chain was part of, is empty.
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)
