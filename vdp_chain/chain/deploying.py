"""Deploys a protocol's contracts. `vdp deploy` and Brownie both start here."""

from collections.abc import Callable
from typing import NamedTuple

from eth_account.signers.local import LocalAccount

from vdp_chain.chain.contract import Call
from vdp_chain.chain.deployment import Creation, Deployment, Place
from vdp_chain.chain.key_trust import check_key_allowed
from vdp_chain.chain.rpc.node import Node
from vdp_chain.chain.transactions import send
from vdp_chain.chain.versions import NEWEST, version_with
from vdp_chain.proving.download import key_address
from vdp_chain.proving.keys import ProvingKey, check_secret_contribution, development_key
from vdp_chain.proving.zkey import KeyFile


class Created(NamedTuple):
    address: str
    place: Place


def deploy_with(
    create: Callable[[Creation], Created],
    chain_id: int,
    *,
    key: KeyFile | ProvingKey | None = None,
    key_url: str | None = None,
    allow_dev_key: bool = False,
) -> Deployment:
    """Deploy every part of the key's protocol through `create`."""
    key = key or development_key(NEWEST.circuit)
    if isinstance(key, KeyFile):
        check_secret_contribution(key)
    check_key_allowed(key.verifying_key, chain_id, allow_dev_key=allow_dev_key)
    key_url = None if key_url is None else key_address(key_url, key.sha256)
    addresses: dict[str, str] = {}
    places = []
    for role, make in version_with(key.circuit).parts.items():
        created = create(make(key.verifying_key, addresses))
        addresses[role] = created.address
        places.append(created.place)
    return Deployment(
        chain_id=chain_id,
        first_block=places[0].block,
        creations=tuple(places),
        key_hash=key.sha256,
        key_url=key_url,
        **addresses,
    )


def deploy(
    node: Node,
    account: LocalAccount,
    *,
    key: KeyFile | ProvingKey | None = None,
    key_url: str | None = None,
    allow_dev_key: bool = False,
) -> Deployment:
    """Deploy from the packaged bytecode, for `key` or else for the development key.

    `key_url` is where wallets can download the key: a .zkey file, or a vdp server.
    """

    def create(creation: Creation) -> Created:
        receipt = send(node, account, Call(None, creation.code))
        if receipt.contract is None:
            raise node.nonsense("eth_getTransactionReceipt")
        return Created(receipt.contract, Place(block=receipt.block, index=receipt.index))

    return deploy_with(create, node.chain_id, key=key, key_url=key_url, allow_dev_key=allow_dev_key)
