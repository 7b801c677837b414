"""A survey's second and third eligibility ranges, in one word. The first is in the scope."""

from collections.abc import Sequence

from vdp_chain.crypto.field import pack, unpack
from vdp_chain.protocol.encoding.scope import (
    ELIGIBILITY_BITS,
    Eligibility,
    pack_eligibility,
    unpack_eligibility,
)

FURTHER_RANGES = 2


def pack_further_ranges(ranges: Sequence[Eligibility]) -> int:
    """Pack the ranges after a survey's first into one word."""
    if len(ranges) > FURTHER_RANGES:
        raise ValueError(f"expected at most {FURTHER_RANGES} further ranges, got {len(ranges)}")
    return join_further_ranges([pack_eligibility(each) for each in ranges])


def split_further_ranges(word: int) -> list[int]:
    """Give each range's own word, which is 0 if it isn't used."""
    return unpack(word, [ELIGIBILITY_BITS] * FURTHER_RANGES)


def join_further_ranges(words: Sequence[int]) -> int:
    """Join the ranges' own words into one, with the first in the lowest bits."""
    return pack(words, [ELIGIBILITY_BITS] * len(words))


def unpack_further_ranges(word: int) -> tuple[Eligibility, ...]:
    """Read the ranges that are in use from their joined word."""
    return tuple(filter(None, map(unpack_eligibility, split_further_ranges(word))))
