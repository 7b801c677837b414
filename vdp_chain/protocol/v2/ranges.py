"""A survey's second and third eligibility ranges, in one word. The first is in the scope."""

from collections.abc import Sequence

from vdp_chain.crypto.field import pack
from vdp_chain.protocol.scope import Eligibility
from vdp_chain.protocol.v1.scope import ELIGIBILITY_BITS, pack_eligibility

FURTHER_RANGES = 2


def pack_further_ranges(ranges: Sequence[Eligibility]) -> int:
    if len(ranges) > FURTHER_RANGES:
        raise ValueError(f"expected at most {FURTHER_RANGES} further ranges, got {len(ranges)}")
    return pack([pack_eligibility(each) for each in ranges], [ELIGIBILITY_BITS] * len(ranges))
