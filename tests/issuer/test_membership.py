"""Joiners, changes, leavers and lost wallets."""

import contextlib
import random
import sqlite3

import pytest

import vdp_chain as vdp
from tests.support.checks import refused
from tests.support.issuing import (
    Member,
    a_year_older,
    invitations_in,
    longer,
    published_lists,
    redeem,
    request_for,
    restore,
    stored_copy,
)
from tests.support.rosters import EXAMPLE_ROWS, csv_text, schema_of
from tests.support.world import PASSPHRASE, ROSTER
from vdp_chain.demo.run import EXAMPLE
from vdp_chain.issuer import publishing, reservations
from vdp_chain.protocol.identity.credential import commitment_to

DAY = 86_400
ANN, BOB, CAT, DAN, EVE = ROSTER[:5]


def test_sync_follows_joiners_changes_and_leavers(issuer, shared_world):
    old = redeem(issuer, issuer.invite([ANN, BOB, CAT]))
    issuer.publish(shared_world.account)
    roster = [ANN, a_year_older(BOB), DAN]

    before, foreseen = issuer.status(), issuer.compare(roster)
    assert (issuer.status(), foreseen.invitations) == (before, [])
    changes = issuer.sync(roster)
    for each in (foreseen, changes):
        assert (each.joined, each.changed, each.left) == ([DAN.id], [BOB.id], [CAT.id])
        assert (each.unchanged, sorted(each.revoked)) == ([ANN.id], [BOB.id, CAT.id])

    new = redeem(issuer, changes.invitations)
    assert {id_: held.attributes for id_, held in new.items()} == {
        p.id: p.codes for p in roster[1:]
    }
    assert issuer.publish(shared_world.account).crowd == 3
    latest = published_lists(shared_world.chain, issuer)[-1]
    assert [held.serial in latest for held in old.values()] == [True, False, False]
    again = issuer.sync(roster)
    assert (len(again.unchanged), again.invitations) == (3, [])


def test_an_unused_code_survives_a_change_but_not_leaving(issuer):
    ann, bob = issuer.invite([ANN, BOB])
    assert issuer.sync([a_year_older(ANN)]).invitations == []
    assert redeem(issuer, [ann])[ANN.id].attributes == a_year_older(ANN).codes
    with refused("unknown-code"):
        redeem(issuer, [bob])


def test_an_old_request_doesnt_bring_back_a_revoked_credential(issuer):
    request = request_for(issuer, issuer.invite([ANN])[0].code)
    issuer.issue(request)
    issuer.sync([a_year_older(ANN)])
    with refused("unknown-code"):
        issuer.issue(request)


def test_a_leaver_returns_only_through_the_roster(issuer):
    redeem(issuer, issuer.invite([ANN, BOB]))
    issuer.sync([ANN])
    with refused("person-left"):
        issuer.reinvite(BOB.id)
    back = issuer.sync([ANN, BOB])
    assert back.joined == [BOB.id]
    assert redeem(issuer, back.invitations)[BOB.id].serial == 2


def test_no_roster_undoes_a_revocation(issuer):
    redeem(issuer, issuer.invite([ANN, BOB]))
    with refused("unknown-person", "nobody"):
        issuer.revoke([BOB.id, "nobody"])
    assert issuer.revoke([BOB.id, BOB.id]) == 1
    issuer.sync([ANN])
    changes = issuer.sync([ANN, a_year_older(BOB)])
    assert (changes.barred, changes.invitations) == ([BOB.id], [])
    with refused("nobody-new"):
        issuer.invite([BOB])
    assert redeem(issuer, [issuer.reinvite(BOB.id)])[BOB.id].attributes == a_year_older(BOB).codes


def test_a_revoked_leavers_values_are_erased(shared_world, home, command, tmp_path):
    world, before, after = shared_world, tmp_path / "before.csv", tmp_path / "after.csv"
    salaries = schema_of(salary={"type": "number", "min": 0, "max": 500_000})
    vdp.Issuer.create(home, world.chain, PASSPHRASE, world.account, salaries).close()
    before.write_text("id,salary\nann,51234\nbob,60000\ncy,70000\n")
    after.write_text("id,salary\ncy,70000\n")
    command.ok("issuer", "invite", before, "--out", tmp_path / "codes.csv")
    with contextlib.closing(sqlite3.connect(home / "issuer/issuer.db")) as stored:
        sealed = dict(stored.execute("SELECT id, sealed_codes FROM people"))

    command.ok("issuer", "revoke", "ann")
    ids = command.ok("issuer", "sync", after, "--out", tmp_path / "new.csv")["ids"]
    assert (ids["left"], ids["erased"]) == (["bob"], ["ann"])
    assert command.refused("issuer", "reinvite", "ann")["code"] == "unknown-person"
    on_disk = b"".join(path.read_bytes() for path in home.glob("issuer/issuer.db*"))
    assert [person for person, values in sealed.items() if values in on_disk] == ["cy"]
    assert command.ok("issuer", "sync", after, "--dry-run")["erased"] == 0


