"""The Baby Jubjub curve (ERC-2494), in twisted Edwards form. Not constant-time."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from gmpy2 import invert, legendre, mpz, powmod

from vdp_chain.crypto.field import SCALAR_ORDER

SUBGROUP_ORDER = 2736030358979909402780800718157159386076813972158567259200215660948447373041
COFACTOR = 8

_P = mpz(SCALAR_ORDER)
_A = 168700
_D = 168696
_WINDOW_BITS = 4
#: (A + 2) / 4, for the same curve in Montgomery form, whose A is 168698.
_LADDER = 42175
#: The field's order less one is this power of two times an odd number.
_TWO_ADICITY = 28
_NOT_A_SQUARE = 5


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


def is_in_subgroup(point: Point) -> bool:
    """Tell whether a point is on the curve, has the prime order, and so isn't the identity."""
    return is_on_curve(point) and point != IDENTITY and multiply(point, SUBGROUP_ORDER) == IDENTITY


def point_at(y: int) -> Point | None:
    """Give the point with this y and the lesser x, or None if the curve has none."""
    x = _square_root((1 - y * y) * invert(_A - _D * y * y, _P) % _P)
    return None if x is None else Point(min(x, SCALAR_ORDER - x), y)


def sum_of(points: Iterable[Point]) -> Point:
    """Add any number of points, with one inversion for them all."""
    total = _projective(IDENTITY)
    for point in points:
        total = _add(total, _projective(point))
    return _affine(total)


def linear_combination(terms: Sequence[tuple[Point, int]]) -> Point:
    """Give the sum of each point times its scalar. All terms share one run of doublings."""
    added_at: list[list[_Projective]] = [[] for _ in range(max(n.bit_length() for _, n in terms))]
    for point, scalar in terms:
        projective, remaining = _projective(point), mpz(scalar)
        while (bit := remaining.bit_scan1()) is not None:
            added_at[bit].append(projective)
            remaining = remaining.bit_clear(bit)
    total = _projective(IDENTITY)
    for points in reversed(added_at):
        total = _add(total, total)
        for projective in points:
            total = _add(total, projective)
    return _affine(total)


def multiply_y(y: int, scalar: int) -> int:
    """Give the y of scalar·P from the y of P, a point of the prime subgroup. P and −P share both.

    This is Montgomery's ladder on u = (1 + y) / (1 − y), with the same steps for every scalar.
    """
    if y == IDENTITY.y:
        return y
    scalar %= SUBGROUP_ORDER
    u = (1 + y) * invert(1 - y, _P) % _P
    low, high = (mpz(1), mpz(0)), (u, mpz(1))
    for bit in reversed(range(SUBGROUP_ORDER.bit_length())):
        is_set = scalar >> bit & 1
        (x, z), (other_x, other_z) = (high, low) if is_set else (low, high)
        plus, minus = x + z, x - z
        first, second = minus * (other_x + other_z) % _P, plus * (other_x - other_z) % _P
        plus, minus = plus * plus % _P, minus * minus % _P
        added = ((first + second) ** 2 % _P, u * (first - second) ** 2 % _P)
        doubled = (plus * minus % _P, (plus - minus) * (minus + _LADDER * (plus - minus)) % _P)
        low, high = (added, doubled) if is_set else (doubled, added)
    x, z = low
    return int((x - z) * invert(x + z, _P) % _P)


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


def _square_root(square: mpz) -> int | None:
    """Give a square root in the field by Tonelli and Shanks's method, or None if there is none."""
    if legendre(square, _P) != 1:
        return None if square else 0
    odd = (_P - 1) >> _TWO_ADICITY
    root, error = powmod(square, (odd + 1) // 2, _P), powmod(square, odd, _P)
    unity = powmod(_NOT_A_SQUARE, odd, _P)
    # At each step root² = square × error, and the order of `error` is at least halved.
    for power in reversed(range(_TWO_ADICITY - 1)):
        if powmod(error, 1 << power, _P) != 1:
            root, error = root * unity % _P, error * unity * unity % _P
        unity = unity * unity % _P
    return int(root)
