"""What a survey's transactions are likely to cost, rounded from snapshots/gas.json."""

from dataclasses import dataclass

from vdp_chain.protocol.question_word import QUESTION_SLOTS


@dataclass(frozen=True)
class GasRange:
    low: int
    high: int

    def times(self, count: int) -> "GasRange":
        return GasRange(self.low * count, self.high * count)

    def plus(self, gas: int) -> "GasRange":
        return GasRange(self.low + gas, self.high + gas)


@dataclass(frozen=True)
class LikelyGas:
    #: Long wording costs more.
    opening: GasRange
    #: For one response in a batch of 32 or more. The higher figure pays a fresh address, as
    #: wallets do by default.
    in_batches: GasRange
    #: For one response alone, by the cheaper route.
    singly: GasRange


def likely_gas(answers: int) -> LikelyGas:
    """For responses of so many answers. The ranges span the protocols that can hold them."""
    if answers <= QUESTION_SLOTS:
        return LikelyGas(
            GasRange(230_000, 570_000), GasRange(95_000, 135_000), GasRange(320_000, 400_000)
        )
    further = answers - QUESTION_SLOTS
    return LikelyGas(
        GasRange(500_000, 570_000).plus(7_000 * further),
        GasRange(98_000, 135_000).plus(200 * further),
        GasRange(320_000, 365_000).plus(2_950 * further),
    )
