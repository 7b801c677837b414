"""The self-reported slots: their public parameters, and their noise."""

from collections.abc import Sequence
from itertools import takewhile

from vdp_chain.crypto.field import pack, unpack
from vdp_chain.crypto.poseidon import Tag, wide_poseidon
from vdp_chain.privacy.mechanisms import COIN_BITS, Window

SLOTS = 48
SLOT_WORDS = 8

# threshold, values less one, width less one
_SLOT_WIDTHS = (COIN_BITS, 7, 7)
_SLOTS_A_WORD = SLOTS // SLOT_WORDS
_WORD_WIDTHS = (sum(_SLOT_WIDTHS),) * _SLOTS_A_WORD
#: The low bits of a seed hold the noise of four slots.
_NOISE_WIDTHS = (56,) * 4


def pack_slots(windows: Sequence[Window]) -> tuple[int, ...]:
    if len(windows) > SLOTS:
        raise ValueError(f"expected at most {SLOTS} slots, got {len(windows)}")
    slots = [
        pack((each.threshold, each.buckets - 1, each.width - 1), _SLOT_WIDTHS) for each in windows
    ]
    slots += [0] * (SLOTS - len(slots))
    starts = range(0, SLOTS, _SLOTS_A_WORD)
    return tuple(pack(slots[at : at + _SLOTS_A_WORD], _WORD_WIDTHS) for at in starts)


def unpack_slots(words: Sequence[int]) -> tuple[Window, ...]:
    """The slots in use. Raises ValueError for words that `pack_slots` can't have made."""
    if len(words) != SLOT_WORDS:
        raise ValueError(f"expected {SLOT_WORDS} words, got {len(words)}")
    slots = [slot for word in words for slot in unpack(word, _WORD_WIDTHS)]
    used = [unpack(slot, _SLOT_WIDTHS) for slot in takewhile(bool, slots)]
    if any(slots[len(used) :]):
        raise ValueError("expected no slot in use after an unused one")
    return tuple(Window(last + 1, spread + 1, threshold) for threshold, last, spread in used)


def slot_noise(secret: int, message: int, scope: int) -> list[int]:
    """Each slot's random bits. No value is an input, so trying others draws nothing again."""
    seeds = wide_poseidon(Tag.SLOT_NOISE, secret, message, scope)
    low_bits = (seed % (1 << sum(_NOISE_WIDTHS)) for seed in seeds)
    return [noise for bits in low_bits for noise in unpack(bits, _NOISE_WIDTHS)]
