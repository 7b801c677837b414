"""A key gives one share, of the finalized responses, whatever is asked of it or done to it."""

import shutil
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import vdp_chain as vdp
from tests.support.checks import refused
from tests.support.forked import VDP, Forked
from tests.support.log_faults import on_logs
from tests.support.proxy import proxy_to
from tests.support.trustees import SURVEY, files_in, stored_in
from tests.support.world import PASSPHRASE
from tools.sealed_bulk import flood, unproved_response
from tools.statements import EXAMPLE_CODES
from vdp_chain.chain.contracts.events import Accepted
from vdp_chain.chain.finality import block_after_final_end
from vdp_chain.storage.vault import Vault
from vdp_chain.trustee.store import vault_path

pytestmark = pytest.mark.slow


@pytest.fixture
def faulty(stage):
    """Gives the stage's chain, as a node with that fault shows it."""
    with proxy_to(stage.url) as proxy:

        def chain_with(fault):
            proxy.fault = fault
            return vdp.Chain(vdp.Node(proxy.url), stage.chain.deployment)

        yield chain_with


def refuses_to_share(trustee, chain, code, match=None, survey=SURVEY):
    with refused(code, match):
        trustee.share(chain, survey)
    assert not any(key.has_shared for key in trustee.list_keys())


def unmined(method, params, forward):
    """As on a public chain, nobody can hurry finality."""
    return None if method == "hardhat_mine" else forward()


def opened_again(stage, trustees, **changes):
    file = vdp.SurveyFile.from_toml(stage.file).model_copy(update=changes)
    acceptances = [x.accept(stage.chain, vdp.Proposal.load(stage.proposal)) for x in trustees]
    surveyor = vdp.Surveyor(stage.chain, stage.account)
    return surveyor.open(surveyor.draft(file, 1, acceptances=acceptances)).survey


def add_unproved(stage, survey, count):
    read = stage.chain.survey(survey).survey
    answers = dict.fromkeys(read.slots, 0)
    responses = (unproved_response(read, EXAMPLE_CODES, answers) for _ in range(count))
    flood(stage.chain, stage.account, survey, responses)


# When it shares.


def test_it_waits_until_the_end_is_finalized(stage, faulty):
    trustee, chain = stage.trustee(), faulty(unmined)
    refuses_to_share(trustee, chain, "survey-open")
    stage.end()
    stage.node.request("anvil_mine", hex(64))
    refuses_to_share(trustee, chain, "not-final", "not yet in a finalized block")
    stage.node.request("anvil_mine", "0x1")
    assert trustee.share(chain, SURVEY).rows[0].size == 5


def test_a_full_survey_is_final_with_its_last_response(stage, faulty):
    survey = opened_again(stage, [stage.trustee(0), stage.trustee(1)], max_responses=2)
    add_unproved(stage, survey, 2)
    stage.node.request("anvil_mine", hex(63))
    with refused("not-final"):
        block_after_final_end(faulty(unmined), survey)
    stage.node.request("anvil_mine", "0x1")
    assert block_after_final_end(faulty(unmined), survey) == stage.node.block()


def test_a_node_that_knows_no_finality_is_refused(stage, faulty):
    stage.end()
    chain = faulty(lambda _, params, forward: None if "finalized" in params else forward())
    refuses_to_share(stage.trustee(), chain, "not-final", "another node")


def test_too_few_responses_open_nothing_and_a_stranger_has_no_share(stage):
    trustees = [stage.trustee(0), stage.trustee(1)]
    survey = opened_again(stage, trustees)
    stage.end()
    refuses_to_share(trustees[0], stage.chain, "too-few-responses", survey=survey)
    refuses_to_share(stage.trustee(), stage.chain, "not-accepted", survey=survey)


# What it checks.


def test_a_response_with_no_proof_stops_it(stage):
    add_unproved(stage, SURVEY, 1)
    stage.end()
    refuses_to_share(stage.trustee(), stage.chain, "invalid-proof", "response 5")


def last_response_as(change, topic):
    """A fault that changes the data of the last response's event, given that of the first too."""

    def changed(logs):
        if responses := [log for log in logs if log["topics"][0] == topic]:
            first, last = (bytes.fromhex(responses[at]["data"][2:]) for at in (0, -1))
            responses[-1]["data"] = "0x" + change(first, last).hex()
        return logs

    return on_logs(changed)


def flipped(word):
    end = 32 * word + 31
    return lambda _, data: data[:end] + bytes([data[end] ^ 1]) + data[end + 1 :]


