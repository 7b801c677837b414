"""Finds the npm packages that some commands run, and installs them on first use.

A local chain needs anvil and a key ceremony needs snarkjs. Nothing else needs Node.
"""

import hashlib
import logging
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Literal

import platformdirs

from vdp_chain import artifacts
from vdp_chain.environment import environment_without_secrets
from vdp_chain.errors import VdpError
from vdp_chain.text import printable

Tool = Literal["anvil", "snarkjs"]

_log = logging.getLogger(__name__)

_CHECKOUT = Path(__file__).resolve().parent.parent
_LEAST_NODE = 20
_INSTALL_SECONDS = 900
_PURPOSES: dict[Tool, str] = {"anvil": "A local chain", "snarkjs": "A key ceremony"}
_PROGRAMS: dict[Tool, str] = {
    # The platform's binary itself, for npm's wrapper can leave an orphan.
    "anvil": "node_modules/@foundry-rs/anvil-*/bin/anvil*",
    "snarkjs": "node_modules/snarkjs/build/cli.cjs",
}


def find_tool(tool: Tool) -> Path:
    """Find the pinned program in a checkout or the user's cache, and install it if it is in neither."""
    if (_CHECKOUT / "package-lock.json").exists() and (program := _program_in(_CHECKOUT, tool)):
        return program
    lock = (artifacts.NODE_TOOLS / tool / "package-lock.json").read_bytes()
    cache = platformdirs.user_cache_path("vdp-chain", appauthor=False)
    folder = cache / f"{tool}-{hashlib.sha256(lock).hexdigest()[:16]}"
    return _program_in(folder, tool) or _install(tool, folder)


def find_node(tool: Tool) -> str:
    """Find Node.js, or raise `node-js-missing` and say that `tool` needs a recent one."""
    node = shutil.which("node")
    if node is None:
        raise _no_node(tool, "Node isn't installed")
    version = subprocess.run(
        [node, "--version"],
        capture_output=True,
        text=True,
        env=environment_without_secrets(),
        check=False,
    ).stdout.strip()
    major = version.removeprefix("v").partition(".")[0]
    if not major.isdecimal() or int(major) < _LEAST_NODE:
        raise _no_node(tool, f"the Node here is {printable(version) or 'broken'}")
    return node


def _program_in(folder: Path, tool: Tool) -> Path | None:
    return min(folder.glob(_PROGRAMS[tool]), default=None)


def _install(tool: Tool, folder: Path) -> Path:
    find_node(tool)
    npm = shutil.which("npm")
    if npm is None:
        raise _no_node(tool, "npm isn't installed")
    _log.warning("Installing %s into %s with npm. This happens once.", tool, folder)
    try:
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Built beside its place and then renamed, so that the cache never holds half a tool.
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".installing-") as scratch:
            draft = Path(scratch, tool)
            draft.mkdir()
            for name in ("package.json", "package-lock.json"):
                shutil.copyfile(artifacts.NODE_TOOLS / tool / name, draft / name)
            _run_npm(npm, tool, draft)
            if _program_in(draft, tool) and not _program_in(folder, tool):
                shutil.rmtree(folder, ignore_errors=True)
                draft.rename(folder)
    except OSError as error:
        # Another process may have finished first.
        if not _program_in(folder, tool):
            raise _not_installed(tool, f"{folder.parent}: {error.strerror}.") from None
    if program := _program_in(folder, tool):
        return program
    raise _not_installed(
        tool, "npm fetched no build of it for this system. Check the network, and try again."
    )


def _run_npm(npm: str, tool: Tool, folder: Path) -> None:
    flags = (
        "--ignore-scripts",
        "--include=optional",
        "--prefer-offline",
        "--no-audit",
        "--no-fund",
    )
    try:
        done = subprocess.run(
            [npm, "ci", *flags, "--loglevel=error"],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            env=environment_without_secrets(),
            timeout=_INSTALL_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise _not_installed(tool, "npm took too long. Check the network.") from None
    if done.returncode != 0:
        # Only its first line, the error's code: later ones quote the registry's URL.
        cause = printable(done.stderr.strip().partition("\n")[0][:200])
        raise _not_installed(tool, f"{cause or 'npm failed'}. Check that npm reaches its registry.")


def _no_node(tool: Tool, cause: str) -> VdpError:
    return VdpError(
        "node-js-missing",
        f"{_PURPOSES[tool]} needs {tool}, which comes through Node.js, and {cause}. "
        f"Install Node.js {_LEAST_NODE} or later, with npm, from https://nodejs.org.",
    )


def _not_installed(tool: Tool, cause: str) -> VdpError:
    return VdpError("install-failed", f"Can't install {tool}: {cause}")
