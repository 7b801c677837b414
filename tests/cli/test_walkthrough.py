"""Every party, from its own home, exchanging only files and chain data."""

import csv

import pytest

from tests.support.command import Command
from vdp_chain import Node, devnet
from vdp_chain.demo.run import EXAMPLE

pytestmark = pytest.mark.slow


def test_from_roster_to_refund(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = (EXAMPLE / "roster.csv").read_text().splitlines()
    (tmp_path / "roster.csv").write_text("\n".join(lines[:5]))

    with devnet() as chain:
        node = Node(chain.url)
        issuer, surveyor, anyone, *holders = (
            Command(VDP_RPC_URL=chain.url, VDP_HOME=f"home-{n}", VDP_PASSPHRASE=f"passphrase {n}")
            for n in range(6)
        )
        assert anyone.ok("deploy")["chain_id"] == 31337
        assert issuer.ok("issuer", "init", EXAMPLE / "schema.toml")["issuer"] == 1
        assert issuer.ok("issuer", "invite", "roster.csv", "--out", "codes.csv")["invited"] == 4

        with (tmp_path / "codes.csv").open() as file:
            codes = [row["code"] for row in csv.DictReader(file)]
        for n, holder in enumerate(holders):
            holder.ok(
                "wallet", "request", "--issuer", 1, "--out", f"{n}.json", stdin=codes[n] + "\n"
            )
        assert (
            issuer.ok("issuer", "issue", "0.json", "1.json", "2.json", "--out", "signed")["issued"]
            == 3
        )
        held = [
            holder.ok("wallet", "import", f"signed/{n}.json") for n, holder in enumerate(holders)
        ]
        assert held[0]["status"] == "unpublished"
        assert held[0]["attributes"]["party"] == "Republican"

        assert issuer.ok("issuer", "status")["unpublished_credentials"] == 3
        assert "1 who were invited haven't enrolled" in issuer("issuer", "publish").out
        create = ("survey", "create", EXAMPLE / "survey.toml", "--issuer", 1)
        assert surveyor.refused(*create)["code"] == "not-confirmed"
        assert surveyor.ok(*create, "--yes")["survey"] == 1
        assert anyone.ok("results", 1)["questions"][0]["mean"]["estimate"] is None

        review = holders[0].ok("wallet", "review", 1, "--min-crowd", 3)
        assert (review["can_answer"], review["crowd"], review["consents"]) == (
            True,
            3,
            ["eligibility"],
        )
        answer = ("wallet", "answer", 1, "--min-crowd", 3, "--accept", "eligibility", "--yes")
        direct = holders[0].ok(*answer, "--direct")
        assert direct["status"] == "counted"
        assert node.balance(direct["recipient"]) == 10**15

        for n in (1, 2):
            holders[n].ok(*answer, "--out", f"response-{n}.json")
        assert anyone.ok("verify", "response-1.json")["counted"] is False
        assert set(anyone.ok("submit", "response-1.json", "--calldata")) == {"to", "data"}
        batch = anyone.ok("submit", "response-1.json", "response-2.json")
        assert (batch["accepted"], len(batch["transactions"])) == (2, 1)
        assert batch["gas_used"] > 0
        assert holders[1].ok("wallet", "status")["answers"][0]["status"] == "counted"
        assert holders[1].ok("wallet", "rewards", "--balances")["rewards"][0]["balance"] == str(
            10**15
        )

        assert anyone.ok("index")["responses"] == 3
        results = anyone.ok("results", 1)
        assert [each["id"] for each in results["questions"]] == [
            "age",
            "votes_dole",
            "party",
            "degree",
        ]
        assert {sum(each["counts"]) for each in results["questions"]} == {3}
        assert "3 responses (provisional)" in anyone("results", 1).out
        assert anyone.ok("survey", "list")["surveys"] == [anyone.ok("survey", "show", 1)]

        surveyor.ok("survey", "close", 1)
        early = surveyor.refused("survey", "refund", 1)
        assert early["code"] == "survey-open"
        assert "UTC. It can't be refunded" in early["message"]
        node.request("evm_increaseTime", 3600)
        assert surveyor.ok("survey", "refund", 1)["amount"] == str(997 * 12 * 10**14)
        assert node.balance(results["contract"]) == 0
        node.request("anvil_mine", hex(64))
        assert anyone.ok("results", 1)["final"] is True
