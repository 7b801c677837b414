"""Wallets read surveys, responses and status lists through the indexer's log reader."""

import pytest

import vdp_chain as vdp
from tests.support.checks import refused
from tests.support.log_faults import (
    all_logs,
    logs_only_up_to,
    on_logs,
    range_limit,
    with_orphans,
)
from tests.support.proxy import Failure
from vdp_chain.crypto.status_list import StatusList


@pytest.fixture(scope="module")
def holder(module_world):
    """One of three holders, from the issuer's third publication. Survey 1 has two responses."""
    world = module_world
    world.mine(30)
    world.enrol()
    world.mine(30)
    (wallet,) = world.enrol()
    world.flood(world.open_survey(), 2)
    return wallet


@pytest.fixture(autouse=True)
def accepting_the_test_contract(monkeypatch):
    monkeypatch.setattr(vdp.Chain, "check_code", lambda chain: None)


def review(world, proxy, holder):
    found = holder.review(world.chain_at(proxy.url), 1, min_crowd=1)
    return found.live.survey.title, found.crowd, found.obstacle


@pytest.mark.parametrize(
    "fault",
    [
        on_logs(lambda logs: logs[::-1] * 2),
        range_limit(5, Failure("eth_getLogs is limited to a 5 range", -32614, 413)),
        lambda method, params, forward: forward(
            [params[0] | {"topics": []}] if method == "eth_getLogs" else None
        ),
    ],
    ids=["disordered", "narrow", "unfiltered"],
)
def test_a_review_is_the_same_through_a_faulty_node(holder, world, proxy, fault):
    proxy.fault = fault
    assert review(world, proxy, holder) == ("The 1996 electorate", 3, None)


@pytest.mark.parametrize(
    "event", ["IssuerRegistered", "StatusPublished", "SurveyOpened", "ResponseAccepted"]
)
def test_a_missing_event_is_noticed(holder, world, proxy, event):
    contract = (
        world.chain.registry if event.startswith(("Issuer", "Status")) else world.chain.surveys
    )
    topic = contract.contract.abi.topic(event)
    dropped = [log for log in all_logs(world.node, contract.address) if log["topics"][0] == topic][
        -1
    ]
    proxy.fault = on_logs(lambda logs: [log for log in logs if log != dropped])
    with refused("incomplete-logs"):
        review(world, proxy, holder)


def test_logs_that_lag_the_head_are_noticed(holder, world, proxy):
    proxy.fault = logs_only_up_to(world.node.block().number - 1)
    with refused("incomplete-logs", "every response"):
        review(world, proxy, holder)


def test_a_reorged_response_doesnt_stand_in_for_the_true_one(holder, world, proxy):
    snapshot = world.snapshot()
    world.flood(1, 1, seed=1)
    orphans = all_logs(world.node, world.flooder.address, world.node.block().number)
    world.revert(snapshot)
    world.mine()
    world.flood(1, 1, seed=2)
    proxy.fault = with_orphans(orphans)
    assert list(world.chain_at(proxy.url).surveys.accepted(1)) == list(
        world.chain.surveys.accepted(1)
    )


def test_a_reorged_publication_doesnt_stand_in_for_the_true_one(holder, world, proxy):
    registry = world.chain.registry
    before = registry.state(1)
    now = registry.status_list(1, before.publications)
    snapshot = world.snapshot()
    world.send(registry.publish(before, StatusList(now.issued, frozenset({0})), [0]))
    orphans = all_logs(world.node, registry.address, world.node.block().number)
    world.revert(snapshot)
    world.mine()
    world.send(registry.publish(before, StatusList(now.issued, frozenset({1})), [1]))
    proxy.fault = with_orphans(orphans)
    read = world.chain_at(proxy.url).registry.status_list(1, before.publications + 1)
    assert read.root == registry.state(1).status_root
