"""IssuerRegistry: issuers' keys and schemas, and their status lists rebuilt from events."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from vdp_chain.artifacts.v1 import ISSUER_REGISTRY
from vdp_chain.chain.contracts.abi import packaged
from vdp_chain.chain.contracts.contract import Call, Contract
from vdp_chain.chain.deployment.deployment import Deployment
from vdp_chain.chain.history.feeds import Feed, Record, subject_of, whole_data
from vdp_chain.chain.history.history import History
from vdp_chain.chain.history.server import UnsoundServerError
from vdp_chain.chain.rpc.logs import Log
from vdp_chain.chain.rpc.node import Node
from vdp_chain.chain.sending.transactions import Receipt
from vdp_chain.crypto import eddsa
from vdp_chain.crypto.babyjubjub import Point
from vdp_chain.crypto.status_list import StatusList
from vdp_chain.errors import VdpError
from vdp_chain.protocol.identity.credential import IssuerRef
from vdp_chain.protocol.identity.schema import Schema
from vdp_chain.protocol.values import checksummed, keccak256

#: The codes with which `read_registration` refuses an entry, through no fault of the node.
FAULTS_OF_AN_ENTRY = frozenset({"invalid-issuer", "newer-format"})
_SERIAL_BYTES = 3


@dataclass(frozen=True)
class IssuerState:
    """An issuer's entry, as the registry stores it."""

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
        """The hash of the published schema, in hex."""
        return "0x" + keccak256(self.published_schema).hex()

    @cached_property
    def key_hash(self) -> int:
        """The hash by which the registry and proofs know the issuer's key."""
        return eddsa.key_hash(self.key)

    def is_of(self, state: IssuerState) -> bool:
        """Whether this is the key and schema whose hashes that entry stores."""
        return (self.key_hash, self.schema_hash) == (state.key_hash, "0x" + state.schema_hash.hex())


