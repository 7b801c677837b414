"""The package, installed outside the checkout from a wheel and from a git URL.

Only vdp-chain itself is installed: its dependencies are this environment's, with those that the
package doesn't declare hidden.
"""

import importlib.metadata
import json
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.command import Command
from tests.support.world import PASSPHRASE, REWARD
from tools.node_tools import ROOT

pytestmark = pytest.mark.slow

HIDE = """
import sys

class Undeclared:
    def find_spec(name, path, target=None):
        if name in {names!r}:
            raise ModuleNotFoundError(f"No module named {{name!r}}", name=name)

sys.meta_path.insert(0, Undeclared)
"""


def run(*command, **options):
    done = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, check=False, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def undeclared_modules(wheel):
    """The modules here that installing the wheel wouldn't bring."""
    with zipfile.ZipFile(wheel) as archive:
        (folder,) = (path for path in zipfile.Path(archive).iterdir() if "dist-info" in path.name)
        pending = [(line, "") for line in importlib.metadata.PathDistribution(folder).requires]
    seen = set()
    while pending:
        line, extra = pending.pop()
        needed = Requirement(line)
        if needed.marker is None or needed.marker.evaluate({"extra": extra}):
            for wanted in ("", *needed.extras):
                if (canonicalize_name(needed.name), wanted) not in seen:
                    seen.add((canonicalize_name(needed.name), wanted))
                    pending += [(r, wanted) for r in importlib.metadata.requires(needed.name) or ()]
    declared = {name for name, _ in seen} | {"vdp-chain"}
    return {
        module
        for module, owners in importlib.metadata.packages_distributions().items()
        if declared.isdisjoint(map(canonicalize_name, owners))
    }


def install(source, folder):
    """A new environment with this in it. Gives its site-packages."""
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    # A folder named in a .pth file has its own .pth files ignored, so the checkout stays unseen.
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib") + "\n")
    flags = (
        "--no-deps",
        "--no-index",
        "--no-build-isolation",
        "--ignore-installed",
        "--no-compile",
    )
    run(folder / "bin/python", "-m", "pip", "install", *flags, source, cwd=folder)
    return packages


def files_in(package):
    return {
        path.relative_to(package): path.read_bytes()
        for path in package.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=ROOT)
    (wheel,) = folder.glob("*.whl")
    packages = install(wheel, folder / "venv")
    hidden = undeclared_modules(wheel)
    assert {"brownie", "pytest", "scipy"} <= hidden
    (packages / "undeclared.py").write_text(HIDE.format(names=hidden))
    (packages / "undeclared.pth").write_text("import undeclared\n")
    return folder / "venv/bin/vdp", packages


@pytest.fixture
def vdp(installed, tmp_path):
    def call(*arguments, **variables):
        environment = Command(VDP_HOME="home", XDG_CACHE_HOME=tmp_path / "cache").environment(
            PYTHONPATH=None, **variables
        )
        return subprocess.run(
            [installed[0], *map(str, arguments), "--json"],
            cwd=tmp_path,
            env=environment,
            capture_output=True,
            text=True,
            check=False,
        )

    return call


def test_the_wheel_holds_every_file_of_the_package(installed):
    assert files_in(installed[1] / "vdp_chain") == files_in(ROOT / "vdp_chain")


def test_a_git_url_installs_the_same_files(installed, tmp_path):
    source = tmp_path / "source"
    shutil.copytree(
        ROOT / "vdp_chain", source / "vdp_chain", ignore=shutil.ignore_patterns("__pycache__")
    )
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, source)
    git = ("git", "-C", source, "-c", "user.name=Test", "-c", "user.email=test@example.org")
    for step in (("init",), ("add", "."), ("commit", "--no-gpg-sign", "--message", "Copy")):
        run(*git, "-c", "core.compression=0", *step)
    packages = install(f"git+{source.as_uri()}", tmp_path / "venv")
    assert files_in(packages / "vdp_chain") == files_in(installed[1] / "vdp_chain")
    assert run(tmp_path / "venv/bin/vdp", "--version", cwd=tmp_path).stdout.startswith("vdp-chain ")


def test_the_demo_installs_anvil_once_and_says_so(vdp, installed, tmp_path):
    done = vdp("demo", "--respondents", 2, "--seed", 1)
    assert done.returncode == 0, done.stdout + done.stderr
    assert json.loads(done.stdout)["responses"] == 2
    assert f"Installing anvil into {tmp_path / 'cache/vdp-chain'}" in done.stderr

    again = "from vdp_chain.chain.devnet import find_anvil; print(find_anvil())"
    variables = {"PATH": "", "XDG_CACHE_HOME": str(tmp_path / "cache")}
    found = run(installed[0].with_name("python"), "-c", again, cwd=tmp_path, env=variables)
    assert (found.stdout.startswith(str(tmp_path / "cache")), found.stderr) == (True, "")


def test_with_no_node_the_demo_says_what_to_install(vdp):
    error = json.loads(vdp("demo", PATH="").stdout)["error"]
    assert (error["code"], "Node.js 20 or later" in error["message"]) == ("node-js-missing", True)


def test_answering_relaying_and_results_need_no_node(installed, vdp, world, tmp_path):
    (wallet,) = world.enrol(1)
    world.open_survey()
    variables = {
        "PATH": "",
        "VDP_RPC_URL": world.url,
        "VDP_DEPLOYMENT": world.deployment_path,
        "VDP_PASSPHRASE": PASSPHRASE,
    }
    with subprocess.Popen(
        [installed[0], "serve", "--relay", "--port", "0", "--batch-wait", "0", "--json"],
        cwd=tmp_path,
        env=Command(VDP_HOME="server").environment(PYTHONPATH=None, **variables),
        stdout=subprocess.PIPE,
    ) as server:
        try:
            url = json.loads(server.stdout.readline())["url"]
            flags = ("--relayer", url, "--min-crowd", 1, "--accept", "eligibility", "--yes")
            done = vdp(
                "wallet",
                "answer",
                1,
                *flags,
                "--home",
                wallet.home,
                XDG_CACHE_HOME=None,
                **variables,
            )
        finally:
            server.terminate()
    assert world.node.balance(json.loads(done.stdout)["recipient"]) == REWARD
    assert (
        json.loads(vdp("results", 1, "--html", "report.html", **variables).stdout)["responses"] == 1
    )
