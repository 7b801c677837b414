"""Rebuilds what an installed package needs in place of the checkout, or with --check says what
is stale: the circuit's constraints, the verifier's template, and the Node tools' lock files."""

import argparse
import hashlib
import json
import lzma
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from tools.node_tools import ROOT, compile_circuit, run
from vdp_chain import artifacts

CIRCUIT = ROOT / "circuits/response.circom"
VERIFIER = ROOT / "contracts/verifiers/Groth16Verifier.sol"
NODE_TOOLS = {"anvil": "@foundry-rs/anvil", "snarkjs": "snarkjs"}

# The export declares the key's words in the order that the EVM takes them.
_KEY_CONSTANT = re.compile(r"(uint256 constant (?:alpha|beta|gamma|delta|IC)\w+\s*= )\d+")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="change nothing")
    check = parser.parse_args().check

    stale = [(path, content) for path, content in _files() if _content_of(path) != content]
    for path, content in stale:
        print(f"{'Stale' if check else 'Wrote'}: {path.relative_to(ROOT)}")
        if not check:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(lzma.compress(content) if path.suffix == ".xz" else content)
    if stale and check:
        print("Run `make generate`.")
        return 1
    return 0


def _content_of(path: Path) -> bytes | None:
    """Unpacked, since two versions of a compressor needn't agree."""
    if not path.exists():
        return None
    return lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()


def _files() -> Iterator[tuple[Path, bytes]]:
    yield artifacts.CONSTRAINTS, compile_circuit(CIRCUIT).r1cs.read_bytes()
    yield artifacts.VERIFIER_TEMPLATE, _json(_verifier_template())
    locked = json.loads((ROOT / "package-lock.json").read_bytes())["packages"]
    for tool, package in NODE_TOOLS.items():
        version = locked[f"node_modules/{package}"]["version"]
        manifest = {"name": f"vdp-chain-{tool}", "dependencies": {package: version}}
        packages = {"": manifest} | {path: locked[path] for path in _needed_by(package, locked)}
        lock = {"name": manifest["name"], "lockfileVersion": 3, "packages": packages}
        yield artifacts.NODE_TOOLS / tool / "package.json", _json(manifest | {"private": True})
        yield artifacts.NODE_TOOLS / tool / "package-lock.json", _json(lock)


def _needed_by(package: str, locked: dict[str, Any]) -> list[str]:
    """The part of the checkout's lock file that one package loads, by Node's rules."""
    found: set[str] = set()
    pending = [("", package)]
    while pending:
        parent, name = pending.pop()
        while (path := f"{parent}/node_modules/{name}".lstrip("/")) not in locked:
            if not parent:
                raise SystemExit(f"package-lock.json lacks {name}.")
            parent = parent.rpartition("/node_modules/")[0]
        if path not in found:
            found.add(path)
            for kind in ("dependencies", "optionalDependencies"):
                pending += [(path, needed) for needed in locked[path].get(kind, ())]
    return sorted(found)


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


def _json(value: object) -> bytes:
    return (json.dumps(value, indent=1) + "\n").encode()


if __name__ == "__main__":
    sys.exit(main())
