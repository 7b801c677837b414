"""Whatever a node does to its logs, the index ends up right or says that it can't."""

import itertools
import time

import pytest

import vdp_chain as vdp
from tests.support.checks import refused
from tests.support.flood import clean_contents, contents
from tests.support.log_faults import (
    all_logs,
    log_ranges,
    logs_only_up_to,
    on_logs,
    range_limit,
    result_limit,
)
from tests.support.proxy import Failure, proxy_to
from vdp_chain.chain.rpc import transport
from vdp_chain.indexer import sync

pytestmark = pytest.mark.slow

TOO_WIDE = {
    "infura results": Failure(
        "query returned more than 10000 results. Try with this block range [0x10, 0x19].", -32005
    ),
    "infura range": Failure("range 1000000 exceeds limit of 10", -32602),
    "alchemy size": Failure("Log response size exceeded.", -32602),
    "alchemy range": Failure("You can make requests with up to a 10 block range.", -32600, 400),
    "quicknode": Failure("eth_getLogs is limited to a 10 range", -32614, 413),
    "too wide": Failure("block range is too wide"),
    "max range": Failure("Max range: 10"),
    "backend": Failure("backend response too large"),
    "gateway": Failure("upstream timed out", status=504),
}


@pytest.fixture(scope="module")
def history(module_world, tmp_path_factory):
    """A survey with 360 responses over some 90 blocks, and the rows that they should give."""
    survey = module_world.open_survey()
    for count in (150, *[30] * 7):
        module_world.flood(survey, count)
        module_world.mine(10)
    module_world.surveyor.close(survey)
    return clean_contents(module_world, tmp_path_factory.mktemp("clean"))


@pytest.fixture
def url(tmp_path):
    return f"sqlite:///{tmp_path / 'index.db'}"


def altered(log, place):
    """With one bit of its data changed."""
    data = bytearray.fromhex(log["data"][2:])
    data[place] ^= 1
    return log | {"data": "0x" + data.hex()}


def is_response(log):
    return len(log["data"]) == 2 + 2 * 480


@pytest.mark.parametrize("wording", TOO_WIDE)
def test_it_finds_the_range_that_a_provider_allows(history, proxy, open_index, url, wording):
    proxy.fault = range_limit(10, TOO_WIDE[wording])
    open_index(url).catch_up()
    assert contents(url) == history
    too_wide = [
        repr(params)
        for method, params in proxy.requests
        if method == "eth_getLogs"
        and int(params[0]["toBlock"], 16) - int(params[0]["fromBlock"], 16) >= 10
    ]
    # One each for the reader of surveys and the reader of issuers.
    assert len(too_wide) == len(set(too_wide)) == 2


@pytest.mark.parametrize(
    "change",
    [
        lambda logs: logs[::-1],
        lambda logs: logs + logs,
        lambda logs: [log | {"removed": True, "logIndex": "0xfff"} for log in logs] + logs,
        lambda logs: logs + [log | {"blockHash": "0x" + "ab" * 32, "data": "0x"} for log in logs],
        lambda logs: logs + [log | {"address": "0x" + "ab" * 20, "data": "0x"} for log in logs],
        lambda logs: logs + [log | {"topics": ["0x" + "ab" * 32], "data": "0x"} for log in logs],
        lambda logs: logs + [log | {"blockNumber": "0xffffff"} for log in logs],
        lambda logs: [log | {"blockHash": "0x" + log["blockHash"][2:].upper()} for log in logs],
        lambda logs: logs[:100],
    ],
    ids=[
        *("reversed", "repeated", "removed", "orphaned", "foreign", "unasked", "out of range"),
        *("upper case", "silently capped"),
    ],
)
def test_what_can_be_mended_is(history, proxy, open_index, url, change):
    proxy.fault = on_logs(change)
    open_index(url).catch_up()
    assert contents(url) == history


def test_a_block_with_more_logs_than_the_provider_gives(history, proxy, open_index, url):
    proxy.fault = result_limit(100)
    open_index(url).catch_up()
    assert contents(url) == history


