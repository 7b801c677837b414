"""IssuerRegistry: issuers' keys and schemas, and their status lists rebuilt from events."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from vdp_chain.artifacts.v1 import ISSUER_REGISTRY
from vdp_chain.chain.abi import packaged
from vdp_chain.chain.contract import Call, Contract
from vdp_chain.chain.deployment import Deployment
from vdp_chain.chain.rpc.logs import incomplete_logs
from vdp_chain.chain.rpc.node import Node
from vdp_chain.chain.transactions import Receipt
from vdp_chain.crypto import eddsa
from vdp_chain.crypto.babyjubjub import Point
from vdp_chain.crypto.status_list import StatusList
from vdp_chain.errors import VdpError
from vdp_chain.protocol.credential import IssuerRef
from vdp_chain.protocol.schema import Schema
from vdp_chain.protocol.values import checksummed, keccak256

_SERIAL_BYTES = 3


@dataclass(frozen=True)
class IssuerState:
    id: int
    key_hash: int
    schema_hash: bytes
    status_root: int
    publisher: str
    publications: int
    issued: int
    #: The account that may take over as publisher, or the zero address.
    nominee: str


@dataclass(frozen=True)
class Registration:
    """An issuer's fixed part. The key is known to be sound, and to be the one behind its hash."""

    key: Point
    schema: Schema
    published_schema: bytes

    @property
    def schema_hash(self) -> str:
        return "0x" + keccak256(self.published_schema).hex()


class Registry:
    """Protocol 1's registry, which later protocols share."""

    def __init__(self, node: Node, deployment: Deployment) -> None:
        self.node = node
        self.address = deployment.registry
        #: Its functions and events by their ABI names. Only for use inside `chain`.
        self.contract = Contract(
            node, packaged(ISSUER_REGISTRY), self.address, deployment.first_block
        )
        self._registrations: dict[tuple[int, bytes], Registration] = {}

    def ref(self, issuer: int) -> IssuerRef:
        return IssuerRef(chain_id=self.node.chain_id, registry=self.address, id=issuer)

    def count(self, block: int | str = "latest") -> int:
        return int(self.contract.read("issuerCount", block=block))

    def state(self, issuer: int) -> IssuerState:
        key_hash, schema_hash, root, publisher, publications, issued, nominee = self.contract.read(
            "getIssuer", issuer
        )
        publisher, nominee = checksummed(publisher), checksummed(nominee)
        return IssuerState(
            issuer, key_hash, schema_hash, root, publisher, publications, issued, nominee
        )

    def registration(self, issuer: int) -> Registration:
        state = self.state(issuer)
        fixed = (state.key_hash, state.schema_hash)
        if fixed not in self._registrations:
            events = self.contract.events("IssuerRegistered", issuer, self.node.block().number)
            for _, _, key, key_hash, schema in events:
                if (key_hash, keccak256(schema)) == fixed:
                    self._registrations[fixed] = read_registration(
                        issuer, Point(*key), key_hash, schema
                    )
                    break
            else:
                raise incomplete_logs(self.node, f"the registration of issuer {issuer}")
        return self._registrations[fixed]

    def status_list(self, issuer: int, publication: int) -> StatusList:
        """The list as the events give it after that many publications.

        Everything is downloaded, so the node learns nothing about any one serial.
        """
        issued, revoked, seen = 0, set[int](), 0
        events = (
            self.contract.events("StatusPublished", issuer, self.node.block().number)
            if publication
            else ()
        )
        for _, number, _, count, serials in events:
            if number != seen + 1:
                break
            issued, seen = count, number
            revoked.update(
                int.from_bytes(serials[start : start + _SERIAL_BYTES])
                for start in range(0, len(serials), _SERIAL_BYTES)
            )
            if seen == publication:
                break
        if seen != publication:
            raise incomplete_logs(self.node, f"publication {seen + 1} of issuer {issuer}")
        return _shared_list(issued, frozenset(revoked))

    def last_published(self, issuer: int) -> int | None:
        """The time of the last publication's block."""
        logs = self.contract.logs("StatusPublished", issuer, self.node.block().number)
        last = max((log.block for log in logs), default=None)
        return None if last is None else self.node.block(last).timestamp

    def registered_in(self, receipt: Receipt) -> int:
        """The id of the issuer that a transaction registered."""
        return int(self._event_in(receipt, "IssuerRegistered")[0])

    def published_in(self, receipt: Receipt) -> tuple[int, int]:
        """The number and the root of the publication that a transaction made."""
        _, number, root, *_ = self._event_in(receipt, "StatusPublished")
        return number, root

    def register(self, key: Point, schema: Schema) -> Call:
        return self.contract.call("register", key, eddsa.key_hash(key), schema.published())

    def publish(self, before: IssuerState, after: StatusList, revoked: Iterable[int]) -> Call:
        serials = b"".join(serial.to_bytes(_SERIAL_BYTES) for serial in revoked)
        place = (before.id, before.publications + 1, before.status_root)
        return self.contract.call("publish", *place, after.root, after.issued, serials)

    def nominate(self, issuer: int, nominee: str) -> Call:
        return self.contract.call("nominatePublisher", issuer, nominee)

    def accept_nomination(self, issuer: int) -> Call:
        return self.contract.call("acceptPublisher", issuer)

    def _event_in(self, receipt: Receipt, event: str) -> tuple[Any, ...]:
        (log,) = self.contract.logs_in(receipt.logs, event)
        return self.contract.abi.decode_event(event, log)


def read_registration(issuer: int, key: Point, key_hash: int, schema: bytes) -> Registration:
    if not eddsa.is_valid_key(key) or eddsa.key_hash(key) != key_hash:
        raise VdpError(
            "invalid-issuer",
            f"Issuer {issuer} registered a key that is unsound, so it can't be used.",
        )
    try:
        return Registration(key, Schema.from_published(schema), schema)
    except VdpError as error:
        if error.code == "newer-format":
            raise
        raise VdpError(
            "invalid-issuer",
            f"Issuer {issuer} registered an unreadable schema, so it can't be used.",
        ) from None


# A list keeps its tree once it is built, so wallets in one process share the hashing.
_shared_list = lru_cache(maxsize=4)(StatusList)
