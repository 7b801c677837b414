"""The gas to open and to reveal a survey, and the gas and size of a relayer's batch.

The rates are fitted to receipts, as in snapshots/gas.json, with rewards paid to new accounts.
"""

import functools
import math
from collections import defaultdict

from vdp_chain.protocol.defaults import MAX_BATCH
from vdp_chain.protocol.encoding.sealed_codec import PartSizes
from vdp_chain.protocol.questions.asked import Asked
from vdp_chain.protocol.relaying.prices import (
    GAS_CAP,
    GAS_RATES_2,
    GAS_RATES_3,
    GasRules,
    Prices,
    SealedGasRates,
)
from vdp_chain.protocol.sealing.posting import PIECE_BYTES
from vdp_chain.storage.files import KIB

_SLOTS_A_WORD = 6
#: Nodes refuse a transaction over 128 KiB. The rest is room for its envelope and its signature.
_MOST_BATCH_BYTES = 128 * KIB - 512
#: A batch leaves room under the cap for recipients that take more gas than a new account.
_MOST_BATCH_GAS = GAS_CAP * 7 // 8
#: In calldata, a sealed response has its offset, nullifier and payees, and its parts' offset and length.
_RESPONSE_HEAD_WORDS = 6
#: A posting spells a word in decimal, which compresses to about this many bytes.
_POSTED_BYTES_A_WORD = 38


def gas_to_open(asked: Asked, wording_bytes: int, rules: GasRules) -> int:
    """Give the most that opening takes, which is with a token or for a contract's first survey."""
    if asked.seal is None:
        slots = len(asked.reported)
        stored_words = len(asked.words) + math.ceil(slots / _SLOTS_A_WORD)
        under_osaka = 525_000 + 24_500 * stored_words + 1_250 * slots
    else:
        stored_words = len({*range(len(asked.words)), *asked.seal.groups})
        stored_words += sum(math.ceil(size / _SLOTS_A_WORD) for size in asked.seal.part_sizes)
        under_osaka = 670_000 + 175_600 * len(asked.parts) + 26_650 * stored_words
        under_osaka += 1_625 * len(asked.slots)
    under_osaka += 24_500 * (len(asked.ranges) > 1) + 25 * wording_bytes
    return round(under_osaka * rules.opening_factor)


def gas_to_reveal(asked: Asked, responses: int, rows: int, rules: GasRules) -> int:
    """Give the most that revealing a sealed survey is likely to take, with so many rows of tables."""
    sizes = _part_sizes(asked)
    words = sum(each.counters for each in sizes)
    # The contract works out each part's commitment, and larger counts take more additions.
    checking = 250_000 * len(sizes) + (29_500 + 1_800 * responses.bit_length()) * words
    # It stores each part's words, and their number.
    totals = 70_000 + checking + (rules.word + rules.new_word) * (words + len(sizes))
    posted = posted_bytes(asked, rows)
    return totals + 55_000 * math.ceil(posted / PIECE_BYTES) + rules.data_byte * posted


def posted_bytes(asked: Asked, rows: int) -> int:
    """Give about how many bytes a reveal posts for so many rows of tables. With none, it posts none."""
    # Each part of a row has its counters and a blinding, and a row has its heading.
    words = 1 + sum(1 + each.counters for each in _part_sizes(asked))
    # The overall row and the two signatures go with them.
    return _POSTED_BYTES_A_WORD * (words * (rows + 1) + 6) if rows else 0


@functools.lru_cache(maxsize=256)
def largest_batch(asked: Asked) -> int:
    """Give the most responses that fit one transaction, both in bytes and in gas."""
    if asked.seal is None:
        return MAX_BATCH
    response_bytes = 32 * (_RESPONSE_HEAD_WORDS + sum(each.sent for each in _part_sizes(asked)))
    gas = BatchGas(asked, Prices(), is_token=False)
    sizes = range(1, min(MAX_BATCH, _MOST_BATCH_BYTES // response_bytes) + 1)
    return max(size for size in sizes if gas.of_batch(size) <= _MOST_BATCH_GAS)


class BatchGas:
    """The gas of one survey's batches, if all of a question's noisy answers are equally likely."""

    def __init__(self, asked: Asked, prices: Prices, *, is_token: bool) -> None:
        self.asked = asked
        rates = prices.rates or (GAS_RATES_3 if asked.seal else GAS_RATES_2)
        rules = self._rules = prices.rules
        transaction, response = rules.in_token if is_token else rules.in_ether
        if isinstance(rates, SealedGasRates):
            sizes = _part_sizes(asked)
            parts, words = len(sizes), sum(each.labels + each.counters for each in sizes)
            signals = sizes[0].labels + max(each.counters for each in sizes)
            transaction += parts * rates.transaction_part + signals * rates.transaction_signal
            response += parts * rates.response_part + words * rates.response_word
            # Every batch rewrites the three words of each part's sum. Only one of them starts at 0.
            transaction += 2 * parts * rules.word
            self._misses = [0.0] * parts
        else:
            transaction += len(asked.slots) * rates.transaction_slot
            response += len(asked.slots) * rates.response_slot
            self._misses = _chances_of_missing(asked, rates.counters_a_word)
        self._transaction = rates.transaction + transaction
        self._response = rates.response + response

    def of_batch(self, size: float) -> float:
        """Give the gas of a transaction of so many responses, once the words of its sums are in use."""
        return (
            self._transaction + size * self._response + self._rules.word * self._words_changed(size)
        )

    def to_start_words(self, responses: int) -> float:
        """Give the gas that the first write of each word adds, over a whole survey."""
        return self._rules.new_word * self._words_changed(responses)

    def _words_changed(self, responses: float) -> float:
        return sum(1 - float(miss**responses) for miss in self._misses)


def _part_sizes(asked: Asked) -> list[PartSizes]:
    has_groups = bool(asked.seal and asked.seal.groups)
    return [
        PartSizes.of(slots.values(), has_labels=has_groups and part == 0)
        for part, slots in enumerate(asked.parts)
    ]


def _chances_of_missing(asked: Asked, counters_a_word: int) -> list[float]:
    """For each word of the histograms, the chance that a response leaves it as it is."""
    misses, first = defaultdict[int, float](lambda: 1), 0
    for mechanism in asked.slots.values():
        end = first + mechanism.answer_count
        for start in range(first - first % counters_a_word, end, counters_a_word):
            inside = min(end, start + counters_a_word) - max(first, start)
            misses[start] *= 1 - inside / mechanism.answer_count
        first = end
    return list(misses.values())
