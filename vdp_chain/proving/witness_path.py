"""Provers take the witness by path. It holds the secret, so that path never leads to a disk."""

import contextlib
import os
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, cast

from vdp_chain.environment import environment_without_secrets
from vdp_chain.errors import VdpError

_FEEDER = Path(__file__).with_name("witness_feeder.py")


@dataclass(frozen=True)
class WitnessPath:
    """A path at which a prover can read the witness from memory."""

    path: str
    #: What a child process must inherit for the path to work.
    descriptors: tuple[int, ...]
    #: A pipe can be read only once, from start to end.
    is_pipe: bool


def witness_path(wtns: bytes) -> contextlib.AbstractContextManager[WitnessPath]:
    """Offer the witness as a file in memory on Linux, and elsewhere as a pipe.

    The file is better where there is one, because snarkjs seeks in it and rapidsnark maps it.
    """
    return _memory_file(wtns) if hasattr(os, "memfd_create") else _pipe(wtns)


@contextlib.contextmanager
def _memory_file(wtns: bytes) -> Iterator[WitnessPath]:
    with os.fdopen(os.memfd_create("witness"), "wb") as file:
        file.write(wtns)
        file.flush()
        yield WitnessPath(f"/proc/self/fd/{file.fileno()}", (file.fileno(),), is_pipe=False)


@contextlib.contextmanager
def _pipe(wtns: bytes) -> Iterator[WitnessPath]:
    with contextlib.ExitStack() as cleanup:
        try:
            feeder = cleanup.enter_context(
                subprocess.Popen(
                    [sys.executable, "-I", "-S", _FEEDER, str(len(wtns))],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                    env=environment_without_secrets(),
                )
            )
            # Closing its input isn't enough to end it if this process has forked meanwhile.
            cleanup.callback(feeder.kill)
            found = _feed(feeder, wtns)
        except OSError as error:
            raise VdpError(
                "prover-failed", f"The process that hands the prover its witness failed: {error}."
            ) from None
        yield found


def _feed(feeder: "subprocess.Popen[bytes]", wtns: bytes) -> WitnessPath:
    to_feeder, from_feeder = cast("IO[bytes]", feeder.stdin), cast("IO[bytes]", feeder.stdout)
    to_feeder.write(wtns)
    to_feeder.flush()
    if sys.platform == "win32":
        if not (path := from_feeder.readline().decode().strip()):
            raise OSError("it couldn't make a pipe")
        return WitnessPath(path, (), is_pipe=True)
    return WitnessPath(f"/dev/fd/{from_feeder.fileno()}", (from_feeder.fileno(),), is_pipe=True)
