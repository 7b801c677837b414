"""The gas to open a survey, and that of a relayer's batch, with rewards paid to new accounts."""

import math
from collections import defaultdict

from vdp_chain.protocol.questions.asked import Asked
from vdp_chain.protocol.relaying.prices import GasRules, Prices

_SLOTS_A_WORD = 6


def gas_to_open(asked: Asked, wording_bytes: int, rules: GasRules) -> int:
    """Give the most that opening takes, which is with a token or for a contract's first survey.

    The rates are fitted to snapshots/gas.json.
    """
    slots = len(asked.reported)
    stored_words = len(asked.words) + math.ceil(slots / _SLOTS_A_WORD) + (len(asked.ranges) > 1)
    under_osaka = 525_000 + 24_500 * stored_words + 1_250 * slots + 25 * wording_bytes
    return round(under_osaka * rules.opening_factor)


class BatchGas:
    """The gas of one survey's batches, if all of a question's noisy answers are equally likely."""

    def __init__(self, asked: Asked, prices: Prices, *, is_token: bool) -> None:
        rates, slots = prices.rates, len(asked.slots)
        rules = self._rules = prices.rules
        transaction, response = rules.in_token if is_token else rules.in_ether
        self._transaction = transaction + rates.transaction + slots * rates.transaction_slot
        self._response = response + rates.response + slots * rates.response_slot
        self._misses = _chances_of_missing(asked, rates.counters_a_word)

    def of_batch(self, size: float) -> float:
        """Give the gas of a transaction of so many responses, once the histograms' words are in use."""
        return (
            self._transaction + size * self._response + self._rules.word * self._words_changed(size)
        )

    def to_start_words(self, responses: int) -> float:
        """Give the gas that the first write of each word adds, over a whole survey."""
        return self._rules.new_word * self._words_changed(responses)

    def _words_changed(self, responses: float) -> float:
        return sum(1 - float(miss**responses) for miss in self._misses)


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
