"""The index on a well-behaved node, in both databases."""

import contextlib
import itertools
import json
import signal
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import sqlalchemy as sa

import vdp_chain as vdp
from tests.support.checks import eventually, refused
from tests.support.flood import FloodWorld, clean_contents, contents
from tests.support.health import FORTY_EIGHT, own
from tests.support.log_faults import all_logs, with_orphans
from tests.support.proxy import Failure, HangUp
from tests.support.world import EXAMPLE_SURVEY
from vdp_chain.indexer import index as index_module
from vdp_chain.indexer import migrations, runs, sync, tables
from vdp_chain.storage.database import Database

pytestmark = pytest.mark.slow


def pair_counts(index, survey, slot, other):
    with index._snapshot() as snapshot:
        tally = snapshot.tally(snapshot.survey(survey), index._chain.deployment)
        counts = tally.histograms_by_group()(slot, other)
    return {pair: count for pair, count in np.ndenumerate(counts) if count}


def test_it_agrees_with_the_chain_through_a_surveys_life(world, open_index, database_url):
    index = open_index(database_url)
    assert index.status().block is None
    with refused("unknown-survey"):
        index.results(1)

    def check(survey):
        index.catch_up()
        assert index.survey(survey).to_json() == world.chain.survey(survey).to_json()
        ours, theirs = index.results(survey), vdp.on_chain_results(world.chain, survey)
        assert [each.counts for each in ours.questions] == [e.counts for e in theirs.questions]
        assert (ours.block, ours.final) == (theirs.block, theirs.final)
        return index.survey(survey).state.status, ours.final

    long, short = world.open_survey(), world.open_survey(max_responses=5)
    assert check(long) == ("open", False)
    world.flood(long, 40)
    world.flood(short, 5)
    assert check(short) == ("full", False)
    world.mine(63)
    assert check(short) == ("full", False)
    world.mine()
    assert check(short) == ("full", True)
    assert check(long) == ("open", False)

    world.surveyor.close(long)
    world.pass_time(3601)
    world.surveyor.refund(long)
    assert check(long) == ("closed", False)
    world.mine(64)
    assert check(long) == ("closed", True)


def test_responses_pairs_and_timeline_are_those_of_the_events(world, open_index, database_url):
    survey = world.open_survey()
    for _ in range(3):
        world.flood(survey, 90)
        world.pass_time(600)
    index = open_index(database_url)
    index.catch_up()

    events = list(world.chain.surveys.accepted(survey))
    listed = index.responses(survey, limit=1000)
    assert [(r.nullifier, r.answers, r.slots, r.transaction, r.block) for r in listed] == [
        (
            int.from_bytes(event.nullifier),
            tuple(event.answers[:4]),
            (0, 1, 2, 3),
            log.transaction,
            log.block,
        )
        for event, log in events
    ]
    assert index.responses(survey, start=268) == listed[268:]
    assert index.responses(survey, start=2**62) == []
    for slot, other in itertools.product(range(4), repeat=2):
        expected = Counter((each.answers[slot], each.answers[other]) for each in listed)
        assert pair_counts(index, survey, slot, other) == expected
    timeline = index.report(survey).timeline
    assert len(timeline) == 101
    assert all(listed[count - 1].timestamp == time for time, count in timeline[1:])
    assert timeline[-1][1] == 270


def test_a_questionnaire_is_counted_by_its_slots(world, open_index):
    """The second question comes first in a response, and slots 1 to 3 are unused."""
    asked = [own("a", "choice", options=list("xyz")), EXAMPLE_SURVEY.questions[0], own("b")]
    survey, index = world.open_survey(questions=asked, epsilon=1), open_index()
    world.flood(survey, 60)
    index.catch_up()
    given = [event.answers for event, _ in world.chain.surveys.accepted(survey)]
    assert [(each.slots, each.answers) for each in index.responses(survey)] == [
        ((0, 4, 5), (answers[0], answers[4], answers[5])) for answers in given
    ]
    results = index.results(survey)
    for slot, result in zip((4, 0, 5), results.questions, strict=True):
        counted = {answer: count for answer, count in enumerate(result.counts) if count}
        assert counted == Counter(answers[slot] for answers in given)
    assert results.to_json() == vdp.on_chain_results(world.chain, survey).to_json()


