"""Each response's leverage in a growing set of rows, in whole numbers so that all agree on it.

With A the matrix of responses by rows, a response's leverage is aᵀ(AᵀA)⁻¹a. It is the largest part
of any combination of the rows, by squared weight, that this one response can be.

Everything is kept multiplied by the determinant of AᵀA, so that each division is exact, as in
Bareiss's elimination.
"""

from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from gmpy2 import divexact, mpz
from numpy.typing import NDArray

from vdp_chain.protocol.sealing.row_matrix import Members, RowMatrix

_BigIntegers = NDArray[np.object_]


class Projection(NamedTuple):
    """How a further row lies to the rows so far."""

    row: Members
    #: The combination of the rows so far that is nearest to it, times their determinant.
    weights: _BigIntegers
    #: The determinant with it added.
    determinant: Any

    @property
    def is_implied(self) -> bool:
        """Whether the row is a combination of the others, so that opening it tells nothing new."""
        return bool(self.determinant == 0)


class Leverages:
    """(AᵀA)⁻¹ and the leverages, for independent rows. At first there is the row of everyone."""

    def __init__(self, sizes: NDArray[np.int64]) -> None:
        self._sizes = sizes
        self._determinant = mpz(int(sizes.sum()))
        self._adjugate: _BigIntegers = np.full((1, 1), mpz(1), object)
        self._scaled = [mpz(1)] * len(sizes)

    def project(self, matrix: RowMatrix, row: Members) -> Projection:
        """Project a row on those so far, which `matrix` holds."""
        overlaps = matrix.overlaps(row, self._sizes)
        touched = np.flatnonzero(overlaps)
        counts = overlaps[touched].astype(object)
        weights = self._adjugate[:, touched] @ counts
        size = int(self._sizes[row].sum())
        return Projection(row, weights, self._determinant * size - weights[touched] @ counts)

    def scaled_with(self, matrix: RowMatrix, new: Projection, most: Fraction) -> list[mpz] | None:
        """Give the scaled leverages with an independent row, or None if one would exceed `most`."""
        # This is what is left of the row, but for its sign, once its projection is taken off.
        residuals = matrix.combination(new.weights)
        residuals[new.row] -= self._determinant
        scaled = self._updated(self._scaled, new, residuals, residuals)
        return (
            scaled if max(scaled) * most.denominator <= most.numerator * new.determinant else None
        )

    def add(self, new: Projection, scaled: list[mpz]) -> None:
        """Take in a row, with the leverages that `scaled_with` gave for it."""
        rank, weights = len(new.weights), new.weights
        self._adjugate = grown = np.pad(self._adjugate, (0, 1))
        # It is symmetric, so both halves share their numbers, which take most of the memory.
        for at, weight in enumerate(weights):
            line = self._updated(grown[at, at:rank], new, weights[at:], [weight] * (rank - at))
            grown[at, at:rank] = grown[at:rank, at] = np.fromiter(line, object)
        grown[rank, :rank] = grown[:rank, rank] = -weights
        grown[rank, rank] = self._determinant
        self._determinant, self._scaled = new.determinant, scaled

    def _updated(self, old: Any, new: Projection, lefts: Any, rights: Any) -> list[mpz]:
        """Move scaled numbers to the new determinant, and add to each what the new row brings."""
        before, after = self._determinant, new.determinant
        return [
            divexact(each * after + left * right, before)
            for each, left, right in zip(old, lefts, rights, strict=True)
        ]
