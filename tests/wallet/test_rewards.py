"""Rewards are listed whole, on every deployment, with no request that singles one out."""

import contextlib
import json

import pytest
from eth_account import Account

import vdp_chain as vdp
from tests.support.checks import refused
from tests.support.light import record_server, relay_to
from tests.support.surveys import VOTE, open_asking
from tests.support.world import (
    CONSENTS,
    PASSPHRASE,
    REWARD,
    survey_file,
)
from vdp_chain.wallet import watching

pytestmark = pytest.mark.slow


def test_the_node_and_the_server_see_the_same_from_anyone_who_answered(world, proxy):
    wallets = world.enrol(3)
    survey = open_asking(world, VOTE)
    responses = [world.answer(wallet, survey) for wallet in wallets]
    # Two land in blocks of their own, and the third is still held.
    sent = [world.submit(response).transactions[0] for response in responses[:2]]

    with record_server(world) as (url, _), relay_to(url) as relay:

        def requests_of(wallet):
            proxy.requests.clear()
            relay.asked.clear()
            node = vdp.Node(proxy.url)
            chain = vdp.Chain(node, world.deployment, server=relay.url, home=world.new_home())
            wallet.confirm(chain, survey)
            wallet.status(chain)
            wallet.disclosures(chain)
            wallet.payout_account(chain, survey)
            paid = [(each.address, each.transaction) for each in wallet.rewards(chain)]
            return paid, json.dumps([proxy.requests, relay.asked]).lower()

        paid, asked = zip(*map(requests_of, wallets), strict=True)
    assert paid == ([(responses[0].recipient, sent[0])], [(responses[1].recipient, sent[1])], [])
    assert asked[0] == asked[1] == asked[2]
    for response in responses:
        assert response.recipient[2:].lower() not in asked[0]
        assert f"{response.nullifier:x}" not in asked[0]


def test_on_a_public_chain_waiting_doesnt_show_when_a_response_landed(world, proxy, monkeypatch):
    wallets = world.enrol(2)
    survey = open_asking(world, VOTE)
    counted, _held = (world.answer(wallet, survey) for wallet in wallets)
    world.submit(counted)
    chains = [vdp.Chain(vdp.Node(proxy.url), world.deployment) for _ in wallets]
    monkeypatch.setattr(vdp.Node, "is_local", False)
    # A pause is noted among the requests, in place of being taken.
    monkeypatch.setattr(watching, "sleep", proxy.requests.append)

    def seen(wallet, chain):
        proxy.requests.clear()
        return wallet.confirm(chain, survey, seconds=90).state, list(proxy.requests)

    (first, asked), (second, also_asked) = map(seen, wallets, chains)
    assert (first, second) == ("counted", "waiting")
    assert asked == also_asked and asked.count(90) == 1


def _answer_on(world, wallet, deployment, title):
    chain = vdp.Chain(world.node, deployment)
    surveyor = vdp.Surveyor(chain, world.account)
    file = survey_file(title=title, questions=[VOTE], eligibility=None)
    survey = surveyor.open(surveyor.draft(file, world.issuer.id)).survey
    response = wallet.answer(chain, survey, accept=CONSENTS, min_crowd=1)
    vdp.submit(chain, world.account, [response])
    return response.recipient


def test_after_moving_to_another_deployment_every_reward_is_there(world, command, tmp_path):
    (wallet,) = world.enrol()
    wallet.backup(backup := tmp_path / "backup.json")
    first = world.deployment
    second = vdp.deploy(world.node, world.account, registry=first)
    paid = {
        each.surveys: _answer_on(world, wallet, each, title)
        for each, title in ((first, "First"), (second, "Second"))
    }
    # The third shares nothing with them but the chain.
    vdp.deploy(world.node, world.account).save(third := tmp_path / "third.json")
    second.save(tmp_path / "second.json")

    def exported(*options, **variables):
        out = world.new_home()
        command.ok("wallet", "export-key", 1, "--out", out, *options, **variables)
        return Account.from_key(Account.decrypt(out.read_text(), PASSPHRASE)).address

    for file in (tmp_path / "second.json", third):
        moved = {"VDP_HOME": wallet.home, "VDP_DEPLOYMENT": file}
        rewards = command.ok("wallet", "rewards", "--balances", **moved)["rewards"]
        assert {each["contract"]: each["address"] for each in rewards} == paid
        assert [each["balance"] for each in rewards] == [str(REWARD)] * 2
        status = command.ok("wallet", "status", **moved)
        assert [each["status"] for each in status["answers"]] == ["counted"] * 2
        assert [each["status"] for each in status["credentials"]] == ["valid"]
        told = command.ok("wallet", "disclosures", **moved)["disclosures"]
        assert [each["title"] for each in told] == ["First", "Second"]
    assert f"1 of {first.surveys}" in command("wallet", "rewards", **moved).out
    assert exported("--contract", first.surveys, **moved) == paid[first.surveys]
    with refused("ambiguous-survey", "--contract"):
        wallet.payout_account(vdp.Chain(world.node, vdp.Deployment.load(third)), 1)
    assert wallet.payout_account(vdp.Chain(world.node, second), 1).address == paid[second.surveys]

    # An old backup has no record of the first deployment, but the server still follows it.
    restored = vdp.Wallet(world.new_home(), PASSPHRASE)
    restored.restore(backup)
    with contextlib.ExitStack() as cleanup:
        new, old = (
            (
                chain,
                cleanup.enter_context(
                    contextlib.closing(vdp.Index.in_home(world.new_home(), chain))
                ),
            )
            for chain in (vdp.Chain(world.node, second), vdp.Chain(world.node, first))
        )
        url = cleanup.enter_context(vdp.serving(vdp.Services(*new, further=[vdp.Served(*old)]))).url
        rewards = restored.rewards(vdp.Chain(world.node, second, server=url))
    assert {each.contract: each.address for each in rewards} == paid


def test_a_reward_on_another_chain_is_named_and_its_key_is_exported(world, command):
    (wallet,) = world.enrol()
    response = world.answer(wallet, open_asking(world, VOTE))
    with vdp.devnet() as other:
        node = vdp.Node(other.url)
        vdp.deploy(node, vdp.development_account(node)).save(file := world.folder / "other.json")
        there = {"VDP_HOME": wallet.home, "VDP_RPC_URL": other.url, "VDP_DEPLOYMENT": file}
        assert "isn't on this node's chain" in command("wallet", "rewards", **there).out
        done = command.ok("wallet", "export-key", 1, "--out", world.folder / "key", **there)
    assert done["address"] == response.recipient
