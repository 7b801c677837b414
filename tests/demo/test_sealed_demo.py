"""The sealed demo: its tables beside the truth, and results that wait for a guest's answer."""

import csv
import random

import pytest
import requests

import vdp_chain as vdp
from tests.support.checks import eventually, refused
from tests.support.world import PASSPHRASE
from vdp_chain.cli.render.demo_lines import demo_lines
from vdp_chain.demo.run import EXAMPLE

pytestmark = pytest.mark.slow

PEOPLE, SEED = 5, 3


@pytest.fixture(scope="module")
def demo(prover):
    with vdp.run_demo(sealed=True, respondents=PEOPLE, seed=SEED, prover=prover) as demo:
        yield demo


def test_the_trustees_open_a_table_and_erase_their_keys(demo):
    with (EXAMPLE / "roster.csv").open() as file:
        drawn = random.Random(SEED).sample(list(csv.DictReader(file)), PEOPLE)
    report = demo.report.to_json()
    (by_party,) = report["breakdowns"]
    overall, (in_group,) = report["questions"][1], by_party["questions"][1]["groups"].values()
    for name, share in overall["shares"].items():
        truth = sum(row["votes_dole"] == name for row in drawn) / PEOPLE
        assert share["truth"] == pytest.approx(truth)
        assert in_group["shares"][name] == pytest.approx(share)
    assert "The demo lowered min_group to 5, so that there are results." in report["notes"]
    assert any(line.lstrip().startswith("party: Other") for line in demo_lines(demo.report))
    for trustee in demo.trustees.both:
        assert [(key.status, key.has_shared) for key in trustee.list_keys()] == [("erased", True)]


def test_a_guest_sees_the_results_once_they_have_answered(demo, tmp_path):
    with vdp.serving_demo(demo) as host:
        wallet = vdp.Wallet(tmp_path / "guest", PASSPHRASE)
        vdp.enrol(wallet, demo.chain, host.link)
        survey = host.step().survey
        url = f"{host.url}/api/v1/surveys/{survey}/results"
        eventually(lambda: demo.chain.surveys.state(survey).responses == PEOPLE)
        assert host.step() is None
        eventually(lambda: "sealed" in requests.get(url, timeout=60).text)
        assert not requests.get(url, timeout=60).json().get("questions")

        # The wallet confirms both trustees' cards, so it needs no consent for them.
        relay = vdp.RelayerClient(host.url, demo.chain)
        relay.send(wallet.answer(demo.chain, survey, relayer=relay.address, accept=["eligibility"]))

        def has_results():
            host.step()
            return requests.get(url, timeout=60).json().get("questions")

        eventually(has_results)
        assert requests.get(url, timeout=60).json()["responses"] == PEOPLE + 1


def test_too_few_people_for_a_sealed_survey_are_refused_at_once():
    with refused("too-few-responses"), vdp.run_demo(sealed=True, respondents=4):
        pass
