"""Registering, inviting and signing."""

import contextlib
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

import vdp_chain as vdp
from tests.support.checks import refused
from tests.support.issuing import a_year_older, invitations_in, redeem, request_for
from tests.support.world import PASSPHRASE, ROSTER, SCHEMA
from vdp_chain.issuer import registration, serials
from vdp_chain.protocol.identity.credential import new_code
from vdp_chain.protocol.values import day_of
from vdp_chain.roster.reader import Person


def test_a_credential_holds_the_rosters_values_under_the_registered_key(issuer, shared_world):
    today = day_of(shared_world.node.now())
    credentials = redeem(issuer, issuer.invite(ROSTER[:3]))
    key = shared_world.chain.registry.registration(issuer.id).key
    for serial, person in enumerate(ROSTER[:3]):
        credential = credentials[person.id]
        assert (credential.serial, credential.attributes) == (serial, person.codes)
        assert credential.is_signed_by(key)
        assert credential.expiry_day - today in (5 * 365, 5 * 365 + 1)
    assert len({credential.salt for credential in credentials.values()}) == 3


def test_a_code_is_good_for_one_credential(issuer):
    (invitation,) = issuer.invite(ROSTER[:1])
    request = request_for(issuer, invitation.code.lower().replace("-", " "))
    assert issuer.issue(request) == issuer.issue(request)
    with refused("code-used"):
        issuer.issue(request_for(issuer, invitation.code))
    with refused("unknown-code"):
        issuer.issue(request_for(issuer, new_code()))
    assert issuer.status().issued == 1


def test_a_commitment_is_good_for_one_person(issuer):
    first, second = issuer.invite(ROSTER[:2], reserve=True)
    request = request_for(issuer, first.code)
    issuer.issue(request)
    borrowed = request.model_copy(update={"code": second.code})
    with refused("duplicate-credential"):
        issuer.issue(borrowed)
    # A survey may have frozen both serials before this.
    issuer.revoke([first.id])
    with refused("duplicate-credential"):
        issuer.issue(borrowed)
    assert redeem(issuer, [second])[second.id].serial < 2


def test_a_request_for_another_issuer_leaves_the_code_unused(issuer, shared_world):
    (invitation,) = issuer.invite(ROSTER[:1])
    with refused("wrong-issuer"):
        issuer.issue(request_for(shared_world.issuer, invitation.code))
    assert issuer.status().waiting == 1


def test_racing_requests_get_one_credential_each_and_no_serial_twice(issuer, shared_world, home):
    requests = [request_for(issuer, i.code) for i in issuer.invite(ROSTER[:10]) for _ in range(4)]
    with (
        contextlib.closing(vdp.Issuer(home, shared_world.chain, PASSPHRASE)) as twin,
        ThreadPoolExecutor(8) as pool,
    ):
        outcomes = pool.map(lambda n: (issuer, twin)[n % 2].issue_all([requests[n]])[0], range(40))
        serials = [each.serial for each in outcomes if isinstance(each, vdp.Credential)]
    assert sorted(serials) == list(range(10))


def test_the_home_holds_no_code_and_no_value(issuer, home):
    invitations = issuer.invite(ROSTER[:5])
    credential = redeem(issuer, invitations[:1])[ROSTER[0].id]
    files = [path for path in home.rglob("*") if path.is_file()]
    stored = b"".join(path.read_bytes() for path in files)
    assert ROSTER[0].id.encode() in stored
    codes = b"".join(code.to_bytes(4) for code in ROSTER[0].codes)
    assert credential.commitment.to_bytes(32) not in stored
    for secret in (codes, str(credential.salt).encode(), *(i.code.encode() for i in invitations)):
        assert secret not in stored
    assert {stat.S_IMODE(path.stat().st_mode) for path in files} == {0o600}


