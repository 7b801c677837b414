"""The opened rows of one of a sealed survey's tables, and what two tables' rows have in common."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from vdp_chain.privacy.estimate import Vector
from vdp_chain.privacy.stated import Counts
from vdp_chain.protocol.sealing.share import CountedRow, RowHeading
from vdp_chain.results.estimation.table_grouping import TableGrouping


@dataclass(frozen=True, eq=False)
class OpenedTable:
    """A division of all the responses into rows, each of which holds some of a table's groups."""

    grouping: TableGrouping
    names: tuple[str, ...]
    #: The places of each row's groups. A group that no row has is one in which nobody responded.
    groups: tuple[frozenset[int], ...]
    sizes: Vector
    #: By slot, a histogram for each row.
    counts: Counts

    @classmethod
    def of(cls, grouping: TableGrouping, opened: Sequence[CountedRow]) -> Self:
        """Pick a table's own rows out of all that were opened."""
        rows = [row for row in opened if row.heading.table == grouping.id]
        counts = {
            slot: np.array([row.histograms[slot] for row in rows], np.float64)
            for slot in grouping.asked.slots
        }
        return cls.headed(grouping, [row.heading for row in rows], counts)

    @classmethod
    def headed(cls, grouping: TableGrouping, rows: Sequence[RowHeading], counts: Counts) -> Self:
        """Make a table from its rows' headings and their counts."""
        places = {name: place for place, name in enumerate(grouping.table.groups)}
        groups = tuple(frozenset(places[name] for name in row.folded or [row.name]) for row in rows)
        sizes = np.array([row.size for row in rows], np.float64)
        return cls(grouping, tuple(row.name for row in rows), groups, sizes, counts)

    @property
    def membership(self) -> Vector:
        """For each row, 1 in the columns of the groups that it holds."""
        return _indicators(self.groups, len(self.grouping.table.groups))

    def merged(self, sets: Sequence[Sequence[int]]) -> "OpenedTable":
        """Add up each set of rows into one. Each row must be in one set."""
        sums = _indicators(sets, len(self.names))
        return OpenedTable(
            self.grouping,
            tuple(" or ".join(self.names[row] for row in rows) for rows in sets),
            tuple(frozenset[int]().union(*(self.groups[row] for row in rows)) for rows in sets),
            sums @ self.sizes,
            {slot: sums @ each for slot, each in self.counts.items()},
        )

    def as_one_row(self) -> "OpenedTable":
        """Add up all the rows."""
        return self.merged([range(len(self.names))])

    def overlaps(self, other: "OpenedTable") -> NDArray[np.bool_]:
        """Tell, for each of its rows and each of another's, whether one person could be in both."""
        shared = self.membership @ self.grouping.overlaps(other.grouping) @ other.membership.T
        found: NDArray[np.bool_] = shared > 0
        return found


def intersections(first: OpenedTable, second: OpenedTable) -> dict[tuple[int, int], Vector] | None:
    """Spell each overlap of a row of `first` and one of `second` as a sum and difference of rows.

    Each vector has a factor for every row of `first`, and then of `second`. What is left of a row
    that has only one unknown overlap is that overlap, so departments settle their faculties. It
    gives None if some stay unknown, as they do for two tables of unrelated attributes.
    """
    sizes, offset = np.concatenate((first.sizes, second.sizes)), len(first.names)
    left, unknown = np.eye(len(sizes)), [set[int]() for _ in sizes]
    for row, other in np.argwhere(first.overlaps(second)).tolist():
        unknown[row].add(offset + other)
        unknown[offset + other].add(row)
    found, waiting = {}, list(reversed(range(len(sizes))))
    while waiting:
        row = waiting.pop()
        # If nobody is left in a row, all of its other overlaps are empty.
        if len(unknown[row]) == 1 or not left[row] @ sizes:
            for other in sorted(unknown[row]):
                found[min(row, other), max(row, other) - offset] = left[row].copy()
                left[other] -= left[row]
                unknown[other].remove(row)
                waiting.append(other)
            unknown[row].clear()
    return None if any(unknown) else dict(sorted(found.items()))


def _indicators(sets: Sequence[Collection[int]], length: int) -> Vector:
    """Give a row for each set, with 1 in the columns of its members."""
    found = np.zeros((len(sets), length))
    for row, members in enumerate(sets):
        found[row, list(members)] = 1
    return found
