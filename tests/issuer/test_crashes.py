"""A process is killed at each point where disk and database could part. Running it again mends it."""

import signal

import pytest
import sqlalchemy

import vdp_chain as vdp
from tests.support.checks import refused
from tests.support.forked import Forked
from tests.support.issuing import Member, a_year_older, invitations_in, redeem, request_for
from tests.support.rosters import EXAMPLE_ROWS, csv_text
from tests.support.world import ROSTER
from vdp_chain.demo.run import EXAMPLE

pytestmark = pytest.mark.slow

KILLED_AT_COMMIT = """
import os, signal, sys
import sqlalchemy
from vdp_chain.cli.main import run

commit = sqlalchemy.Connection.commit

def die(connection):
    if sys.argv[1] == "after":
        commit(connection)
    os.kill(os.getpid(), signal.SIGKILL)

sqlalchemy.Connection.commit = die
run(sys.argv[2:])
"""


def interrupt_the_commit(patch, is_committed):
    commit = sqlalchemy.Connection.commit

    def interrupted(connection):
        if is_committed:
            commit(connection)
        raise KeyboardInterrupt

    patch.setattr(sqlalchemy.Connection, "commit", interrupted)


@pytest.fixture
def killed(command):
    def run(when, *arguments):
        environment = command.environment()
        with Forked(KILLED_AT_COMMIT, when, *arguments, environment=environment) as process:
            assert process.wait() == -signal.SIGKILL

    return run


@pytest.mark.parametrize("when", ["before", "after"])
def test_a_killed_sync_leaves_only_codes_that_work(issuer, command, killed, tmp_path, when):
    redeem(issuer, issuer.invite(ROSTER[:2]))
    roster, out = tmp_path / "roster.csv", tmp_path / "codes.csv"
    roster.write_text(csv_text([EXAMPLE_ROWS[0], *EXAMPLE_ROWS[2:5]]))
    sync = ("issuer", "sync", roster, "--out", out)
    killed(when, *sync)
    left_behind = invitations_in(out)

    if when == "before":
        assert (issuer.status().people, issuer.status().revoked) == (2, 0)
        command.ok(*sync)
        assert invitations_in(out) != left_behind
    else:
        assert command.refused(*sync)["code"] == "file-exists"
    serials = [issuer.issue(request_for(issuer, row["code"])).serial for row in invitations_in(out)]
    assert (serials, issuer.status().revoked) == ([2, 3], 1)


@pytest.mark.parametrize("when", ["before", "after"])
def test_a_killed_issue_loses_nothing_and_reuses_no_serial(issuer, command, killed, tmp_path, when):
    first, second = issuer.invite(ROSTER[:2])
    request, signed = tmp_path / "request.json", tmp_path / "signed"
    request_for(issuer, first.code).save(request)
    killed(when, "issuer", "issue", request, "--out", signed)
    assert not (signed / request.name).exists()

    other = redeem(issuer, [second])[second.id]
    command.ok("issuer", "issue", request, "--out", signed)
    assert {other.serial, vdp.Credential.load(signed / request.name).serial} == {0, 1}
    assert issuer.status().issued == 2


@pytest.mark.parametrize("when", ["before", "after"])
def test_a_killed_reservation_lists_each_person_once(issuer, command, killed, tmp_path, when):
    roster, out = tmp_path / "roster.csv", tmp_path / "codes.csv"
    roster.write_text(csv_text(EXAMPLE_ROWS[:4]))
    invite = ("issuer", "invite", roster, "--reserve", "--out", out)
    killed(when, *invite)
    if when == "before":
        assert issuer.status().issued == 0
        command.ok(*invite)
    else:
        assert command.refused(*invite)["code"] == "file-exists"
    serials = [issuer.issue(request_for(issuer, row["code"])).serial for row in invitations_in(out)]
    assert (sorted(serials), issuer.status().issued) == ([0, 1, 2], 3)


@pytest.mark.parametrize("when", ["before", "after"])
def test_a_killed_issue_lets_out_one_credential_for_a_reserved_serial(
    issuer, killed, tmp_path, when
):
    (invitation,) = issuer.invite(ROSTER[:1], reserve=True)
    first, second = (request_for(issuer, invitation.code) for _ in range(2))
    first.save(tmp_path / "request.json")
    killed(when, "issuer", "issue", tmp_path / "request.json", "--out", tmp_path / "signed")
    assert not (tmp_path / "signed/request.json").exists()

    winner, loser = (second, first) if when == "before" else (first, second)
    _, credential, _ = issuer.issue_all([second, winner, first])
    assert (credential.serial, credential.commitment) == (0, winner.commitment)
    with refused("code-used"):
        issuer.issue(loser)


@pytest.mark.parametrize("when", ["before", "after"])
def test_a_killed_extension_and_sync_leave_everyone_one_place(
    issuer, shared_world, command, killed, tmp_path, when
):
    """One person refreshes, and one has a reserved serial that they haven't used."""
    registry, (first, unused) = shared_world.chain.registry, issuer.invite(ROSTER[:2], reserve=True)
    member, schema, roster = (
        Member(issuer, first),
        tmp_path / "schema.toml",
        tmp_path / "roster.csv",
    )
    remote = '[attributes.remote]\ntype = "yes-no"\ndefault = true\n'
    schema.write_text((EXAMPLE / "schema.toml").read_text() + remote)
    roster.write_text(csv_text([[*EXAMPLE_ROWS[0], "remote"], *EXAMPLE_ROWS[1:3]]))
    registered = registry.count()

    for action in (("extend", schema), ("sync", roster, "--out", tmp_path / "none.csv")):
        killed(when, "issuer", *action)
        command.ok("issuer", *action)
    command.ok("issuer", "publish")
    assert issuer.entries[1:] == [registered + 1] == [registry.count()]
    held = [member.refresh(), issuer.issue(request_for(issuer, unused.code))]
    assert [issuer.schema.decode(each.attributes)["remote"] for each in held] == [True, True]
    for entry in issuer.entries:
        listed = shared_world.chain.issuer(entry).status
        assert (len(listed), [each.serial in listed for each in held]) == (2, [True, True])


@pytest.mark.parametrize("is_committed", [False, True])
def test_an_interrupted_refresh_lets_out_one_credential(issuer, monkeypatch, is_committed):
    member = Member(issuer, issuer.invite(ROSTER[:1])[0])
    issuer.sync([a_year_older(ROSTER[0])])
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        interrupt_the_commit(patch, is_committed)
        member.refresh()
    assert issuer.status().refreshing == (not is_committed)
    assert (member.refresh(), issuer.status().issued) == (member.refresh(), 2)


@pytest.mark.parametrize(("when", "left"), [("before", (2, 0)), ("after", (0, 7))])
def test_a_killed_recovery_is_whole_or_nothing(issuer, killed, when, left):
    issuer.invite(ROSTER[:2], reserve=True)
    killed(when, "issuer", "recover", "--margin", "5", "--yes")
    assert (issuer.status().reserved, issuer.status().revoked) == left


@pytest.mark.parametrize("is_committed", [False, True])
def test_ctrl_c_keeps_the_file_only_if_its_codes_were_stored(
    issuer, tmp_path, monkeypatch, is_committed
):
    out = tmp_path / "codes.csv"
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        interrupt_the_commit(patch, is_committed)
        issuer.invite(ROSTER[:1], out=out)
    assert (out.exists(), issuer.status().people) == (is_committed, is_committed)