FALSE_LOGS = {
    "nullifier": (flipped(1), "invalid-proof"),
    "recipient": (flipped(2), "invalid-proof"),
    "ephemeral point": (flipped(16), "invalid-proof"),
    "label": (flipped(19), "invalid-proof"),
    "counters": (flipped(21), "invalid-proof"),
    "one word fewer": (
        lambda _, data: data[:160] + (len(data) // 32 - 7).to_bytes(32) + data[192:-32],
        "invalid-proof",
    ),
    "a repeated response": (lambda first, last: last[:32] + first[32:], "incomplete-responses"),
}


@pytest.mark.parametrize(("change", "code"), FALSE_LOGS.values(), ids=FALSE_LOGS)
def test_a_node_that_changes_a_response_is_caught(stage, faulty, change, code):
    _, log = next(stage.chain.surveys.events(Accepted, SURVEY, stage.node.block().number))
    chain = faulty(last_response_as(change, log.topics[0]))
    stage.end()
    match = "nullifiers" if code == "incomplete-responses" else "response 4"
    refuses_to_share(stage.trustee(), chain, code, match)


def test_a_node_that_leaves_a_response_out_is_caught(stage, faulty):
    stage.end()
    chain = faulty(on_logs(lambda logs: [log for log in logs if log["logIndex"] != "0x3"]))
    refuses_to_share(stage.trustee(), chain, "incomplete-logs")


def test_a_chain_that_has_the_same_id_but_another_past_is_refused(stage, faulty):
    def other_genesis(method, params, forward):
        is_genesis = method == "eth_getBlockByNumber" and params[0] == "0x0"
        return forward() | {"hash": "0x" + "ab" * 32} if is_genesis else forward()

    stage.end()
    refuses_to_share(stage.trustee(), faulty(other_genesis), "wrong-chain")


def test_a_key_shares_only_for_the_proposal_that_it_was_drawn_for(stage):
    trustee = stage.trustee()
    state = stored_in(trustee.home)
    key = state.keys[0].model_copy(update={"proposal": "ab" * 32})
    changed = state.model_copy(update={"keys": (key,)})
    Vault(vault_path(trustee.home), PASSPHRASE, "trustee").write(changed.to_bytes())
    stage.end()
    refuses_to_share(trustee, stage.chain, "not-accepted", "isn't the survey that it accepted")


# Only one share.


def test_after_a_reorg_it_gives_the_first_share_or_none(stage):
    trustee = stage.trustee()
    stage.end()
    first = trustee.share(stage.chain, SURVEY)
    (kept,) = trustee.home.glob("trustee/*.share")
    kept.write_bytes(b"damaged")
    assert trustee.share(stage.chain, SURVEY).to_bytes() == first.to_bytes()

    stage.fork()
    assert trustee.share(stage.chain, SURVEY) == first
    kept.unlink()
    with refused("already-shared"):
        trustee.share(stage.chain, SURVEY)
    assert stage.trustee().share(stage.chain, SURVEY).rows[0].size == 6


@pytest.mark.parametrize("second_home", ["the same", "restored from the backup"])
def test_of_two_runs_at_once_on_different_chains_only_one_shares(stage, tmp_path, second_home):
    slow = stage.trustee()
    quick = (
        vdp.Trustee(slow.home, PASSPHRASE)
        if second_home == "the same"
        else vdp.Trustee.restore(tmp_path, PASSPHRASE, slow.backup_folder)
    )
    has_read, may_go_on = threading.Event(), threading.Event()

    def pause(done, total):
        if done == total:
            has_read.set()
            may_go_on.wait(120)

    stage.end()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(slow.share, stage.chain, SURVEY, pause)
        try:
            assert has_read.wait(120)
            stage.fork()
            assert quick.share(stage.chain, SURVEY, trust_node=True).rows[0].size == 6
        finally:
            may_go_on.set()
        with refused("already-shared"):
            running.result()


def test_a_restored_backup_knows_of_the_share(stage, tmp_path):
    trustee = stage.trustee()
    stage.end()
    first = trustee.share(stage.chain, SURVEY)
    shutil.rmtree(trustee.home)
    same, other = (
        vdp.Trustee.restore(tmp_path / name, PASSPHRASE, trustee.home.parent / "backup")
        for name in ("same", "other")
    )
    assert (same.card, same.share(stage.chain, SURVEY)) == (trustee.card, first)
    stage.fork()
    with refused("already-shared"):
        other.share(stage.chain, SURVEY, trust_node=True)


@pytest.mark.parametrize("put_back", ["both folders", "only the vaults"])
def test_an_older_copy_that_is_put_back_does_not_share_unasked(stage, tmp_path, put_back):
    trustee = stage.trustee()
    folders, older = trustee.home.parent, tmp_path / "older"
    shutil.copytree(folders, older)
    stage.end()
    first = trustee.share(stage.chain, SURVEY)
    if put_back == "both folders":
        shutil.rmtree(folders)
        shutil.copytree(older, folders)
    else:
        for name in ("home", "backup"):
            shutil.copy(vault_path(older / name), vault_path(folders / name))
    refuses_to_share(trustee, stage.chain, "restored-key")
    assert trustee.share(stage.chain, SURVEY, trust_node=True) == first


def test_an_older_backup_undoes_no_share_and_no_erasure(stage, tmp_path):
    trustee = stage.trustee()
    older = shutil.copytree(trustee.backup_folder, tmp_path / "older")
    stage.end()
    trustee.share(stage.chain, SURVEY)
    trustee.erase(stage.chain, SURVEY)
    (key,) = vdp.Trustee.restore(trustee.home, PASSPHRASE, older).list_keys()
    assert (key.status, key.has_shared, stored_in(older).keys[0].seed) == ("erased", True, None)


def test_a_damaged_vault_is_mended_from_the_other(stage):
    trustee = stage.trustee()
    backup, whole = trustee.backup_folder, stored_in(trustee.home)
    vault_path(trustee.home).write_text("{")
    with refused("damaged-file"):
        vdp.Trustee(trustee.home, PASSPHRASE)
    vdp.Trustee.restore(trustee.home, PASSPHRASE, backup)
    assert stored_in(trustee.home) == whole
    vault_path(backup).write_text("{")
    stage.end()
    trustee.share(stage.chain, SURVEY)
    assert stored_in(backup) == stored_in(trustee.home)


# Kills.

#: Each file is synced before and after it is put in place, so this stops at every state on disk.
KILLED_AT_A_SYNC = f"""
import itertools, os, signal, sys
from vdp_chain.storage import vault
vault._LOG_COST, wanted, syncs = 10, int(sys.argv.pop(1)), itertools.count()
os.fsync = lambda _: next(syncs) == wanted and os.kill(os.getpid(), signal.SIGKILL)
{VDP}
"""


def killed_at_each_step(stage, new_home, *arguments):
    """Yield a home in which the command was killed, for each step, and where its --out would be."""
    for step in range(20):
        home = new_home()
        out = home.parent / "out" / "file.json"
        words = ["trustee", *(out if each == "OUT" else each for each in arguments), "--yes"]
        environment = stage.command(home).environment()
        with Forked(KILLED_AT_A_SYNC, step, *words, environment=environment) as process:
            status = process.wait()
        if status == 0:
            assert step >= 4
            return
        assert status == -signal.SIGKILL
        left = b"".join(path.read_bytes() for path in files_in(home.parent))
        assert [secret for secret in stage.secrets() if secret in left] == []
        yield home, out
    pytest.fail("it never finished")


def test_a_kill_while_sharing_never_leads_to_a_second_share(stage):
    stage.end()
    first = stage.trustee().share(stage.chain, SURVEY)
    arguments = ("share", SURVEY, "--out", "OUT")
    runs = list(killed_at_each_step(stage, lambda: stage.trustee().home, *arguments))
    stage.fork()
    outcomes = set()
    for home, out in runs:
        # Even a draft of the share's file counts as having left.
        has_left = bool(files_in(out.parent))
        is_first = vdp.Trustee(home, PASSPHRASE).share(stage.chain, SURVEY) == first
        outcomes.add((has_left, is_first))
    assert outcomes == {(False, False), (False, True), (True, True)}


def test_no_acceptance_leaves_a_killed_run_before_its_key_is_backed_up(stage):
    proposal, left = vdp.Proposal.load(stage.proposal), []
    arguments = ("accept", stage.proposal, "--out", "OUT")
    for home, out in killed_at_each_step(stage, lambda: stage.trustee().home, *arguments):
        backed_up = [key.public_key for key in stored_in(home.parent / "backup").keys]
        trustee = vdp.Trustee(home, PASSPHRASE)
        again = trustee.accept(stage.chain, proposal)
        assert len(trustee.list_keys()) == 2
        for file in (x for x in files_in(out.parent) if x.stat().st_size):
            left.append(vdp.Acceptance.load(file))
            assert (left[-1], again.key in backed_up) == (again, True)
    assert len(left) == 2


def test_erasing_again_after_a_kill_leaves_no_key_and_no_draft(stage):
    arguments = ("erase", SURVEY, "--unshared")
    for home, _ in killed_at_each_step(stage, lambda: stage.trustee().home, *arguments):
        for folder in (
            vdp.Trustee(home, PASSPHRASE).erase(stage.chain, SURVEY, unshared=True).folders
        ):
            assert stored_in(folder).keys[0].seed is None
            assert [path.name for path in files_in(folder / "trustee")] == ["keys.json", "lock"]


def test_a_killed_init_can_be_finished(stage, tmp_path):
    homes = (tmp_path / str(number) / "home" for number in range(20))
    for home, out in killed_at_each_step(
        stage, homes.__next__, "init", "--name", "A", "--out", "OUT"
    ):
        if not vault_path(home).exists():
            vdp.Trustee.create(home, PASSPHRASE, "A")
        assert stored_in(home) == stored_in(home / "backup")
        assert not out.exists() or vdp.Card.load(out) == stored_in(home).card
