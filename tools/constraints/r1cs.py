"""A rank-1 constraint system, from circom's binary format."""

import struct
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from vdp_chain.crypto.field import SCALAR_ORDER

#: Each wire's factor. Wire 0 is the constant 1.
Combination = dict[int, int]


class Row(NamedTuple):
    """One constraint, a × b = c."""

    a: Combination
    b: Combination
    c: Combination

    @property
    def wires(self) -> set[int]:
        """The wires that appear in it, other than the constant."""
        return {*self.a, *self.b, *self.c} - {0}

    def values(self, wires: Sequence[int]) -> tuple[int, int, int]:
        """Give a, b and c for this witness."""
        return _value(self.a, wires), _value(self.b, wires), _value(self.c, wires)

    def holds(self, wires: Sequence[int]) -> bool:
        """Say whether this witness satisfies the row."""
        product = _value(self.a, wires) * _value(self.b, wires) if self.a else 0
        return (product - _value(self.c, wires)) % SCALAR_ORDER == 0


def _value(side: Combination, wires: Sequence[int]) -> int:
    # Most sides have two terms, for which a loop is much quicker than sum().
    total = 0
    for wire, factor in side.items():
        total += wires[wire] * factor
    return total


@dataclass(frozen=True)
class R1cs:
    """A circuit's constraints, with the name of each wire."""

    rows: Sequence[Row]
    #: Each wire's signal. Simplifying a circuit drops some signals, and renames none.
    names: Sequence[str]
    outputs: int
    #: Outputs included. They are the wires from 1 on.
    public: int

    @classmethod
    def read(cls, path: Path) -> "R1cs":
        """Read an `.r1cs` file, and the `.sym` file beside it."""
        content, sections, at = path.read_bytes(), {}, 12
        while at < len(content):
            kind, size = struct.unpack_from("<IQ", content, at)
            sections[kind] = content[at + 12 : at + 12 + size]
            at += 12 + size
        wires, outputs, inputs, _, _, count = struct.unpack_from("<IIIIQI", sections[1], 36)

        body, at, sides = sections[2], 0, []
        for _ in range(3 * count):
            end = at + 4 + 36 * struct.unpack_from("<I", body, at)[0]
            terms = struct.iter_unpack("<I32s", body[at + 4 : end])
            sides.append({wire: int.from_bytes(factor, "little") for wire, factor in terms})
            at = end

        names = ["one"] * wires
        for line in path.with_suffix(".sym").read_text().splitlines():
            _, wire, _, name = line.split(",")
            if wire != "-1":
                names[int(wire)] = name
        return cls(
            list(map(Row, sides[::3], sides[1::3], sides[2::3])), names, outputs, outputs + inputs
        )

    @cached_property
    def wire_of(self) -> Mapping[str, int]:
        """Each signal's wire, by its full name."""
        return {name: wire for wire, name in enumerate(self.names)}

    @cached_property
    def rows_of(self) -> Sequence[Sequence[int]]:
        """For each wire, the positions of the rows that it is in."""
        found: list[list[int]] = [[] for _ in self.names]
        for position, row in enumerate(self.rows):
            for wire in row.wires:
                found[wire].append(position)
        return found

    def without(self, positions: Collection[int]) -> "R1cs":
        """Give the system with those rows made 0 × 0 = 0, so that the others keep their positions."""
        rows, rows_of = list(self.rows), list(self.rows_of)
        for wire in {wire for position in positions for wire in rows[position].wires}:
            rows_of[wire] = [position for position in rows_of[wire] if position not in positions]
        for position in positions:
            rows[position] = Row({}, {}, {})
        changed = replace(self, rows=rows)
        vars(changed).update(rows_of=rows_of, wire_of=self.wire_of)
        return changed

    def accepts(self, wires: Sequence[int]) -> bool:
        """Say whether this witness satisfies every row."""
        return all(row.holds(wires) for row in self.rows)

    def broken_by(self, wires: Sequence[int]) -> list[Row]:
        """List the rows that this witness doesn't satisfy."""
        return [row for row in self.rows if not row.holds(wires)]

    def loose_wires(self, wires: Sequence[int]) -> list[int]:
        """List the wires of a valid witness that could, alone, take any one other value."""
        values = [row.values(wires) for row in self.rows]

        def is_loose(wire: int) -> bool:
            # Adding d to the wire changes a × b − c by d × (slope + d × curve).
            roots = set()
            for position in self.rows_of[wire]:
                a, b, _ = values[position]
                in_a, in_b, in_c = (side.get(wire, 0) for side in self.rows[position])
                slope, curve = (in_a * b + in_b * a - in_c) % SCALAR_ORDER, in_a * in_b
                if bool(slope) != bool(curve):
                    return False
                if curve:
                    roots.add(-slope * pow(curve, -1, SCALAR_ORDER) % SCALAR_ORDER)
            return len(roots) <= 1

        return list(filter(is_loose, range(1, len(self.names))))
