"""Points Brownie at the pinned solc and anvil. Brownie imports this before anything else."""

import os
import time
from pathlib import Path
from typing import Any

from brownie._config import CONFIG
from brownie.network.web3 import web3
from web3.middleware import Web3Middleware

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


class _AwaitMining(Web3Middleware):
    """anvil raises a sender's nonce a moment before it has the receipt. If Brownie looks in that
    moment, it declares the transaction dropped; if it looks before, it sleeps for a second."""

    def wrap_make_request(self, make_request: Any) -> Any:
        def middleware(method: str, params: Any) -> Any:
            reply = make_request(method, params)
            is_send = method in {"eth_sendTransaction", "eth_sendRawTransaction"}
            if is_send and "result" in reply and CONFIG.network_type == "development":
                deadline = time.monotonic() + 30
                while time.monotonic() < deadline:
                    if make_request("eth_getTransactionReceipt", [reply["result"]]).get("result"):
                        break
                    time.sleep(0.005)
            return reply

        return middleware


web3.middleware_onion.add(_AwaitMining)
