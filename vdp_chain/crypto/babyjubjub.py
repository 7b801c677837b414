"""The Baby Jubjub curve (ERC-2494), in twisted Edwards form. Not constant-time."""

from functools import cache
from typing import NamedTuple

from gmpy2 import invert, mpz

from vdp_chain.crypto.field import SCALAR_ORDER

SUBGROUP_ORDER = 2736030358979909402780800718157159386076813972158567259200215660948447373041
COFACTOR = 8

_P = mpz(SCALAR_ORDER)
_A = 168700
_D = 168696
_WINDOW_BITS = 4


class Point(NamedTuple):
    """A point in affine coordinates. Nothing here checks one unless `is_on_curve` is called."""

    x: int
    y: int


IDENTITY = Point(0, 1)
#: Generates the subgroup of prime order.
BASE = Point(
    5299619240641551281634865583518297030282874472190772894086521144482721001553,
    16950150798460657717958625567821834550301663161624707787222815936182638968203,
)

# (X, Y, Z) stands for (X/Z, Y/Z), which spares an inversion at each step.
_Projective = tuple[mpz, mpz, mpz]


def is_on_curve(point: Point) -> bool:
    """Tell whether both coordinates are field elements, and a x² + y² = 1 + d x² y²."""
    if not all(0 <= coordinate < SCALAR_ORDER for coordinate in point):
        return False
    xx, yy = point.x**2, point.y**2
    return (_A * xx + yy - 1 - _D * xx * yy) % SCALAR_ORDER == 0


def add(first: Point, second: Point) -> Point:
    """Add two points of the curve, which may be the same one or the identity."""
    return _affine(_add(_projective(first), _projective(second)))


def multiply(point: Point, scalar: int) -> Point:
    """Multiply a point by a scalar. Its time shows the scalar's bits, so give it no secret."""
    total, power = _projective(IDENTITY), _projective(point)
    for bit in range(scalar.bit_length()):
        if scalar >> bit & 1:
            total = _add(total, power)
        power = _add(power, power)
    return _affine(total)


def multiply_base(scalar: int) -> Point:
    """Multiply `BASE` by a scalar, with the same number of additions for every scalar."""
    scalar %= SUBGROUP_ORDER
    total = _projective(IDENTITY)
    for multiples in _base_table():
        scalar, digit = divmod(scalar, 1 << _WINDOW_BITS)
        total = _add(total, multiples[digit])
    return _affine(total)


@cache
def _base_table() -> list[list[_Projective]]:
    table, power = [], _projective(BASE)
    for _ in range(0, SUBGROUP_ORDER.bit_length(), _WINDOW_BITS):
        multiples = [_projective(IDENTITY)]
        for _ in range(1 << _WINDOW_BITS):
            multiples.append(_add(multiples[-1], power))
        power = multiples.pop()
        table.append(multiples)
    return table


def _add(first: _Projective, second: _Projective) -> _Projective:
    """Add two projective points.

    The formula is complete: it also doubles, and takes the identity.
    """
    (x1, y1, z1), (x2, y2, z2) = first, second
    z = z1 * z2 % _P
    xx, yy = x1 * x2 % _P, y1 * y2 % _P
    twist = _D * xx * yy % _P
    minus, plus = (z * z - twist) % _P, (z * z + twist) % _P
    return (
        z * minus * (x1 * y2 + y1 * x2) % _P,
        z * plus * (yy - _A * xx) % _P,
        minus * plus % _P,
    )


def _projective(point: Point) -> _Projective:
    return mpz(point.x), mpz(point.y), mpz(1)


def _affine(point: _Projective) -> Point:
    x, y, z = point
    inverse = invert(z, _P)
    return Point(int(x * inverse % _P), int(y * inverse % _P))
