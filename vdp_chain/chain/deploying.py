"""Deploys a protocol's contracts. `vdp deploy` and Brownie both start here."""

from collections.abc import Callable

from vdp_chain.chain.contract import Call
from vdp_chain.chain.deployment import Creation, Deployment, Place
from vdp_chain.chain.key_trust import check_key_allowed
from vdp_chain.chain.rpc.errors import chain_moved
from vdp_chain.chain.rpc.node import Node
from vdp_chain.chain.sending.payer import Account, Payer
from vdp_chain.chain.versions import NEWEST, version_with
from vdp_chain.proving.download import key_address
from vdp_chain.proving.keys import ProvingKey, check_secret_contribution, development_key
from vdp_chain.proving.zkey import KeyFile


def deploy(
    node: Node,
    account: Account,
    *,
    key: KeyFile | ProvingKey | None = None,
    key_url: str | None = None,
    allow_dev_key: bool = False,
) -> Deployment:
    """Deploy from the packaged bytecode, for `key` or else for the development key.

    `key_url` is where wallets can download the key: a .zkey file, or a vdp server. If it is cut
    short, calling again carries on from where it was.
    """
    return deploy_code(
        node, account, lambda each: each.code, key=key, key_url=key_url, allow_dev_key=allow_dev_key
    )


def deploy_code(
    node: Node,
    account: Account,
    code_of: Callable[[Creation], bytes],
    *,
    key: KeyFile | ProvingKey | None = None,
    key_url: str | None = None,
    allow_dev_key: bool = False,
) -> Deployment:
    """As `deploy`, with each contract's creation code from `code_of`."""
    key = key or development_key(NEWEST.circuit)
    if isinstance(key, KeyFile):
        check_secret_contribution(key)
    check_key_allowed(key.verifying_key, node.chain_id, allow_dev_key=allow_dev_key)
    key_url = None if key_url is None else key_address(key_url, key.sha256)
    addresses: dict[str, str] = {}
    transactions = []
    with Payer.of(account).job(node, "deploy", key.sha256) as job:
        for role, make in version_with(key.circuit).parts.items():
            receipt = job.send_once(Call(None, code_of(make(key.verifying_key, addresses))))
            if receipt.contract is None:
                raise node.nonsense("eth_getTransactionReceipt")
            addresses[role] = receipt.contract
            transactions.append(receipt.transaction)
        # The file names each creation's place, which a reorg may have changed meanwhile.
        mined = job.check_earlier_steps()
        if not mined.keys() >= set(transactions):
            raise chain_moved()
    places = [Place(block=mined[each].block, index=mined[each].index) for each in transactions]
    return Deployment(
        chain_id=node.chain_id,
        first_block=min(place.block for place in places),
        creations=tuple(places),
        key_hash=key.sha256,
        key_url=key_url,
        **addresses,
    )