def test_pairs_of_52_answers_follow_the_chain_through_whole_runs_and_a_reorg(
    world, open_index, database_url, tmp_path, monkeypatch
):
    monkeypatch.setattr(runs, "RUN_LENGTH", 16)
    survey = world.open_survey(questions=[*EXAMPLE_SURVEY.questions, *FORTY_EIGHT])
    index = open_index(database_url)

    def check(whole_runs):
        index.catch_up()
        given = [event.answers for event, _ in world.chain.surveys.accepted(survey)]
        for slot, other in ((0, 51), (51, 0), (27, 28), (3, 4), (9, 9)):
            expected = Counter((answers[slot], answers[other]) for answers in given)
            assert pair_counts(index, survey, slot, other) == expected
        assert len(contents(database_url)[tables.runs.name]) == 52 * whole_runs

    check(0)
    for added, whole_runs in ((15, 0), (1, 1), (5, 1)):
        world.flood(survey, added)
        check(whole_runs)
    snapshot = world.snapshot()
    world.flood(survey, 50)
    check(4)
    world.revert(snapshot)
    world.flood(survey, 20, seed=1)
    check(2)
    assert contents(database_url) == clean_contents(world, tmp_path)


def test_extensions_and_closings_are_followed_and_undone_one_by_one(
    world, open_index, database_url
):
    survey, index = world.open_survey(max_responses=5), open_index(database_url)
    changes = (
        lambda: world.surveyor.extend(survey, max_responses=8),
        lambda: world.surveyor.close(survey),
        lambda: world.surveyor.extend(survey, closes="90d"),
        lambda: world.flood(survey, 7),
        lambda: world.surveyor.extend(survey, max_responses=20),
        lambda: world.surveyor.close(survey),
    )

    def indexed():
        index.catch_up()
        return index.survey(survey).to_json()

    history = []
    for change in changes:
        history.append((indexed(), world.snapshot()))
        change()
        assert indexed() == world.chain.survey(survey).to_json() != history[-1][0]
    for before, snapshot in reversed(history):
        world.revert(snapshot)
        assert indexed() == before


def test_results_come_from_the_counts_and_not_from_the_responses(world, open_index, tmp_path):
    survey, url = world.open_survey(), f"sqlite:///{tmp_path / 'index.db'}"
    world.flood(survey, 50)
    open_index(url).catch_up()
    before = open_index(url).results(survey).to_json()
    with sa.create_engine(url).begin() as connection:
        connection.execute(tables.responses.delete())
    assert open_index(url).results(survey).to_json() == before


def test_confirmations_keep_it_behind_the_head(world, open_index):
    survey, index = world.open_survey(), open_index()
    assert index.catch_up(confirmations=10**6).block is None
    world.flood(survey, 1)
    world.flood(survey, 2)
    assert index.catch_up(confirmations=1).responses == 1
    assert index.catch_up().responses == 3


def test_it_can_stand_between_the_registrys_block_and_the_surveys(world, open_index):
    first = world.deployment.first_block
    behind = world.node.block().number - first
    assert open_index().catch_up(confirmations=behind).block == first


@pytest.mark.parametrize("serves_orphans", [False, True])
def test_a_response_mined_again_a_block_later_counts_once(
    world, proxy, open_index, database_url, serves_orphans
):
    survey, index = world.open_survey(), open_index(database_url)
    snapshot = world.snapshot()
    world.flood(survey, 1)
    index.catch_up()
    (before,) = index.responses(survey)
    orphans = all_logs(world.node, world.flooder.address, before.block)

    world.revert(snapshot)
    world.mine()
    world.flood(survey, 1)
    proxy.fault = with_orphans(orphans) if serves_orphans else None
    index.catch_up()
    (after,) = index.responses(survey)
    assert (after.nullifier, after.block) == (before.nullifier, before.block + 1)
    assert sum(index.results(survey).questions[0].counts) == 1
    assert index.reorgs == 1


