"""Enrolling over HTTP."""

import logging
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

import vdp_chain as vdp
from tests.support.checks import refused
from tests.support.issuing import enrolling, invitations_in, request_for
from tests.support.world import PASSPHRASE, ROSTER, survey_file
from vdp_chain.chain.service import Service
from vdp_chain.protocol.identity.credential import new_code
from vdp_chain.protocol.identity.link import LinkedSurvey, invitation_link, parse_link
from vdp_chain.web.routes import enrolment as enrol_routes

CODE = "01234-56789-ABCDE-FGHJK"
LINK = f"https://vdp.example.org/panel/wallet#issuer=7&code={CODE}"


@pytest.fixture
def server(issuer, shared_world, tmp_path, monkeypatch):
    # No allowance comes back during a test, however slowly that runs.
    monkeypatch.setattr(enrol_routes, "REFUSALS_A_SECOND", 1e-6)
    with enrolling(shared_world.chain, issuer, tmp_path) as url:
        yield url


def post(server, request):
    return requests.post(f"{server}/api/v1/enrol", json=request.to_json(), timeout=60)


def test_a_link_enrols_one_wallet(issuer, server, command, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    issuer.invite(ROSTER[:1], out=tmp_path / "codes.csv", url=server)
    (row,) = invitations_in(tmp_path / "codes.csv")
    held = command.ok("wallet", "enrol", row["link"], "--home", tmp_path / "ann")
    assert (held["status"], held["attributes"]["age"]) == ("unpublished", 36)
    assert command.ok("wallet", "enrol", "--home", tmp_path / "ann", stdin=row["link"]) == held
    thief = command.refused("wallet", "enrol", row["link"], "--home", tmp_path / "thief")
    assert "already used" in thief["message"]
    assert row["code"] not in caplog.text + thief["message"]
    assert issuer.status().issued == 1


def test_a_second_persons_link_is_asked_about_first(issuer, server, command, monkeypatch):
    own, theirs = (
        invitation_link(server, issuer.id, each.code) for each in issuer.invite(ROSTER[:2])
    )
    for _ in range(2):
        assert "one person only" not in command("wallet", "enrol", own).err
    with monkeypatch.context() as patch:
        patch.setattr("vdp_chain.cli.runtime.terminal._has_keyboard", lambda: True)
        assert command.refused("wallet", "enrol", theirs, stdin="n\n")["code"] == "not-confirmed"
    assert issuer.status().issued == 1
    in_a_script = command("wallet", "enrol", theirs)
    assert (in_a_script.status, "one person only" in in_a_script.err) == (0, True)


def test_a_used_link_works_again_once_the_backup_is_restored(
    issuer, server, shared_world, tmp_path
):
    link = invitation_link(server, issuer.id, issuer.invite(ROSTER[:1])[0].code)
    old, new = (vdp.Wallet(tmp_path / name, PASSPHRASE) for name in ("old", "new"))
    held = vdp.enrol(old, shared_world.chain, link)
    with refused("issuer-refused", "already used"):
        vdp.enrol(new, shared_world.chain, link)
    old.backup(tmp_path / "backup.json")
    new.restore(tmp_path / "backup.json")
    assert vdp.enrol(new, shared_world.chain, link) == held


def test_a_lost_reply_is_fetched_again(issuer, server, shared_world, tmp_path, monkeypatch):
    link = invitation_link(server, issuer.id, issuer.invite(ROSTER[:1])[0].code)
    send = Service.request

    def lose_the_reply(*arguments):
        send(*arguments)
        raise vdp.VdpError("issuer-unreachable", "The connection broke.")

    with monkeypatch.context() as patch, refused("issuer-unreachable"):
        patch.setattr(Service, "request", lose_the_reply)
        vdp.enrol(vdp.Wallet(tmp_path / "ann", PASSPHRASE), shared_world.chain, link)
    assert issuer.status().issued == 1
    held = vdp.enrol(vdp.Wallet(tmp_path / "ann", PASSPHRASE), shared_world.chain, link)
    assert (held.standing, issuer.status().issued) == ("unpublished", 1)


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"attributes": [1] * 16}, "invalid-credential"),
        ({"commitment": "1"}, "issuer-refused"),
        ({"signature": None}, "issuer-refused"),
    ],
)
def test_a_false_reply_isnt_kept(issuer, server, shared_world, tmp_path, monkeypatch, change, code):
    link = invitation_link(server, issuer.id, issuer.invite(ROSTER[:1])[0].code)
    wallet, send = vdp.Wallet(tmp_path / "ann", PASSPHRASE), Service.request

    def altered(service, route, body=None):
        return send(service, route, body) | (change if body else {})

    monkeypatch.setattr(Service, "request", altered)
    with refused(code):
        vdp.enrol(wallet, shared_world.chain, link)
    assert wallet.status(shared_world.chain).credentials[0].standing == "requested"


