"""The pads that seal one part of a response to one trustee, as circuits/v3/seal.circom has them."""

from typing import NamedTuple

from vdp_chain.crypto.poseidon import WIDE_OUTPUTS, Tag, wide_poseidon

#: The blinding is sealed in halves, so that neither's sum over a survey wraps round the field.
LOW_HALF_BITS = 126
_FIRST_COUNTER_PAD = 3


class Pads(NamedTuple):
    """Field elements that only a response's maker and one trustee can work out."""

    blinding: tuple[int, ...]
    labels: int
    counters: tuple[int, ...]


def pads_for(shared_y: int, scope: int, nullifier: int, part: int, place: int, words: int) -> Pads:
    """Give the pads of the trustee in that place, for a part with that many words of counters.

    `shared_y` is the y of r·K. The holder has it from r, and the trustee from r·B and its key.
    """
    needed = _FIRST_COUNTER_PAD + words
    pads = [
        pad
        for block in range(-(-needed // WIDE_OUTPUTS))
        for pad in wide_poseidon(Tag.PAD, shared_y, scope, nullifier, part, place, block)
    ]
    return Pads(tuple(pads[:2]), pads[2], tuple(pads[_FIRST_COUNTER_PAD:needed]))


def halves_of(blinding: int) -> tuple[int, int]:
    """Split a blinding into its low and its high half."""
    high, low = divmod(blinding, 1 << LOW_HALF_BITS)
    return low, high


def joined(low: int, high: int) -> int:
    """Give the blinding that has these halves, or the sum of those whose halves have these sums."""
    return low + (high << LOW_HALF_BITS)
