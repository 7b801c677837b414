"""Compiles an exported folder as another project would: with nothing but its own files."""

import json
import subprocess

from tests.support.postgresql import required
from tools.node_tools import ROOT

#: The oldest that the pragma allows, Hardhat's, and ours.
COMPILERS = {
    "oldest": ROOT / "tools/nodes/node_modules/solc-oldest",
    "between": ROOT / "tools/nodes/node_modules/solc",
    "newest": ROOT / "node_modules/solc",
}
_PROGRAM = """
const solc = require(process.argv[1]);
const output = JSON.parse(solc.compile(require("node:fs").readFileSync(0, "utf8")));
process.stdout.write(JSON.stringify({ ...output, version: solc.version() }));
"""


def compiled(folder, compiler, **settings):
    """solc's version, and each contract by name. A warning fails too."""
    package = COMPILERS[compiler]
    required(package if package.exists() else None, f"The {compiler} solc")
    sources = {
        path.relative_to(folder).as_posix(): {"content": path.read_text("utf-8")}
        for path in folder.rglob("*.sol")
    }
    wanted = {"outputSelection": {"*": {"*": ["abi", "evm.bytecode.object"]}}}
    job = {"language": "Solidity", "sources": sources, "settings": wanted | settings}
    printed = subprocess.check_output(
        ["node", "-e", _PROGRAM, package], input=json.dumps(job).encode()
    )
    output = json.loads(printed)
    assert [each["formattedMessage"] for each in output.get("errors", ())] == []
    contracts = {name: each for file in output["contracts"].values() for name, each in file.items()}
    return output["version"].partition("+")[0], contracts