def test_sync_renews_credentials_that_are_about_to_expire(issuer, shared_world):
    redeem(issuer, issuer.invite([ANN]))
    shared_world.pass_time((5 * 365 - 40) * DAY)
    assert issuer.sync([ANN]).renewed == []
    shared_world.pass_time(20 * DAY)
    changes = issuer.sync([ANN])
    assert (changes.renewed, changes.revoked) == ([ANN.id], [])
    assert issuer.sync([ANN]).invitations == []
    redeem(issuer, changes.invitations)
    assert (issuer.status().issued, issuer.status().revoked) == (2, 1)


def test_reinviting_is_limited(issuer, shared_world):
    issuer.invite([ANN, BOB])
    codes = [issuer.reinvite(ANN.id) for _ in range(3)]
    with refused("reinvite-limit", "Wait until"):
        issuer.reinvite(ANN.id)
    with refused("unknown-code"):
        redeem(issuer, codes[:1])
    redeem(issuer, [codes[-1], issuer.reinvite(BOB.id)])
    issuer.reinvite(ANN.id, force=True)
    shared_world.pass_time(91 * DAY)
    assert redeem(issuer, [issuer.reinvite(ANN.id)])[ANN.id].serial == 2


def test_a_lost_wallet_answers_no_survey_after_the_next_publication(shared_world):
    world = shared_world
    (lost,) = world.enrol(1)
    invitation = world.issuer.reinvite(lost.person)
    before = world.open_survey()
    assert world.publish().revoked == 1
    between = world.open_survey()
    found = world.wallet_for(invitation)
    world.publish()
    after = world.open_survey()
    for survey, able in ((before, [lost]), (between, []), (after, [found])):
        reviews = {w: w.review(world.chain, survey, min_crowd=1) for w in (lost, found)}
        assert [w for w, review in reviews.items() if review.obstacle is None] == able
    assert world.submit(world.answer(found, after)).gas_used > 0


@pytest.mark.parametrize(("seed", "reserving"), [(0, 0), (1, 0.5), (2, 0.5), (3, 1)])
def test_no_published_list_ever_holds_two_credentials_of_one_person(
    issuer, shared_world, home, monkeypatch, seed, reserving
):
    """Nor two of one commitment, and no serial is signed twice.

    On the way, wallets refresh, the schema is extended, and backups are restored.
    """
    monkeypatch.setattr(publishing, "MAX_REVOCATIONS", 2)
    monkeypatch.setattr(reservations, "RESERVATION_DAYS", 2)
    draw, everyone, signed = random.Random(seed), list(ROSTER[:8]), set()
    # Not the test's to choose, but its course depends on which serials are revoked together.
    monkeypatch.setattr(random, "SystemRandom", lambda: random.Random(seed))
    pending = issuer.invite(everyone, reserve=reserving > 0)
    backup, invited_then, wallets, refreshed = stored_copy(home), list(pending), [], set()
    lists = []
    for step in range(90):
        person, reserve = draw.randrange(len(everyone)), draw.random() < reserving
        with contextlib.suppress(vdp.VdpError):
            match draw.choice(["change", "change", "reinvite", "reinvite", "revoke", "wait"]):
                case "change":
                    everyone[person] = a_year_older(everyone[person])
                    pending += issuer.sync(draw.sample(everyone, 7), reserve=reserve).invitations
                case "reinvite":
                    pending.append(
                        issuer.reinvite(everyone[person].id, force=True, reserve=reserve)
                    )
                case "revoke":
                    issuer.revoke([everyone[person].id])
                case "wait":
                    shared_world.pass_time(DAY)
        draw.shuffle(pending)
        while len(pending) > 3:
            invitation = pending.pop()
            # So few secrets that people often offer each other's.
            secret, by_link = draw.randint(1, 40), draw.random() < 0.7
            with contextlib.suppress(vdp.VdpError):
                if by_link:
                    member = Member(issuer, invitation, secret)
                    signed.add((invitation.id, member.first))
                    # A restore can free a secret for another person, whose wallet it then is.
                    token = member.request.token
                    wallets = [*(each for each in wallets if each.request.token != token), member]
                else:
                    request = request_for(issuer, invitation.code)
                    request = request.model_copy(update={"commitment": commitment_to(secret)})
                    signed.add((invitation.id, issuer.issue(request)))
        # Lost and replaced wallets ask too.
        for wallet in draw.sample(wallets, min(len(wallets), 5)):
            with contextlib.suppress(vdp.VdpError):
                refreshed.add((wallet.id, wallet.refresh()))
        if step % 30 in (5, 15):
            issuer.extend(longer(issuer.schema, party=[f"New {step}"]), shared_world.account)
            lists += published_lists(shared_world.chain, issuer)
        if step % 30 == 10:
            backup, invited_then = stored_copy(home), list(pending)
        if step % 30 == 20:
            lists += published_lists(shared_world.chain, issuer)
            lost = issuer.status().unpublished_credentials
            restore(backup, home)
            issuer.recover(margin=lost)
            pending += invited_then
        if step % 8 == 1:
            issuer.publish(shared_world.account)

    lists += published_lists(shared_world.chain, issuer)
    assert (len(lists) > 8, len(issuer.entries), len(refreshed - signed) > 0) == (True, 4, True)
    signed = {(id_, each.serial, each.commitment, each.salt) for id_, each in signed | refreshed}
    assert len({serial for _, serial, *_ in signed}) == len(signed) > 15
    for each in lists:
        held = [(id_, commitment) for id_, serial, commitment, _ in signed if serial in each]
        assert len({id_ for id_, _ in held}) == len({secret for _, secret in held}) == len(held)
        assert len(each) <= len(everyone)


