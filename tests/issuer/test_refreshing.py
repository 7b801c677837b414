"""Changed values and renewals reach an enrolled wallet, and only that wallet, with no new code."""

import pytest

from tests.support.checks import refused
from tests.support.issuing import (
    Member,
    a_year_older,
    published_lists,
    redeem,
    request_for,
    restore,
    stored_copy,
)
from tests.support.world import ROSTER
from vdp_chain.protocol.identity.refresh import refresh_hash

DAY = 86_400
ANN, BOB = ROSTER[:2]


@pytest.fixture
def ann(issuer):
    return Member(issuer, issuer.invite([ANN])[0])


def test_a_change_is_signed_once_for_the_same_commitment(issuer, ann, shared_world):
    redeem(issuer, issuer.invite([BOB]))
    assert ann.refresh() == ann.first
    roster = [a_year_older(ANN), a_year_older(BOB)]
    foreseen, changes = issuer.compare(roster), issuer.sync(roster)
    for each in (foreseen, changes):
        assert (each.refreshed, each.invited, each.reserved) == ([ANN.id], [BOB.id], [])
    status = issuer.status()
    assert (status.joined, status.refreshing, status.waiting, status.reserved) == (1, 1, 1, 0)

    # The list has her new serial before she asks, so she can answer a survey that opens first.
    issuer.publish(shared_world.account)
    frozen, new = published_lists(shared_world.chain, issuer)[-1], ann.refresh()
    assert (new.commitment, new.attributes) == (ann.first.commitment, roster[0].codes)
    assert (ann.first.serial in frozen, new.serial in frozen) == (False, True)
    assert new.salt != ann.first.salt
    assert (ann.refresh(), issuer.status().unpublished_credentials) == (new, 0)
    assert issuer.sync(roster).refreshed == []


def test_an_unfetched_serial_is_kept_through_further_changes_and_years(issuer, ann, shared_world):
    person = ANN
    for _ in range(3):
        changes = issuer.sync([person := a_year_older(person)], reserve=True)
        assert (changes.changed, changes.invitations, changes.reserved) == ([ANN.id], [], [])
        shared_world.pass_time(4 * 365 * DAY)
        assert issuer.publish(shared_world.account).crowd == 1
    assert (ann.refresh().serial, ann.refresh().attributes) == (1, person.codes)


def test_a_near_expiry_is_renewed_but_only_by_a_sync(issuer, ann, shared_world, monkeypatch):
    monkeypatch.setattr("vdp_chain.issuer.days._CLOCK_SECONDS", 0)
    shared_world.pass_time((5 * 365 - 10) * DAY)
    changes = issuer.sync([ANN])
    assert (changes.renewed, changes.refreshed, changes.invitations) == ([ANN.id], [ANN.id], [])
    assert ann.refresh().expiry_day > ann.first.expiry_day + 4 * 365

    shared_world.pass_time(6 * 365 * DAY)
    with refused("not-renewed"):
        ann.refresh()
    issuer.publish(shared_world.account)
    assert issuer.sync([ANN]).invitations == []
    assert ann.refresh().serial == 2


def test_most_members_changing_is_not_drastic_if_they_keep_their_place(issuer):
    for invitation in issuer.invite(ROSTER[:12]):
        Member(issuer, invitation)
    assert len(issuer.sync(list(map(a_year_older, ROSTER[:12]))).refreshed) == 12


def test_only_that_wallet_can_fetch_it(issuer, ann):
    bob = Member(issuer, issuer.invite([BOB])[0])
    issuer.sync([a_year_older(ANN), BOB])
    for wrong in (
        {"token": bob.request.token},
        {"token": refresh_hash(ann.request.token)},
        {"commitment": bob.request.commitment},
    ):
        with refused("unknown-wallet"):
            ann.refresh(**wrong)
    assert issuer.status().refreshing == 1


def test_a_request_that_is_seen_later_cant_add_a_token(issuer):
    request = request_for(issuer, issuer.invite([ANN])[0].code)
    assert issuer.issue(request) == issuer.issue(request, refresh_hash("0x" + "11" * 32))
    assert issuer.sync([a_year_older(ANN)]).invited == [ANN.id]


@pytest.mark.parametrize(
    "end",
    [
        lambda issuer: issuer.reinvite(ANN.id),
        lambda issuer: issuer.revoke([ANN.id]),
        lambda issuer: issuer.erase(ANN.id),
        lambda issuer: (issuer.sync([BOB]), issuer.sync([ANN, BOB], reserve=True)),
    ],
    ids=["lost", "revoked", "erased", "left and came back"],
)
def test_an_ended_wallet_fetches_nothing(issuer, ann, end):
    issuer.sync([a_year_older(ANN)])
    end(issuer)
    with refused("unknown-wallet"):
        ann.refresh()


def test_a_new_phone_gets_the_serial_that_the_lost_one_never_fetched(issuer, ann):
    issuer.sync([a_year_older(ANN)])
    replacement = Member(issuer, issuer.reinvite(ANN.id, reserve=True))
    assert (replacement.first.serial, issuer.status().issued) == (1, 2)
    issuer.sync([ANN])
    assert replacement.refresh().attributes == ANN.codes


def test_recovering_revives_neither_a_stolen_wallet_nor_a_spent_link(
    issuer, ann, shared_world, home
):
    (bobs,) = issuer.invite([BOB])
    backup = stored_copy(home)
    redeem(issuer, [bobs])
    issuer.reinvite(ANN.id, reserve=True)
    issuer.publish(shared_world.account)
    restore(backup, home)
    issuer.recover(margin=0)
    assert issuer.sync([ANN, BOB]).invited == [ANN.id, BOB.id]
    with refused("unknown-wallet"):
        ann.refresh()
    with refused("unknown-code"):
        redeem(issuer, [bobs])


def test_cancelling_codes_invites_again_someone_who_was_reinvited(issuer, ann):
    issuer.reinvite(ANN.id)
    issuer.recover(margin=0)
    assert issuer.sync([ANN]).invited == [ANN.id]


def test_cancelling_codes_spares_a_credential_that_awaits_renewal(issuer, rewound):
    redeem(issuer, issuer.invite([BOB]))
    rewound.pass_time((issuer.schema.valid_days - 10) * DAY)
    assert issuer.sync([BOB]).invited == [BOB.id]
    issuer.recover(margin=0)
    assert (issuer.sync([BOB]).invited, issuer.export(BOB.id).serials[0].revoked) == (
        [BOB.id],
        False,
    )