class Registry:
    """Reads the issuer registry, and builds its calls. Every protocol uses the same contract."""

    def __init__(self, node: Node, deployment: Deployment, history: History) -> None:
        self.node = node
        self.address = deployment.registry
        #: Its functions and events by their ABI names. Only for use inside `chain`.
        self.contract = Contract(
            node, packaged(ISSUER_REGISTRY), self.address, deployment.first_block
        )
        self._history = history
        self._registrations: dict[int, Registration] = {}
        topic = self.contract.abi.topic
        history.register(
            Feed("registrations", self.address, topic("IssuerRegistered"), whole_data(0)),
            Feed("publications", self.address, topic("StatusPublished"), self._publication_in),
        )

    def ref(self, issuer: int) -> IssuerRef:
        """Give the reference by which files name an issuer: its chain, registry and id."""
        return IssuerRef(chain_id=self.node.chain_id, registry=self.address, id=issuer)

    def count(self) -> int:
        """Read how many issuers have registered. Their ids start at 1."""
        return int(self.contract.read("issuerCount"))

    def has(self, issuer: IssuerRef) -> bool:
        """Whether a reference names this chain's registry, and an entry that it has."""
        return issuer == self.ref(issuer.id) and issuer.id <= self.count()

    def state(self, issuer: int) -> IssuerState:
        """Read an issuer's current entry."""
        return _state_of(issuer, self.contract.read("getIssuer", issuer))

    def states(self, issuers: Sequence[int]) -> list[IssuerState]:
        """Read several issuers' current entries together."""
        stored = self.contract.read_each("getIssuer", [[each] for each in issuers])
        return list(map(_state_of, issuers, stored))

    def registration(self, issuer: int, key_hash: int | None = None) -> Registration:
        """Give an issuer's key and schema, checked against its entry.

        Given the `key_hash` that a survey names, one that is known already needs no request.
        """
        known = self._registrations.get(issuer)
        if known is not None and known.key_hash == key_hash:
            return known
        state = self.state(issuer)
        if known is None or not known.is_of(state):
            known = self._registrations[issuer] = self._read_registration(state)
        return known

    def status_list(
        self, issuer: int, publication: int, root: int | None = None, *, from_node: bool = False
    ) -> StatusList:
        """Rebuild an issuer's status list from its events, as it was after that many publications.

        Everything is downloaded, so nobody learns anything about any one serial. A server's account
        is taken only if it gives `root`, which by default is the contract's, for its newest list.
        It could still leave out a revocation that the publisher has undone, which `from_node` shows.
        """
        wanted, server = {issuer: range(publication)}, self._history.server
        issued = None
        if server is not None:
            state = self.state(issuer)
            # A survey's scope doesn't cover this number, so it may be the server's word.
            if publication > state.publications:
                raise server.unsound(_publications(issuer))
            if publication == state.publications and root in (None, state.status_root):
                root, issued = state.status_root, state.issued

        def gives_the_root(_: int, records: list[bytes]) -> bool:
            found = self._list_from(records)
            return issued in (None, found.issued) and found.root == root

        lie = None
        if publication and server and root is not None and not from_node:
            try:
                found = self._history.checked("publications", wanted, gives_the_root, _publications)
                return self._list_from(found[issuer])
            except UnsoundServerError as error:
                # Or the issuer's own events don't give its root. Only the node's logs can tell.
                lie = error
        self._history.logged("publications", wanted, _publications)
        rows = self._history.scan.rows.of("publications", issuer, wanted[issuer])
        try:
            status = self._list_from([row.data for row in rows])
        except ValueError:
            raise self.node.nonsense("eth_getLogs") from None
        if lie is not None and status.root == root:
            raise lie
        return status

    def last_published(self, issuer: IssuerState) -> int | None:
        """Give the time of the issuer's last publication, or None if it has made none."""
        last = range(issuer.publications)[-1:]
        if not last:
            return None
        (row,) = self._history.unkept("publications", issuer.id, last, _publications)
        return self.node.block(row.block).timestamp

    def was_registered_by(self, issuer: int, block: int) -> bool:
        """Whether the issuer was registered in or before that block.

        It goes by the registration's log, because a node may have pruned that block's state.
        """
        if issuer > self.count():
            return False
        (row,) = self._history.unkept("registrations", issuer, range(1), _registration)
        return row.block <= block and self.node.is_canonical(row.block, row.block_hash)

    def read_all(self) -> None:
        """Make sure that the history has every registration and publication."""
        issuers = range(1, self.count() + 1)
        counts = {each.id: range(each.publications) for each in self.states(issuers)}
        self._history.logged("registrations", dict.fromkeys(issuers, range(1)), _registration)
        self._history.logged("publications", counts, _publications)

    def registered_in(self, receipt: Receipt) -> int:
        """The id of the issuer that a transaction registered."""
        return int(self._event_in(receipt, "IssuerRegistered")[0])

    def published_in(self, receipt: Receipt) -> tuple[int, int]:
        """The number and the root of the publication that a transaction made."""
        _, number, root, *_ = self._event_in(receipt, "StatusPublished")
        return number, root

    def register(self, key: Point, schema: Schema) -> Call:
        """Build the call that registers an issuer. Its sender becomes the publisher."""
        return self.contract.call("register", key, eddsa.key_hash(key), schema.published())

    def publish(self, before: IssuerState, after: StatusList, revoked: Iterable[int]) -> Call:
        """Build the call that publishes a status list. It reverts unless the entry is still `before`."""
        serials = b"".join(serial.to_bytes(_SERIAL_BYTES) for serial in revoked)
        place = (before.id, before.publications + 1, before.status_root)
        return self.contract.call("publish", *place, after.root, after.issued, serials)

    def nominate(self, issuer: int, nominee: str) -> Call:
        """Build the call by which a publisher names the account that may take over."""
        return self.contract.call("nominatePublisher", issuer, nominee)

    def accept_nomination(self, issuer: int) -> Call:
        """Build the call by which the nominee becomes the publisher."""
        return self.contract.call("acceptPublisher", issuer)

    def _read_registration(self, state: IssuerState) -> Registration:
        def read(record: bytes) -> tuple[Point, bytes]:
            _, key, _, schema = self._decode("IssuerRegistered", record)
            return Point(*key), schema

        def is_registered(_: int, records: list[bytes]) -> bool:
            key, schema = read(records[0])
            # The contract doesn't check the key's hash, so from the node a false one is a fact.
            is_its_key = self._history.server is None or _is_sound(key, state.key_hash)
            return is_its_key and keccak256(schema) == state.schema_hash

        wanted, lie = {state.id: range(1)}, None
        try:
            found = self._history.checked("registrations", wanted, is_registered, _registration)
            key, schema = read(found[state.id][0])
            if _is_sound(key, state.key_hash):
                return read_registration(state.id, key, state.key_hash, schema)
        except UnsoundServerError as error:
            lie = error
        # The issuer may have registered a false hash. Or the key is a server's lie, or was kept from
        # a block that the chain has lost. Only the node's logs of this moment can tell.
        (row,) = self._history.unkept("registrations", state.id, range(1), _registration)
        key, schema = read(row.data)
        if lie is not None and _is_sound(key, state.key_hash):
            raise lie
        return read_registration(state.id, key, state.key_hash, schema)

    def _decode(self, event: str, data: bytes) -> tuple[Any, ...]:
        return self.contract.abi.decode_data(event, data)

    def _publication_in(self, log: Log) -> Record:
        return Record(subject_of(log), self._decode("StatusPublished", log.data)[0] - 1, log.data)

    def _list_from(self, records: Sequence[bytes]) -> StatusList:
        issued, revoked = 0, set[int]()
        for record in records:
            _, _, issued, serials = self._decode("StatusPublished", record)
            revoked.update(
                int.from_bytes(serials[start : start + _SERIAL_BYTES])
                for start in range(0, len(serials), _SERIAL_BYTES)
            )
        return _shared_list(issued, frozenset(revoked))

    def _event_in(self, receipt: Receipt, event: str) -> tuple[Any, ...]:
        (log,) = self.contract.logs_in(receipt.logs, event)
        return self.contract.abi.decode_event(event, log)


def read_registration(issuer: int, key: Point, key_hash: int, schema: bytes) -> Registration:
    """Parse what an issuer registered, and refuse an unsound key or an unreadable schema."""
    if not _is_sound(key, key_hash):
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


def _is_sound(key: Point, key_hash: int) -> bool:
    return eddsa.is_valid_key(key) and eddsa.key_hash(key) == key_hash


def _state_of(issuer: int, stored: tuple[Any, ...]) -> IssuerState:
    key_hash, schema_hash, root, publisher, publications, issued, nominee = stored
    publisher, nominee = checksummed(publisher), checksummed(nominee)
    return IssuerState(
        issuer, key_hash, schema_hash, root, publisher, publications, issued, nominee
    )


def _registration(issuer: int) -> str:
    return f"the registration of issuer {issuer}"


def _publications(issuer: int) -> str:
    return f"every publication of issuer {issuer}"


# A list keeps its tree once it is built, so wallets in one process share the hashing.
_shared_list = lru_cache(maxsize=4)(StatusList)
