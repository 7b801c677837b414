"""What a survey's transactions are likely to cost, rounded from snapshots/gas.json."""

from dataclasses import dataclass


@dataclass(frozen=True)
class GasRange:
    low: int
    high: int

    def times(self, count: int) -> "GasRange":
        return GasRange(self.low * count, self.high * count)


#: For one response. The higher figure pays a fresh address, as wallets do by default.
IN_BATCHES = GasRange(105_000, 135_000)
SINGLY = GasRange(350_000, 375_000)
