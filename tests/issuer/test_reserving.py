"""Serials that are listed before their people enrol, and links that lead to a survey."""

import contextlib

import pytest

import vdp_chain as vdp
from tests.support.checks import refused
from tests.support.issuing import (
    a_year_older,
    cloned_issuer,
    invitations_in,
    published_lists,
    redeem,
    request_for,
    restore,
    stored_copy,
)
from tests.support.rosters import EXAMPLE_ROWS, csv_text
from tests.support.world import PASSPHRASE, REWARD, ROSTER, survey_file
from vdp_chain.issuer import serials, signing
from vdp_chain.issuer.reservations import RESERVATION_DAYS

DAY = 86_400
URL = "https://vdp.example.org"
ANN, BOB, CAT, DAN = ROSTER[:4]


@pytest.fixture
def published(issuer, shared_world):
    """Publishes, and gives the list."""

    def publish():
        issuer.publish(shared_world.account)
        return published_lists(shared_world.chain, issuer)[-1]

    return publish


def test_one_visit_to_a_survey_that_is_already_open(world, command, tmp_path):
    roster, out, chain = tmp_path / "roster.csv", tmp_path / "codes.csv", world.chain
    roster.write_text(csv_text(EXAMPLE_ROWS[:21]))
    with (
        contextlib.closing(vdp.Index.in_home(tmp_path / "index", chain)) as index,
        vdp.serving(vdp.Services(chain, index, issuer=world.issuer)) as server,
    ):
        options = ("--reserve", "--survey", "next", "--url", server.url, "--out", out)
        done = command.ok("issuer", "invite", roster, *options, "--home", world.issuer_home)
        world.publish()
        survey = world.open_survey()
        assert (done["reserved"], done["survey"]) == (20, survey)
        enrolled = command("wallet", "enrol", invitations_in(out)[0]["link"])

    assert f"vdp wallet answer {survey} --relayer URL --accept eligibility" in enrolled.out
    review = command("wallet", "review", survey).out
    assert "at most 20 people, by the issuer's count. That counts people invited" in review
    response = world.answer(vdp.Wallet(tmp_path / "home", PASSPHRASE, prover=world.prover), survey)
    world.submit(response)
    assert world.node.balance(response.recipient) == REWARD


def test_enrolling_shows_nowhere_on_chain(issuer, shared_world, published):
    invitations = issuer.invite([ANN, BOB, CAT], reserve=True)
    frozen = published()
    assert all(held.serial in frozen for held in redeem(issuer, invitations[:2]).values())
    status = issuer.status()
    assert (status.crowd, status.issued, status.waiting, status.reserved) == (3, 3, 1, 1)
    assert issuer.publish(shared_world.account).transactions == ()


def test_a_reserved_serial_is_signed_once_with_a_salt_drawn_only_then(issuer, monkeypatch):
    (invitation,) = issuer.invite([ANN], reserve=True)
    request, salts = request_for(issuer, invitation.code), [8, 7]
    monkeypatch.setattr(signing, "random_element", salts.pop)
    credential = issuer.issue(request)
    assert issuer.issue(request) == credential
    with refused("code-used"):
        redeem(issuer, [invitation])
    assert (credential.serial, credential.salt, salts) == (0, 7, [8])


def test_serials_dont_follow_the_roster(issuer):
    """Each order is one of 20!, so a match by chance is out of the question."""
    first = redeem(issuer, issuer.invite(ROSTER[:20], reserve=True))
    changes = issuer.sync(list(map(a_year_older, ROSTER[:20])), reserve=True, allow_drastic=True)
    second = redeem(issuer, changes.invitations)
    ids = [person.id for person in ROSTER[:20]]
    orders = {
        tuple(sorted(ids, key=lambda id_, held=held: held[id_].serial)) for held in (first, second)
    }
    assert len(orders | {tuple(ids), tuple(reversed(ids))}) == 4


@pytest.mark.parametrize("reserve", [False, True])
def test_a_replacement_takes_a_new_serial(issuer, published, reserve):
    old = redeem(issuer, issuer.invite([ANN], reserve=True))[ANN.id]
    before = published()
    invitation = issuer.reinvite(ANN.id, reserve=reserve)
    between = published()
    new = redeem(issuer, [invitation])[ANN.id]
    held = [[c for c in (old, new) if c.serial in each] for each in (before, between, published())]
    assert held == [[old], [new] if reserve else [], [new]]