def test_the_sync_command(issuer, command, tmp_path):
    redeem(issuer, issuer.invite(ROSTER[:30]))
    roster, out = tmp_path / "roster.csv", tmp_path / "new.csv"
    roster.write_text(csv_text([EXAMPLE_ROWS[0], *EXAMPLE_ROWS[2:32]]))
    assert "Nothing was changed" in command("issuer", "sync", roster, "--dry-run", "--out", out).out
    assert not out.exists()
    done = command.ok("issuer", "sync", roster, "--out", out)
    assert (done["joined"], done["left"], done["unchanged"], done["revoked"]) == (1, 1, 29, 1)
    assert [row["id"] for row in invitations_in(out)] == done["ids"]["joined"] == ["P0031"]
    assert command("issuer", "sync", roster).status == 2

    roster.write_text(csv_text(EXAMPLE_ROWS[:4]))
    cut_short = ("issuer", "sync", roster, "--out", tmp_path / "later.csv")
    assert "may be incomplete" in command.refused(*cut_short)["message"]
    assert issuer.status().people == 30
    assert command.ok(*cut_short, "--yes")["left"] == 28


def test_a_faulty_roster_changes_nothing(issuer, command, tmp_path):
    issuer.invite([ANN])
    roster, out, before = tmp_path / "roster.csv", tmp_path / "new.csv", issuer.status()
    roster.write_text(csv_text([EXAMPLE_ROWS[0], EXAMPLE_ROWS[2], ["P9", "old"]]))
    for action in ("invite", "sync"):
        assert command.refused("issuer", action, roster, "--out", out)["code"] == "invalid-roster"
    assert (issuer.status(), out.exists()) == (before, False)


def test_an_ambiguous_column_can_be_settled_after_registering(
    shared_world, home, command, tmp_path
):
    world, roster, schema = shared_world, tmp_path / "roster.csv", tmp_path / "schema.toml"
    born = schema_of(born={"type": "date"})
    vdp.Issuer.create(home, world.chain, PASSPHRASE, world.account, born).close()
    roster.write_text("id,born\na,03/04/1985\n")
    invite = ("issuer", "invite", roster, "--out", tmp_path / "codes.csv")
    assert "name it with --schema" in command.refused(*invite)["message"]
    assert command.refused(*invite, "--schema", EXAMPLE / "schema.toml")["code"] == "schema-changed"

    schema.write_text('name = "Test"\n[attributes.born]\ntype = "date"\nformat = "DD/MM/YYYY"')
    assert command.ok(*invite, "--schema", schema)["invited"] == 1
    assert command.ok("issuer", "sync", roster, "--dry-run")["unchanged"] == 1
