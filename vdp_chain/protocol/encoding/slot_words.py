"""The self-reported slots: their public parameters, and their noise."""

from collections.abc import Sequence
from itertools import takewhile

from vdp_chain.crypto.field import pack, unpack
from vdp_chain.crypto.poseidon import Tag, wide_poseidon
from vdp_chain.privacy.mechanisms import COIN_BITS, Window
from vdp_chain.protocol.questions.slot import REPORTED_SLOTS, Slot, check_order

SLOT_WORDS = 8

# threshold, values less one, width less one, is dependent
_SLOT_WIDTHS = (COIN_BITS, 7, 7, 1)
_SLOTS_A_WORD = REPORTED_SLOTS // SLOT_WORDS
_WORD_WIDTHS = (sum(_SLOT_WIDTHS),) * _SLOTS_A_WORD
#: The low bits of a seed hold the noise of four slots.
_NOISE_WIDTHS = (56,) * 4


def pack_slots(used: Sequence[Slot]) -> tuple[int, ...]:
    """Pack the slots in use into a survey's eight slot words, with zeros for the rest."""
    if len(used) > REPORTED_SLOTS:
        raise ValueError(f"expected at most {REPORTED_SLOTS} slots, got {len(used)}")
    slots = [_pack(slot) for slot in used]
    slots += [0] * (REPORTED_SLOTS - len(slots))
    starts = range(0, REPORTED_SLOTS, _SLOTS_A_WORD)
    return tuple(pack(slots[at : at + _SLOTS_A_WORD], _WORD_WIDTHS) for at in starts)


def unpack_slots(words: Sequence[int]) -> tuple[Slot, ...]:
    """Read the slots in use. Raises ValueError for words that `pack_slots` can't have made."""
    if len(words) != SLOT_WORDS:
        raise ValueError(f"expected {SLOT_WORDS} words, got {len(words)}")
    slots = [slot for word in words for slot in unpack(word, _WORD_WIDTHS)]
    used = tuple(map(_unpack, takewhile(bool, slots)))
    if any(slots[len(used) :]):
        raise ValueError("expected no slot in use after an unused one")
    check_order(used)
    return used


def slot_noise(secret: int, message: int, scope: int) -> list[int]:
    """Derive each slot's random bits.

    No value is an input, so trying others draws nothing again.
    """
    return noise_in(wide_poseidon(Tag.SLOT_NOISE, secret, message, scope))


def noise_in(seeds: Sequence[int]) -> list[int]:
    """Split a hash's twelve elements into each slot's random bits."""
    low_bits = (seed % (1 << sum(_NOISE_WIDTHS)) for seed in seeds)
    return [noise for bits in low_bits for noise in unpack(bits, _NOISE_WIDTHS)]


def _pack(slot: Slot) -> int:
    window = slot.window
    fields = (window.threshold, window.buckets - 1, window.width - 1, slot.is_dependent)
    return pack(fields, _SLOT_WIDTHS)


def _unpack(packed: int) -> Slot:
    threshold, last, spread, is_dependent = unpack(packed, _SLOT_WIDTHS)
    return Slot(Window(last + 1, spread + 1, threshold), bool(is_dependent))
