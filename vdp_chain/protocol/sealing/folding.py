"""The folding rule, version 1: which groups are opened alone, and which only as part of "Other".

A least size isn't enough, because a faculty less its large departments is its small one. So the
tables are taken in order, and each one's groups from the largest, the earlier first among equals.
A group gets a row only if, with it and all the rows so far,

- the responses still hold `min_group` disjoint sets of full rank, so that every sum or difference
  of rows covers that many responses; and
- no response's leverage exceeds 2 / `min_group`, so that none weighs much more than the rest.

It reads only labels and counts, in exact arithmetic, so both trustees find the same rows.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vdp_chain.errors import VdpError
from vdp_chain.protocol.sealing.disjoint_bases import DisjointBases
from vdp_chain.protocol.sealing.leverage import Leverages
from vdp_chain.protocol.sealing.row_matrix import Members
from vdp_chain.protocol.sealing.share import RowHeading
from vdp_chain.protocol.sealing.tables import OTHER, Table
from vdp_chain.text import counted, folded

#: Beyond this many independent rows no more are opened, since the work grows with their cube.
MOST_INDEPENDENT_ROWS = 400


class Row(NamedTuple):
    """A row to open, and the labels of the responses in it."""

    heading: RowHeading
    labels: tuple[bytes, ...]


def fold(tables: Sequence[Table], counts: Mapping[bytes, int], min_group: int) -> list[Row]:
    """Give the row of all the responses, and then each table's rows in the order of its groups.

    `counts` says how many responses have each four labels. With fewer than `min_group` in all,
    nothing may be opened, and it raises `too-few-responses`.
    """
    responses, labels = sum(counts.values()), sorted(each for each in counts if counts[each])
    if responses < min_group:
        raise VdpError(
            "too-few-responses",
            f"The survey has {counted(responses, 'response')}, and nothing is opened for fewer "
            f"than {min_group:,}.",
        )
    groups_by_labels = {each: tuple(table.group_of(each) for table in tables) for each in labels}
    cells = Counter[tuple[int, ...]]()
    for each, groups in groups_by_labels.items():
        cells[groups] += counts[each]
    opened = _Opened(np.array(list(cells.values()), np.int64), min_group)

    rows = [Row(RowHeading(table=None, name="", size=responses), tuple(labels))]
    for place, table in enumerate(tables):
        kept = set(opened.take(table, np.array([groups[place] for groups in cells])))
        members: dict[int | None, list[bytes]] = {group: [] for group in [*sorted(kept), None]}
        for each, groups in groups_by_labels.items():
            members[groups[place] if groups[place] in kept else None].append(each)
        rest = tuple(name for group, name in enumerate(table.groups) if group not in kept)
        for group, inside in members.items():
            if size := sum(counts[each] for each in inside):
                name, held = (OTHER, rest) if group is None else (table.groups[group], ())
                heading = RowHeading(table=table.id, name=name, folded=held, size=size)
                rows.append(Row(heading, tuple(inside)))
    return rows


class _Opened:
    """The rows that have been kept so far."""

    def __init__(self, sizes: NDArray[np.int64], min_group: int) -> None:
        self._sizes, self._min_group = sizes, min_group
        self._leverages = Leverages(sizes)
        self._bases = DisjointBases.of_everyone(sizes, min_group)

    def take(self, table: Table, group_of_cell: NDArray[np.int64]) -> Iterator[int]:
        """Keep each of a table's groups that the rule allows, and give their places."""
        sizes = np.zeros(len(table.groups), np.int64)
        np.add.at(sizes, group_of_cell, self._sizes)
        for group in np.argsort(-sizes, kind="stable").tolist():
            # A group that is itself called "Other" goes with the rest, which has that name.
            is_named = folded(table.groups[group]) != folded(OTHER)
            if is_named and sizes[group] >= self._min_group and self._keep(group_of_cell == group):
                yield group

    def _keep(self, row: Members) -> bool:
        matrix = self._bases.matrix
        projection = self._leverages.project(matrix, row)
        if projection.is_implied:
            return True
        if matrix.count >= MOST_INDEPENDENT_ROWS:
            return False
        scaled = self._leverages.scaled_with(matrix, projection, Fraction(2, self._min_group))
        if scaled is None or (bases := self._bases.with_row(row)) is None:
            return False
        self._leverages.add(projection, scaled)
        self._bases = bases
        return True
