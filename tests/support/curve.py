"""Just enough of BN254 to damage a proof in ways that need arithmetic."""

from vdp_chain.crypto.field import BASE_ORDER as Q

GENERATOR = (1, 2)


def add(first, second):
    """Of two points of G1 that are neither equal nor opposite."""
    (x1, y1), (x2, y2) = first, second
    slope = (y2 - y1) * pow(x2 - x1, -1, Q)
    x = (slope * slope - x1 - x2) % Q
    return x, (slope * (x1 - x) - y1) % Q


def negate(point):
    return point[0], Q - point[1]


def _times(a, b):
    return (a[0] * b[0] - a[1] * b[1]) % Q, (a[0] * b[1] + a[1] * b[0]) % Q


def _root(value):
    return pow(value, (Q + 1) // 4, Q)


def outside_the_subgroup():
    """A point on the twist, in the EVM's order. All but one in 2^254 lie outside G2."""
    b = _times((3, 0), (9 * pow(82, -1, Q), -pow(82, -1, Q)))
    for x in ((n, 1) for n in range(100)):
        cube = _times(x, _times(x, x))
        square = ((cube[0] + b[0]) % Q, (cube[1] + b[1]) % Q)
        real = _root((square[0] + _root(square[0] ** 2 + square[1] ** 2)) * pow(2, -1, Q))
        y = (real, square[1] * pow(2 * real, -1, Q) % Q)
        if _times(y, y) == square:
            return x[1], x[0], y[1], y[0]
    raise AssertionError("about one x in four has such a root")


def replaced(proof, start, values):
    return (*proof[:start], *values, *proof[start + len(values) :])


def with_a_and_b_negated(proof):
    """Another valid proof of the same statement."""
    return replaced(replaced(proof, 1, [Q - proof[1]]), 4, [Q - proof[4], Q - proof[5]])


def with_aliased_a(proof):
    """A's y above the modulus, by the amount that the exported verifier's negation cancels."""
    return replaced(proof, 1, [proof[1] + Q + 2**256 % Q])


DAMAGES = {
    "A off the curve": lambda proof: replaced(proof, 0, [proof[0] + 1]),
    "B off the curve": lambda proof: replaced(proof, 2, [proof[2] + 1]),
    "C off the curve": lambda proof: replaced(proof, 7, [proof[7] + 1]),
    "A at infinity": lambda proof: replaced(proof, 0, [0, 0]),
    "B at infinity": lambda proof: replaced(proof, 2, [0, 0, 0, 0]),
    "C at infinity": lambda proof: replaced(proof, 6, [0, 0]),
    "all at infinity": lambda proof: (0,) * 8,
    "B outside the subgroup": lambda proof: replaced(proof, 2, outside_the_subgroup()),
    "A at infinity and B outside": lambda proof: replaced(
        proof, 0, (0, 0, *outside_the_subgroup())
    ),
    "B in snarkjs's order": lambda proof: replaced(
        proof, 2, [proof[3], proof[2], proof[5], proof[4]]
    ),
    "only A negated": lambda proof: replaced(proof, 0, negate(proof[:2])),
    **{
        f"word {place} above the modulus": lambda proof, place=place: replaced(
            proof, place, [proof[place] + Q]
        )
        for place in range(8)
    },
}
