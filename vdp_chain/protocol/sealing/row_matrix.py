"""The matrix of responses by rows, with the responses that no table tells apart as one line."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

#: Which cells a row holds. A cell is all the responses that are in the same group of every table.
Members = NDArray[np.bool_]

#: It fills a cell's list of rows, and as an index it picks the 0 that follows the rows' weights.
_NO_ROW = -1


@dataclass(frozen=True)
class RowMatrix:
    """For each cell, the numbers of the rows that hold it. That is at most one from each table."""

    count: int
    #: A column for each cell. No two rows that share a cell are on the same line.
    numbers: NDArray[np.intp]

    @classmethod
    def of_everyone(cls, cells: int) -> Self:
        """Start with the one row that has all the responses."""
        return cls(1, np.zeros((1, cells), np.intp))

    def with_row(self, row: Members) -> Self:
        """Give the matrix with this row after its others."""
        numbers = self.numbers.copy()
        if (numbers[-1, row] != _NO_ROW).any():
            numbers = np.vstack([numbers, np.full(len(row), _NO_ROW)])
        numbers[-1, row] = self.count
        return type(self)(self.count + 1, numbers)

    def rows_of(self, cell: int) -> NDArray[np.intp]:
        """Give the numbers of the rows that hold a cell."""
        numbers: NDArray[np.intp] = self.numbers[self.numbers[:, cell] != _NO_ROW, cell]
        return numbers

    def combination(self, weights: NDArray[Any]) -> NDArray[Any]:
        """Give each cell's sum of the weights of the rows that hold it."""
        sums: NDArray[Any] = np.append(weights, 0)[self.numbers].sum(axis=0)
        return sums

    def overlaps(self, row: Members, sizes: NDArray[np.int64]) -> NDArray[np.int64]:
        """Give how many responses each row here shares with that one, for cells of these sizes."""
        shared = np.zeros(self.count + 1, np.int64)
        for line in self.numbers:
            np.add.at(shared, line[row], sizes[row])
        return shared[:_NO_ROW]
