"""What a survey's transactions are likely to cost, rounded from snapshots/gas.json."""

from dataclasses import dataclass


@dataclass(frozen=True)
class GasRange:
    low: int
    high: int

    def times(self, count: int) -> "GasRange":
        return GasRange(self.low * count, self.high * count)


#: Long wording costs more.
OPENING = GasRange(230_000, 330_000)

# For one response. The higher figure pays a fresh address, as wallets do by default.
#: Of 32 or more.
IN_BATCHES = GasRange(95_000, 135_000)
SINGLY = GasRange(350_000, 400_000)
