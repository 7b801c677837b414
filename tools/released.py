"""Checks that protocol 1's files are the released ones, and that its sources still give them.

Nothing here writes. A source's comments may change, but not an instruction or a constraint.
"""

import hashlib
import json
import lzma
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from tools.development_key import export
from tools.node_tools import BUILD, RESPONSE_CIRCUIT, ROOT, compile_circuit, run
from vdp_chain.artifacts import v1 as released
from vdp_chain.errors import VdpError

VERIFIER = ROOT / "contracts/verifiers/Groth16Verifier.sol"
CONTRACTS = (released.ISSUER_REGISTRY, released.VERIFIER, released.BATCH_VERIFIER, released.SURVEYS)

# The hash of solc's metadata changes with comments, and with what Brownie has installed.
_METADATA_HASH = re.compile(r"a264697066735822[0-9a-f]{68}")
# The export declares the key's words in the order that the EVM takes them.
_KEY_CONSTANT = re.compile(r"(uint256 constant (?:alpha|beta|gamma|delta|IC)\w+\s*= )\d+")


def main() -> int:
    try:
        changed = [source for source, is_same in comparisons() if not is_same]
    except VdpError as error:
        print(f"{error}\nIn a checkout, restore it with git: a released file is never made again.")
        return 1
    for source in changed:
        print(f"{source} no longer gives what protocol 1 released. Undo the change to it.")
    return 1 if changed else 0


def comparisons() -> Iterator[tuple[str, bool]]:
    circuit, key = compile_circuit(RESPONSE_CIRCUIT), released.DEVELOPMENT_KEY.checked_path()
    yield "The circuit", circuit.r1cs.read_bytes() == lzma.decompress(released.CONSTRAINTS.read())
    yield "The witness program", circuit.wasm.read_bytes() == released.WITNESS_PROGRAM.read()
    yield "snarkjs", export("verificationkey", key) == released.DEVELOPMENT_VERIFYING_KEY.read()
    yield VERIFIER.name, export("solidityverifier", key) == VERIFIER.read_bytes()
    yield (
        "The verifier's template",
        _verifier_template() == json.loads(released.VERIFIER_TEMPLATE.read()),
    )

    run(Path(sys.executable).with_name("brownie"), "compile")
    for contract in CONTRACTS:
        built = (BUILD / "contracts" / contract.path.name).read_bytes()
        yield contract.path.stem, _program(built) == _program(contract.read())


def _program(artifact: bytes) -> tuple[Any, str]:
    fields = json.loads(artifact)
    return fields["abi"], _METADATA_HASH.sub("", fields["bytecode"])


def _verifier_template() -> dict[str, Any]:
    """The exported verifier, compiled with a placeholder for each word of its key."""
    placeholders: list[str] = []

    def placeholder(declaration: re.Match[str]) -> str:
        # With no leading zero and no pattern, solc can only push it whole.
        digest = hashlib.sha256(f"vdp verifying key word {len(placeholders)}".encode()).hexdigest()
        placeholders.append("f" + digest[1:])
        return f"{declaration[1]}{int(placeholders[-1], 16)}"

    source = _KEY_CONSTANT.sub(placeholder, VERIFIER.read_text(encoding="utf-8"))
    compiler = yaml.safe_load((ROOT / "brownie-config.yaml").read_bytes())["compiler"]
    settings = {
        "evmVersion": compiler["evm_version"],
        "viaIR": compiler["solc"]["viaIR"],
        "optimizer": compiler["solc"]["optimizer"],
        "metadata": {"bytecodeHash": "none"},
        "outputSelection": {"*": {"*": ["evm.bytecode.object"]}},
    }
    job = {"language": "Solidity", "sources": {"v": {"content": source}}, "settings": settings}
    solc = ROOT / f"tools/solc/solc-v{compiler['solc']['version']}"
    built = json.loads(run("node", solc, "--standard-json", stdin=json.dumps(job)))
    bytecode = built["contracts"]["v"]["Groth16Verifier"]["evm"]["bytecode"]["object"]
    if any(bytecode.count(f"7f{word}") != 1 for word in placeholders):
        raise SystemExit("solc didn't leave each of the key's words as one PUSH32.")
    return {"placeholders": placeholders, "bytecode": bytecode}


if __name__ == "__main__":
    sys.exit(main())
