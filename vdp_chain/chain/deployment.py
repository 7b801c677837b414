"""What is deployed, and the file that says where. `vdp deploy` and Brownie both start here."""

import contextlib
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar, NamedTuple

from eth_account.signers.local import LocalAccount
from pydantic import Field
from web3.types import Nonce
from web3.utils.address import get_create_address

from vdp_chain.chain.abi import packaged
from vdp_chain.chain.contract import Call
from vdp_chain.chain.rpc.node import LOCAL_CHAIN_IDS, Node
from vdp_chain.chain.transactions import send
from vdp_chain.chain.verifier import verifier_code
from vdp_chain.errors import VdpError
from vdp_chain.protocol.values import Address, Id
from vdp_chain.proving.download import key_address
from vdp_chain.proving.groth16 import VerifyingKey
from vdp_chain.proving.keys import (
    ProvingKey,
    check_contributed,
    check_secret_contribution,
    development_key,
    has_development_powers,
)
from vdp_chain.proving.zkey import KeyFile
from vdp_chain.storage.documents import Document, Model
from vdp_chain.storage.files import PathLike, replacing

_METADATA = re.compile(rb"\xa2dipfsX\x22(?P<hash>.{34})dsolcC...\x00\x33", re.DOTALL)

_Position = Annotated[int, Field(ge=0, lt=2**63)]


class Place(Model):
    """Where a transaction is. Unlike its hash, this finds it on a node that keeps no old indexes."""

    block: _Position
    index: _Position


class Deployment(Document):
    KIND: ClassVar[str] = "deployment"

    chain_id: Id
    registry: Address
    verifier: Address
    batch_verifier: Address
    surveys: Address
    first_block: _Position
    #: The transactions that made the four contracts, in the order above.
    creations: Annotated[tuple[Place, ...], Field(min_length=4, max_length=4)]
    #: SHA-256 of the proving key. It says which key to look for, not that it can be trusted.
    key_hash: Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
    key_url: str | None = None


class Part(NamedTuple):
    #: Its key in the deployment file.
    role: str
    contract: str
    #: The constructor's arguments, from the verifying key and the addresses of earlier parts.
    arguments: Callable[[VerifyingKey, Mapping[str, str]], Sequence[Any]]


PARTS = (
    Part("registry", "IssuerRegistry", lambda key, at: ()),
    Part("verifier", "Groth16Verifier", lambda key, at: ()),
    Part("batch_verifier", "BatchVerifier", lambda key, at: (key.words,)),
    Part(
        "surveys", "Surveys", lambda key, at: (at["registry"], at["verifier"], at["batch_verifier"])
    ),
)


class Creation(NamedTuple):
    contract: str
    arguments: Sequence[Any]
    #: The packaged bytecode, for this key, followed by the arguments.
    code: bytes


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
    """Deploy every part through `create`."""
    key = key or development_key()
    if isinstance(key, KeyFile):
        check_secret_contribution(key)
    check_key_allowed(key.verifying_key, chain_id, allow_dev_key=allow_dev_key)
    key_url = None if key_url is None else key_address(key_url, key.sha256)
    addresses: dict[str, str] = {}
    places = []
    for part in PARTS:
        created = create(_creation(part, key.verifying_key, addresses))
        addresses[part.role] = created.address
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


def check_key_allowed(key: VerifyingKey, chain_id: int, *, allow_dev_key: bool) -> None:
    check_contributed(key)
    if has_development_powers(key) and not (allow_dev_key or chain_id in LOCAL_CHAIN_IDS):
        raise VdpError(
            "development-key",
            f"Chain {chain_id} isn't a local one, and whoever made the development key could forge "
            "answers and take the rewards, under it or any key made from its powers of tau.\n"
            "Pass --allow-dev-key only if nothing of value is at stake.",
        )


def check_code(node: Node, deployment: Deployment, key: VerifyingKey) -> None:
    """Refuse contracts that aren't the packaged ones, made for this key and for each other."""
    addresses = {part.role: getattr(deployment, part.role) for part in PARTS}
    for part, place in zip(PARTS, deployment.creations, strict=True):
        address, code = addresses[part.role], _creation(part, key, addresses).code
        # Simulating the creation gives the code with its immutables filled in.
        expected = node.data("eth_call", Call(None, code).to_rpc(), "latest")
        if not expected:
            raise node.nonsense("eth_call")
        if not _is_same_program(node.code(address), expected):
            fault = f"The code at {address} isn't vdp-chain's {part.contract} for this key."
        # Another constructor could plant a credit in storage, and then return the genuine code.
        elif not _is_same_program(_code_that_created(node, address, place), code):
            fault = f"Nothing shows that vdp-chain's own constructor made the {part.contract} at {address}."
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


def _creation(part: Part, key: VerifyingKey, addresses: Mapping[str, str]) -> Creation:
    arguments = part.arguments(key, addresses)
    if part.role == "verifier":
        return Creation(part.contract, arguments, verifier_code(key))
    return Creation(part.contract, arguments, packaged(part.contract).creation_code(arguments))


def _is_same_program(found: bytes, expected: bytes) -> bool:
    """But for the hash of solc's metadata, which never runs and varies with the build machine."""
    for metadata in list(_METADATA.finditer(expected))[-1:]:
        start, end = metadata.span("hash")
        found = found[:start] + metadata["hash"] + found[end:]
    return found == expected


@contextlib.contextmanager
def deployment_file(path: PathLike) -> Iterator[Callable[[Deployment], object]]:
    """Claims the file before anything is deployed, so that no deployment goes unrecorded."""
    if (
        Path(path).exists()
        and Path(path).stat().st_size
        and Deployment.load(path).chain_id not in LOCAL_CHAIN_IDS
    ):
        raise VdpError(
            "file-exists",
            f"{path} records a deployment on a public chain. Move it, or pass another --deployment.",
        )
    with replacing(path) as file:
        yield lambda deployment: file.write(deployment.to_bytes())
