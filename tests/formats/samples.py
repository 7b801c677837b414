"""The frozen samples of version 1, and the chain that they were made on."""

import contextlib
import json
import shutil
from pathlib import Path

import vdp_chain as vdp

SAMPLES = Path(__file__).parent / "v1"
#: Typed with a ligature, so that the samples also fix how a passphrase is normalised.
PASSPHRASE = "crème \N{LATIN SMALL LIGATURE FI}ne, 4 œufs"


def written(name):
    return json.loads((SAMPLES / name).read_bytes())


def copied_home(folder):
    """Opening a database writes to it, so no test opens the samples' own."""
    return shutil.copytree(SAMPLES / "home", folder / "home")


@contextlib.contextmanager
def sample_chain():
    with vdp.devnet() as devnet:
        node = vdp.Node(devnet.url)
        state = (SAMPLES / "chain.json.gz").read_bytes()
        assert node.request("anvil_loadState", "0x" + state.hex())
        # The chain goes on from where it stopped, whatever today's date is.
        node.request("evm_setTime", node.block().timestamp + 1)
        yield vdp.Chain(node, vdp.Deployment.load(SAMPLES / "deployment.json"))
