"""brownie run deploy [--network NAME]: deploys what `vdp deploy` does, compiled from source.

It pays from VDP_PRIVATE_KEY, or from the Brownie account named in VDP_BROWNIE_ACCOUNT, or on a
local chain from its first account. It writes VDP_DEPLOYMENT, by default deployment.json.

    brownie run deploy main key=FILE [key-url=URL]    for a ceremony's key
    brownie run deploy main allow-dev-key             for the development key on a public chain
"""

import os
from typing import Any

from brownie import accounts, chain, project

from vdp_chain.chain.accounts import account_from_key
from vdp_chain.chain.deploying import Created, deploy_with
from vdp_chain.chain.deployment import Creation, Deployment, Place, deployment_file
from vdp_chain.chain.rpc.node import LOCAL_CHAIN_IDS
from vdp_chain.errors import VdpError
from vdp_chain.proving.zkey import KeyFile, read_key


def deploy_from_source(
    payer: Any,
    *,
    key: KeyFile | None = None,
    key_url: str | None = None,
    allow_dev_key: bool = False,
) -> Deployment:
    compiled = project.get_loaded_projects()[0]

    def create(creation: Creation) -> Created:
        if not creation.has_source:
            sent = payer.transfer(data="0x" + creation.code.hex())
        else:
            sent = compiled[creation.contract].deploy(*creation.arguments, {"from": payer}).tx
        return Created(sent.contract_address, Place(block=sent.block_number, index=sent.txindex))

    return deploy_with(create, chain.id, key=key, key_url=key_url, allow_dev_key=allow_dev_key)


def main(*arguments: str) -> None:
    path = os.environ.get("VDP_DEPLOYMENT") or "deployment.json"
    options = dict(argument.partition("=")[::2] for argument in arguments)
    try:
        if unknown := set(options) - {"key", "key-url", "allow-dev-key"}:
            raise VdpError("usage", f"Unknown option {unknown.pop()}.")
        key = read_key(options["key"]) if "key" in options else None
        with deployment_file(path) as record:
            deployment = deploy_from_source(
                _payer(),
                key=key,
                key_url=options.get("key-url"),
                allow_dev_key="allow-dev-key" in arguments,
            )
            record(deployment)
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