def test_a_reply_too_large_to_hold_is_split(history, proxy, open_index, url, monkeypatch):
    monkeypatch.setattr(transport, "_LARGEST_REPLY_BYTES", 240_000)
    proxy.fault = on_logs(
        lambda logs: logs * 2 if len({e["blockHash"] for e in logs}) > 1 else logs
    )
    open_index(url).catch_up()
    assert contents(url) == history
    assert min(last - first for first, last in log_ranges(proxy)) < 8


def test_a_query_that_times_out_is_split(history, proxy, open_index, url, monkeypatch):
    index = open_index(url)
    request, late = transport.HTTPProvider.make_request, []

    def time_out_when_wide(provider, method, params):
        if method == "eth_getLogs" and (
            int(params[0]["toBlock"], 16) - int(params[0]["fromBlock"], 16) > 10
        ):
            late.append(params)
            raise transport.requests.ReadTimeout
        return request(provider, method, params)

    monkeypatch.setattr(transport.HTTPProvider, "make_request", time_out_when_wide)
    index.catch_up()
    assert late
    assert contents(url) == history


def refuse_receipts(fault):
    return lambda method, params, forward: (
        Failure("no such method")
        if method == "eth_getBlockReceipts"
        else fault(method, params, forward)
    )


@pytest.mark.parametrize(
    ("fault", "code"),
    [
        (logs_only_up_to(80), "incomplete-logs"),
        (on_logs(lambda logs: []), "incomplete-logs"),
        (on_logs(lambda logs: [e for e in logs if e["logIndex"] != "0x7"]), "incomplete-logs"),
        (on_logs(lambda logs: [e for e in logs if len(e["data"]) > 66]), "incomplete-logs"),
        (on_logs(lambda logs: [e for e in logs if len(e["data"]) < 1000]), "incomplete-logs"),
        (
            on_logs(
                lambda logs: [
                    altered(log, 351) if is_response(log) and log["logIndex"] == "0x63" else log
                    for log in logs
                ]
            ),
            "incomplete-logs",
        ),
        (on_logs(lambda logs: [log | {"data": log["data"][:20]} for log in logs]), "node-error"),
        (on_logs(lambda logs: [{"unexpected": 1}]), "node-error"),
        (on_logs(lambda logs: None), "node-error"),
    ],
    ids=[
        *("logs lag the head", "none", "one response", "the closing", "the opening"),
        *("a changed answer", "cut data", "not logs", "null"),
    ],
)
def test_what_cannot_be_mended_is_said_and_nothing_is_lost(
    history, proxy, open_index, url, fault, code
):
    index = open_index(url)
    proxy.fault = refuse_receipts(fault)
    with refused(code):
        index.catch_up()
    assert index.status().block is None
    proxy.fault = None
    index.catch_up()
    assert contents(url) == history


def test_logs_that_lag_for_a_moment_are_waited_for(history, proxy, open_index, url):
    lagging, asked = logs_only_up_to(80), itertools.count()

    def fault(method, params, forward):
        if "finalized" in params and next(asked) == 2:
            proxy.fault = None
        return lagging(method, params, forward)

    proxy.fault = fault
    open_index(url).catch_up()
    assert contents(url) == history


def test_a_node_that_refuses_all_logs_is_given_up_on(history, proxy, open_index):
    proxy.fault = on_logs(lambda logs: Failure("the method eth_getLogs is not available"))
    with refused("node-error", "is not available"):
        open_index().catch_up()
    assert len(log_ranges(proxy)) < 12


@pytest.mark.parametrize(
    "failure",
    [
        Failure("project ID request rate exceeded", -32005),
        Failure("Your app has exceeded its compute units per second capacity", 429),
        Failure("15/second request limit reached", -32007),
        Failure("slow down", status=429),
    ],
)
def test_a_rate_limit_is_waited_out_and_splits_nothing(history, proxy, open_index, url, failure):
    index, asked = open_index(url), itertools.count()
    proxy.fault = lambda _, __, forward: failure if next(asked) % 2 == 0 else forward()
    index.catch_up()
    assert contents(url) == history
    ranges = log_ranges(proxy)
    assert ranges[::2] == ranges[1::2]