def test_the_invitations_file(issuer, tmp_path):
    out, hostile = tmp_path / "codes.csv", Person('=HYPERLINK("x"),y', ROSTER[0].codes)
    first, _ = issuer.invite([ROSTER[0], hostile], out=out, url="https://vdp.example.org/")
    rows = invitations_in(out)
    link = f"https://vdp.example.org/wallet#issuer={issuer.id}&code={first.code}"
    assert rows[0] == {"id": "P0001", "code": first.code, "link": link}
    assert rows[1]["id"] == "'" + hostile.id
    assert stat.S_IMODE(out.stat().st_mode) == 0o600

    with refused("file-exists"):
        issuer.invite(ROSTER[:2], out=out)
    assert invitations_in(out) == rows


def test_inviting_again_leaves_known_people_alone(issuer):
    first = issuer.invite(ROSTER[:2])
    again = issuer.invite([a_year_older(ROSTER[0]), *ROSTER[1:3]])
    assert [each.id for each in again] == ["P0003"]
    assert redeem(issuer, first)["P0001"].attributes == ROSTER[0].codes
    with refused("nobody-new"):
        issuer.invite(ROSTER[:3])


def test_a_refused_invitation_stores_nobody(issuer, tmp_path):
    (tmp_path / "file").touch()
    with refused("unwritable-file"):
        issuer.invite(ROSTER[:2], out=tmp_path / "file" / "codes.csv")
    with refused("invalid-url"):
        issuer.invite(ROSTER[:2], out=tmp_path / "codes.csv", url="vdp.example.org")
    with refused("invalid-roster", "Two people"):
        issuer.invite([ROSTER[0], a_year_older(ROSTER[0])])
    assert issuer.status().people == 0


def test_a_full_issuer_says_so(issuer, monkeypatch):
    monkeypatch.setattr(serials, "CAPACITY", 1)
    with refused("issuer-full"):
        redeem(issuer, issuer.invite(ROSTER[:2]))
    assert issuer.status().issued == 1


def test_opening_an_issuer(issuer, shared_world, home, tmp_path):
    world = shared_world
    with refused("no-issuer"):
        vdp.Issuer(tmp_path / "empty", world.chain)
    with refused("wrong-passphrase"):
        vdp.Issuer(home, world.chain, "another")
    with refused("issuer-exists"):
        vdp.Issuer.create(home, world.chain, PASSPHRASE, world.account, SCHEMA)
    with refused("wrong-deployment"):
        vdp.Issuer(home, vdp.Chain(world.node, vdp.deploy(world.node, world.account)))
    with contextlib.closing(vdp.Issuer(home, world.chain)) as locked, refused("no-passphrase"):
        locked.invite(ROSTER[:1])
    shutil.copy(world.issuer_home / "issuer/key.json", home / "issuer")
    with refused("wrong-file", "another issuer's key"):
        vdp.Issuer(home, world.chain, PASSPHRASE)


def test_an_interrupted_registration_is_finished_and_not_repeated(shared_world, home, monkeypatch):
    world = shared_world
    create = (home, world.chain, PASSPHRASE, world.account, SCHEMA)

    def stop(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        # By now the job has ended, so only the chain has a record of it.
        patch.setattr(registration.identity, "insert", stop)
        vdp.Issuer.create(*create)
    registered = world.chain.registry.count()
    with contextlib.closing(vdp.Issuer.create(*create)) as issuer:
        assert issuer.id == registered == world.chain.registry.count()


def test_one_bad_request_file_doesnt_hold_up_the_others(issuer, command, tmp_path):
    good, bad, damaged = (tmp_path / f"{name}.json" for name in ("good", "bad", "damaged"))
    request_for(issuer, issuer.invite(ROSTER[:1])[0].code).save(good)
    request_for(issuer, new_code()).save(bad)
    damaged.write_text("{")
    message = command.refused("issuer", "issue", bad, damaged, good, "--out", tmp_path / "out")[
        "message"
    ]
    assert all(part in message for part in ("bad.json", "damaged.json", "The other 1 were issued"))
    assert vdp.Credential.load(tmp_path / "out/good.json").serial == 0
    assert command.refused("issuer", "issue", good, "--out", bad)["code"] == "unwritable-file"
    assert command.refused("issuer", "issue", good, "--out", tmp_path)["code"] == "name-clash"