def test_a_reorg_below_the_thinned_checkpoints_and_finality(
    world, open_index, database_url, tmp_path
):
    index = open_index(database_url)
    index.catch_up()
    snapshot = world.snapshot()
    survey = world.open_survey(max_responses=12)
    for _ in range(4):
        world.flood(survey, 3)
        world.mine(100)
        index.catch_up()
    assert index.results(survey).final

    world.revert(snapshot)
    assert world.open_survey(title="Another", max_responses=12) == survey
    world.flood(survey, 3)
    index.catch_up()
    results = index.results(survey)
    assert (results.survey.title, results.responses, results.final) == ("Another", 3, False)
    assert contents(database_url) == clean_contents(world, tmp_path)


def test_a_reorg_undoes_a_closing_and_a_refund(world, open_index, database_url):
    survey, index = world.open_survey(), open_index(database_url)
    index.catch_up()
    before, snapshot = index.survey(survey).to_json(), world.snapshot()
    world.surveyor.close(survey)
    world.pass_time(3601)
    world.surveyor.refund(survey)
    index.catch_up()
    assert index.survey(survey).state.refunded
    world.revert(snapshot)
    index.catch_up()
    assert index.survey(survey).to_json() == before


def test_a_local_chain_that_was_reset(proxy, database_url, tmp_path, monkeypatch):
    """The same account deploys to the same addresses, and the index stays open throughout."""
    monkeypatch.setattr(FloodWorld, "funded_account", lambda w: vdp.development_account(w.node))
    index = None
    with contextlib.ExitStack() as cleanup:
        for run, responses in enumerate((7, 2)):
            devnet = cleanup.enter_context(vdp.devnet())
            proxy.target = devnet.url
            if index is not None:
                vdp.Node(devnet.url).request("anvil_mine", hex(5))
                with refused("no-contract"):
                    index.catch_up()
                assert index.status().responses == 0
            (folder := tmp_path / str(run)).mkdir()
            world = FloodWorld(devnet.url, folder)
            cleanup.callback(world.issuer.close)
            world.flood(world.open_survey(title=f"Run {run}"), responses)
            if index is None:
                index = vdp.Index(database_url, world.chain_at(proxy.url))
                cleanup.callback(index.close)
            index.catch_up()
            results = index.results(1)
            assert (results.survey.title, results.responses) == (f"Run {run}", responses)


def test_another_deployments_database_is_refused_until_rebuilt(world, open_index, database_url):
    world.flood(world.open_survey(), 3)
    mine = open_index(database_url)
    mine.catch_up()
    before = contents(database_url)
    other = vdp.Chain(world.node, vdp.deploy(world.node, world.account))
    with refused("foreign-index", world.flooder.address):
        vdp.Index(database_url, other)
    assert contents(database_url) == before

    with contextlib.closing(vdp.Index(database_url, other, rebuild=True)) as theirs:
        assert theirs.catch_up().surveys == 0
    for action in (mine.catch_up, mine.status):
        with refused("foreign-index"):
            action()


def test_another_chains_database_is_refused(world, proxy, open_index, database_url):
    open_index(database_url)
    proxy.fault = lambda method, _, forward: hex(1337) if method == "eth_chainId" else forward()
    elsewhere = world.deployment.model_copy(update={"chain_id": 1337})
    with refused("foreign-index", "chain 31337"):
        vdp.Index(database_url, vdp.Chain(vdp.Node(proxy.url), elsewhere))


def test_a_database_of_a_later_version_is_refused(open_index, database_url):
    open_index(database_url)
    Database(database_url, "index", (*migrations.MIGRATIONS, lambda connection: None)).close()
    with refused("newer-format"):
        open_index(database_url)


