"""A wallet fetches changed values and follows a longer schema, over HTTP or by file."""

import contextlib
import logging

import pytest

import vdp_chain as vdp
from tests.support.checks import refused
from tests.support.issuing import a_year_older, enrolling, longer, with_code
from tests.support.world import PASSPHRASE, ROSTER, SCHEMA, survey_file
from vdp_chain.crypto.eddsa import SigningKey
from vdp_chain.crypto.status_list import StatusList
from vdp_chain.protocol.identity.link import invitation_link
from vdp_chain.protocol.identity.refresh import refresh_token
from vdp_chain.protocol.identity.succession import Succession
from vdp_chain.wallet.records.store import WalletStore

ANN, BOB = ROSTER[:2]
PARTY = SCHEMA.index_of("party")
LONGER = longer(SCHEMA, party=["Green"])
GREEN = len(SCHEMA.attributes["party"].options)
#: It is free the second time, unless its noise is drawn again.
REPEATED = {
    "eligibility": None,
    "questions": [{"text": "Party?", "attribute": "party", "epsilon": 1, "repeat": "same-answer"}],
}


@pytest.fixture
def server(world, tmp_path):
    with enrolling(world.chain, world.issuer, tmp_path) as url:
        yield url


@pytest.fixture
def wallet(world, server, tmp_path):
    """Ann's, in the home of the `command` fixture."""
    (invitation,) = world.issuer.invite([ANN])
    made = vdp.Wallet(tmp_path / "home", PASSPHRASE, prover=world.prover)
    vdp.enrol(made, world.chain, invitation_link(server, world.issuer.id, invitation.code))
    world.publish()
    return made


def change(world, *roster):
    changes = world.issuer.sync(roster)
    world.publish()
    return changes


def review(world, wallet, survey):
    return wallet.review(world.chain, survey, min_crowd=1)


def test_changed_values_are_confirmed_and_both_credentials_answer(
    world, wallet, command, tmp_path, caplog
):
    caplog.set_level(logging.DEBUG)
    first, second = world.open_survey(**REPEATED), world.open_survey(**REPEATED)
    wallet.backup(tmp_path / "old.json")
    assert change(world, a_year_older(ANN)).invitations == []
    third = world.open_survey(**REPEATED)
    found = review(world, wallet, third)
    assert (found.obstacle.code, found.may_need_refresh) == ("credential-revoked", True)
    assert "vdp wallet refresh" in command("wallet", "status").out

    unconfirmed = command("wallet", "refresh")
    assert unconfirmed.status == 1
    assert "values for age right" in unconfirmed.err
    assert "37" not in unconfirmed.err
    (declined,) = wallet.refresh(world.chain, lambda _: False)
    assert (declined.outcome, declined.credential.standing) == ("declined", "revoked")
    (kept,) = command.ok("wallet", "refresh", "--yes")["credentials"]
    assert (kept["outcome"], kept["status"]) == ("renewed", "valid")
    assert kept["changes"] == [{"attribute": "age", "before": 36, "after": 37}]
    assert command.ok("wallet", "refresh")["credentials"][0]["outcome"] == "unchanged"

    responses = [world.answer(wallet, first)]
    cost = review(world, wallet, third).cost
    assert (review(world, wallet, second).cost, cost > 0) == (0, True)
    responses.append(world.answer(wallet, third))
    assert [world.submit(each).accepted for each in responses] == [1, 1]

    # A backup from before the change needs nothing but itself, and undercounts nothing.
    copy = vdp.Wallet(world.new_home(), PASSPHRASE)
    copy.restore(tmp_path / "old.json")
    assert copy.refresh(world.chain, lambda _: True)[0].credential.values["age"] == 37
    assert copy.status(world.chain).budget.spent == wallet.budget().spent
    assert [spent for _, spent in copy.budget().spent] == [2 * cost]
    (holding,) = WalletStore(tmp_path / "home", PASSPHRASE).read().holdings
    assert refresh_token(holding.secret)[2:] not in caplog.text


def test_answering_follows_a_longer_schema_and_the_budget_carries_on(
    world, wallet, command, tmp_path
):
    old_id, first = world.issuer.id, world.open_survey()
    world.submit(world.answer(wallet, first))
    ((_, spent),) = wallet.budget().spent
    world.issuer.extend(LONGER, world.account)
    change(world, with_code(ANN, PARTY, GREEN))
    second = world.open_survey(**REPEATED)
    found = review(world, wallet, second)
    assert (found.obstacle.code, found.may_need_refresh) == ("no-credential", True)
    assert found.budget_left == 20 - spent

    flags = ("--direct", "--yes", "--min-crowd", 1, "--accept", "same-answer")
    assert command.ok("wallet", "answer", second, *flags)["status"] == "counted"
    status = command.ok("wallet", "status")
    (held,), (budget,) = status["credentials"], status["issuers"]
    assert (held["issuer"], held["attributes"]["party"]) == (world.issuer.id, "Green")
    assert budget["spent"] == pytest.approx(float(spent) + 1)
    assert [each.survey for each in wallet.rewards(world.chain)] == [first, second]

    draft = world.surveyor.draft(survey_file(**REPEATED), old_id)
    assert review(world, wallet, world.surveyor.open(draft).survey).obstacle.code == "newer-value"

    told = command.ok("wallet", "disclosures")["disclosures"]
    assert [(each["survey"], each["issuer"]) for each in told if each["about"] == "party"] == [
        (first, old_id),
        (second, world.issuer.id),
    ]
    assert [each["epsilon"] for each in told if each["source"] == "eligibility"] == [None]
    assert sum(each["epsilon"] or 0 for each in told) == pytest.approx(budget["spent"])
    assert "with no noise" in command("wallet", "disclosures").out


