"""The records that a light wallet asks a server for. Giving them makes no request of the node."""

import threading
import time
from collections.abc import Sequence

import sqlalchemy as sa

from vdp_chain.chain.connection import Chain
from vdp_chain.chain.history.feeds import BLOCK_BYTES, TAG_BYTES, Kind, Page
from vdp_chain.indexer import tables
from vdp_chain.retrying import Routine

#: Subjects, each with some of its records' places.
Ranges = Sequence[tuple[int, range]]

_POLL_SECONDS = 1.0
_LONGEST_PAUSE_SECONDS = 30
_SECONDS_BETWEEN_CHECKS = 60


def response_pages(
    connection: sa.Connection, block: int, asked: Ranges, *, as_blocks: bool
) -> list[Page]:
    """Give the nullifiers' tags or the responses' blocks, from an index that stands at `block`."""
    table = tables.responses
    column = table.c.block if as_blocks else table.c.nullifier

    def page(survey: int, places: range) -> Page:
        counted = sa.select(tables.surveys.c.responses).where(tables.surveys.c.id == survey)
        total = (connection.scalar(counted) if survey < 2**63 else None) or 0
        if not (places := range(total)[places.start : places.stop]):
            return Page([], total, block)
        among = table.c.position.between(places[0], places[-1])
        query = sa.select(column).where(table.c.survey == survey, among)
        found = connection.scalars(query.order_by(table.c.position))
        records = [each.to_bytes(BLOCK_BYTES) if as_blocks else each[-TAG_BYTES:] for each in found]
        return Page(records, total, block)

    return [page(*each) for each in asked]


def scanned_pages(chain: Chain, kind: Kind, asked: Ranges, *, as_blocks: bool) -> list[Page]:
    """Give records of any kind but the responses, from what `keep_scanning` has read."""
    scan = chain.history.scan
    block = scan.complete_up_to()
    if block is None:
        return [Page([], 0, -1) for _ in asked]
    return [
        Page(
            [
                row.block.to_bytes(BLOCK_BYTES) if as_blocks else row.data
                for row in scan.rows.of(kind, subject, places)
                if row.block <= block
            ],
            scan.rows.total(kind, subject, block),
            block,
        )
        for subject, places in asked
    ]


def keep_scanning(chain: Chain, stop: threading.Event) -> None:
    """Follow issuers' events and surveys' openings until `stop`: the index doesn't keep them whole."""
    checked = -float("inf")

    def step() -> None:
        nonlocal checked
        chain.history.scan.complete()
        # A node may have left one out.
        if time.monotonic() - checked > _SECONDS_BETWEEN_CHECKS:
            chain.registry.read_all()
            chain.surveys.read_all()
            checked = time.monotonic()

    Routine("Reading for light wallets", _POLL_SECONDS, _LONGEST_PAUSE_SECONDS).run(step, stop)
