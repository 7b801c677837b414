"""One-hot counters, packed so that adding responses' words adds their counts.

A slot has a counter for each of its answers but 0, whose count the number of responses implies.
Its counters come straight after those of the slot before: 20 bits each, twelve to a word, the
first lowest.
"""

from collections.abc import Iterable, Mapping, Sequence

from vdp_chain.crypto.field import pack, unpack
from vdp_chain.privacy.mechanisms import Mechanism
from vdp_chain.protocol.sealing.limits import COUNTER_BITS, COUNTERS_A_WORD

_WIDTHS = (COUNTER_BITS,) * COUNTERS_A_WORD


def counter_count(mechanisms: Iterable[Mechanism]) -> int:
    """Give how many counters these slots take."""
    return sum(each.answer_count - 1 for each in mechanisms)


def word_count(counters: int) -> int:
    """Give how many words hold that many counters."""
    return -(-counters // COUNTERS_A_WORD)


def counter_words(mechanisms: Iterable[Mechanism], answers: Iterable[int]) -> tuple[int, ...]:
    """Give the words of one part of a response, from each slot's noisy answer."""
    counters = [
        int(answer == possible)
        for mechanism, answer in zip(mechanisms, answers, strict=True)
        for possible in range(1, mechanism.answer_count)
    ]
    runs = (counters[at : at + COUNTERS_A_WORD] for at in range(0, len(counters), COUNTERS_A_WORD))
    return tuple(pack(run, _WIDTHS[: len(run)]) for run in runs)


def histograms_in(
    slots: Mapping[int, Mechanism], words: Sequence[int], responses: int
) -> dict[int, tuple[int, ...]]:
    """Read each slot's counts from one part's summed words.

    Raises ValueError unless they could be the counts of that many responses. A word must fit its
    counters, because that word plus the curve's order would open the same commitment.
    """
    if len(words) != word_count(counter_count(slots.values())):
        raise ValueError("expected as many words as the slots' counters take")
    counters, found = [count for word in words for count in unpack(word, _WIDTHS)], {}
    for slot, mechanism in slots.items():
        counts, counters = (
            counters[: mechanism.answer_count - 1],
            counters[mechanism.answer_count - 1 :],
        )
        if sum(counts) > responses:
            raise ValueError("expected no more answers than responses")
        found[slot] = (responses - sum(counts), *counts)
    if any(counters):
        raise ValueError("expected no counts beyond the last slot's")
    return found


def histograms_of_parts(
    parts: Sequence[Mapping[int, Mechanism]], words: Sequence[Sequence[int]], responses: int
) -> dict[int, tuple[int, ...]]:
    """Read every slot's counts from each part's summed words, or raise as `histograms_in` does."""
    return {
        slot: counts
        for slots, own in zip(parts, words, strict=True)
        for slot, counts in histograms_in(slots, own, responses).items()
    }
