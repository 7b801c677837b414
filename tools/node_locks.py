"""The lock files from which an installed package gets its Node tools, cut from the checkout's."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tools.node_tools import ROOT
from vdp_chain import artifacts

NODE_TOOLS = {"anvil": "@foundry-rs/anvil", "snarkjs": "snarkjs"}


def node_lock_files() -> Iterator[tuple[Path, dict[str, Any]]]:
    """Give the path and the JSON of each tool's package.json and package-lock.json."""
    locked = json.loads((ROOT / "package-lock.json").read_bytes())["packages"]
    for tool, package in NODE_TOOLS.items():
        version = locked[f"node_modules/{package}"]["version"]
        manifest = {"name": f"vdp-chain-{tool}", "dependencies": {package: version}}
        packages = {"": manifest} | {path: locked[path] for path in _needed_by(package, locked)}
        lock = {"name": manifest["name"], "lockfileVersion": 3, "packages": packages}
        yield artifacts.NODE_TOOLS / tool / "package.json", manifest | {"private": True}
        yield artifacts.NODE_TOOLS / tool / "package-lock.json", lock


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
