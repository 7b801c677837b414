"""Rebuilds every generated file, or with --check says which are stale."""

import argparse
import hashlib
import json
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from tools.development_key import make_key
from tools.node_tools import BUILD, RESPONSE_CIRCUIT, ROOT, SNARKJS, compile_circuit, run
from tools.primitives import PRIMITIVES
from tools.surface import snapshot
from vdp_chain import artifacts

VERIFIER = ROOT / "contracts/verifiers/Groth16Verifier.sol"
PACKAGED_CONTRACTS = ("IssuerRegistry", "Groth16Verifier", "BatchVerifier", "Surveys")
POSEIDON_WIDTHS = range(2, 7)

# The hash of solc's metadata depends on what Brownie has installed on the machine.
_METADATA_HASH = re.compile(rb"a264697066735822[0-9a-f]{68}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="change nothing")
    parser.add_argument("--ptau", type=Path, help="prepared powers of tau, if a key must be made")
    arguments = parser.parse_args()

    circuit = compile_circuit(RESPONSE_CIRCUIT)
    keys = [(circuit.r1cs, artifacts.DEVELOPMENT_KEY, artifacts.MANIFEST)]
    keys += [(each.circuit.r1cs, each.key, each.manifest) for each in PRIMITIVES]
    for r1cs, key, manifest in keys:
        if _key_fits(r1cs, key, manifest):
            continue
        if arguments.check:
            print(f"{key.relative_to(ROOT)} isn't its circuit's key. Run `make generate`.")
            return 1
        make_key(r1cs, key, arguments.ptau)
        manifest.write_bytes(_manifest(r1cs, key))

    stale = []
    for path, content in _derived_files(circuit.wasm):
        found = path.read_bytes() if path.exists() else b""
        if _METADATA_HASH.sub(b"", found) != _METADATA_HASH.sub(b"", content):
            stale.append(path)
            print(f"{'Stale' if arguments.check else 'Wrote'}: {path.relative_to(ROOT)}")
            if not arguments.check:
                path.write_bytes(content)
    if stale and arguments.check:
        print("Run `make generate`.")
        return 1
    return 0


def _key_fits(r1cs: Path, key: Path, manifest: Path) -> bool:
    """A key is random, so it can't be compared with a new one. The manifest ties it to its R1CS."""
    return manifest.exists() and key.exists() and manifest.read_bytes() == _manifest(r1cs, key)


def _manifest(r1cs: Path, key: Path) -> bytes:
    hashes = {"r1cs_sha256": r1cs, "development_key_sha256": key}
    return _json(
        {name: hashlib.sha256(path.read_bytes()).hexdigest() for name, path in hashes.items()}
    )


def _derived_files(witness_program: Path) -> Iterator[tuple[Path, bytes]]:
    """Lazily, so that the contracts are compiled after the verifiers have been written."""
    yield snapshot.SNAPSHOT, snapshot.surface()
    yield artifacts.WITNESS_PROGRAM, witness_program.read_bytes()
    yield artifacts.POSEIDON_CONSTANTS, _poseidon_constants()
    yield artifacts.DEVELOPMENT_VERIFYING_KEY, _export("verificationkey", artifacts.DEVELOPMENT_KEY)
    yield VERIFIER, _export("solidityverifier", artifacts.DEVELOPMENT_KEY)
    for primitive in PRIMITIVES:
        yield primitive.verifying_key_file, _export("verificationkey", primitive.key)
        # Brownie can't hold two contracts of one name. Nothing else is edited.
        renamed = _export("solidityverifier", primitive.key).replace(
            b"contract Groth16Verifier ", f"contract {primitive.contract} ".encode()
        )
        yield primitive.verifier_source, renamed

    run(Path(sys.executable).with_name("brownie"), "compile")
    for name in PACKAGED_CONTRACTS:
        built = json.loads((BUILD / "contracts" / f"{name}.json").read_bytes())
        packaged = {"abi": built["abi"], "bytecode": built["bytecode"]}
        yield artifacts.CONTRACTS / f"{name}.json", _json(packaged)


def _export(what: str, key: Path) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        exported = Path(folder) / "exported"
        run(*SNARKJS, "zkey", "export", what, key, exported)
        return exported.read_bytes()


def _poseidon_constants() -> bytes:
    source = ROOT / "node_modules/circomlibjs/src/poseidon_constants.json"
    constants = json.loads(source.read_bytes())
    widths = {
        width: {"round_constants": constants["C"][width - 2], "matrix": constants["M"][width - 2]}
        for width in POSEIDON_WIDTHS
    }
    return _json({"source": "circomlibjs (iden3, GPL-3.0)", "widths": widths})


def _json(value: object) -> bytes:
    return (json.dumps(value, indent=1) + "\n").encode()


if __name__ == "__main__":
    sys.exit(main())
