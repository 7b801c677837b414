"""The kinds of record that the contracts' events give."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from vdp_chain.chain.rpc.logs import Log

Kind = Literal[
    "registrations",
    "publications",
    "openings",
    "listings",
    "nullifiers",
    "responses",
    "extensions",
    "refunds",
    "credits",
]

#: For each subject, which of its records, counted from 0.
Wanted = Mapping[int, range]

#: The low bytes of a nullifier, which are all that the contract's digest covers.
TAG_BYTES = 16
#: A survey's id, and then its scope.
LISTED_ID_BYTES = 8
BLOCK_BYTES = 8

#: Records of one size travel joined together.
RECORD_BYTES: dict[Kind, int] = {"nullifiers": TAG_BYTES, "listings": LISTED_ID_BYTES + 32}
#: These grow with the responses, so they are read only for those who need them.
BULKY: frozenset[Kind] = frozenset({"nullifiers", "responses"})
#: Their events don't say how many came before.
UNNUMBERED: frozenset[Kind] = frozenset({"listings", "extensions", "refunds", "credits"})

#: What one request to a server may ask for.
MOST_RANGES = 200
MOST_SMALL_RECORDS = 32_768
MOST_LARGE_RECORDS = 32


class Record(NamedTuple):
    """What is kept of one event."""

    #: An issuer, a survey, or a token's address as a number.
    subject: int
    #: Its place among its subject's records, or None for a kind that is unnumbered.
    ordinal: int | None
    data: bytes


class Row(NamedTuple):
    """A record, and where the chain has it."""

    kind: Kind
    subject: int
    ordinal: int | None
    data: bytes
    block: int
    position: int
    block_hash: str
    transaction: str


@dataclass(frozen=True)
class Feed:
    """Which logs give one kind of record, and how to read it from them."""

    kind: Kind
    address: str
    topic: str
    #: Raises ValueError or IndexError for a log that the contract can't have made.
    read: Callable[[Log], Record]

    def is_source(self, log: Log) -> bool:
        """Whether the log is of this feed's contract and event."""
        return (log.address, log.topics[0]) == (self.address.lower(), self.topic)

    def row(self, log: Log) -> Row:
        """Read a log's record, together with its place on the chain."""
        subject, ordinal, data = self.read(log)
        place = (log.block, log.position, log.block_hash, log.transaction)
        return Row(self.kind, subject, ordinal, data, *place)


class Page(NamedTuple):
    """A server's answer for one range."""

    records: list[bytes]
    #: How many records the subject had at `block`.
    total: int
    #: The server has read the chain up to here.
    block: int


def subject_of(log: Log) -> int:
    """Give a log's first indexed argument, which is the issuer, survey or token that it is about."""
    return int(log.topics[1], 16)


def whole_data(ordinal: int | None) -> Callable[[Log], Record]:
    """Make a reader that keeps all of a log's data as the record with this ordinal."""
    return lambda log: Record(subject_of(log), ordinal, log.data)


def record_bytes(kind: Kind, *, as_blocks: bool) -> int | None:
    """Give the size of each record that a server sends of this kind, or None if it varies."""
    return BLOCK_BYTES if as_blocks else RECORD_BYTES.get(kind)


def most_records(kind: Kind, *, as_blocks: bool) -> int:
    """Give how many records of this kind one request to a server may ask for."""
    return MOST_SMALL_RECORDS if record_bytes(kind, as_blocks=as_blocks) else MOST_LARGE_RECORDS
