"""A long seeded run of reorgs, faults and restarts ends with the database of a clean run."""

import dataclasses
import itertools
import random
from collections import Counter

import pytest

import vdp_chain as vdp
from tests.support import log_faults
from tests.support.flood import clean_contents, contents
from tests.support.proxy import Failure, HangUp
from vdp_chain.chain.rpc.errors import NodeError
from vdp_chain.indexer import sync

pytestmark = pytest.mark.slow

ROUNDS = 210
COMPARED_EVERY = 30
FAULTS = (
    *("shuffled", "repeated", "dropped", "lagging", "orphans", "narrow", "few results"),
    *("rate limit", "hang up", "errors", "reorg in mid-step"),
)


class Killed(BaseException):
    pass


class History:
    """Makes random blocks, and takes them back."""

    def __init__(self, world, rng):
        self.world, self.rng = world, rng
        self.orphans = []
        self._draft = world.draft(max_responses=60)
        self._snapshots = []

    def grow(self):
        world, rng, surveys = self.world, self.rng, self.world.chain.surveys
        self._snapshots.append((world.snapshot(), world.node.block().number))
        count = surveys.count()
        survey = max(1, count - rng.choice((0, 0, 0, 1, 2)))
        (action,) = rng.choices(("respond", "open", "close", "refund", "wait"), (20, 3, 2, 3, 2))
        if action == "open" or not count:
            terms = dataclasses.replace(self._draft.terms, closes_at=2**39)
            assert world.send_quickly(surveys.open(terms, self._draft.wording.published()))
        elif action == "respond":
            # Few seeds, so that the same response often comes back in another block.
            call = world.flooder.call("flood", survey, rng.randint(1, 6), rng.randrange(2))
            world.send_quickly(call)
        elif action == "wait":
            world.pass_time(3600)
            world.mine(rng.randint(1, 30))
        else:
            world.send_quickly(surveys.contract.call(action, survey))

    def reorg(self):
        depth = min(self.rng.choice((1, 1, 1, 2, 2, 3, 5, 15)), len(self._snapshots))
        snapshot, block = self._snapshots[-depth]
        del self._snapshots[-depth:]
        self.orphans += log_faults.all_logs(self.world.node, self.world.flooder.address, block + 1)
        self.world.revert(snapshot)
        for _ in range(self.rng.randint(0, 2)):
            self.grow()


def fault_of(kind, history, seed):
    rng, asked = random.Random(seed), itertools.count()
    moment = rng.randrange(8)

    def at_times(method, params, forward):
        number = next(asked)
        if kind == "reorg in mid-step":
            if number == moment + 2:
                history.reorg()
        elif moment <= number < moment + 3:
            if kind == "hang up":
                raise HangUp
            return Failure("rate limit" if kind == "rate limit" else "internal error", -32005)
        return forward()

    return {
        "shuffled": log_faults.on_logs(lambda logs: rng.sample(logs, len(logs))),
        "repeated": log_faults.on_logs(lambda logs: logs + logs[::2]),
        "dropped": log_faults.on_logs(lambda logs: [log for log in logs if rng.random() > 0.2]),
        "lagging": log_faults.logs_only_up_to(history.world.node.block().number - 1),
        "orphans": log_faults.with_orphans(history.orphans),
        "narrow": log_faults.range_limit(8, Failure("block range is too wide")),
        "few results": log_faults.result_limit(4),
    }.get(kind, at_times)


def kill_at(chain, moment):
    """Stops the indexer dead at one of its requests, most of which are inside a transaction."""
    request, asked = chain.node.request, itertools.count()

    def until_killed(*arguments):
        if next(asked) == moment:
            raise Killed
        return request(*arguments)

    chain.node.request = until_killed


def test_it_ends_as_a_clean_run_does(world, proxy, database_url, tmp_path, monkeypatch):
    monkeypatch.setattr(sync, "_STEP_EVENTS", 8)
    monkeypatch.setattr(sync, "_RETRY_WAITS", (0,))
    rng, seen = random.Random(4), Counter()
    history = History(world, rng)
    chain = world.chain_at(proxy.url)
    index = vdp.Index(database_url, chain)

    for number in range(1, ROUNDS + 1):
        for _ in range(rng.randint(1, 2)):
            history.grow()
        (kind,) = rng.choices(("reorg", "kill", rng.choice(FAULTS)), (3, 2, 6))
        seen[kind] += 1
        if kind == "reorg" or rng.random() < 0.15:
            history.reorg()
        if kind == "kill":
            kill_at(chain, rng.randrange(12))
        elif kind != "reorg":
            proxy.fault = fault_of(kind, history, rng.random())

        try:
            status = index.catch_up()
        except NodeError:
            seen["said it couldn't"] += 1
        except Killed:
            seen["killed"] += 1
        else:
            if kind != "reorg in mid-step":
                assert status.block == world.node.block().number
        proxy.fault = None
        if kind == "kill":
            seen["undone"] += index.reorgs
            index.close()
            del chain.node.request
            index = vdp.Index(database_url, chain)

        if number % COMPARED_EVERY == 0:
            index.catch_up()
            assert contents(database_url) == clean_contents(world, tmp_path), f"round {number}"

    assert index.status().responses > 50
    index.close()
    assert min(seen[kind] for kind in (*FAULTS, "said it couldn't")) >= 3, seen
    assert min(seen["killed"], seen["undone"]) >= 20, seen
