"""brownie run deploy [--network NAME]: deploys what `vdp deploy` does, compiled from source.

It pays from VDP_PRIVATE_KEY, or from the Brownie account named in VDP_BROWNIE_ACCOUNT, or on a
local chain from its first account. It writes VDP_DEPLOYMENT, by default deployment.json. If it is
cut short, running it again carries on from the record in VDP_HOME.

    brownie run deploy main sealed                    for sealed surveys, in place of public ones
    brownie run deploy main key=FILE [key-url=URL]    for a ceremony's key, and its protocol
    brownie run deploy main protocol=2                for a protocol by its number
    brownie run deploy main registry=FILE             share another deployment's issuers
    brownie run deploy main allow-dev-key             for the development key on a public chain
"""

import json
import os
from pathlib import Path

from brownie import accounts, project, web3
from eth_account.signers.local import LocalAccount

from vdp_chain.chain.deployment.code_check import is_same_program
from vdp_chain.chain.deployment.deploying import deploy, version_to_deploy
from vdp_chain.chain.deployment.deployment import Creation, Deployment, deployment_file
from vdp_chain.chain.rpc.node import Node
from vdp_chain.chain.rpc.private_url import PrivateUrl
from vdp_chain.chain.rpc.transport import Transport
from vdp_chain.chain.sending.accounts import account_from_key, development_account
from vdp_chain.chain.sending.payer import Payer
from vdp_chain.environment import default_home
from vdp_chain.errors import VdpError
from vdp_chain.proving.zkey import read_key

_FLAGS = {"sealed", "allow-dev-key"}
_OPTIONS = {"key", "key-url", "protocol", "registry"}


def main(*arguments: str) -> None:
    """Deploy the contracts, and write the deployment's file."""
    path = os.environ.get("VDP_DEPLOYMENT") or "deployment.json"
    options = dict(argument.partition("=")[::2] for argument in arguments)
    try:
        if unknown := set(options) - _FLAGS - _OPTIONS:
            raise VdpError("usage", f"Unknown option {unknown.pop()}.")
        if valued := (_FLAGS & set(options)) - set(arguments):
            raise VdpError("usage", f"The option {valued.pop()} takes no value.")
        sealed = "sealed" in arguments
        key = read_key(options["key"]) if "key" in options else None
        protocol = _number(options["protocol"]) if "protocol" in options else None
        registry = _shared(options["registry"], path) if "registry" in options else None
        # A refusal comes before the account is unlocked.
        version_to_deploy(protocol, key, sealed=sealed)
        node = _brownies_node()
        payer = Payer(_account(node), os.environ.get("VDP_HOME") or default_home())
        with payer.until_reported(), deployment_file(path) as record:
            deployment = deploy(
                node,
                payer,
                key=key,
                key_url=options.get("key-url"),
                allow_dev_key="allow-dev-key" in arguments,
                sealed=sealed,
                protocol=protocol,
                registry=registry,
                code_of=_compiled,
            )
            record(deployment)
    except VdpError as error:
        raise SystemExit(f"Error: {error}") from None
    print(f"Wrote {path}.")


def _number(protocol: str) -> int:
    if not protocol.isdecimal():
        raise VdpError("usage", "Give the protocol's number, as in protocol=2.")
    return int(protocol)


def _shared(source: str, out: str) -> Deployment:
    deployment = Deployment.load(source)
    if Path(out).exists() and Path(out).samefile(source):
        raise VdpError("usage", f"That would overwrite {out}. Name a new file in VDP_DEPLOYMENT.")
    return deployment


def _compiled(creation: Creation) -> bytes:
    if not creation.has_source:
        return creation.code
    contract = project.get_loaded_projects()[0][creation.contract]
    code = bytes.fromhex(contract.deploy.encode_input(*creation.arguments).removeprefix("0x"))
    if not is_same_program(code, creation.code):
        used = contract._build["compiler"]
        raise VdpError(
            "unknown-contract",
            f"{creation.contract} compiled to other code than the packaged contract, so wallets "
            f"would refuse it, and nothing was sent. It was built by solc {used['version']} for "
            f"{used['evm_version']}, with the optimiser at {json.dumps(used['optimizer'])}. Undo "
            "any change to brownie-config.yaml or contracts/, and delete build/contracts; or use "
            "`vdp deploy`.",
        )
    return code


def _brownies_node() -> Node:
    url = str(getattr(web3.provider, "endpoint_uri", ""))
    # A WebSocket or IPC connection is Brownie's own.
    return Node(url if url.startswith("http") else Transport(web3.provider, PrivateUrl(url)))


def _account(node: Node) -> LocalAccount:
    if key := os.environ.get("VDP_PRIVATE_KEY"):
        return account_from_key(key)
    if name := os.environ.get("VDP_BROWNIE_ACCOUNT"):
        return account_from_key(accounts.load(name, os.environ.get("VDP_PASSPHRASE")).private_key)
    if node.is_local:
        return development_account(node)
    raise VdpError("no-account", "Set VDP_PRIVATE_KEY, or VDP_BROWNIE_ACCOUNT.")
