"""Installing the Node tools into the user's cache."""

import subprocess
import sys

import platformdirs
import pytest

from tests.support.checks import refused
from vdp_chain import artifacts, toolchain
from vdp_chain.chain.devnet import find_anvil

pytestmark = pytest.mark.slow


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(toolchain, "_CHECKOUT", tmp_path)
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda *_, **__: tmp_path / "cache")
    return tmp_path / "cache"


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """Makes these shell scripts the only programs on the PATH."""

    def only(**scripts):
        folder = tmp_path / "bin"
        folder.mkdir(exist_ok=True)
        for name, script in scripts.items():
            (folder / name).write_text(f"#!/bin/sh\n{script}\n")
            (folder / name).chmod(0o755)
        monkeypatch.setenv("PATH", str(folder))
        return folder

    return only


def test_snarkjs_runs_from_its_packaged_lock_file(cache, caplog):
    program = toolchain.find_tool("snarkjs")
    assert toolchain.find_tool("snarkjs") == program
    assert (program.is_relative_to(cache), caplog.text.count("Installing snarkjs")) == (True, 1)
    usage = subprocess.run(["node", program], capture_output=True, text=True, check=False)
    assert "zkey contribute" in usage.stdout


@pytest.mark.parametrize(
    ("scripts", "code", "cause"),
    [
        ({}, "node-js-missing", "Node isn't installed"),
        ({"node": "echo v18.19.0"}, "node-js-missing", "the Node here is v18.19.0"),
        ({"node": "echo v22.1.0"}, "node-js-missing", "npm isn't installed"),
        ({"node": "echo v22.1.0", "npm": "echo code E503 >&2; exit 1"}, "install-failed", "E503"),
        ({"node": "echo v22.1.0", "npm": "exit 0"}, "install-failed", "no build of it"),
    ],
)
def test_a_failed_install_says_why_and_leaves_nothing(cache, programs, scripts, code, cause):
    programs(**scripts)
    with refused(code, cause):
        find_anvil()
    assert list(cache.glob("*")) == []


def test_without_node_foundrys_own_anvil_will_do(cache, programs):
    assert programs(anvil="") / "anvil" == find_anvil()


def test_the_lock_files_name_no_registry():
    locks = [path.read_text() for path in artifacts.NODE_TOOLS.glob("*/package-lock.json")]
    assert [('"integrity"' in lock, '"resolved"' in lock) for lock in locks] == [(True, False)] * 2


def test_help_loads_none_of_the_slow_libraries():
    program = "import sys, vdp_chain.cli.main as m; m.run(['--help']); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "typer" in loaded
    assert not {"web3", "numpy", "pydantic", "sqlalchemy", "rich", "requests"} & set(loaded)