def test_guessing_is_limited_but_enrolling_isnt(issuer, server):
    most = enrol_routes.REFUSALS_AT_ONCE
    *many, last = issuer.invite(ROSTER[: most + 6])
    assert {post(server, request_for(issuer, each.code)).status_code for each in many} == {200}
    guesses = [post(server, request_for(issuer, new_code())) for _ in range(most + 1)]
    codes = [reply.json()["error"]["code"] for reply in guesses]
    assert codes == ["unknown-code"] * most + ["rate-limited"]
    assert post(server, request_for(issuer, last.code)).status_code == 200
    assert post(server, request_for(issuer, new_code())).status_code == 429


def test_a_crowd_at_one_address_enrols_at_once_among_bad_requests(issuer, server):
    valid = [request_for(issuer, each.code) for each in issuer.invite(ROSTER[:60])]
    for _ in range(enrol_routes.REFUSALS_AT_ONCE):
        requests.post(f"{server}/api/v1/enrol", data="[", timeout=60)
    wrong = [request_for(issuer, new_code()) for _ in range(30)]
    with ThreadPoolExecutor(90) as crowd:
        statuses = list(crowd.map(lambda each: post(server, each).status_code, wrong + valid))
    assert sorted(statuses[:30]) == [403] * 20 + [429] * 10
    assert statuses[30:] == [200] * 60


def test_the_servers_own_failures_count_against_nobody(issuer, server, monkeypatch):
    def fail(*_):
        raise vdp.VdpError("database-error", "The disk failed.")

    request = request_for(issuer, issuer.invite(ROSTER[:1])[0].code)
    with monkeypatch.context() as patch:
        patch.setattr(issuer, "issue", fail)
        tries = range(enrol_routes.REFUSALS_AT_ONCE + 1)
        assert {post(server, request).status_code for _ in tries} == {503}
    assert post(server, request).status_code == 200
    assert post(server, request_for(issuer, new_code())).status_code == 403


def test_replies_are_the_same_and_never_cached(issuer, server):
    request = request_for(issuer, issuer.invite(ROSTER[:1])[0].code)
    first, second = post(server, request), post(server, request)
    assert vdp.Credential.from_bytes(first.content) == vdp.Credential.from_bytes(second.content)
    assert first.headers["Cache-Control"] == "no-store"
    nonsense = requests.post(f"{server}/api/v1/enrol", data="[", timeout=60)
    assert (nonsense.status_code, nonsense.json()["error"]["code"]) == (400, "damaged-file")


@pytest.mark.parametrize(
    "text",
    [LINK, f" <{LINK}>\r\n", LINK + ".", LINK.replace("&", "&amp;"), LINK.replace("&", "%26")],
)
def test_a_link_survives_mail_programs(text):
    link = parse_link(text)
    assert (link.server, link.issuer, link.code) == ("https://vdp.example.org/panel", 7, CODE)