def test_a_wallet_that_enrolled_by_file_follows_by_file_and_is_invited_as_before(
    world, command, tmp_path
):
    (wallet,), file = world.enrol([ANN]), tmp_path / "succession.json"
    world.issuer.extend(LONGER, world.account)
    world.issuer.successions().save(file)
    survey, refresh = world.open_survey(), ("wallet", "refresh", "--home", wallet.home)
    assert command.ok(*refresh)["credentials"][0]["outcome"] == "by-invitation"
    assert command.ok(*refresh, "--file", file)["followed"] == [world.issuer.id]
    assert review(world, wallet, survey).obstacle is None
    assert change(world, a_year_older(ANN)).invited == [ANN.id]


def test_only_a_signed_succession_to_a_longer_schema_is_followed(world, wallet):
    registry, key, own = world.chain.registry, world.issuer._keys.signing, world.issuer.ref
    stranger, shorter = SigningKey(bytes(32)), registry.registration(own.id).schema_hash
    shuffled = vdp.Schema(name="Test", attributes=dict(reversed(LONGER.attributes.items())))

    def step(signer=key, registered=key, schema=LONGER, before=shorter, after=None):
        entry = registry.registered_in(world.send(registry.register(registered.public_key, schema)))
        after = after or registry.registration(entry).schema_hash
        return Succession.signed(signer, own, before, entry, after)

    genuine = step()
    for forged in (
        step(signer=stranger),
        step(signer=stranger, registered=stranger),
        step(registered=stranger),
        step(schema=shuffled),
        step(before="0x" + "0" * 64),
        step(after=shorter),
        genuine.model_copy(update={"successor": step().successor}),
        Succession.signed(key, own, shorter, 99, shorter),
    ):
        with refused("invalid-succession"):
            wallet.follow(world.chain, vdp.Successions(steps=(forged,)))
    assert wallet.status(world.chain).credentials[0].issuer == own
    assert wallet.follow(world.chain, vdp.Successions(steps=(genuine,))) == [genuine.successor]


def test_a_replaced_wallet_is_told_and_a_moved_server_is_kept(world, wallet, command, tmp_path):
    change(world, a_year_older(ANN))
    with enrolling(world.chain, world.issuer, tmp_path / "moved") as moved:
        command.ok("wallet", "refresh", "--yes", "--url", moved)
        world.issuer.reinvite(ANN.id)
        assert "new invitation" in command.refused("wallet", "refresh")["message"]
    assert command.refused("wallet", "refresh")["code"] == "issuer-unreachable"


def test_a_token_goes_to_no_other_issuers_server(world, wallet, server):
    other = vdp.Issuer.create(world.new_home(), world.chain, PASSPHRASE, world.account, SCHEMA)
    with contextlib.closing(other):
        request = wallet.request(world.chain, other.id, other.invite([BOB])[0].code)
        wallet.import_credential(world.chain, other.issue(request))
    with refused("wrong-issuer", "--issuer"):
        wallet.refresh(world.chain, lambda _: True, url=server)


def test_changes_are_shown_against_the_last_credential_and_not_an_expired_one(
    world, wallet, monkeypatch
):
    monkeypatch.setattr("vdp_chain.issuer.days._CLOCK_SECONDS", 0)
    for person, ages in ((a_year_older(ANN), (36, 37)), (ANN, (37, 36))):
        world.pass_time(3 * 365 * 86_400)
        change(world, person)
        assert wallet.refresh(world.chain, lambda _: True)[0].changes == (("age", *ages),)


def test_a_value_that_the_schema_doesnt_name_isnt_kept(world, wallet, monkeypatch):
    world.issuer.extend(longer(SCHEMA, remote={"type": "yes-no"}), world.account)
    change(world, with_code(ANN, len(SCHEMA.attributes), 1))
    with monkeypatch.context() as withheld:
        withheld.setattr(world.issuer, "successions", lambda: vdp.Successions(steps=()))
        assert wallet.refresh(world.chain, lambda _: True)[0].failure.code == "invalid-credential"
    assert wallet.refresh(world.chain, lambda _: True)[0].changes == (("remote", None, True),)


