"""From deployment to refund, through a server, on each node that the tests have."""

import contextlib

import pytest

import vdp_chain as vdp
from tests.support.checks import eventually
from tests.support.command import Command
from tests.support.issuing import invitations_in
from tests.support.rosters import EXAMPLE_ROWS, csv_text
from tests.support.world import FEE, PASSPHRASE, REWARD
from tools.other_nodes import amsterdam, hardhat
from vdp_chain.demo.run import EXAMPLE

pytestmark = pytest.mark.slow

ANSWER = ("wallet", "answer", 1, "--min-crowd", 1, "--accept", "eligibility", "--yes")


@contextlib.contextmanager
def server_on(chain):
    """It enrols, and relays in batches of two."""
    account = vdp.account_from_key(bytes([7] * 32))
    chain.node.request("hardhat_setBalance", account.address, hex(10**20))
    policy = vdp.RelayPolicy(batch_size=2, wait=3600)
    with (
        contextlib.closing(vdp.Index.in_home("server", chain)) as index,
        contextlib.closing(vdp.Relayer.in_home("server", chain, account, policy)) as relayer,
        contextlib.closing(vdp.Issuer("issuer", chain, PASSPHRASE)) as issuer,
        vdp.serving(vdp.Services(chain, index, relayer=relayer, issuer=issuer)) as server,
    ):
        yield server.url, relayer


@pytest.mark.parametrize("start", [vdp.devnet, hardhat, amsterdam])
def test_from_deployment_to_refund(tmp_path, monkeypatch, start):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "roster.csv").write_text(csv_text(EXAMPLE_ROWS[:3]))

    with start() as running:
        node = vdp.Node(running.url)
        issuer, surveyor, *holders = (
            Command(VDP_RPC_URL=running.url, VDP_HOME=home, VDP_PASSPHRASE=PASSPHRASE)
            for home in ("issuer", "surveyor", "first", "second")
        )
        surveyor.ok("deploy", "--protocol", 2)
        issuer.ok("issuer", "init", EXAMPLE / "schema.toml")
        chain = vdp.Chain(node, vdp.Deployment.load("deployment.json"))

        with server_on(chain) as (url, relayer):
            issuer.ok("issuer", "invite", "roster.csv", "--out", "codes.csv", "--url", url)
            for holder, row in zip(holders, invitations_in(tmp_path / "codes.csv"), strict=True):
                holder.ok("wallet", "enrol", row["link"])
            issuer.ok("issuer", "publish")
            surveyor.ok("survey", "create", EXAMPLE / "survey.toml", "--issuer", 1, "--yes")
            for holder in holders:
                holder.ok(*ANSWER, "--relayer", url, "--wait", 0)
            eventually(lambda: relayer.totals()["confirmed"] == 2)

        rewards = [holder.ok("wallet", "rewards")["rewards"][0] for holder in holders]
        assert [node.balance(each["address"]) for each in rewards] == [REWARD, REWARD]
        assert rewards[0]["transaction"] == rewards[1]["transaction"]

        assert surveyor.ok("index")["responses"] == 2
        (tmp_path / "results.json").write_text(surveyor("results", 1, "--json").out)
        checks = surveyor.ok("audit", 1, "--against", "results.json")["checks"]
        assert {each["ok"] for each in checks} == {True}

        assert surveyor.refused("withdraw")["code"] == "no-credit"
        surveyor.ok("survey", "close", 1)
        node.request("evm_increaseTime", 3600)
        node.request("evm_mine")
        assert surveyor.ok("survey", "refund", 1)["amount"] == str(998 * (REWARD + FEE))
        assert node.balance(chain.surveys.address) == 0
