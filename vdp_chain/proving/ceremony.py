"""A phase-2 ceremony, run by snarkjs. Its key is sound if any one contributor was honest."""

import contextlib
import lzma
import re
import secrets
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from vdp_chain.environment import environment_without_secrets
from vdp_chain.errors import VdpError
from vdp_chain.proving.circuits import (
    CIRCUIT_2,
    ProvableCircuit,
    circuit_numbered,
    circuit_wanted,
    provable,
)
from vdp_chain.proving.keys import check_secret_contribution
from vdp_chain.proving.powers_of_tau import identify
from vdp_chain.proving.zkey import KeyFile, has_points_on_curve, read_key
from vdp_chain.storage.files import PathLike, replacing
from vdp_chain.text import printable
from vdp_chain.toolchain import find_node, find_tool

_LONGEST_NAME = 64
_COLOURS = re.compile(r"\x1b\[[0-9;]*m")
_COMPLAINT = re.compile(r"^(?:\[ERROR\] snarkJS: (?:Error: )?|INVALID\(\d+\): )(.*)", re.MULTILINE)


@dataclass(frozen=True)
class VerifiedKey:
    """A key that `verify_key` found to follow from its circuit and its contributions."""

    file: KeyFile
    #: The published name of the powers of tau, if they have one.
    powers_of_tau: str | None


def new_key(
    ptau: PathLike,
    out: PathLike,
    *,
    allow_unknown_ptau: bool = False,
    sealed: bool = False,
    protocol: int | None = None,
) -> KeyFile:
    """Make a ceremony's starting key, for `sealed` surveys or else for public ones.

    It holds no secret, and is unusable until contributed to.
    """
    wanted = circuit_wanted(protocol, sealed=sealed) or circuit_numbered(CIRCUIT_2.protocol)
    circuit = provable(wanted, "no key is made for it. Leave out --protocol")
    with _new_file(out) as file, _workshop() as folder:
        identify(ptau, circuit, allow_unknown=allow_unknown_ptau)
        made = folder / "new.zkey"
        failure = VdpError("invalid-ptau", f"No key can be made from {ptau}")
        files = (_r1cs(circuit, folder), Path(ptau), made)
        _snarkjs(("groth16", "setup", *files), "Circuit hash", failure)
        key = read_key(made)
        file.write(key.content)
    return key


def contribute(before: PathLike, out: PathLike, *, name: str = "") -> KeyFile:
    """Mix a fresh secret into a key. It exists only in the memory of the process that uses it."""
    if len(name.encode()) > _LONGEST_NAME or printable(name) != name:
        raise VdpError("invalid-name", f"A name is at most {_LONGEST_NAME} bytes of plain text.")
    received = read_key(before)
    provable(received.circuit, "its keys take no contributions. Start again with `vdp keys new`")
    with _new_file(out) as file, _workshop() as folder:
        made = folder / "after.zkey"
        named = [f"--name={name}"] if name else []
        _snarkjs(
            ("zkey", "contribute", _copy(received, folder), made, *named),
            "Contribution Hash",
            VdpError("invalid-key", f"Can't contribute to {before}"),
            # This answers snarkjs's prompt: as a flag it would show in the process list.
            typed=secrets.token_hex(64) + "\n",
        )
        key = read_key(made)
        file.write(key.content)
    return key


def verify_key(path: PathLike, ptau: PathLike, *, allow_unknown_ptau: bool = False) -> VerifiedKey:
    """Check that the key follows from its circuit, these powers of tau and its contributions."""
    key = read_key(path)
    circuit = provable(
        key.circuit,
        "only an earlier release can verify its keys. For an audit, `vdp keys trust` pins one",
    )
    check_secret_contribution(key)
    published = identify(ptau, circuit, allow_unknown=allow_unknown_ptau)
    failure = VdpError("invalid-key", f"{path} fails verification, so don't use it")
    if not has_points_on_curve(key):
        raise VdpError(failure.code, f"{failure}: it has a point off the curve.")
    with _workshop() as folder:
        # From a copy, so that the bytes verified are the bytes hashed.
        files = (_r1cs(circuit, folder), Path(ptau), _copy(key, folder))
        _snarkjs(("zkey", "verify", *files), "ZKey Ok!", failure)
    if published is None:
        # Malformed powers make a malformed key, and only a published file is known to be sound.
        _snarkjs(
            ("powersoftau", "verify", Path(ptau)),
            "Powers of Tau Ok!",
            VdpError("invalid-ptau", f"{ptau} fails verification, so don't use a key made from it"),
        )
    return VerifiedKey(key, published)


def _new_file(path: PathLike) -> contextlib.AbstractContextManager[BinaryIO]:
    if Path(path).exists():
        raise VdpError(
            "file-exists", f"{path} exists, and a key can't be made again. Choose another name."
        )
    return replacing(path)


@contextlib.contextmanager
def _workshop() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="vdp-keys-") as folder:
        yield Path(folder)


def _r1cs(circuit: ProvableCircuit, folder: Path) -> Path:
    path = folder / "circuit.r1cs"
    path.write_bytes(lzma.decompress(circuit.constraints.read()))
    return path


def _copy(key: KeyFile, folder: Path) -> Path:
    path = folder / "received.zkey"
    path.write_bytes(key.content)
    return path


def _snarkjs(
    arguments: tuple[str | Path, ...], success: str, failure: VdpError, typed: str = ""
) -> None:
    """Run snarkjs, and raise `failure` unless it says `success`: its exit status misses some faults."""
    # Absolute, so that no file's name is taken for a flag.
    words = [word.absolute() if isinstance(word, Path) else word for word in arguments]
    done = subprocess.run(
        [find_node("snarkjs"), find_tool("snarkjs"), *words],
        input=typed,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        env=environment_without_secrets(),
        check=False,
    )
    said = _COLOURS.sub("", done.stdout)
    if done.returncode != 0 or success not in said:
        complaint = _COMPLAINT.search(said)
        cause = printable(" ".join(complaint[1].split())[:200]) if complaint else "no reason"
        raise VdpError(failure.code, f"{failure} (snarkjs gave: {cause.rstrip('.')}).")
