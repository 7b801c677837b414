"""Keeps disjoint sets of responses that each have full rank, by Edmonds's matroid partition.

No combination of the rows can be 0 on a whole set of full rank, unless it is 0 everywhere. So with k
such sets, every combination covers at least k responses. The arithmetic is modulo a prime, which is
exact, and a set that has full rank there has it over the rationals too.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from vdp_chain.protocol.sealing.leverage import Members

#: A product of two residues fits in 64 bits.
_PRIME = 2**31 - 1
#: It stands in a set for the response that the set still lacks.
_VACANT = -1

_Integers = NDArray[np.int64]


class _Move(NamedTuple):
    """A response of this cell takes that place in that set."""

    cell: int
    set: int
    place: int


@dataclass(frozen=True)
class DisjointBases:
    """The sets, for some independent rows. Responses of one cell are alike, so a set lists cells."""

    #: A line for each cell, with 1 for each row that holds it.
    matrix: _Integers
    #: How many of each cell's responses are in no set.
    spare: _Integers
    #: For each set, its cells, and the inverse of their lines of the matrix.
    cells: _Integers
    inverses: _Integers

    @classmethod
    def of_everyone(cls, sizes: _Integers, sets: int) -> Self:
        """Start with the one row that has all the responses, of which there must be at least `sets`."""
        cells = np.searchsorted(np.cumsum(sizes), np.arange(sets), side="right")
        spare = sizes - np.bincount(cells, minlength=len(sizes))
        matrix = np.ones((len(sizes), 1), np.int64)
        return cls(matrix, spare, cells.reshape(sets, 1), np.ones((sets, 1, 1), np.int64))

    def with_row(self, row: Members) -> Self | None:
        """Add an independent row and a response to each set, or give None if that can't be done."""
        sets, rank = self.cells.shape
        # Each set gets a unit vector in its vacant place, and so still has an inverse.
        inverses = np.zeros((sets, rank + 1, rank + 1), np.int64)
        inverses[:, :rank, :rank], inverses[:, rank, rank] = self.inverses, 1
        in_row = row[self.cells].astype(np.int64)
        inverses[:, :rank, rank] = -np.einsum("sij,sj->si", self.inverses, in_row) % _PRIME
        cells = np.column_stack([self.cells, np.full(sets, _VACANT)])
        grown = type(self)(np.column_stack([self.matrix, row]), self.spare.copy(), cells, inverses)
        return grown if all(grown._fill_one() for _ in range(sets)) else None

    def _fill_one(self) -> bool:
        """Fill one vacant place, by the shortest chain of moves that starts with a spare response."""
        vacant = np.flatnonzero(self.cells[:, -1] == _VACANT)
        # Most often a spare response fits at once.
        fits = (self.matrix @ self.inverses[vacant[0], :, -1] % _PRIME != 0) & (self.spare > 0)
        if fits.any():
            moves = [_Move(int(np.argmax(self.spare * fits)), int(vacant[0]), -1)]
        else:
            moves = list(self._shortest_chain(vacant))
        # From the last move back: on a shortest chain, no later move upsets an earlier one.
        for move in moves:
            self._make(move)
        if moves:
            self.spare[moves[-1].cell] -= 1
        return bool(moves)

    def _shortest_chain(self, vacant: NDArray[np.intp]) -> Iterator[_Move]:
        """Give the moves, the last first, or none if no chain ends in a vacant place."""
        freed_by: dict[int, _Move | None] = dict.fromkeys(np.flatnonzero(self.spare).tolist())
        is_reached, waiting = self.spare > 0, deque(freed_by)
        while waiting:
            cell = waiting.popleft()
            coordinates = self._coordinates(cell, slice(None))
            if len(takers := vacant[coordinates[vacant, -1] != 0]):
                move: _Move | None = _Move(cell, int(takers[0]), -1)
                while move is not None:
                    yield move
                    move = freed_by[move.cell]
                return
            for set_, place in np.argwhere((coordinates != 0) & ~is_reached[self.cells]).tolist():
                if not is_reached[other := int(self.cells[set_, place])]:
                    is_reached[other], freed_by[other] = True, _Move(cell, set_, place)
                    waiting.append(other)

    def _make(self, move: _Move) -> None:
        coordinates, inverse = self._coordinates(move.cell, move.set), self.inverses[move.set]
        pivot = inverse[:, move.place] * pow(int(coordinates[move.place]), -1, _PRIME) % _PRIME
        changed = np.flatnonzero(coordinates)
        inverse[:, changed] = (inverse[:, changed] - np.outer(pivot, coordinates[changed])) % _PRIME
        inverse[:, move.place] = pivot
        self.cells[move.set, move.place] = move.cell

    def _coordinates(self, cell: int, sets: int | slice) -> _Integers:
        """Give a cell's line as a combination of the lines of one set, or of each."""
        lines = self.inverses[sets][..., np.flatnonzero(self.matrix[cell]), :]
        coordinates: _Integers = lines.sum(axis=-2) % _PRIME
        return coordinates
