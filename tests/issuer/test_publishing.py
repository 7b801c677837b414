"""The status list on chain, and what anyone can learn of an issuer."""

import contextlib
import random
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import vdp_chain as vdp
from tests.support.checks import refused
from tests.support.issuing import published_lists, redeem
from tests.support.world import PASSPHRASE, ROSTER, SCHEMA, survey_file
from vdp_chain.chain.sending.job import Job
from vdp_chain.crypto.status_list import StatusList
from vdp_chain.issuer import publishing
from vdp_chain.protocol.relaying.prices import GAS_CAP


def test_only_what_is_new_is_published(issuer, shared_world):
    account = shared_world.account
    assert issuer.publish(account).transactions == ()
    redeem(issuer, issuer.invite(ROSTER[:4])[:3])
    issuer.revoke(["P0002"])
    status = issuer.status()
    assert (status.people, status.waiting, status.crowd) == (3, 1, 0)
    assert (status.unpublished_credentials, status.unpublished_revocations) == (3, 1)
    done = issuer.publish(account)
    assert (done.added, done.revoked, done.crowd, len(done.transactions)) == (3, 1, 2, 1)
    assert issuer.publish(account).transactions == ()


def test_a_publication_lost_in_a_reorg_is_made_again(issuer, shared_world):
    redeem(issuer, issuer.invite(ROSTER[:2]))
    issuer.publish(shared_world.account)
    snapshot = shared_world.snapshot()
    issuer.revoke(["P0001"])
    issuer.publish(shared_world.account)
    shared_world.revert(snapshot)
    assert issuer.publish(shared_world.account).revoked == 1
    assert shared_world.chain.issuer(issuer.id).status.revoked == {0}


def test_a_split_publication_that_stops_halfway_is_safe_and_resumes(
    issuer, shared_world, monkeypatch
):
    old = redeem(issuer, issuer.invite(ROSTER[:3]))
    issuer.publish(shared_world.account)
    new = redeem(issuer, [issuer.reinvite(id_) for id_ in old])
    sends = iter([Job.send])
    monkeypatch.setattr(publishing, "MAX_REVOCATIONS", 2)
    with monkeypatch.context() as patch, pytest.raises(StopIteration):
        patch.setattr(Job, "send", lambda *arguments: next(sends)(*arguments))
        issuer.publish(shared_world.account)
    issuer.publish(shared_world.account)
    held = [
        [(old[id_].serial in each) + (new[id_].serial in each) for id_ in old]
        for each in published_lists(shared_world.chain, issuer)
    ]
    assert held == [[1, 1, 1], [0, 0, 1], [1, 1, 1]]


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.lists(st.integers(0, 5), max_size=30), st.integers(0, 30), st.integers(1, 4))
def test_every_step_of_any_plan_is_safe(holders, already, most):
    def list_after(count):
        return StatusList(count, (s for s in range(count) if holders[s] in holders[s + 1 : count]))

    published, wanted = list_after(min(already, len(holders))), list_after(len(holders))
    told = set(published.revoked)
    for step in publishing.plan_publications(published, wanted, most):
        told.update(step.revoked)
        valid = [holder for serial, holder in enumerate(holders) if serial in step.after]
        assert len(valid) == len(set(valid))
        assert len(step.revoked) <= most
        assert step.after.revoked == told
    assert (step.after.issued, step.after.revoked) == (wanted.issued, wanted.revoked)


def test_the_largest_step_fits_a_transaction(issuer, shared_world):
    chain, most = shared_world.chain, publishing.MAX_REVOCATIONS
    wanted = StatusList(1_000_000, random.Random(0).sample(range(1_000_000), most + 1))
    state = chain.registry.state(issuer.id)
    with vdp.Payer(shared_world.account).job(chain.node, "publish") as job:
        done = publishing.publish(chain, job, state, StatusList(0), wanted)
    assert len(done.transactions) == 2
    assert done.gas_used < GAS_CAP // 2
    assert chain.registry.status_list(issuer.id, 2).revoked == wanted.revoked
    assert chain.registry.state(issuer.id).status_root == wanted.root


