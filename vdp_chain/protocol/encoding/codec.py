"""Lays out what a response carries: in its proof's public signals, in calldata and in events.

    signals   nullifier, payload, the further answer words, and then those of the survey
    payload   the hash of the payees (220 bits), above the first answer word (32 bits)
    event     position, proof (8 words), nullifier, the answer words, recipient, relayer

An answer word holds a byte for each slot, with its first slot in its lowest byte. The first word
has the signed slots, and the further ones have the self-reported slots.
"""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from vdp_chain.protocol.encoding.statement import SurveyInputs
from vdp_chain.protocol.questions.question_word import QUESTION_SLOTS
from vdp_chain.protocol.values import keccak256

_WORD_BYTES = 32
_ADDRESS_BYTES = 20
_PAYEES_BITS = 220
_SIGNED_ANSWERS_BITS = 8 * QUESTION_SLOTS
# These are offsets in an event's data.
_PROOF_AT = _WORD_BYTES
_NULLIFIER_AT = _PROOF_AT + 8 * _WORD_BYTES
_ANSWERS_AT = _NULLIFIER_AT + _WORD_BYTES


class Payees(NamedTuple):
    """The two addresses that a response pays."""

    recipient: str
    #: Who gets the fee. The zero address means whoever sends the transaction.
    relayer: str

    @property
    def hash(self) -> int:
        """The number by which a proof names them, so that nobody can change either."""
        encoded = b"".join(int(address, 16).to_bytes(_WORD_BYTES) for address in self)
        return int.from_bytes(keccak256(encoded)) >> (8 * _WORD_BYTES - _PAYEES_BITS)


class OwnSignals(NamedTuple):
    """The public signals in which one survey's responses differ, taken apart."""

    nullifier: int
    answer_words: tuple[int, ...]
    payees_hash: int


class ResponseCodec:
    """One protocol's layout, given how many slots each answer word has."""

    def __init__(self, slots_by_word: Sequence[int], survey_signals: int) -> None:
        #: How many answers every response has. Unused slots answer 0.
        self.answer_slots = sum(slots_by_word)
        self.own_signal_count = 1 + len(slots_by_word)
        self.signal_count = self.own_signal_count + survey_signals
        self._slots_of_words = list(pairwise([0, *accumulate(slots_by_word)]))
        # The EVM writes a word's lowest byte last, so its answers are read backwards.
        last_bytes = range(_ANSWERS_AT + _WORD_BYTES - 1, 1 << 16, _WORD_BYTES)
        self._answers_in_event = [
            slice(last, last - slots, -1)
            for last, slots in zip(last_bytes, slots_by_word, strict=False)
        ]
        self._event_bytes = _ANSWERS_AT + (len(slots_by_word) + len(Payees._fields)) * _WORD_BYTES

    def answer_words(self, answers: bytes) -> tuple[int, ...]:
        """Pack a byte for each slot into the words that the contract takes."""
        return tuple(
            int.from_bytes(answers[first:end], "little") for first, end in self._slots_of_words
        )

    def own_signals(self, nullifier: int, answers: bytes, payees_hash: int) -> tuple[int, ...]:
        """Give the public signals that come before the survey's."""
        signed, *reported = self.answer_words(answers)
        return (nullifier, payees_hash << _SIGNED_ANSWERS_BITS | signed, *reported)

    def read_signals(self, signals: Sequence[int]) -> OwnSignals:
        """Take apart what `own_signals` made."""
        nullifier, payload, *reported = signals[: self.own_signal_count]
        payees_hash, signed = divmod(payload, 1 << _SIGNED_ANSWERS_BITS)
        return OwnSignals(nullifier, (signed, *reported), payees_hash)

    def shared_signals(self, survey: SurveyInputs) -> list[tuple[int, ...]]:
        """Give the signals that all of a survey's responses share, for each of a response's proofs."""
        return [survey.signals]

    def payees_hash(self, signals: Sequence[int]) -> int:
        """Give the hash of the payees that a proof's signals name."""
        return self.read_signals(signals).payees_hash

    def read_event(self, data: bytes) -> tuple[int, bytes, bytes, bytes, bytes, bytes]:
        """Read the position, proof, nullifier, answers, recipient and relayer of an event.

        It slices the data, which is thirty times as fast as a general decoder.
        """
        if len(data) != self._event_bytes:
            raise ValueError("expected a ResponseAccepted event")
        return (
            int.from_bytes(data[:_PROOF_AT]),
            data[_PROOF_AT:_NULLIFIER_AT],
            data[_NULLIFIER_AT:_ANSWERS_AT],
            b"".join([data[word] for word in self._answers_in_event]),
            data[-_WORD_BYTES - _ADDRESS_BYTES : -_WORD_BYTES],
            data[-_ADDRESS_BYTES:],
        )


CODEC_1 = ResponseCodec([QUESTION_SLOTS], survey_signals=7)
CODEC_2 = ResponseCodec([QUESTION_SLOTS, 24, 24], survey_signals=16)
