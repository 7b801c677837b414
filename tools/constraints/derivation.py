"""Works out a witness from unsimplified constraints alone, by steps that leave no choice.

There are two steps. A row that is linear in its one unknown wire fixes that wire. A number fixes
its bits, if there are too few of them to reach the field's order. So a wire that the steps reach
has one possible value, a wire that they don't is the prover's to choose, and a row that ends up
broken shows that no witness has the values that were assumed.
"""

import copy
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from tools.constraints.r1cs import Combination, R1cs, Row
from vdp_chain.crypto.field import SCALAR_ORDER

_MINUS_ONE = SCALAR_ORDER - 1


@dataclass(frozen=True)
class Decomposition:
    """A wire that a row holds to be the sum of some bits, each times its power of two."""

    number: int
    #: Wires that another row holds to 0 or 1, the lowest first.
    bits: Sequence[int]

    @property
    def is_unique(self) -> bool:
        """Whether the bits are too few to spell any number twice, by passing the field's order."""
        return 1 << len(self.bits) <= SCALAR_ORDER

    def spelling(self, value: int) -> dict[int, int]:
        """Give each bit's wire its digit of this value."""
        return {wire: value >> place & 1 for place, wire in enumerate(self.bits)}


class Rules:
    """A system with its bit decompositions, which are found once for all derivations."""

    def __init__(self, system: R1cs) -> None:
        self.system = system
        self.wire_counts = [len(row.wires) for row in system.rows]
        self._bits = bits = {
            wire for row in system.rows if _is_bit_check(row) for wire in row.wires
        }
        found = filter(None, (_decomposition(row, bits) for row in system.rows))
        self.decompositions = {each.number: each for each in found}

    def without(self, positions: Collection[int]) -> "Rules":
        """Give the rules less these rows, far more quickly than preparing them again."""
        changed = copy.copy(self)
        changed.system = self.system.without(positions)
        gone = (self.system.rows[position] for position in positions)
        # The rows of a decomposition: a check for each bit, and one sum of them all.
        loosened = {
            wire
            for row in gone
            if row.wires - self._bits <= self.decompositions.keys()
            for wire in row.wires & self._bits
        }
        changed.decompositions = {
            number: each
            for number, each in self.decompositions.items()
            if loosened.isdisjoint(each.bits)
        }
        return changed


class Derivation:
    """One witness, as far as it follows from what has been assumed."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._unknown_counts = list(rules.wire_counts)
        self._unused = [row for row, count in enumerate(rules.wire_counts) if count == 1]
        #: The wires that have been assumed or reached.
        self.known = {0: 1}

    def assume(self, values: Mapping[int, int]) -> None:
        """Sets these wires, and then every wire that follows."""
        rows, rows_of = self._rules.system.rows, self._rules.system.rows_of
        counts, ready = self._unknown_counts, self._unused

        def learn(wire: int, value: int) -> None:
            if wire in self.known:
                return
            self.known[wire] = value = value % SCALAR_ORDER
            for position in rows_of[wire]:
                counts[position] -= 1
                # One of two unknowns drops out of a product whose other side is zero.
                if counts[position] == 1 or (counts[position] == 2 and rows[position].a):
                    ready.append(position)
            number = self._rules.decompositions.get(wire)
            if number and number.is_unique:
                for bit, digit in number.spelling(value).items():
                    learn(bit, digit)

        for wire, value in values.items():
            learn(wire, value)
        while ready:
            position = ready.pop()
            if counts[position] and (solution := self._solve(rows[position])):
                learn(*solution)

    def _solve(self, row: Row) -> tuple[int, int] | None:
        if not row.a and len(row.c) == 2:
            # Most rows only copy one signal to another, which needs no arithmetic.
            (first, factor), (second, opposite) = row.c.items()
            if factor + opposite == SCALAR_ORDER and not row.b:
                source, target = (first, second) if first in self.known else (second, first)
                return target, self.known[source]
        (a, in_a), (b, in_b), (c, in_c) = map(self._split, row)
        if in_a and in_b:
            return None
        slopes = {
            wire: slope
            for wire in {*in_a, *in_b, *in_c}
            if (
                slope := (in_a.get(wire, 0) * b + in_b.get(wire, 0) * a - in_c.get(wire, 0))
                % SCALAR_ORDER
            )
        }
        if len(slopes) != 1:
            return None
        ((wire, slope),) = slopes.items()
        inverse = slope if slope in (1, _MINUS_ONE) else pow(slope, -1, SCALAR_ORDER)
        return wire, (c - a * b) * inverse

    def _split(self, side: Combination) -> tuple[int, Combination]:
        """The value of its known terms, and the others."""
        total, unknown = 0, {}
        for wire, factor in side.items():
            if wire in self.known:
                total += factor * self.known[wire]
            else:
                unknown[wire] = factor
        return total, unknown


def _is_bit_check(row: Row) -> bool:
    """A product of one wire with itself, whose two roots are 0 and 1."""
    if row.c or len(row.wires) != 1:
        return False
    (wire,) = row.wires
    roots = {
        -side.get(0, 0) * pow(side[wire], -1, SCALAR_ORDER) % SCALAR_ORDER
        for side in (row.a, row.b)
        if wire in side
    }
    return roots == {0, 1}


def _decomposition(row: Row, bits: set[int]) -> Decomposition | None:
    others = row.c.keys() - bits
    if row.a or row.b or len(others) != 1 or 0 in others or len(row.c) < 3:
        return None
    (number,) = others
    scale = pow(-row.c[number], -1, SCALAR_ORDER)
    by_weight = {
        factor * scale % SCALAR_ORDER: wire for wire, factor in row.c.items() if wire != number
    }
    weights = [2**place % SCALAR_ORDER for place in range(len(row.c) - 1)]
    if by_weight.keys() != set(weights):
        return None
    return Decomposition(number, [by_weight[weight] for weight in weights])
