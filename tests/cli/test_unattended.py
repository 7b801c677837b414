"""Runs with nobody at the terminal: passphrases, the log, and disks that can't be written."""

import logging
import os
import subprocess
import sys

import pytest

from tests.support.checks import refused
from vdp_chain.cli.runtime import logs
from vdp_chain.cli.runtime.passphrases import given_passphrase
from vdp_chain.storage.files import replacing

# Root may write anywhere, until it gives that up.
BOUND_BY_MODES = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []


@pytest.fixture
def variables(monkeypatch):
    monkeypatch.setattr(os, "environ", {})
    return os.environ


def test_each_key_has_its_own_passphrase_or_else_the_common_one(variables, tmp_path):
    def found():
        return [given_passphrase(what) for what in ("keystore", "issuer's key", "wallet")]

    assert found() == [None] * 3
    for name in ("common", "issuer"):
        (tmp_path / name).write_text(name)
    variables["VDP_PASSPHRASE_FILE"] = str(tmp_path / "common")
    assert found() == ["common"] * 3
    variables["VDP_ACCOUNT_PASSPHRASE"] = "account"
    variables["VDP_ISSUER_PASSPHRASE_FILE"] = str(tmp_path / "issuer")
    assert found() == ["account", "issuer", "common"]
    variables["VDP_PASSPHRASE"] = "another"
    with refused("no-passphrase", "Both VDP_PASSPHRASE and VDP_PASSPHRASE_FILE"):
        found()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["", "\n", "\r\n", "\n \n"])
def test_a_passphrase_file_survives_an_editor(variables, tmp_path, encoding, ending):
    (tmp_path / "file").write_bytes(f" un café {ending}".encode(encoding))
    variables["VDP_PASSPHRASE_FILE"] = str(tmp_path / "file")
    assert given_passphrase("wallet") == " un café "


def test_a_bad_passphrase_file_is_refused_without_the_secret(variables, tmp_path):
    variables["VDP_PASSPHRASE_FILE"] = "hunter2"
    with refused("file-not-found", "^(?!.*hunter2).*VDP_PASSPHRASE_FILE"):
        given_passphrase("wallet")
    variables["VDP_PASSPHRASE_FILE"] = str(tmp_path / "file")
    for content in ("", "\n", "hunter2\nhunter3\n"):
        (tmp_path / "file").write_text(content)
        with refused("no-passphrase", "^(?!.*hunter).*on one line"):
            given_passphrase("wallet")


def test_a_warning_is_logged_once_a_minute(monkeypatch):
    def passes(message, level=logging.WARNING):
        return without_repeats.filter(logging.makeLogRecord({"msg": message, "levelno": level}))

    now, without_repeats = 1000, logs.WithoutRepeats()
    monkeypatch.setattr(logs, "time", type("Clock", (), {"monotonic": lambda: now}))
    assert [passes(each) for each in "abab"] == [True, True, False, False]
    assert [passes("a", logging.INFO) for _ in range(2)] == [True, True]
    now += 60
    assert passes("a")


def run(command, *arguments, prefix=(), **options):
    line = [*prefix, sys.executable, "-m", "vdp_chain", *map(str, arguments)]
    done = subprocess.run(
        line, env=command.environment(), stderr=subprocess.PIPE, text=True, check=False, **options
    )
    return done.returncode, done.stderr


@pytest.fixture(scope="module")
def survey(shared_world):
    shared_world.enrol()
    return shared_world.open_survey()


@pytest.mark.slow
def test_a_full_disk_is_one_line(shared_world, survey, command):
    with open("/dev/full", "w") as full:  # noqa: PTH123
        assert run(command, "results", survey, "--json", stdout=full) == (
            1,
            "Error: Can't write to standard output: No space left on device.\n",
        )
        assert run(command, "--help", stdout=full) == (
            1,
            "Error: The system failed: No space left on device.\n",
        )


@pytest.mark.slow
def test_a_read_only_home_is_one_line_that_names_it(shared_world, survey, command, tmp_path):
    home, results = tmp_path / "home", ("results", survey, "--csv", tmp_path / "out.csv")

    def refusal(*arguments):
        home.chmod(0o500)
        status, words = run(command, *arguments, prefix=BOUND_BY_MODES)
        home.chmod(0o700)
        assert (status, words.count("\n")) == (1, 1), words
        assert str(home) in words and "out.csv" not in words
        return words

    home.mkdir()
    assert "Permission denied" in refusal(*results)
    command.ok("index")
    assert "read-only" in refusal(*results)
    assert not (tmp_path / "out.csv").exists()


def test_a_file_being_written_isnt_blamed_for_anothers_failure(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"), replacing(tmp_path / "out"):
        (tmp_path / "absent").read_bytes()
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
@pytest.mark.parametrize("kept", [0.001, 0.5, 0.95])
def test_a_truncated_index_is_rebuilt(shared_world, survey, command, tmp_path, kept):
    before, path = command.ok("index"), tmp_path / "home/index.db"
    remains = path.read_bytes()[: int(kept * path.stat().st_size)]
    path.write_bytes(remains)
    assert "vdp index --rebuild" in command.refused("index")["message"]
    assert command.ok("index", "--rebuild") == before
    assert [each.read_bytes() for each in path.parent.glob("index.db.damaged-*[0-9]")] == [remains]
