"""Counts pairs of answers among many responses, in few passes over them.

A pass takes as long for two bytes as for two bits. So slots with few answers are
bundled into a byte, and one pass over two bundles gives the counts for every pair across them.
"""

import functools
import math
from collections.abc import Callable, Mapping

import numpy as np
import numpy.typing as npt

from vdp_chain.privacy.mechanisms import Mechanism

Answers = npt.NDArray[np.uint8]
Counts = npt.NDArray[np.int64]
_Bundle = tuple[int, ...]

_VALUES_OF_A_BYTE = 256
_PASSES_KEPT = 32


class PairCounter:
    """Counts how often each pair of answers was given in any two slots.

    `read` gives each response's answer in a slot, which must be one that its mechanism has.
    """

    def __init__(self, slots: Mapping[int, Mechanism], read: Callable[[int], Answers]) -> None:
        sizes = {slot: mechanism.answer_count for slot, mechanism in slots.items()}
        self._bundles = {slot: bundle for bundle in _bundled(sizes) for slot in bundle}

        @functools.cache
        def column(bundle: _Bundle) -> Answers:
            digits = read(bundle[0])
            for slot in bundle[1:]:
                digits = digits * np.uint8(sizes[slot]) + read(slot)
            return digits

        @functools.lru_cache(_PASSES_KEPT)
        def joint(bundle: _Bundle, other: _Bundle) -> Counts:
            """Count two bundles' answers together, with an axis for each slot of the two."""
            shape = [sizes[slot] for slot in bundle + other]
            cells = column(bundle) * np.array([math.prod(shape[len(bundle) :])], np.uint16)
            cells += column(other)
            return np.bincount(cells, minlength=math.prod(shape)).reshape(shape)

        self._joint = joint

    def __call__(self, slot: int, other_slot: int) -> Counts:
        """Count the pairs, with a row for each answer in `slot` and a column for each in the other."""
        bundle, other = self._bundles[slot], self._bundles[other_slot]
        joint = self._joint(bundle, other)
        axes = (bundle.index(slot), len(bundle) + other.index(other_slot))
        ordered = np.moveaxis(joint, axes, (0, 1))
        counts: Counts = ordered.reshape(*ordered.shape[:2], -1).sum(axis=2)
        return counts


def _bundled(sizes: Mapping[int, int]) -> list[_Bundle]:
    bundles: list[_Bundle] = []
    for slot in sorted(sizes, key=sizes.__getitem__):
        joined = (*bundles[-1], slot) if bundles else ()
        if joined and math.prod(sizes[each] for each in joined) <= _VALUES_OF_A_BYTE:
            bundles[-1] = joined
        else:
            bundles.append((slot,))
    return bundles
