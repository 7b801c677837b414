"""A sealed survey's checked rows: from both trustees' shares, or from what was posted on chain."""

from collections.abc import Sequence
from typing import NamedTuple

from vdp_chain.chain.connection import Chain
from vdp_chain.chain.contracts.events import Posted
from vdp_chain.chain.rpc.errors import chain_moved
from vdp_chain.chain.rpc.logs import incomplete_logs
from vdp_chain.chain.rpc.node import Block
from vdp_chain.chain.sealed_surveys import sealed_contract
from vdp_chain.errors import VdpError
from vdp_chain.protocol.sealing.posting import Assembler
from vdp_chain.protocol.sealing.share import CountedRow, Ended, Share, check_tables, combine
from vdp_chain.text import counted


def rows_from_shares(ended: Ended, shares: Sequence[Share]) -> list[CountedRow]:
    """Open and check every row, that of all the responses first. Nothing is sent or stored."""
    return check_tables(ended, combine(ended, shares))


class Posting(NamedTuple):
    """Tables that were posted, and are true."""

    #: The row of all the responses comes first.
    rows: list[CountedRow]
    #: That of its last piece.
    block: int


class PostingReader:
    """Finds the first true posting of one revealed survey's tables.

    It remembers how far it has read, so junk is fetched and checked only once.
    """

    def __init__(self, chain: Chain, ended: Ended) -> None:
        self._contract = sealed_contract(chain)
        self._ended = ended
        self._start_afresh()

    def read(self, at: Block) -> Posting | None:
        """Give the first true posting up to that block. Raise if the node may have left it out."""
        node, last = self._contract.node, self._read_to
        if last and (last.number > at.number or not node.is_canonical(last.number, last.hash)):
            self._start_afresh()
        if self._found is None:
            try:
                self._read_on(at)
            except BaseException:
                self._start_afresh()
                raise
        return self._found

    def require(self, at: Block) -> Posting:
        """Give the first true posting, or raise `no-tables` and say why there is none."""
        if (found := self.read(at)) is None:
            raise self.absence()
        return found

    def absence(self) -> VdpError:
        """Make the error that says why the last reading found no tables."""
        survey = self._ended.survey.id
        cause = (
            f"the {counted(self._count, 'piece')} posted so far can't be joined into tables that "
            "both trustees signed"
            if self._count
            else "nobody has posted its groups' tables"
        )
        return VdpError(
            "no-tables",
            f"Survey {survey} has overall results, but no breakdowns: {cause}. Whoever has both "
            f"shares can post them with `vdp survey reveal {survey}`.",
        )

    def has(self, poster: str, piece: bytes) -> bool:
        """Tell whether the last reading saw this piece of an unfinished posting by that account."""
        return self._assembler.has(poster.lower(), piece)

    def _start_afresh(self) -> None:
        self._assembler = Assembler(self._ended)
        self._found: Posting | None = None
        self._read_to: Block | None = None
        self._count = 0

    def _read_on(self, at: Block) -> None:
        contract, survey = self._contract, self._ended.survey.id
        expected = contract.posting_count(survey, at.hash)
        if expected > self._count:
            since = self._read_to.number + 1 if self._read_to else contract.reveal_block(survey, at)
            has_gap = False
            for posted, log in contract.events(Posted, survey, at.number, since):
                has_gap |= posted.position != self._count
                self._count += 1
                if rows := self._assembler.add(posted.poster.lower(), posted.piece):
                    self._found = Posting(rows, log.block)
                if self._found or self._count == expected:
                    break
            # True tables vouch for themselves, so a gap matters only if there are none.
            if self._found is None and (has_gap or self._count != expected):
                raise incomplete_logs(contract.node, f"every posting for survey {survey}")
            if not contract.node.is_canonical(at.number, at.hash):
                raise chain_moved()
        self._read_to = at
