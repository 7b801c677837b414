"""Points Brownie at the pinned solc and anvil. Brownie imports this before anything else."""

import os
from pathlib import Path

from brownie._config import CONFIG

from vdp_chain.chain.devnet import ANVIL_FLAGS, HOST, find_anvil, free_port

os.environ["SOLCX_BINARY_PATH"] = str(Path(__file__).parent / "tools/solc")
os.environ["PATH"] = f"{find_anvil().parent}{os.pathsep}{os.environ['PATH']}"

CONFIG.networks["development"].update(
    cmd=" ".join(("anvil", *ANVIL_FLAGS)),
    host=f"http://{HOST}",
    # A free port, because Brownie attaches to whatever already holds its own.
    cmd_settings={"port": free_port(), "base_fee": 0, "gas_price": 0},
)
# Brownie's default is the block's gas limit, which is above the cap for one transaction.
for setting in ("gas_limit", "reverting_tx_gas_limit"):
    CONFIG.settings["networks"]["development"][setting] = 2**24
