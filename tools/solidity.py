"""Prints solc's input for our own contracts, with Brownie's settings, for Slither to compile."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from tools.node_tools import ROOT

_COMPILER = yaml.safe_load((ROOT / "brownie-config.yaml").read_bytes())["compiler"]
SOLC = ROOT / f"tools/solc/solc-v{_COMPILER['solc']['version']}"
#: Under contracts/: what snarkjs exports, and what is never deployed.
_NOT_OURS = ("verifiers", "test")


def own_sources() -> dict[str, str]:
    """The text of each file, by its path from the project's root."""
    folder = ROOT / "contracts"
    return read_sources(
        *(
            path
            for path in folder.rglob("*.sol")
            if path.relative_to(folder).parts[0] not in _NOT_OURS
        )
    )


def read_sources(*paths: Path) -> dict[str, str]:
    """Read each file's text, by its path from the project's root."""
    return {
        path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
        for path in sorted(paths)
    }


def solc_input(sources: Mapping[str, str], **settings: Any) -> dict[str, Any]:
    """Give solc's standard input for these sources, with Brownie's settings and then these."""
    shared = {name: _COMPILER["solc"][name] for name in ("viaIR", "optimizer", "remappings")}
    return {
        "language": "Solidity",
        "sources": {path: {"content": text} for path, text in sources.items()},
        "settings": {"evmVersion": _COMPILER["evm_version"], **shared, **settings},
    }


if __name__ == "__main__":
    print(json.dumps(solc_input(own_sources())))
