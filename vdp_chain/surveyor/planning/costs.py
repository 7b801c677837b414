"""What a survey's transactions are likely to cost, rounded from snapshots/gas.json."""

import math
from dataclasses import dataclass, replace

from vdp_chain.protocol.questions.asked import Asked
from vdp_chain.protocol.questions.question_word import QUESTION_SLOTS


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
    opening: GasRange
    #: For one response in a batch of 32 or more. The higher figure pays a fresh address, as
    #: wallets do by default.
    in_batches: GasRange
    #: For one response alone, by the cheaper route.
    singly: GasRange


#: Up to four answers. The ranges span both protocols.
SHORT_SURVEY = LikelyGas(
    GasRange(230_000, 630_000), GasRange(95_000, 135_000), GasRange(320_000, 400_000)
)

_SLOTS_A_WORD = 6


def likely_gas(asked: Asked, wording_bytes: int) -> LikelyGas:
    opening = _opening_on_protocol_2(asked, wording_bytes)
    if not asked.reported and len(asked.ranges) <= 1:
        # Protocol 1 can hold it too, and opens a survey for less.
        opening = replace(opening, low=SHORT_SURVEY.opening.low)
    further = len(asked.slots) - QUESTION_SLOTS
    if further <= 0:
        return replace(SHORT_SURVEY, opening=opening)
    # A straight line between the measured surveys of 4 answers and of 52.
    return LikelyGas(
        opening,
        GasRange(98_000, 135_000).plus(200 * further),
        GasRange(320_000, 365_000).plus(2_950 * further),
    )


def _opening_on_protocol_2(asked: Asked, wording_bytes: int) -> GasRange:
    """The higher figure is for a token, or for a contract's first survey."""
    slots = len(asked.reported)
    stored_words = len(asked.words) + math.ceil(slots / _SLOTS_A_WORD) + (len(asked.ranges) > 1)
    return GasRange(435_000, 525_000).plus(
        24_500 * stored_words + 1_250 * slots + 25 * wording_bytes
    )
