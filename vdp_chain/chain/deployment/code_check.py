"""Whether the contracts at a deployment's addresses are vdp-chain's own."""

import re

from web3.types import Nonce
from web3.utils.address import get_create_address

from vdp_chain.chain.contracts.contract import Call
from vdp_chain.chain.deployment.deployment import Deployment, Place
from vdp_chain.chain.rpc.errors import MissingHistoryError, NodeRefusedError
from vdp_chain.chain.rpc.node import Node
from vdp_chain.chain.rpc.provider_errors import means_out_of_gas
from vdp_chain.chain.versions import Version
from vdp_chain.errors import VdpError
from vdp_chain.proving.groth16 import VerifyingKey

_METADATA = re.compile(rb"\xa2dipfsX\x22(?P<hash>.{34})dsolcC...\x00\x33", re.DOTALL)


def check_code(node: Node, deployment: Deployment, version: Version, key: VerifyingKey) -> None:
    """Refuse contracts that aren't the packaged ones, made for this key and for each other."""
    addresses = deployment.addresses
    creations = {role: make(key, addresses) for role, make in version.parts.items()}
    # All of these first, because a node that lacks the history can still show that they are wrong.
    for role, (contract, _, code, _) in creations.items():
        if not _holds_program(node, addresses[role], code):
            raise _unknown(
                f"The code at {addresses[role]} isn't vdp-chain's {contract} for this key."
            )
    # Another constructor could plant a credit in storage, and then return the genuine code.
    for (role, creation), place in zip(creations.items(), deployment.creations, strict=True):
        if not is_same_program(_code_that_created(node, addresses[role], place), creation.code):
            raise _unknown(
                f"Nothing shows that vdp-chain's own constructor made the {creation.contract} at "
                f"{addresses[role]}."
            )


def _unknown(fault: str) -> VdpError:
    return VdpError("unknown-contract", f"{fault} Don't use this deployment.")


def _holds_program(node: Node, address: str, creation_code: bytes) -> bool:
    try:
        # Simulating the creation gives the code with its immutables filled in.
        expected = node.data("eth_call", Call(None, creation_code).to_rpc(), "latest")
    except NodeRefusedError as refusal:
        if not means_out_of_gas(refusal.reason):
            raise
        # Under Amsterdam's rules that takes more gas than some providers give a simulation. The
        # creating transaction is checked next, and it fixes the code, provided that it succeeded.
        return bool(node.code(address))
    if not expected:
        raise node.nonsense("eth_call")
    return is_same_program(node.code(address), expected)


def _code_that_created(node: Node, address: str, place: Place) -> bytes:
    """Give the input of the transaction in that place, or nothing if it didn't create this address."""
    method = "eth_getTransactionByBlockNumberAndIndex"
    found = node.request(method, hex(place.block), hex(place.index))
    if found is None and not _is_vacant(node, place):
        raise MissingHistoryError(
            node.name, f"the transaction in block {place.block} that created {address}"
        )
    with node.parsing(method):
        if found is None or found.get("to") is not None:
            return b""
        created = get_create_address(found["from"], Nonce(int(found["nonce"], 16)))
        return bytes.fromhex(found["input"][2:]) if created == address else b""


def _is_vacant(node: Node, place: Place) -> bool:
    """Whether the node shows that the chain has no transaction there, and didn't just drop it."""
    block = node.request("eth_getBlockByNumber", hex(place.block), False)
    if block is None:
        return place.block > node.block().number
    with node.parsing("eth_getBlockByNumber"):
        listed = len(block.get("transactions") or ())
        # A node may keep a block's header, and drop its transactions.
        is_whole = listed > 0 or int(block["gasUsed"], 16) == 0
    return is_whole and place.index >= listed


def is_same_program(found: bytes, expected: bytes) -> bool:
    """Whether two programs differ at most in solc's metadata hash.

    That hash never runs, and varies with the build machine.
    """
    for metadata in list(_METADATA.finditer(expected))[-1:]:
        start, end = metadata.span("hash")
        found = found[:start] + metadata["hash"] + found[end:]
    return found == expected
