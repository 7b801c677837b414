"""What a survey's transactions are charged: in gas, for each unit of it, and on a rollup for data."""

from dataclasses import dataclass

#: The most gas that one transaction may compute with (EIP-7825). Under Amsterdam's rules it may
#: ask for more, and the excess is a reserve that pays only for new state (EIP-8037).
GAS_CAP = 2**24


@dataclass(frozen=True)
class GasRates:
    """A batch's gas, apart from its histograms. A rate for a slot is for each one that is used.

    They are fitted to snapshots/gas.json, for rewards in ether to new accounts.
    """

    transaction: int
    transaction_slot: int
    response: int
    response_slot: int
    #: How many of a histogram's counts share a word of storage.
    counters_a_word: int


@dataclass(frozen=True)
class SealedGasRates:
    """A sealed batch's gas, apart from its sums of commitments. A word is of labels or of counters.

    They are fitted to receipts for one to four parts, for rewards in ether to new accounts.
    """

    transaction: int
    transaction_part: int
    #: For each public signal that any part has a word in, the verifier multiplies one point.
    transaction_signal: int
    response: int
    response_part: int
    response_word: int


GAS_RATES_1 = GasRates(240_700, 6_170, 119_000, 280, 8)
GAS_RATES_2 = GasRates(216_500, 600, 121_250, 131, 10)
GAS_RATES_3 = SealedGasRates(268_000, 17_650, 6_500, 66_000, 60_450, 930)


@dataclass(frozen=True)
class GasRules:
    """What differs between forks, fitted to the snapshot that was measured under each."""

    name: str
    #: To read and write a word of the histograms, once in each transaction that changes it.
    word: int
    #: More, the first time that it is written.
    new_word: int
    #: More than `GasRates` give for a transaction and for a response, in ether and in a token.
    in_ether: tuple[int, int]
    in_token: tuple[int, int]
    #: The most by which opening a survey is dearer than under Osaka's.
    opening_factor: float
    #: For a byte that isn't 0, in a transaction that does little but carry data.
    data_byte: int


OSAKA = GasRules("Osaka", 5_000, 17_100, (0, 0), (11_600, -6_100), 1, 40)
AMSTERDAM = GasRules("Amsterdam", 12_100, 97_920, (11_200, 249_300), (35_400, 170_000), 3.5, 64)


@dataclass(frozen=True)
class Surcharge:
    """A rollup's own fees for one survey, in wei. Nearly all pay to publish data on Ethereum."""

    opening: int
    batch: int
    response: int
    million_gas: int
    #: For 1,024 bytes that don't compress.
    kibibyte: int = 0

    def on_opening(self, gas: int) -> int:
        """Give the rollup's fee for opening the survey with so much gas."""
        return self.opening + gas * self.million_gas // 10**6

    def on_reveal(self, posted_bytes: int, gas: int) -> int:
        """Give the rollup's fee for a reveal's two transactions, with so many bytes of tables."""
        return self.on_responses(1, 2, gas) + posted_bytes * self.kibibyte // 1024

    def on_responses(self, responses: int, batches: int, gas: int) -> int:
        """Give the rollup's fee for so many responses, in so many batches and with so much gas."""
        return responses * self.response + batches * self.batch + gas * self.million_gas // 10**6


@dataclass(frozen=True)
class Prices:
    """All that a survey's cost is worked out from. The defaults are for a plan with no chain."""

    #: With none, they are the newest for the survey's kind.
    rates: GasRates | SealedGasRates | None = None
    rules: GasRules = OSAKA
    #: In wei.
    gas_price: int | None = None
    surcharge: Surcharge | None = None