@pytest.mark.parametrize("reserve", [False, True])
def test_an_unused_serial_outlasts_a_lost_code_and_a_change(issuer, reserve):
    lost = issuer.invite([ANN], reserve=True)
    invitation = issuer.reinvite(ANN.id, reserve=reserve)
    changes = issuer.sync([a_year_older(ANN)], reserve=reserve)
    assert (changes.revoked, changes.reserved, changes.invitations) == ([], [], [])
    with refused("unknown-code"):
        redeem(issuer, lost)
    credential = redeem(issuer, [invitation])[ANN.id]
    assert (credential.serial, credential.attributes) == (0, a_year_older(ANN).codes)


def test_leaving_or_being_revoked_gives_up_the_serial(issuer, published):
    invitations = issuer.invite([ANN, BOB], reserve=True)
    frozen = published()
    assert issuer.revoke([ANN.id]) == 1
    changes = issuer.sync([ANN], reserve=True)
    assert (changes.revoked, changes.reserved, len(published())) == ([BOB.id], [], 0)
    for invitation in invitations:
        with refused("unknown-code"):
            redeem(issuer, [invitation])
    back = [*issuer.sync([ANN, BOB], reserve=True).invitations, issuer.reinvite(ANN.id)]
    assert [held.serial in frozen for held in redeem(issuer, back).values()] == [False, False]


@pytest.mark.parametrize("is_published_first", [False, True])
def test_an_expired_invitation_gives_up_its_serial(issuer, rewound, published, is_published_first):
    roster = [ANN, BOB, CAT]
    ann, bob, _ = issuer.invite(roster, reserve=True)
    frozen = published()
    rewound.pass_time((RESERVATION_DAYS - 1) * DAY)
    assert len(published()) == 3
    redeem(issuer, [ann])
    cat = issuer.reinvite(CAT.id)
    rewound.pass_time(2 * DAY)

    if is_published_first:
        assert len(published()) == 2
    foreseen = issuer.compare(roster, reserve=True)
    with refused("unknown-code", "expired"):
        redeem(issuer, [bob])
    changes = issuer.sync(roster, reserve=True)
    for each in (foreseen, changes):
        assert each.renewed == each.invited == each.reserved == [BOB.id]
    held = redeem(issuer, [cat, *changes.invitations])
    assert [each.serial in frozen for each in held.values()] == [True, False]
    assert len(published()) == 3


def test_sync_lists_every_member_once(issuer, published):
    redeem(issuer, issuer.invite([ANN, BOB]))
    waiting = issuer.invite([CAT])
    roster = [ANN, a_year_older(BOB), CAT, DAN]
    before, foreseen = issuer.status(), issuer.compare(roster, reserve=True)
    assert issuer.status() == before
    changes = issuer.sync(roster, reserve=True)
    assert foreseen.reserved == changes.reserved == [BOB.id, CAT.id, DAN.id]
    assert issuer.sync(roster, reserve=True).reserved == []
    frozen, held = published(), redeem(issuer, waiting + changes.invitations)
    assert (len(frozen), [each.serial in frozen for each in held.values()]) == (4, [True] * 3)


def test_a_renewal_is_reserved_only_once_the_old_credential_has_expired(issuer, rewound, published):
    redeem(issuer, issuer.invite([ANN]))
    rewound.pass_time((issuer.schema.valid_days - 10) * DAY)
    due = issuer.sync([ANN], reserve=True)
    assert (due.renewed, due.reserved, 0 in published()) == ([ANN.id], [], True)
    rewound.pass_time(20 * DAY)
    assert issuer.sync([ANN], reserve=True).reserved == [ANN.id]
    frozen = published()
    assert (len(frozen), redeem(issuer, due.invitations)[ANN.id].serial in frozen) == (1, True)


