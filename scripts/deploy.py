"""brownie run deploy [--network NAME]: deploys what `vdp deploy` does, compiled from source.

It pays from VDP_PRIVATE_KEY, or from the Brownie account named in VDP_BROWNIE_ACCOUNT, or on a
local chain from its first account. It writes VDP_DEPLOYMENT, by default deployment.json.
For the development key on a public chain: brownie run deploy main allow-dev-key
"""

import os
from collections.abc import Sequence
from typing import Any

from brownie import accounts, chain, project

from vdp_chain.chain.accounts import account_from_key
from vdp_chain.chain.deployment import Created, Deployment, deploy_with, deployment_file
from vdp_chain.chain.node import LOCAL_CHAIN_IDS
from vdp_chain.errors import VdpError


def deploy_from_source(payer: Any, *, allow_dev_key: bool = False) -> Deployment:
    compiled = project.get_loaded_projects()[0]

    def create(contract: str, arguments: Sequence[Any]) -> Created:
        deployed = compiled[contract].deploy(*arguments, {"from": payer})
        return Created(deployed.address, deployed.tx.block_number)

    return deploy_with(create, chain.id, allow_dev_key=allow_dev_key)


def main(*options: str) -> None:
    path = os.environ.get("VDP_DEPLOYMENT") or "deployment.json"
    try:
        if unknown := set(options) - {"allow-dev-key"}:
            raise VdpError("usage", f"Unknown option {unknown.pop()}.")
        with deployment_file(path) as record:
            record(deploy_from_source(_payer(), allow_dev_key="allow-dev-key" in options))
    except VdpError as error:
        raise SystemExit(f"Error: {error}") from None
    print(f"Wrote {path}.")


def _payer() -> Any:
    if key := os.environ.get("VDP_PRIVATE_KEY"):
        return accounts.add(account_from_key(key).key)
    if name := os.environ.get("VDP_BROWNIE_ACCOUNT"):
        return accounts.load(name, os.environ.get("VDP_PASSPHRASE"))
    if chain.id in LOCAL_CHAIN_IDS and len(accounts):
        return accounts[0]
    raise VdpError("no-account", "Set VDP_PRIVATE_KEY, or VDP_BROWNIE_ACCOUNT.")