@pytest.mark.parametrize(
    ("ending", "survey"),
    [
        ("", None),
        ("&survey=12", 12),
        ("&amp;survey=12.", 12),
        ("&survey=", None),
        ("&survey=0", None),
        ("&survey=1e3", None),
        ("&survey=" + "9" * 5000, None),
        ("&survey=1&survey=2", None),
    ],
    ids=range(8),
)
def test_a_link_enrols_whatever_it_says_of_a_survey(ending, survey):
    link = parse_link(LINK + ending)
    assert (link.issuer, link.code, link.survey) == (7, CODE, survey)


def test_a_link_to_another_deployments_survey_doesnt_lead_to_this_ones(
    issuer, server, command, tmp_path
):
    elsewhere = LinkedSurvey(1, "0x" + "ab" * 20, "0x" + "cd" * 20)
    link = invitation_link(server, issuer.id, issuer.invite(ROSTER[:1])[0].code, elsewhere)
    outcome = command("wallet", "enrol", link, "--home", tmp_path / "ann", "--json")
    assert (outcome.json["survey"], "another deployment" in outcome.err) == (None, True)


def test_a_link_to_a_survey_that_hasnt_opened_still_enrols(issuer, server, command, tmp_path):
    issuer.invite(ROSTER[:1], out=tmp_path / "codes.csv", url=server, survey=99)
    (row,) = invitations_in(tmp_path / "codes.csv")
    outcome = command("wallet", "enrol", row["link"], "--home", tmp_path / "ann")
    assert (outcome.status, issuer.status().issued) == (0, 1)
    assert "survey 99, but its surveyor hasn't opened" in outcome.err


def test_a_link_leads_only_to_its_own_surveyors_survey(
    issuer, server, shared_world, command, tmp_path
):
    world, chain = shared_world, shared_world.chain
    own, stranger = world.funded_account(), world.funded_account()
    issuer.invite(ROSTER[:4], reserve=True)
    issuer.publish(world.account)

    def link_for(person, *options):
        reinvite = ("issuer", "reinvite", ROSTER[person].id, "--url", server, "--survey")
        return command.ok(*reinvite, *options)["link"]

    def opened_by(account):
        surveyor = vdp.Surveyor(chain, account)
        return surveyor.open(surveyor.draft(survey_file(), issuer.id)).survey

    named, by_default = link_for(0, "next", "--surveyor", own.address), link_for(1, "next")
    as_released = re.sub("&surveyor=[^&]+", "", link_for(2, "next"))
    links, before = (named, by_default, as_released), world.snapshot()
    taken = opened_by(stranger)
    for number, link in enumerate(links):
        enrolled = command.ok("wallet", "enrol", link, "--home", tmp_path / f"wallet-{number}")
        assert (enrolled["status"], enrolled["survey"]) == ("valid", None)
    with refused("wrong-surveyor", stranger.address):
        issuer.reinvite(ROSTER[3].id, url=server, survey=taken, surveyor=own.address)
    assert vdp.linked_survey(chain, link_for(3, taken)) == taken

    for account, leading in ((own, [named]), (world.account, [by_default, as_released])):
        world.revert(before)
        before = world.snapshot()
        assert opened_by(account) == taken
        assert [link for link in links if vdp.linked_survey(chain, link) == taken] == leading


def test_no_link_is_made_to_a_server_without_tls(issuer):
    with refused("invalid-url", "https"):
        issuer.invite(ROSTER[:1], url="http://members.example.org")
    assert issuer.status().people == 0


@pytest.mark.parametrize(
    "text",
    [
        LINK.partition("&")[0],
        LINK[:-1],
        CODE,
        LINK.replace("https", "ftp"),
        LINK.replace("=7", "=0"),
    ],
)
def test_a_broken_link_is_refused_without_repeating_it(text):
    with pytest.raises(vdp.VdpError, match="put quotes round it") as caught:
        parse_link(text)
    assert CODE[:5] not in caught.value.message