def test_several_writers_share_one_database(world, database_url, tmp_path, monkeypatch):
    monkeypatch.setattr(sync, "_STEP_EVENTS", 1)
    survey = world.open_survey()
    for _ in range(4):
        world.flood(survey, 10)
        world.mine(16)

    def work(_):
        with contextlib.closing(vdp.Index(database_url, world.chain_at(world.url))) as index:
            return index.catch_up().responses

    vdp.Index(database_url, world.chain).close()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(4))) == [40] * 4
    assert contents(database_url) == clean_contents(world, tmp_path)


def test_a_process_killed_in_mid_step_leaves_nothing(
    world, proxy, command, open_index, database_url, tmp_path
):
    survey, index = world.open_survey(), open_index(database_url)
    world.flood(survey, 5)
    index.catch_up()
    before = contents(database_url)
    world.flood(survey, 200)
    is_written, is_killed = threading.Event(), threading.Event()

    def hold_at_the_last_check(method, params, forward):
        histogram = world.chain.surveys.contract.call("histogram", survey, 3).to_rpc()
        if method == "eth_call" and params[0] == histogram:
            is_written.set()
            is_killed.wait()
        return forward()

    proxy.fault = hold_at_the_last_check
    with command.spawn("index", "--rpc", proxy.url, "--database", database_url) as process:
        try:
            eventually(is_written.is_set)
            assert index.results(survey).responses == 5
        finally:
            process.kill()
    is_killed.set()
    assert process.returncode == -signal.SIGKILL
    assert contents(database_url) == before
    assert index.catch_up().responses == 205
    assert contents(database_url) == clean_contents(world, tmp_path)


def test_following_outlasts_an_outage(world, proxy, open_index, monkeypatch, caplog):
    monkeypatch.setattr(index_module, "_POLL_SECONDS", 0.02)
    monkeypatch.setattr(index_module, "_LONGEST_PAUSE_SECONDS", 0.05)
    survey, index, stop = world.open_survey(), open_index(), threading.Event()

    def hang_up(*_):
        raise HangUp

    proxy.fault = hang_up
    with ThreadPoolExecutor(1) as pool:
        following = pool.submit(index.follow, stop)
        try:
            assert eventually(lambda: index.setback).code == "node-unreachable"
            asked = len(proxy.requests)
            eventually(lambda: len(proxy.requests) > asked + 10)
            world.flood(survey, 4)
            proxy.fault = None
            eventually(lambda: index.status().responses == 4 and index.setback is None)
        finally:
            stop.set()
        following.result()
    assert caplog.text.count("Indexing is held up") == 1


def test_a_node_that_knows_no_finality_gives_provisional_results(world, proxy, open_index):
    survey = world.open_survey(max_responses=1)
    world.flood(survey, 1)
    world.mine(64)

    def no_finality(_, params, forward):
        return Failure("unknown block") if "finalized" in params else forward()

    index, proxy.fault = open_index(), no_finality
    index.catch_up()
    assert not index.results(survey).final
    for proxy.fault in (None, no_finality):
        index.catch_up()
        assert index.results(survey).final


def test_the_command_catches_up_rebuilds_and_follows(world, command, open_index, tmp_path):
    survey = world.open_survey()
    world.flood(survey, 3)
    world.flood(survey, 2)
    assert command.ok("index")["responses"] == 5
    assert command.ok("index", "--rebuild", "--confirmations", 1)["responses"] == 3

    reader = open_index(tmp_path / "home/index.db")
    with command.spawn("index", "--follow", "--json") as process:
        try:
            eventually(lambda: reader.status().responses == 5)
            world.flood(survey, 1)
            eventually(lambda: reader.status().responses == 6)
        finally:
            process.send_signal(signal.SIGINT)
        assert json.loads(process.stdout.read())["responses"] == 6
    assert process.returncode == 0