def test_a_link_whose_reply_was_lost_still_works_after_a_change(world, server, monkeypatch):
    link = invitation_link(server, world.issuer.id, world.issuer.invite([ANN])[0].code)
    wallet = vdp.Wallet(world.new_home(), PASSPHRASE)
    with monkeypatch.context() as lost:
        lost.setattr(wallet, "import_credential", lambda *_, **__: None)
        vdp.enrol(wallet, world.chain, link)
    assert change(world, a_year_older(ANN)).invitations == []
    assert vdp.enrol(wallet, world.chain, link).values["age"] == 37


@pytest.mark.parametrize("is_false_first", [False, True])
def test_a_link_to_another_server_gets_no_token(
    world, server, tmp_path, monkeypatch, is_false_first
):
    """Nor the commitment, with which it could repeat the request at the real server."""
    wallet, (invitation,) = vdp.Wallet(world.new_home(), PASSPHRASE), world.issuer.invite([ANN])
    link, seen = invitation_link(server, 1, invitation.code), []

    def unknown_code(request, *_):
        seen.append(request)
        raise vdp.VdpError("unknown-code", "No such code.")

    def try_twice(other):
        for _ in range(2):
            with monkeypatch.context() as hostile, refused("issuer-refused"):
                hostile.setattr(world.issuer, "issue", unknown_code)
                hostile.setattr(world.issuer, "refresh", unknown_code)
                vdp.enrol(wallet, world.chain, invitation_link(other, 1, invitation.code))

    with enrolling(world.chain, world.issuer, tmp_path / "other") as other:
        if is_false_first:
            try_twice(other)
        with monkeypatch.context() as lost:
            lost.setattr(wallet, "import_credential", lambda *_, **__: None)
            vdp.enrol(wallet, world.chain, link)
        try_twice(other)
    change(world, a_year_older(ANN))
    assert vdp.enrol(wallet, world.chain, link).values["age"] == 37
    signed = world.issuer.export(ANN.id).serials[-1].credential
    assert seen and signed.commitment not in {each.commitment for each in seen}


@pytest.mark.parametrize("by_link", [True, False])
def test_a_spent_link_to_another_server_gets_no_request(world, server, tmp_path, by_link):
    wallet, (invitation,) = vdp.Wallet(world.new_home(), PASSPHRASE), world.issuer.invite([ANN])
    if by_link:
        held = vdp.enrol(wallet, world.chain, invitation_link(server, 1, invitation.code))
    else:
        credential = world.issuer.issue(wallet.request(world.chain, 1, invitation.code))
        held = wallet.import_credential(world.chain, credential)
    with enrolling(world.chain, None, tmp_path / "other") as stopped:
        link = invitation_link(stopped, 1, invitation.code)
    assert vdp.enrol(wallet, world.chain, link) == held


def test_a_spent_link_works_for_its_wallet_until_the_member_is_revoked(world, server):
    link = invitation_link(server, 1, world.issuer.invite([ANN])[0].code)
    wallet = vdp.Wallet(world.new_home(), PASSPHRASE)
    vdp.enrol(wallet, world.chain, link)
    change(world, a_year_older(ANN))
    assert vdp.enrol(wallet, world.chain, link).values["age"] == 36
    world.issuer.revoke([ANN.id])
    with refused("issuer-refused", "the membership has ended"):
        vdp.enrol(wallet, world.chain, link)


def test_a_revoked_member_who_enrolled_by_file_is_told_that_it_has_ended(world, server):
    (invitation,) = world.issuer.invite([ANN])
    wallet = world.wallet_for(invitation)
    world.issuer.revoke([ANN.id])
    world.publish()
    with refused("credential-revoked", "has ended"):
        vdp.enrol(wallet, world.chain, invitation_link(server, 1, invitation.code))


def test_a_new_account_takes_over_from_a_thief_and_the_wallet_follows(world, wallet, command):
    issuer, registry, heir = world.issuer, world.chain.registry, world.funded_account()
    issuer.invite([BOB], reserve=True)
    world.publish()
    honest, first = world.open_survey(), issuer.id
    world.send(registry.publish(registry.state(first), StatusList(500), ()))
    padded = world.open_survey()
    with refused("issuer-behind", "replace-publisher"):
        world.publish()
    with refused("already-publisher"):
        issuer.replace_publisher(world.account)

    as_heir = {"VDP_HOME": world.issuer_home, "VDP_PRIVATE_KEY": heir.key.hex()}
    for _ in range(2):
        done = command.ok("issuer", "replace-publisher", **as_heir)
        assert (done["predecessor"], done["issuer"], done["crowd"]) == (first, first + 1, 2)
    issuer.sync([ANN, ROSTER[2]], reserve=True)
    assert (len(issuer.publish(heir).transactions), issuer.live_entries) == (1, [first + 1])
    later = world.open_survey()

    assert wallet.refresh(world.chain, lambda _: True)[0].followed == (first + 1,)
    found = [wallet.review(world.chain, each, min_crowd=1) for each in (honest, padded, later)]
    assert [each.obstacle and each.obstacle.code for each in found] == [
        None,
        "wrong-status-root",
        None,
    ]
    assert world.submit(world.answer(wallet, later)).gas_used > 0
    assert issuer.recover(0) == 2 + 1
