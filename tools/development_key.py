"""Makes a development key. One party makes it, so that party could forge proofs."""

import secrets
import tempfile
from pathlib import Path

from tools.node_tools import BUILD, SNARKJS, run


def make_key(r1cs: Path, key: Path, ptau: Path | None, domain_bits: int = 14) -> None:
    """Set up a key for the circuit, with one phase-2 contribution."""
    with tempfile.TemporaryDirectory() as folder:
        initial = Path(folder) / "initial.zkey"
        run(*SNARKJS, "groth16", "setup", r1cs, ptau or _local_powers_of_tau(domain_bits), initial)
        _contribute("zkey", initial, key)


def export(what: str, key: Path) -> bytes:
    """What `snarkjs zkey export` makes of a key."""
    with tempfile.TemporaryDirectory() as folder:
        exported = Path(folder) / "exported"
        run(*SNARKJS, "zkey", "export", what, key, exported)
        return exported.read_bytes()


def export_verifier(key: Path, name: str) -> bytes:
    """Export a key's Solidity verifier under this name, since Brownie can't hold two of one name."""
    exported = export("solidityverifier", key)
    return exported.replace(b"contract Groth16Verifier ", f"contract {name} ".encode())


def _local_powers_of_tau(domain_bits: int) -> Path:
    prepared = BUILD / f"development-{domain_bits}.ptau"
    if not prepared.exists():
        print("Preparing powers of tau, which takes ten minutes or more.")
        with tempfile.TemporaryDirectory(dir=BUILD) as folder:
            empty, contributed, done = (Path(folder) / f"{step}.ptau" for step in range(3))
            run(*SNARKJS, "powersoftau", "new", "bn128", str(domain_bits), empty)
            _contribute("powersoftau", empty, contributed)
            run(*SNARKJS, "powersoftau", "prepare", "phase2", contributed, done)
            done.rename(prepared)
    return prepared


def _contribute(kind: str, before: Path, after: Path) -> None:
    # The entropy answers snarkjs's prompt: as a flag it would show in the process list.
    entropy = secrets.token_hex(32) + "\n"
    run(*SNARKJS, kind, "contribute", before, after, "--name=development", stdin=entropy)
