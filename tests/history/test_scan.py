"""With no server: one pass over the logs, which is kept."""

import sqlite3

import pytest

from tests.support.checks import refused
from tests.support.log_faults import log_ranges, logs_only_up_to, on_logs, range_limit
from tests.support.proxy import Failure, HangUp
from vdp_chain.cli.runtime import scan_progress

TEN_BLOCKS = range_limit(10, Failure("eth_getLogs is limited to a 10 range", -32614))


def blocks_served(proxy):
    """Each block, as often as a query that the provider allows has covered it."""
    served = [range(first, last + 1) for first, last in log_ranges(proxy) if last - first < 10]
    proxy.requests.clear()
    return sorted(block for each in served for block in each)


def counts(chain):
    lists, _ = chain.nullifiers.of_issuers([1], None)
    return [each.count for each in lists]


def tags(chain):
    return [each.tags for each in chain.nullifiers.of_issuers([1], None)[0]]


@pytest.fixture
def light(world, proxy, tmp_path):
    """Each call stands for a new run of a command, in one home."""
    proxy.fault = TEN_BLOCKS
    return lambda **options: world.chain_at(proxy.url, home=tmp_path / "home", **options)


def open_three(world):
    for count in (3, 0, 5):
        survey = world.open_survey()
        world.mine(15)
        world.flood(survey, count)


def test_one_pass_serves_every_survey_and_only_new_blocks_are_read_again(world, proxy, light):
    (wallet,) = world.enrol()
    open_three(world)
    head, heard = world.node.block().number, []
    chain = light(progress=lambda *each: heard.append(each))
    for survey in (1, 2, 3):
        assert wallet.review(chain, survey, min_crowd=1).obstacle is None
    assert len(chain.list_surveys()) == 3
    read = blocks_served(proxy)
    assert read == list(range(read[0], head + 1))
    assert heard == sorted(heard)
    assert heard[-1] == (len(read), head - world.deployment.first_block + 1)

    wallet.review(light(), 3)
    light().list_surveys()
    assert blocks_served(proxy) == []
    world.flood(2, 2)
    assert counts(light()) == [3, 2, 5]
    assert blocks_served(proxy) == [head + 1]


def test_the_pass_ends_where_the_surveys_start(world, proxy, light):
    world.mine(200)
    start = world.node.block().number
    open_three(world)
    assert counts(light()) == [3, 0, 5]
    assert start - 10 < blocks_served(proxy)[0] <= start + 1


def test_only_wallets_and_audits_download_responses(world, proxy, light):
    open_three(world)
    light().list_surveys()
    accepted = world.chain.surveys.contract.abi.topic("ResponseAccepted")
    assert log_ranges(proxy)
    assert accepted not in str(proxy.requests)


def test_a_pass_that_is_cut_short_carries_on(world, proxy, light):
    open_three(world)

    def fail_midway(method, params, forward):
        if len(log_ranges(proxy)) > 3:
            raise HangUp
        return TEN_BLOCKS(method, params, forward)

    proxy.fault = fail_midway
    with refused("node-unreachable"):
        counts(light())
    reached = log_ranges(proxy)[-1][1]
    proxy.requests.clear()
    proxy.fault = TEN_BLOCKS
    assert counts(light()) == [3, 0, 5]
    assert blocks_served(proxy)[-1] <= reached + 16


@pytest.mark.parametrize("depth", [1, 300])
def test_what_a_reorg_took_away_is_forgotten(world, light, depth):
    survey = world.open_survey(max_responses=4)
    snapshot = world.snapshot()
    world.flood(survey, 4, seed=1)
    world.mine(depth)
    lost = tags(light())
    world.revert(snapshot)
    world.mine()
    world.flood(survey, 4, seed=2)
    world.mine(depth)
    assert tags(light()) == tags(world.chain_at(world.url)) != lost


def test_logs_that_came_late_are_found_by_reading_again(world, proxy, light):
    open_three(world)
    proxy.fault = logs_only_up_to(world.node.block().number - 1)
    with refused("incomplete-logs", "every response to survey 3"):
        counts(light())
    proxy.fault = TEN_BLOCKS
    proxy.requests.clear()
    assert counts(light()) == [3, 0, 5]
    assert len(blocks_served(proxy)) <= 16


def test_a_node_that_has_pruned_its_logs_is_named_as_the_cause(world, proxy, light):
    survey = world.open_survey()
    world.mine()
    head = world.node.block().number
    proxy.fault = on_logs(lambda logs: [e for e in logs if int(e["blockNumber"], 16) >= head])
    with refused("incomplete-logs", "this node lacks the history; use another"):
        light().survey(survey)


def test_a_history_that_cant_be_used_costs_only_time(world, light, tmp_path):
    open_three(world)
    expected = counts(light())
    (path,) = (tmp_path / "home/history").glob("*.db")

    def replace_with(content):
        for each in path.parent.iterdir():
            each.unlink()
        path.write_bytes(content)

    replace_with(b"no database" * 100)
    assert counts(light()) == expected
    assert path.read_bytes().startswith(b"SQLite")

    replace_with(b"")
    later = sqlite3.connect(path)
    later.execute("PRAGMA user_version = 2")
    later.close()
    before = path.read_bytes()
    assert counts(light()) == expected
    assert path.read_bytes() == before

    (tmp_path / "a file").touch()
    assert counts(world.chain_at(world.url, home=tmp_path / "a file")) == expected


def test_a_long_pass_says_how_far_it_is(world, command, monkeypatch):
    open_three(world)
    assert command("survey", "list").err == ""
    monkeypatch.setattr(scan_progress, "_QUIET_SECONDS", 0)
    said = command("survey", "list", VDP_HOME=world.new_home()).err
    assert "--server URL" in said
    assert "Read 16 of at most" in said
