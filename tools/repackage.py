"""Rewrites the packaged files of a protocol that isn't released yet, and their pins."""

import argparse
import hashlib
from pathlib import Path

from tools.development_key import make_key
from tools.node_tools import ROOT, compile_circuit
from tools.packaged import PROTOCOLS, Protocol
from vdp_chain.proving import circuits
from vdp_chain.proving.zkey import shape_of


def main() -> None:
    """Repackage every unreleased protocol, and refuse if there is none."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ptau", type=Path, help="prepared powers of tau, if a key must be made")
    arguments = parser.parse_args()
    unreleased = [protocol for protocol in PROTOCOLS if not protocol.is_released]
    if not unreleased:
        raise SystemExit("Every protocol is released. Add the next one to tools/packaged.py.")
    for protocol in unreleased:
        repackage(protocol, arguments.ptau)


def repackage(protocol: Protocol, ptau: Path | None) -> None:
    """Make a new key if the constraints changed, and rewrite the stale files and their pins."""
    circuit = protocol.circuit
    key = circuit.development_key.path
    if not protocol.constraints().is_current():
        make_key(compile_circuit(protocol.source).r1cs, key, ptau, circuit.domain_bits)
    for file in protocol.derived():
        if not file.is_current():
            file.path.write_bytes(file.content)
            print(f"Wrote: {file.path.relative_to(ROOT)}")

    _replace(Path(circuits.__file__), circuit.shape, shape_of(key.read_bytes()))
    for pinned in protocol.pinned:
        sha256 = hashlib.sha256(pinned.path.read_bytes()).hexdigest()
        _replace(key.with_name("__init__.py"), pinned.sha256, sha256)


def _replace(module: Path, old: str, new: str) -> None:
    if old != new:
        module.write_text(module.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")


if __name__ == "__main__":
    main()
