"""A longer schema, under a new id with the same key and list."""

import contextlib
import json
from pathlib import Path
from types import SimpleNamespace

import pytest

import vdp_chain as vdp
from tests.support.checks import refused
from tests.support.issuing import Member, invitations_in, longer, redeem, request_for
from tests.support.proxy import Failure
from tests.support.rosters import schema_of
from tests.support.world import PASSPHRASE, ROSTER, SCHEMA
from vdp_chain.chain.sending.payer import send
from vdp_chain.demo.run import EXAMPLE
from vdp_chain.issuer import extension
from vdp_chain.protocol.identity.succession import alterations

CASES = json.loads((Path(__file__).parents[1] / "data/extension_cases.json").read_text())
LONGER = longer(SCHEMA, party=["Green"], remote={"type": "yes-no"})


@pytest.mark.parametrize("case", CASES["cases"], ids=lambda case: str(case["cause"]))
def test_every_code_keeps_its_meaning(case):
    kept = {
        name: attribute | case.get("change", {}).get(name, {})
        for name, attribute in CASES["shorter"].items()
        if name != case.get("drop")
    }
    found = list(
        alterations(schema_of(**CASES["shorter"]), schema_of(**kept, **case.get("add", {})))
    )
    assert case["cause"] in found[0] if case["cause"] else found == []


def test_both_entries_keep_one_list_and_old_links_work(issuer, shared_world, home, tmp_path):
    world, registry, old = shared_world, shared_world.chain.registry, issuer.ref
    first, second, third = issuer.invite(ROSTER[:3], reserve=True)
    ann, unused = Member(issuer, first), request_for(issuer, second.code)
    redeem(issuer, [third])
    with contextlib.closing(vdp.Issuer(home, world.chain, PASSPHRASE)) as server:
        done = issuer.extend(LONGER, world.account)
        assert (done.predecessor, done.issuer, done.publication.crowd) == (old.id, issuer.id, 3)
        assert server.issue(unused).issuer == old
        assert (server.id, server.schema) == (issuer.id, LONGER)
    assert ann.refresh() == ann.first

    issuer.sync(
        [*ROSTER[:2], ROSTER[3]], reserve=True, out=tmp_path / "new.csv", url="https://a.test"
    )
    assert f"issuer={done.issuer}&" in invitations_in(tmp_path / "new.csv")[0]["link"]
    assert len(issuer.publish(world.account).transactions) == 2
    before, after = (registry.state(each) for each in (old.id, issuer.id))
    assert (before.status_root, before.key_hash) == (after.status_root, after.key_hash)
    (step,) = issuer.successions().steps
    assert step.is_signed_by(registry.registration(old.id).key)

    again = issuer.extend(LONGER, world.account)
    assert (again.issuer, again.publication.transactions) == (done.issuer, ())


def test_refusals_spend_nothing(issuer, shared_world, command, tmp_path):
    nonce, altered = shared_world.nonce(), tmp_path / "schema.toml"
    altered.write_text((EXAMPLE / "schema.toml").read_text().replace('["', '["Green", "', 1))
    error = command.refused("issuer", "extend", altered)
    assert (error["code"], "as option number 1" in error["message"]) == ("schema-changed", True)
    assert (
        command.refused("issuer", "extend", EXAMPLE / "schema.toml")["code"] == "nothing-to-extend"
    )
    with refused("not-publisher"):
        issuer.extend(LONGER, shared_world.funded_account())
    assert (shared_world.nonce(), issuer.successions().steps) == (nonce, ())


@pytest.fixture
def waits(monkeypatch):
    """Makes `extend` wait as on a public chain. Gives a list of its pauses, which take no time."""
    pauses, wait = [], extension._wait_until_final

    def on_a_public_chain(chain, entry):
        with monkeypatch.context() as patch:
            patch.setattr(vdp.Node, "is_local", False)
            wait(chain, entry)

    monkeypatch.setattr(extension, "_wait_until_final", on_a_public_chain)
    monkeypatch.setattr(extension, "_FINALITY_POLLS", 4)
    monkeypatch.setattr(extension, "time", SimpleNamespace(sleep=pauses.append))
    return pauses


def test_an_impostors_entry_is_never_signed_for(issuer, shared_world, waits, monkeypatch):
    """It takes the id, with the same key and schema, while the issuer waits for finality."""
    world, registry = shared_world, shared_world.chain.registry
    impostor, key = world.funded_account(), registry.registration(issuer.id).key
    before, head = world.snapshot(), world.node.block()
    call = registry.register(key, LONGER)

    def reorganise(_):
        world.revert(before)
        send(world.node, impostor, call)
        monkeypatch.setattr(vdp.Node, "finalized", lambda node: node.block())

    monkeypatch.setattr(vdp.Node, "finalized", lambda _: head)
    monkeypatch.setattr(extension.time, "sleep", reorganise)
    with refused("extension-undone"):
        issuer.extend(LONGER, world.account)
    assert issuer.successions().steps == ()
    taken = registry.count()
    assert issuer.extend(LONGER, world.account).issuer == taken + 1


def test_publishing_is_handed_over_for_every_entry(issuer, shared_world, command):
    heir = shared_world.funded_account()
    issuer.extend(LONGER, shared_world.account)
    told = command("issuer", "nominate", heir.address).out
    for entry in issuer.entries:
        assert f"vdp issuer accept {entry}" in told
        vdp.accept_publisher(shared_world.chain, heir, entry)
    issuer.invite(ROSTER[:1], reserve=True)
    assert len(issuer.publish(heir).transactions) == 2


def test_an_entry_that_isnt_final_in_time_is_taken_up_later(
    issuer, shared_world, waits, monkeypatch
):
    """A poll that the node fails to answer, even the first or the last, doesn't end the wait."""
    before, head = shared_world.chain.registry.count(), shared_world.node.block()
    replies = iter([None, head, head, None])
    monkeypatch.setattr(vdp.Node, "finalized", lambda _: next(replies))
    with refused("not-final", f"issuer {before + 1}"):
        issuer.extend(LONGER, shared_world.account)
    assert (len(waits), issuer.successions().steps) == (4, ())
    monkeypatch.setattr(vdp.Node, "finalized", lambda node: node.block())
    assert (issuer.extend(LONGER, shared_world.account).issuer, len(waits)) == (before + 1, 4)


def test_nothing_is_signed_through_a_node_that_names_no_final_block(
    issuer, shared_world, waits, monkeypatch
):
    monkeypatch.setattr(vdp.Node, "finalized", lambda _: None)
    with refused("not-final", "another node"):
        issuer.extend(LONGER, shared_world.account)
    assert (issuer.successions().steps, len(waits)) == ((), 4)


def test_finality_is_judged_without_old_state(issuer, shared_world, proxy):
    registered_at = shared_world.node.block().number
    shared_world.mine(3)
    proxy.fault = lambda method, parameters, forward: (
        Failure("missing trie node")
        if method == "eth_call" and parameters[1] != "latest"
        else forward()
    )
    registry = vdp.Chain(vdp.Node(proxy.url), shared_world.deployment).registry
    assert registry.was_registered_by(issuer.id, registered_at)
    assert not registry.was_registered_by(issuer.id, registered_at - 1)
    assert not registry.was_registered_by(issuer.id + 1, registered_at + 3)
