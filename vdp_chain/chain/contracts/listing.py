"""An issuer's surveys in brief, and the digests by which protocol 2's contract vouches for lists."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from vdp_chain.chain.history.feeds import LISTED_ID_BYTES
from vdp_chain.protocol.encoding.statement import SurveyInputs
from vdp_chain.protocol.values import keccak256

NO_DIGEST = bytes(24)


@dataclass(frozen=True, order=True)
class Listed:
    """One entry in an issuer's list of surveys."""

    id: int
    scope: int
    #: Only where listing the survey had to read them anyway.
    inputs: SurveyInputs | None = field(default=None, compare=False)

    @classmethod
    def from_record(cls, record: bytes) -> Self:
        """Read an entry from the bytes that `to_record` gives."""
        return cls(
            int.from_bytes(record[:LISTED_ID_BYTES]), int.from_bytes(record[LISTED_ID_BYTES:])
        )

    def to_record(self) -> bytes:
        """Pack the id and then the scope, as the history stores and serves them."""
        return self.id.to_bytes(LISTED_ID_BYTES) + self.scope.to_bytes(32)


class Progress(NamedTuple):
    """What changes in a survey as responses come."""

    responses: int
    max_responses: int
    closes_at: int
    #: Of the last response, if the contract says.
    last_block: int | None = None
    #: Of all its nullifiers. Protocol 1 has none.
    digest: bytes | None = None

    def is_open(self, now: int) -> bool:
        """Whether the survey has room, and its deadline is later than `now`."""
        return self.responses < self.max_responses and now < self.closes_at

    def is_reached(self, digest: bytes | None, tags: Iterable[bytes]) -> bool:
        """Whether these nullifiers lead from that earlier digest to this one."""
        return digest is not None and folded(digest, tags) == self.digest


def folded(digest: bytes, items: Iterable[bytes]) -> bytes:
    """Extend a running digest with each item in turn, as the contract does."""
    for item in items:
        digest = keccak256(digest + item)[: len(NO_DIGEST)]
    return digest
