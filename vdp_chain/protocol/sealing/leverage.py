"""Each response's leverage in a growing set of rows, in whole numbers so that all agree on it.

With A the matrix of responses by rows, a response's leverage is aᵀ(AᵀA)⁻¹a. It is the largest part
of any combination of the rows, by squared weight, that this one response can be.
"""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Self

import numpy as np
from gmpy2 import mpz
from numpy.typing import NDArray

#: Which cells a row holds. A cell is all the responses that are in the same group of every table.
Members = NDArray[np.bool_]


@dataclass(frozen=True)
class Leverages:
    """Independent rows, with (AᵀA)⁻¹ and the leverages each multiplied by the determinant of AᵀA."""

    #: How many responses each cell has.
    sizes: NDArray[np.int64]
    rows: NDArray[np.bool_]
    determinant: Any
    adjugate: NDArray[np.object_]
    scaled: NDArray[np.object_]

    @classmethod
    def of_everyone(cls, sizes: NDArray[np.int64]) -> Self:
        """Start with the one row that has all the responses."""
        ones = np.full(len(sizes), mpz(1), object)
        everyone = np.ones((1, len(sizes)), bool)
        return cls(sizes, everyone, mpz(int(sizes.sum())), ones[:1].reshape(1, 1), ones)

    def implies(self, row: Members) -> bool:
        """Tell whether the row is a combination of those here, so that opening it tells nothing new."""
        return bool(self._projected(row)[1] == 0)

    def with_row(self, row: Members, most: Fraction) -> Self | None:
        """Add an independent row, or give None if a leverage would exceed `most`."""
        weights, determinant = self._projected(row)
        # What is left of the row once its projection on the others is taken off.
        residual = np.full(len(row), mpz(0), object)
        residual[row] = self.determinant
        for earlier, weight in zip(self.rows, weights, strict=True):
            if weight:
                residual[earlier] -= weight
        scaled = (self.scaled * determinant + residual * residual) // self.determinant
        if scaled.max() * most.denominator > most.numerator * determinant:
            return None
        corner = (self.adjugate * determinant + np.outer(weights, weights)) // self.determinant
        last = np.append(-weights, np.array([self.determinant], object))
        adjugate = np.vstack([np.column_stack([corner, -weights]), last])
        return type(self)(self.sizes, np.vstack([self.rows, row]), determinant, adjugate, scaled)

    def _projected(self, row: Members) -> tuple[NDArray[np.object_], Any]:
        """Give the row's scaled coefficients on the others, and the determinant with it added."""
        overlaps = self.rows[:, row] @ self.sizes[row]
        touched = np.flatnonzero(overlaps)
        counts = overlaps[touched].astype(object)
        weights = self.adjugate[:, touched] @ counts
        return weights, self.determinant * int(self.sizes[row].sum()) - weights[touched] @ counts
