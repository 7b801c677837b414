"""What light wallets read. They check all of it against the contracts."""

import base64
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from vdp_chain.chain.history.feeds import MOST_RANGES, Kind, most_records, record_bytes
from vdp_chain.errors import VdpError
from vdp_chain.indexer.index import Index

_RANGE = r"[0-9]{1,49}:[0-9]{1,10}:[0-9]{1,10}"

_Vouched = Literal["registrations", "publications", "openings", "listings", "nullifiers"]
_Ranges = Annotated[
    str,
    Query(
        pattern=f"^{_RANGE}(,{_RANGE})*$",
        max_length=16_000,
        description="SUBJECT:START:END, with commas between. A subject is an issuer, a survey, or "
        "a token's address as a number. Its records count from 0, and END is left out.",
    ),
]


class Records(BaseModel):
    """The records that were found in one range of one subject."""

    total: int = Field(description="How many the subject has.")
    data: list[str] = Field(description="In base64. Records of one size are joined together.")


class RecordsDocument(BaseModel):
    """The records for each range that was asked for, and the block that they are up to."""

    block: int = Field(description="The last block that the server has read, or -1.")
    found: list[Records] = Field(description="For each range, as many as there are.")


def record_routes(index: Index) -> APIRouter:
    """Make the routes from which light wallets fetch records of events, and their blocks."""
    router = APIRouter(prefix="/records", tags=["light wallets"])

    def document(kind: Kind, ranges: str, *, as_blocks: bool) -> dict[str, Any]:
        asked = _parsed(ranges, most_records(kind, as_blocks=as_blocks))
        pages = index.record_pages(kind, asked, as_blocks=as_blocks)
        is_joined = record_bytes(kind, as_blocks=as_blocks) is not None
        found = [
            {
                "total": page.total,
                "data": list(
                    map(base64.b64encode, [b"".join(page.records)] if is_joined else page.records)
                ),
            }
            for page in pages
        ]
        return {"block": pages[0].block, "found": found}

    @router.get("/{kind}", response_model=RecordsDocument)
    def records(kind: _Vouched, of: _Ranges) -> Any:
        """The records in each range, of a kind that a contract's state can vouch for."""
        return document(kind, of, as_blocks=False)

    @router.get("/{kind}/blocks", response_model=RecordsDocument)
    def blocks(kind: Kind, of: _Ranges) -> Any:
        """The block of each record, in eight bytes, so that a node can be asked for just those."""
        return document(kind, of, as_blocks=True)

    return router


def _parsed(ranges: str, most: int) -> list[tuple[int, range]]:
    numbers = [list(map(int, each.split(":"))) for each in ranges.split(",")]
    asked = [(subject, range(start, max(start, end))) for subject, start, end in numbers]
    if len(asked) > MOST_RANGES or sum(len(places) for _, places in asked) > most:
        raise VdpError(
            "invalid-request", f"Ask for at most {most:,} records, in at most {MOST_RANGES} ranges."
        )
    return asked
