"""The two prime fields of BN254, and packing integers into an element."""

import secrets
from collections.abc import Sequence

#: The order of the field that the circuit computes in.
SCALAR_ORDER = 21888242871839275222246405745257275088548364400416034343698204186575808495617
#: The order of the field that the coordinates of a proof's points lie in.
BASE_ORDER = 21888242871839275222246405745257275088696311157297823662689037894645226208583


def random_element() -> int:
    """Draw a uniform element of the circuit's field from the operating system's randomness."""
    return secrets.randbelow(SCALAR_ORDER)


def pack(values: Sequence[int], widths: Sequence[int]) -> int:
    """Join fields of the given widths in bits, the first in the lowest bits."""
    word = offset = 0
    for value, width in zip(values, widths, strict=True):
        if not 0 <= value < 1 << width:
            raise ValueError(f"expected a value of at most {width} bits")
        word |= value << offset
        offset += width
    return word


def unpack(word: int, widths: Sequence[int]) -> list[int]:
    """Split a word into fields of the given widths in bits, as `pack` joined them."""
    if not 0 <= word < 1 << sum(widths):
        raise ValueError(f"expected a word of at most {sum(widths)} bits")
    values = []
    for width in widths:
        values.append(word & ((1 << width) - 1))
        word >>= width
    return values
