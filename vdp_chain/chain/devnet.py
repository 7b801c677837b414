"""A local chain: anvil, in a process that ends with the block that started it."""

import contextlib
import os
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from vdp_chain.environment import environment_without_secrets
from vdp_chain.errors import VdpError
from vdp_chain.toolchain import find_tool

HOST = "127.0.0.1"
#: Holds transactions to the gas cap of EIP-7825, as public chains do.
ANVIL_FLAGS = ("--enable-tx-gas-limit",)

_START_SECONDS = 60


@dataclass(frozen=True)
class Devnet:
    """A local chain that is running."""

    url: str
    _process: "subprocess.Popen[bytes]"

    def wait(self) -> None:
        """Return when the chain's process ends."""
        self._process.wait()


@contextlib.contextmanager
def devnet(port: int | None = None) -> Iterator[Devnet]:
    """Run a local chain on `port`, or on a free one."""
    port = free_port(port or 0)
    command = (find_anvil(), "--host", HOST, "--port", str(port), "--silent", *ANVIL_FLAGS)
    with running_node("anvil", command, port) as running:
        yield running


@contextlib.contextmanager
def running_node(
    name: str, command: Sequence[str | Path], port: int, folder: Path | None = None
) -> Iterator[Devnet]:
    """Run a node's command for the length of the block, which starts once it listens on `port`."""
    process = subprocess.Popen(
        command,
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=environment_without_secrets(),
    )
    try:
        _await_port(name, process, port)
        yield Devnet(f"http://{HOST}:{port}", process)
    finally:
        # It keeps no state, so there is nothing for it to finish.
        process.kill()
        process.wait()


def find_anvil() -> Path:
    """Find the pinned anvil; or, where that can't be installed, Foundry's own on the PATH."""
    try:
        return find_tool("anvil")
    except VdpError:
        if on_path := shutil.which("anvil"):
            return Path(on_path)
        raise


def free_port(wanted: int = 0) -> int:
    """Give `wanted` if nothing listens there, or for 0 any free port."""
    with socket.socket() as probe:
        if os.name == "posix":
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((HOST, wanted))
        except OSError as error:
            raise VdpError(
                "port-in-use", f"Can't listen on port {wanted}: {error.strerror}. Choose another."
            ) from None
        return int(probe.getsockname()[1])


def _await_port(name: str, process: "subprocess.Popen[bytes]", port: int) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(OSError), socket.create_connection((HOST, port), timeout=1):
            return
        time.sleep(0.02)
    raise VdpError("devnet-failed", f"{name} didn't start on port {port}.")
