"""A restored or copied home signs nothing until it is recovered, and a moved one loses nothing."""

import contextlib
import shutil
import subprocess

import pytest
import requests

import vdp_chain as vdp
from tests.support.checks import refused
from tests.support.issuing import (
    Member,
    a_year_older,
    enrolling,
    longer,
    redeem,
    request_for,
    restore,
    stored_copy,
)
from tests.support.world import PASSPHRASE, ROSTER, SCHEMA, survey_file
from vdp_chain.issuer.copy_guard import GuardedDatabase
from vdp_chain.issuer.recovery import ROOM_FOR_NEWCOMERS

ANN, BOB, CAT, DAN = ROSTER[:4]
_TAR, _DATABASE = "tar -czf backup.tar.gz home", "cp home/issuer/issuer.db backup.db"
#: How a backup is made, and how it is put back at the same path.
WAYS = {
    "untar over": (_TAR, "tar -xzf backup.tar.gz"),
    "untar in place of": (_TAR, "rm -r home && tar -xzf backup.tar.gz"),
    "cp -a over": ("cp -a home backup", "cp -a backup/. home"),
    "cp -a in place of": ("cp -a home backup", "rm -r home && mv backup home"),
    # So does `rsync --inplace`, which leaves the anchor and the database's inode as they were.
    "only the files that differ": (
        "cp -a home backup",
        'cd backup && for f in issuer/*; do cmp -s "$f" "../home/$f" || cp -a "$f" "../home/$f"; done',
    ),
    "database overwritten": (_DATABASE, "cp backup.db home/issuer/issuer.db"),
    "database replaced": (_DATABASE, "mv backup.db home/issuer/issuer.db"),
}


@pytest.fixture
def shell(tmp_path):
    return lambda line: subprocess.run(["sh", "-c", line], cwd=tmp_path, check=True)


@pytest.fixture
def opened(shared_world):
    return lambda home: contextlib.closing(vdp.Issuer(home, shared_world.chain, PASSPHRASE))


@pytest.mark.parametrize("way", WAYS)
def test_a_spent_link_never_works_again(issuer, home, shell, opened, way):
    back_up, put_back = WAYS[way]
    (link,) = issuer.invite([ANN], reserve=True)
    issuer.close()
    shell(back_up)
    first = redeem(issuer, [link])[ANN.id]
    issuer.close()
    shell(put_back)
    with opened(home) as restored:
        with refused("issuer-behind", "vdp issuer recover"):
            redeem(restored, [link])
        restored.recover(0)
        with refused("unknown-code"):
            redeem(restored, [link])
        again = redeem(restored, restored.sync([ANN], reserve=True).invitations)[ANN.id]
    assert again.serial > first.serial


@pytest.mark.parametrize("way", WAYS)
def test_a_running_server_stops_signing(issuer, shared_world, shell, tmp_path, way):
    back_up, put_back = WAYS[way]
    (link,) = issuer.invite([ANN], reserve=True)
    with enrolling(shared_world.chain, issuer, tmp_path) as url:

        def enrol():
            body = request_for(issuer, link.code).to_json()
            return requests.post(f"{url}/api/v1/enrol", json=body, timeout=60).status_code

        shell(back_up)
        assert enrol() == 200
        shell(put_back)
        assert enrol() == 503


def test_a_copy_changes_nothing_and_the_original_goes_on(
    issuer, shared_world, home, opened, tmp_path
):
    world, (first, second) = shared_world, issuer.invite([ANN, BOB], reserve=True)
    ann, nonce = Member(issuer, first), shared_world.nonce()
    issuer.sync([a_year_older(ANN), BOB])
    with opened(shutil.copytree(home, tmp_path / "copy")) as copy:
        for change in (
            lambda: redeem(copy, [second]),
            lambda: copy.refresh(ann.request),
            lambda: copy.invite([CAT]),
            lambda: copy.reinvite(BOB.id),
            lambda: copy.publish(world.account),
            lambda: copy.extend(longer(SCHEMA, party=["Green"]), world.account),
            lambda: copy.move(vdp.Issuer.prepare_move(tmp_path / "new")),
            lambda: enrolling(world.chain, copy, tmp_path).__enter__(),
        ):
            with refused("issuer-behind"):
                change()
        assert (copy.status(), world.nonce()) == (issuer.status(), nonce)
    assert list(redeem(issuer, [second])) == [BOB.id]


def test_a_database_from_before_the_guard_is_adopted_only_in_a_home_from_then(
    issuer, home, opened, tmp_path
):
    links = issuer.invite([ANN])
    earlier = stored_copy(home)
    earlier.executescript("DROP TABLE custody; UPDATE format_versions SET version = 3")
    restore(earlier, home)
    issuer.close()
    with opened(home) as restored, refused("issuer-behind"):
        redeem(restored, links)
    later_files = shutil.ignore_patterns("anchor-*", "changes*")
    restore(earlier, old := shutil.copytree(home, tmp_path / "old", ignore=later_files))
    with opened(old) as upgraded:
        assert list(redeem(upgraded, links)) == [ANN.id]


def test_neither_a_crash_nor_a_rename_nor_a_backup_stops_the_original(
    issuer, home, opened, shell, monkeypatch
):
    links = issuer.invite([ANN, BOB])
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(GuardedDatabase, "_record", lambda *_: 1 / 0)
        redeem(issuer, links[:1])
    issuer.close()
    shell(f"{_TAR} && mv home renamed")
    with opened(home.with_name("renamed")) as renamed:
        assert redeem(renamed, links[1:])[BOB.id].serial == 1


def test_a_planned_move_keeps_every_link_and_happens_once(issuer, home, command, opened, shell):
    links, new = issuer.invite([ANN, BOB], reserve=True), home.with_name("new")
    assert command.refused("issuer", "prepare-move")["code"] == "issuer-exists"
    place = command.ok("issuer", "prepare-move", "--home", new)["place"]
    assert command.refused("issuer", "move", place[:-1], "--yes")["code"] == "invalid-place"
    for _ in range(2):
        command.ok("issuer", "move", place, "--yes")
    with refused("issuer-behind"):
        redeem(issuer, links)
    issuer.close()
    shell("cp -a home/. new && cp -a new another")
    with opened(new) as moved:
        assert len(redeem(moved, links)) == 2
    shell("cp -a home/. new")
    for stale in (new, home.with_name("another")):
        with opened(stale) as copy, refused("issuer-behind"):
            redeem(copy, links)


def test_the_margin_is_at_least_the_roster(issuer):
    issuer.invite(ROSTER[:30])
    assert [issuer.recover(margin) for margin in (0, 40, None)] == [30, 40, 30 + ROOM_FOR_NEWCOMERS]


def test_recovering_names_who_cant_answer_an_open_survey(issuer, shared_world, home, command):
    surveyor = shared_world.surveyor
    redeem(issuer, issuer.invite([ANN, BOB, CAT], reserve=True)[:1])
    backup = stored_copy(home)
    issuer.invite([DAN], reserve=True)
    issuer.publish(shared_world.account)
    survey = surveyor.open(surveyor.draft(survey_file(), issuer.id)).survey
    restore(backup, home)
    recover = ("issuer", "recover", "--margin", 0)
    assert "out of 1 open survey" in command.refused(*recover)["message"]
    assert command.ok(*recover, "--yes")["locked_out"] == [
        {"survey": survey, "people": [BOB.id, CAT.id], "unknown": 1}
    ]
    assert f"  {BOB.id}, {CAT.id}\n  1 person listed since" in command(*recover, "--yes").out
