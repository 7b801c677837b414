"""A mechanism's exact transition matrix, and the epsilon that follows from it."""

from dataclasses import dataclass
from decimal import ROUND_CEILING, Context, Decimal
from fractions import Fraction

EPSILON_PLACES = Decimal("1e-9")

_UPWARD = Context(prec=60, rounding=ROUND_CEILING)


@dataclass(frozen=True)
class Channel:
    """A transition matrix in integers: bucket x gives answer y with chance rows[x][y] / denominator."""

    denominator: int
    rows: tuple[tuple[int, ...], ...]

    def worst_ratio(self) -> Fraction:
        """The most that one answer can favour one bucket over another."""
        return max(Fraction(max(column), min(column)) for column in zip(*self.rows, strict=True))

    def narrowing(self) -> Fraction:
        """The most by which an answer can raise the chance of guessing who gave it.

        It is the sum of each column's largest chance, and holds whatever the guesser knew before.
        """
        return Fraction(sum(map(max, zip(*self.rows, strict=True))), self.denominator)

    def epsilon(self) -> Decimal:
        """Give the logarithm of the worst ratio, rounded up to nine places."""
        ratio = self.worst_ratio()
        if ratio == 1:
            return Decimal(0)
        # ln rounds to the nearest whatever the context says, so step once more to be above it.
        logarithm = _UPWARD.next_plus(_UPWARD.ln(_UPWARD.divide(*ratio.as_integer_ratio())))
        return logarithm.quantize(EPSILON_PLACES, context=_UPWARD)