def test_recovering_gives_up_every_serial_that_a_lost_copy_may_have_signed(issuer, home, published):
    ann, bob, _ = issuer.invite([ANN, BOB, CAT], reserve=True)
    kept, frozen = redeem(issuer, [ann]), published()
    backup = stored_copy(home)
    forgotten = redeem(issuer, [bob, *issuer.invite([DAN], reserve=True)])
    restore(backup, home)

    assert issuer.recover(margin=1) == 2 + 3
    changes = issuer.sync([ANN, BOB, CAT, DAN], reserve=True)
    assert changes.reserved == [BOB.id, CAT.id, DAN.id]
    latest, fresh = published(), redeem(issuer, changes.invitations)
    assert sorted(fresh) == [BOB.id, CAT.id, DAN.id]
    for held, places in ((kept, (1, 1)), (fresh, (0, 1))):
        assert {(each.serial in frozen, each.serial in latest) for each in held.values()} == {
            places
        }
    assert [each.serial in latest for each in forgotten.values()] == [False, False]


def test_a_copy_that_is_behind_the_chain_signs_and_reserves_nothing(
    issuer, shared_world, home, published, tmp_path
):
    invitations = issuer.invite([ANN], reserve=True)
    clone = cloned_issuer(home, tmp_path / "clone")
    issuer.invite([BOB], reserve=True)
    published()
    with contextlib.closing(vdp.Issuer(clone, shared_world.chain, PASSPHRASE)) as restored:
        with refused("issuer-behind", "The chain lists 2"):
            redeem(restored, invitations)
        with refused("issuer-behind"):
            restored.invite([CAT], reserve=True)


def test_a_full_issuer_reserves_for_all_or_none(issuer, monkeypatch, tmp_path):
    monkeypatch.setattr(serials, "CAPACITY", 2)
    with refused("issuer-full", "needs 3"):
        issuer.invite([ANN, BOB, CAT], reserve=True, out=tmp_path / "codes.csv")
    assert (issuer.status().people, (tmp_path / "codes.csv").exists()) == (0, False)
    assert len(redeem(issuer, issuer.invite([ANN, BOB], reserve=True))) == 2


def test_no_link_leads_to_a_survey_that_its_person_cant_answer(
    issuer, shared_world, published, command, tmp_path
):
    surveyor = shared_world.surveyor
    redeem(issuer, issuer.invite([ANN, BOB], reserve=True)[:1])
    published()
    survey = surveyor.open(surveyor.draft(survey_file(), issuer.id)).survey
    link, before = {"url": URL, "survey": survey, "reserve": True}, issuer.status()
    with refused("credential-unpublished", "only then open"):
        issuer.invite([CAT], out=tmp_path / "codes.csv", **link)
    with refused("credential-unpublished"):
        issuer.sync([ANN, BOB, CAT], **link)
    with refused("credential-unpublished"):
        issuer.reinvite(ANN.id, **link)
    with refused("wrong-issuer"):
        shared_world.issuer.invite([CAT], **link)
    with refused("invalid-url", "--url"):
        issuer.reinvite(BOB.id, survey=survey)
    with refused("unknown-survey"):
        issuer.reinvite(BOB.id, url=URL, survey=0)
    assert (issuer.status(), (tmp_path / "codes.csv").exists()) == (before, False)

    reinvite = ("issuer", "reinvite", BOB.id, "--url", URL, "--survey")
    done = command.ok(*reinvite, survey)
    assert done["link"] == (
        f"{URL}/wallet#issuer={issuer.id}&code={done['code']}&survey={survey}"
        f"&surveyor={shared_world.account.address}"
        f"&deployment={vdp.Deployment.load(command.variables['VDP_DEPLOYMENT']).surveys}"
    )
    assert command(*reinvite, "soon").status == 2


def test_the_commands(issuer, command, tmp_path):
    roster, out = tmp_path / "roster.csv", tmp_path / "codes.csv"
    roster.write_text(csv_text(EXAMPLE_ROWS[:4]))
    sync = ("issuer", "sync", roster, "--reserve", "--url", URL, "--survey", 77, "--out", out)
    assert "reserve 3 serials" in command(*sync, "--dry-run").out
    assert command.ok(*sync)["reserved"] == command.ok("issuer", "status")["reserved"] == 3
    assert ["&survey=77&" in row["link"] for row in invitations_in(out)] == [True] * 3
    said = command("issuer", "publish").out
    assert "3 credentials can answer" in said and "left out" not in said

    issuer.issue(request_for(issuer, invitations_in(out)[0]["code"]))
    command.ok("issuer", "reinvite", ANN.id, "--reserve")
    assert (issuer.status().reserved, issuer.status().revoked) == (3, 1)