def test_a_restored_backup_reuses_no_serial(issuer, shared_world, home, tmp_path, command):
    world, backup = shared_world, tmp_path / "backup"
    invitations = issuer.invite(ROSTER[:5])
    kept = redeem(issuer, invitations[:2])
    shutil.copytree(home, backup)
    forgotten = redeem(issuer, [invitations[2], issuer.reinvite("P0001")])
    issuer.publish(world.account)
    forgotten |= redeem(issuer, invitations[3:4])

    with contextlib.closing(vdp.Issuer(backup, world.chain, PASSPHRASE)) as restored:
        with refused("issuer-behind", "vdp issuer recover"):
            redeem(restored, invitations[4:])
        with refused("issuer-behind"):
            restored.publish(world.account)
        recover = ("issuer", "recover", "--margin", 10, "--home", backup)
        assert command.refused(*recover)["code"] == "not-confirmed"
        assert command.ok(*recover, "--yes")["given_up"] == 12
        changes = restored.sync(ROSTER[:5])
        assert changes.renewed == ["P0001", "P0003", "P0004", "P0005"]
        fresh = redeem(restored, changes.invitations[:2])
        restored.publish(world.account)
    latest = published_lists(world.chain, issuer)[-1]
    assert [held.serial in latest for held in forgotten.values()] == [False] * 3
    assert [held.serial in latest for held in (*kept.values(), *fresh.values())] == [
        False,
        True,
        True,
        True,
    ]


def test_handing_over_the_publishers_account(issuer, shared_world, command):
    successor = shared_world.funded_account()
    as_successor = {"VDP_PRIVATE_KEY": successor.key.hex()}
    redeem(issuer, issuer.invite(ROSTER[:1]))
    command.refused("issuer", "accept", issuer.id, **as_successor)
    command.ok("issuer", "nominate", successor.address)
    with refused("not-publisher"):
        issuer.publish(successor)
    command.ok("issuer", "accept", issuer.id, **as_successor)
    with refused("not-publisher"):
        issuer.publish(shared_world.account)
    assert issuer.publish(successor).crowd == 1


def test_anyone_sees_what_can_be_asked_and_of_how_many(issuer, shared_world, command, tmp_path):
    world, stranger = shared_world, ("--home", tmp_path / "stranger")
    assert command.ok("issuer", "show", issuer.id, *stranger)["last_published"] is None
    redeem(issuer, issuer.invite(ROSTER[:3]))
    issuer.revoke(["P0003"])
    issuer.publish(world.account)
    published_at = world.node.block().timestamp
    world.pass_time(60)

    shown = command.ok("issuer", "show", issuer.id, *stranger)
    assert (shown["crowd"], shown["issued"], shown["last_published"]) == (2, 3, published_at)
    assert list(shown["schema"]["attributes"]) == list(SCHEMA.attributes)
    text = command("issuer", "show", issuer.id, *stranger).out
    assert all(part in text for part in ("Democrat | Independent", "0 to 127", "crowd of under 20"))
    assert command.refused("issuer", "show", 999)["code"] == "unknown-issuer"

    world.send(world.chain.registry.contract.call("register", (1, 2), 3, b"\x1b[2J"))
    *_, mine, nonsense = command.ok("issuer", "list", *stranger)["issuers"]
    assert mine | {"warnings": shown["warnings"]} == shown
    assert "unsound" in nonsense["unusable"]
    assert SCHEMA.name in command("issuer", "list").out


def test_a_false_root_is_shown_and_mended(issuer, shared_world, command):
    world = shared_world
    redeem(issuer, issuer.invite(ROSTER[:2]))
    world.send(
        world.chain.registry.contract.call(
            "publish",
            issuer.id,
            1,
            world.chain.registry.state(issuer.id).status_root,
            12345,
            2,
            b"",
        )
    )
    assert "don't give its root" in command("issuer", "show", issuer.id).out
    issuer.publish(world.account)
    assert world.chain.issuer(issuer.id).has_sound_root


def test_expired_credentials_leave_the_crowd(world):
    old, _ = world.enrol(2)
    world.pass_time((SCHEMA.valid_days + 1) * 86_400)
    assert world.publish().revoked == 2
    world.enrol(1)
    review = old.review(world.chain, world.open_survey())
    assert (review.crowd, review.obstacle.code) == (1, "credential-expired")
    assert world.issuer.sync(ROSTER[:3]).renewed == ["P0001", "P0002"]


def test_no_survey_is_funded_on_a_root_that_lists_a_revoked_credential(world):
    """As a thief of the publisher's account could publish."""
    revoked, _ = world.enrol(2)
    world.issuer.revoke([revoked.person])
    world.publish()
    registry, draft = world.chain.registry, world.surveyor.draft(survey_file(), 1)
    world.send(registry.publish(registry.state(1), StatusList(2), ()))
    with refused("wrong-status-root"):
        world.surveyor.draft(survey_file(), 1)
    with refused("wrong-status-root"):
        world.surveyor.open(draft)
    world.publish()
    assert world.surveyor.open(draft).survey == 1