def test_waits_for_a_rate_limit_grow_and_end(proxy, monkeypatch):
    monkeypatch.undo()
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    proxy.fault = lambda *_: Failure("Too Many Requests", status=429)
    with refused("node-rate-limit"):
        vdp.Node(proxy.url).block()
    assert waits == [0.25, 0.5, 1, 2, 4, 8, 16]


def pruned(world, kept_blocks):
    def fault(method, params, forward):
        if method == "eth_call" and isinstance(params[1], dict):
            age = world.node.block().number - world.node.block(params[1]["blockHash"]).number
            if age > kept_blocks:
                return Failure("missing trie node")
        return forward()

    return fault


def test_a_node_with_no_old_state_whose_head_runs_away(
    history, world, proxy, open_index, url, tmp_path, monkeypatch
):
    monkeypatch.setattr(sync, "_STEP_EVENTS", 1)
    monkeypatch.setattr(sync, "_RETRY_WAITS", ())
    without_old_state, asked = pruned(world, 5), itertools.count()

    def fault(method, params, forward):
        if method == "eth_getLogs" and next(asked) == 1:
            world.mine(10)
        return without_old_state(method, params, forward)

    proxy.fault = fault
    index = open_index(url)
    assert index.catch_up().block == world.node.block().number
    index.catch_up()
    assert contents(url) == clean_contents(world, tmp_path)


def test_more_confirmations_than_the_node_keeps_state_for(history, world, proxy, open_index):
    proxy.fault = pruned(world, 5)
    with refused("node-error", "missing trie node"):
        open_index().catch_up(confirmations=20)


def test_a_reorg_in_the_middle_of_a_step(history, world, proxy, open_index, url, tmp_path):
    """The new fork has the same response in another block, so the counters can't tell them apart."""
    index = open_index(url)
    index.catch_up()
    snapshot = world.snapshot()
    world.flood(1, 1)
    world.mine()

    def fault(method, params, forward):
        if method == "eth_call":
            proxy.fault = None
            world.revert(snapshot)
            world.mine()
            world.flood(1, 1)
        return forward()

    proxy.fault = fault
    index.catch_up()
    assert contents(url) == clean_contents(world, tmp_path)


def test_a_node_that_shows_another_fork_for_a_moment(history, world, proxy, open_index, url):
    """The true head, but the fork's logs, blocks and counters at every block number."""
    with vdp.devnet() as other:
        fork = vdp.Node(other.url)
        fork.request("anvil_reset", {"forking": {"jsonRpcUrl": world.url}})
        fork.request("anvil_impersonateAccount", world.account.address)
        call = world.flooder.call("flood", 1, 1, 99).to_rpc()
        fork.request("eth_sendTransactionSync", {"from": world.account.address, **call})
        fork.request("anvil_mine", "0x1")
        index = open_index(url)
        index.catch_up()
        world.flood(1, 1)
        world.mine()
        head, true_hash = hex(world.node.block().number), world.node.block().hash

        with proxy_to(other.url) as forked:
            proxy.fault = lambda method, params, forward: (
                forward()
                if params[0] in ("latest", head) or true_hash in repr(params)
                else forked.handle(method, params)
            )
            with refused("incomplete-logs"):
                index.catch_up()
        assert index.status().responses == 360
    proxy.fault = None
    assert index.catch_up().responses == 361


def test_a_public_node_behind_finality_undoes_nothing(history, world, proxy, url):
    world.mine(70)
    chain = world.chain_at(proxy.url)
    index = vdp.Index(url, chain)
    index.catch_up()
    before = contents(url)

    def still_syncing(method, params, forward):
        if params[0] in {"latest", "finalized"}:
            return forward(["0x20", False])
        return forward() if int(params[0], 16) <= 0x20 else None

    chain.node.chain_id, proxy.fault = 1, still_syncing
    with refused("node-behind", "finalized"):
        index.catch_up()
    index.close()
    assert contents(url) == before


def test_the_history_is_what_these_tests_assume(history, world):
    logs = all_logs(world.node, world.flooder.address)
    assert len(history["index_responses"]) == sum(map(is_response, logs)) == 360
    assert any(is_response(log) and int(log["blockNumber"], 16) > 80 for log in logs)
