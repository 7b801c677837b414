"""Whether the contracts at a deployment's addresses are vdp-chain's own."""

import re

from web3.types import Nonce
from web3.utils.address import get_create_address

from vdp_chain.chain.contract import Call
from vdp_chain.chain.deployment import Deployment, Place
from vdp_chain.chain.rpc.node import Node
from vdp_chain.chain.versions import Version
from vdp_chain.errors import VdpError
from vdp_chain.proving.groth16 import VerifyingKey

_METADATA = re.compile(rb"\xa2dipfsX\x22(?P<hash>.{34})dsolcC...\x00\x33", re.DOTALL)


def check_code(node: Node, deployment: Deployment, version: Version, key: VerifyingKey) -> None:
    """Refuse contracts that aren't the packaged ones, made for this key and for each other."""
    addresses = deployment.addresses
    for (role, make), place in zip(version.parts.items(), deployment.creations, strict=True):
        address, (contract, _, code, _) = addresses[role], make(key, addresses)
        # Simulating the creation gives the code with its immutables filled in.
        expected = node.data("eth_call", Call(None, code).to_rpc(), "latest")
        if not expected:
            raise node.nonsense("eth_call")
        if not _is_same_program(node.code(address), expected):
            fault = f"The code at {address} isn't vdp-chain's {contract} for this key."
        # Another constructor could plant a credit in storage, and then return the genuine code.
        elif not _is_same_program(_code_that_created(node, address, place), code):
            fault = (
                f"Nothing shows that vdp-chain's own constructor made the {contract} at {address}."
            )
        else:
            continue
        raise VdpError("unknown-contract", f"{fault} Don't use this deployment.")


def _code_that_created(node: Node, address: str, place: Place) -> bytes:
    """Empty if the transaction in that place didn't create this address."""
    method = "eth_getTransactionByBlockNumberAndIndex"
    found = node.request(method, hex(place.block), hex(place.index))
    try:
        if found is None or found.get("to") is not None:
            return b""
        created = get_create_address(found["from"], Nonce(int(found["nonce"], 16)))
        return bytes.fromhex(found["input"][2:]) if created == address else b""
    except (AttributeError, KeyError, TypeError, ValueError):
        raise node.nonsense(method) from None


def _is_same_program(found: bytes, expected: bytes) -> bool:
    """But for the hash of solc's metadata, which never runs and varies with the build machine."""
    for metadata in list(_METADATA.finditer(expected))[-1:]:
        start, end = metadata.span("hash")
        found = found[:start] + metadata["hash"] + found[end:]
    return found == expected
