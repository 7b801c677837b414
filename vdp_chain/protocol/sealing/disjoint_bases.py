"""Keeps disjoint sets of responses that each have full rank, by Edmonds's matroid partition.

No combination of the rows can be 0 on a whole set of full rank, unless it is 0 everywhere. So with k
such sets, every combination covers at least k responses. The arithmetic is modulo a prime, which is
exact, and a set that has full rank there has it over the rationals too.
"""

from collections import deque
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from vdp_chain.protocol.sealing.row_matrix import Members, RowMatrix

#: A residue fits in 32 bits, and a product of two in 64.
_PRIME = 2**31 - 1
#: It stands in a set for the response that the set still lacks.
_VACANT = -1

_Integers = NDArray[np.int64]


class _Place(NamedTuple):
    """One response's place in one of the sets."""

    set: int
    at: int


@dataclass(frozen=True)
class DisjointBases:
    """The sets, for some independent rows. Responses of one cell are alike, so a set lists cells."""

    matrix: RowMatrix
    #: How many of each cell's responses are in no set.
    spare: _Integers
    #: For each set, its cells, and the inverse of their lines of the matrix.
    cells: _Integers
    inverses: NDArray[np.int32]

    @classmethod
    def of_everyone(cls, sizes: _Integers, sets: int) -> Self:
        """Start with the one row that has all the responses, of which there must be at least `sets`."""
        cells = np.searchsorted(np.cumsum(sizes), np.arange(sets), side="right")
        spare = sizes - np.bincount(cells, minlength=len(sizes))
        matrix = RowMatrix.of_everyone(len(sizes))
        return cls(matrix, spare, cells.reshape(sets, 1), np.ones((sets, 1, 1), np.int32))

    def with_row(self, row: Members) -> Self | None:
        """Add an independent row and a response to each set, or give None if that can't be done."""
        sets, rank = self.cells.shape
        # Each set gets a unit vector in its vacant place, and so still has an inverse.
        inverses = np.zeros((sets, rank + 1, rank + 1), np.int32)
        inverses[:, :rank, :rank], inverses[:, rank, rank] = self.inverses, 1
        sums = self.inverses.sum(axis=2, dtype=np.int64, where=row[self.cells][:, np.newaxis])
        inverses[:, :rank, rank] = -sums % _PRIME
        cells = np.column_stack([self.cells, np.full(sets, _VACANT)])
        grown = type(self)(self.matrix.with_row(row), self.spare.copy(), cells, inverses)
        return grown if all(grown._fill(_Place(each, rank)) for each in range(sets)) else None

    def _fill(self, vacant: _Place) -> bool:
        """Fill a place, or give False if no sets of full rank exist.

        Most often a spare response fits. If none does, one that fits is taken from another place,
        which must be filled in its turn. The search finds the shortest such chain, since on that
        no move upsets another.
        """
        moves_to: dict[_Place, _Place | None] = {vacant: None}
        is_reached, waiting = np.zeros(len(self.spare), bool), deque([vacant])
        while waiting:
            place = waiting.popleft()
            column = self.inverses[place.set, :, place.at].astype(np.int64)
            fits = self.matrix.combination(column) % _PRIME != 0
            if self.spare[cell := int(np.argmax(self.spare * fits))] and fits[cell]:
                self.spare[cell] -= 1
                target: _Place | None = place
                while target is not None:
                    cell, target = self._exchange(target, cell), moves_to[target]
                return True
            is_holder = (fits & ~is_reached)[self.cells] & (self.cells != _VACANT)
            for holder in map(_Place._make, np.argwhere(is_holder).tolist()):
                moves_to[holder] = place
                waiting.append(holder)
            is_reached |= fits
        return False

    def _exchange(self, place: _Place, cell: int) -> int:
        """Put a response of this cell in that place, and give the cell of the one that was there."""
        inverse = self.inverses[place.set]
        coordinates = inverse[self.matrix.rows_of(cell)].sum(axis=0, dtype=np.int64) % _PRIME
        scale = pow(int(coordinates[place.at]), -1, _PRIME)
        pivot = inverse[:, place.at].astype(np.int64) * scale % _PRIME
        changed = np.flatnonzero(coordinates)
        inverse[:, changed] = (inverse[:, changed] - np.outer(pivot, coordinates[changed])) % _PRIME
        inverse[:, place.at] = pivot
        displaced, self.cells[place] = int(self.cells[place]), cell
        return displaced
