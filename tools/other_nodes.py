"""Local chains other than anvil, from tools/nodes. Both fund the development account."""

from contextlib import AbstractContextManager

from tools.node_tools import ROOT
from vdp_chain.chain.devnet import HOST, Devnet, free_port, running_node

_FOLDER = ROOT / "tools/nodes"


def hardhat() -> AbstractContextManager[Devnet]:
    """Run Hardhat's node on a free port, until the block ends."""
    port, program = free_port(), "node_modules/hardhat/internal/cli/cli.js"
    command = ("node", program, "node", "--hostname", HOST, "--port", str(port))
    return running_node("Hardhat's node", command, port, _FOLDER)


def amsterdam() -> AbstractContextManager[Devnet]:
    """Run EthereumJS under Amsterdam's rules on a free port, until the block ends."""
    port = free_port()
    return running_node("The Amsterdam node", ("node", "amsterdam.mjs", str(port)), port, _FOLDER)
