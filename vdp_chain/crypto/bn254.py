"""Sums of public points in BN254's first group, y² = x³ + 3. Not constant-time."""

from collections.abc import Iterable

from gmpy2 import invert, mpz

from vdp_chain.crypto.field import BASE_ORDER

Point = tuple[int, int]
#: The point at infinity, as the EVM writes it.
INFINITY = (0, 0)

_P = mpz(BASE_ORDER)


def linear_combination(terms: Iterable[tuple[Point, int]]) -> Point:
    """Give the sum of each point times its scalar. All terms share one run of doublings."""
    listed, total = list(terms), INFINITY
    for bit in reversed(range(max(scalar.bit_length() for _, scalar in listed))):
        total = _add(total, total)
        for point, scalar in listed:
            if scalar >> bit & 1:
                total = _add(total, point)
    return total


def _add(first: Point, second: Point) -> Point:
    if INFINITY in (first, second):
        return second if first == INFINITY else first
    (x1, y1), (x2, y2) = first, second
    if (x1 - x2) % _P:
        slope = (y2 - y1) * invert(x2 - x1, _P) % _P
    elif (y1 + y2) % _P:
        slope = 3 * x1 * x1 * invert(y1 + y2, _P) % _P
    else:
        return INFINITY
    x = (slope * slope - x1 - x2) % _P
    return int(x), int((slope * (x1 - x) - y1) % _P)
