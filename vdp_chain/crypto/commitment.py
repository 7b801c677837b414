"""Pedersen commitments on Baby Jubjub. The sum of several commits to the sums of their words."""

import hashlib
import itertools
from collections.abc import Sequence
from functools import cache

from vdp_chain.crypto import babyjubjub as curve
from vdp_chain.crypto.babyjubjub import Point
from vdp_chain.crypto.field import SCALAR_ORDER

#: The most words that one commitment holds.
COMMITTED_WORDS = 21


def commit(words: Sequence[int], blinding: int) -> Point:
    """Give Σ wordᵢ·Gᵢ + blinding·H. It binds each word only modulo the subgroup's order."""
    terms = zip(word_generators()[: len(words)], words, strict=True)
    return curve.linear_combination(
        [*terms, (blinding_generator(), blinding % curve.SUBGROUP_ORDER)]
    )


@cache
def word_generators() -> tuple[Point, ...]:
    """Give Gᵢ for each word."""
    return tuple(hash_to_curve(f"vdp-chain word {place}") for place in range(COMMITTED_WORDS))


@cache
def blinding_generator() -> Point:
    """Give H."""
    return hash_to_curve("vdp-chain blinding")


def hash_to_curve(name: str) -> Point:
    """Give a point of the prime subgroup whose logarithm to any other point nobody knows.

    It tries y = SHA-256("name/0"), then "name/1" and so on, each modulo the field's order. It takes
    the first that is on the curve, with the lesser of its two x, and multiplies that by eight.
    """
    digests = (hashlib.sha256(f"{name}/{attempt}".encode()) for attempt in itertools.count())
    points = (curve.point_at(int.from_bytes(each.digest()) % SCALAR_ORDER) for each in digests)
    return curve.multiply(next(filter(None, points)), curve.COFACTOR)
