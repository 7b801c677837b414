"""Every command in the README, as it is written there, but with fewer people in the demos."""

import json
import os
import re
import signal
import subprocess
import sysconfig
import venv
from pathlib import Path

import pytest
import requests

import vdp_chain as vdp
from tests.support.command import Command
from tests.support.guides import blocks
from tools.node_tools import ROOT

pytestmark = pytest.mark.slow

README = (ROOT / "README.md").read_text(encoding="utf-8")
LINES = [line.partition("#")[0].strip() for line in "".join(blocks(README, "sh")).splitlines()]
DEMO, TEST, SERVED_DEMO, INSTALL = [*LINES, *re.findall(r"`((?:pip|make|vdp) [^`]+)`", README)]


@pytest.fixture
def start(tmp_path):
    def start(line, **variables):
        # A reader's shell isn't inside another make.
        outside = dict.fromkeys(("MAKEFLAGS", "MAKELEVEL", "MFLAGS"))
        environment = Command(VDP_HOME=tmp_path / "home").environment(**outside | variables)
        pipes = {
            "stdout": subprocess.PIPE,
            "stderr": subprocess.STDOUT,
            "stdin": subprocess.DEVNULL,
        }
        return subprocess.Popen(
            line, shell=True, cwd=ROOT, env=environment, text=True, start_new_session=True, **pipes
        )

    return start


def printed_by(process):
    printed, _ = process.communicate()
    assert process.returncode == 0, printed
    return printed


def test_the_demo(start, tmp_path):
    assert "--respondents 80" in printed_by(start(f"{DEMO} --dry-run"))
    printed, report = (
        printed_by(start(DEMO, ARGS="--respondents 5")),
        tmp_path / "home/demo/report.html",
    )
    for text in ("5 sealed responses", "gender: ", "Rewards:  all 5 arrived", str(report)):
        assert text in printed
    # 80 people fill four more rows of groups, and take longer to prove.
    assert len(printed.splitlines()) <= 60 - 10
    assert "trustees" in report.read_text()


def test_the_served_demo_gives_a_link_that_enrols(start):
    with start(re.sub(r"--respondents \d+", "--respondents 5", SERVED_DEMO)) as process:
        try:
            printed = []
            for line in process.stdout:
                printed.append(line)
                if "/wallet#issuer=" in line:
                    break
            assert "/wallet#issuer=" in printed[-1], "".join(printed)
            server, code = re.fullmatch(
                r"(.+)/wallet#issuer=1&code=(.+)&survey=2&surveyor=0x\w{40}&deployment=0x\w{40}",
                printed[-1].strip(),
            ).groups()
            page = requests.get(f"{server}/wallet", timeout=120).text
            settings = json.loads(
                re.search(r'type="application/json"[^>]*>(.*?)</script>', page, re.S)[1]
            )
            issuer = {"chain_id": settings["chain_id"], "registry": settings["registry"], "id": 1}
            request = vdp.CredentialRequest(issuer=issuer, code=code, commitment=1).to_json()
            assert requests.post(f"{server}/api/v1/enrol", json=request, timeout=120).ok
            assert "survey 2 is open to them" in process.stdout.readline()
        finally:
            os.killpg(process.pid, signal.SIGINT)
            process.communicate()


def test_the_test_command_is_what_ci_runs():
    assert f"CI=true {TEST}" in (ROOT / ".ci/run").read_text().splitlines()


def test_installing(start, tmp_path):
    """Into a new environment that borrows this one's libraries, so that nothing is downloaded."""
    venv.create(folder := tmp_path / "venv", symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib") + "\n")
    (folder / "bin/pip").write_text(f'#!/bin/sh\nexec "{folder}/bin/python" -m pip "$@"\n')
    (folder / "bin/pip").chmod(0o755)
    # pip reads the last of these the other way round: 0 turns the isolation off.
    offline = {"PIP_NO_INDEX": 1, "PIP_NO_BUILD_ISOLATION": 0}
    path = f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}"
    printed_by(start(INSTALL, PATH=path, **offline))
    assert (packages / "vdp_chain/artifacts/v2/development.zkey").exists()
    assert printed_by(start(f'"{folder}/bin/vdp" --version')).startswith("vdp-chain ")
