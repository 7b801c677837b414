"""Lays out what a sealed response carries: in its proofs' public signals, in calldata and in events.

own signals     nullifier, payees' hash, commitment (2), ephemeral y, blinding (2), labels (2),
                counters (21)
shared signals  issuer key hash, status root, scope, signed words (4), further ranges,
                slot words (8), the part's number, the trustees' keys (4)
sent            for each part: its proof (8), and then its own signals from the commitment on,
                less the labels and counters that the survey doesn't use, which are 0
event           position, nullifier, recipient, relayer, and the sent words as an array
"""

import functools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Self

from vdp_chain.crypto.babyjubjub import Point
from vdp_chain.crypto.commitment import COMMITTED_WORDS
from vdp_chain.privacy.mechanisms import Mechanism
from vdp_chain.protocol.encoding.slot_words import SLOT_WORDS, unpack_slots
from vdp_chain.protocol.encoding.statement import SurveyInputs
from vdp_chain.protocol.questions.question_word import QUESTION_SLOTS
from vdp_chain.protocol.sealing.counters import counter_count, word_count

PROOF_WORDS = 8
#: The bit of a signed word that makes it a group.
IS_GROUP = 1 << 1
_WORD_BYTES = 32
_ADDRESS_BYTES = 20
_FIXED_WORDS = 5
_LABEL_WORDS = 2
# These are places among the shared signals.
_SIGNED_WORDS = slice(3, 3 + QUESTION_SLOTS)
_SLOT_WORDS = slice(4 + QUESTION_SLOTS, 4 + QUESTION_SLOTS + SLOT_WORDS)
#: An event's four values, and its array's offset and length.
_EVENT_HEAD_BYTES = 6 * _WORD_BYTES


class PartSizes(NamedTuple):
    """How many words of labels and of counters one part sends."""

    labels: int
    counters: int

    @classmethod
    def of(cls, slots: Iterable[Mechanism], *, has_labels: bool) -> Self:
        """Give the sizes of a part that has these slots."""
        return cls(_LABEL_WORDS * has_labels, word_count(counter_count(slots)))

    @property
    def sent(self) -> int:
        """All the words that the part sends, its proof's included."""
        return PROOF_WORDS + _FIXED_WORDS + self.labels + self.counters


class SealedPart(NamedTuple):
    """The public signals in which one part of a survey's responses differ, less any that are unused."""

    commitment: Point
    ephemeral_y: int
    blinding: tuple[int, ...]
    #: One for each trustee, or none.
    labels: tuple[int, ...]
    counters: tuple[int, ...]

    @property
    def words(self) -> tuple[int, ...]:
        """The words that are sent after the part's proof."""
        return (*self.commitment, self.ephemeral_y, *self.blinding, *self.labels, *self.counters)

    def own_signals(self, nullifier: int, payees_hash: int) -> tuple[int, ...]:
        """Give the public signals that come before the survey's."""
        padded = self._replace(
            labels=self.labels or (0,) * _LABEL_WORDS,
            counters=self.counters + (0,) * (COMMITTED_WORDS - len(self.counters)),
        )
        return (nullifier, payees_hash, *padded.words)


class SealedCodec:
    """Protocol 3's layout."""

    #: A sealed response shows no answers.
    answer_slots = 0
    own_signal_count = 2 + _FIXED_WORDS + _LABEL_WORDS + COMMITTED_WORDS
    signal_count = own_signal_count + _SLOT_WORDS.stop + 5

    def shared_signals(self, survey: SurveyInputs) -> list[tuple[int, ...]]:
        """Give the signals that all of a survey's responses share, for each of its parts."""
        starts = range(0, len(survey.slots), SLOT_WORDS)
        return [
            (
                *(survey.issuer_key_hash, survey.status_root, survey.scope),
                *(survey.questions if part == 0 else (0,) * QUESTION_SLOTS),
                *(survey.further_ranges, *survey.slots[start : start + SLOT_WORDS], part),
                *(coordinate for key in survey.trustee_keys for coordinate in key),
            )
            for part, start in enumerate(starts)
            if survey.slots[start]
        ]

    def payees_hash(self, signals: Sequence[int]) -> int:
        """Give the hash of the payees that a proof's signals name."""
        return signals[1]

    def sizes(self, survey: SurveyInputs) -> list[PartSizes]:
        """Work out what each part sends from the survey's words, as the contract does."""
        return list(map(_sizes_for, self.shared_signals(survey)))

    def read_signals(self, signals: Sequence[int]) -> SealedPart:
        """Take a part from all its proof's signals. Raises ValueError for slots that are invalid."""
        sizes = _sizes_for(tuple(signals[self.own_signal_count :]))
        every = PartSizes(_LABEL_WORDS, COMMITTED_WORDS)
        part = _part_in(signals[2 : self.own_signal_count], every)
        return part._replace(
            labels=part.labels[: sizes.labels], counters=part.counters[: sizes.counters]
        )

    def read_parts(
        self, sent: bytes, sizes: Sequence[PartSizes]
    ) -> Iterator[tuple[Sequence[int], SealedPart]]:
        """Give each part's proof and sealed words. Raises ValueError unless they have these sizes."""
        if len(sent) != _WORD_BYTES * sum(each.sent for each in sizes):
            raise ValueError("expected as many words as the survey's parts take")
        starts = range(0, len(sent), _WORD_BYTES)
        words = [int.from_bytes(sent[start : start + _WORD_BYTES]) for start in starts]
        for each in sizes:
            yield words[:PROOF_WORDS], _part_in(words[PROOF_WORDS : each.sent], each)
            words = words[each.sent :]

    def read_event(self, data: bytes) -> tuple[int, bytes, bytes, bytes, bytes, bytes, bytes]:
        """Read an event's position, nullifier, recipient, relayer and sent words.

        They come in the places that a public response's have, with no proof and no answers apart.
        """
        position, nullifier, recipient, relayer, _offset, length = (
            data[start : start + _WORD_BYTES] for start in range(0, _EVENT_HEAD_BYTES, _WORD_BYTES)
        )
        if len(data) != _EVENT_HEAD_BYTES + _WORD_BYTES * int.from_bytes(length):
            raise ValueError("expected a ResponseAccepted event")
        payees = (recipient[-_ADDRESS_BYTES:], relayer[-_ADDRESS_BYTES:])
        return (int.from_bytes(position), b"", nullifier, b"", *payees, data[_EVENT_HEAD_BYTES:])


@functools.lru_cache(maxsize=256)
def _sizes_for(shared: tuple[int, ...]) -> PartSizes:
    has_labels = any(word & IS_GROUP for word in shared[_SIGNED_WORDS])
    windows = (slot.window for slot in unpack_slots(shared[_SLOT_WORDS]))
    return PartSizes.of(windows, has_labels=has_labels)


def _part_in(words: Sequence[int], sizes: PartSizes) -> SealedPart:
    x, y, ephemeral_y, low, high, *rest = words
    labels, counters = tuple(rest[: sizes.labels]), tuple(rest[sizes.labels :])
    return SealedPart(Point(x, y), ephemeral_y, (low, high), labels, counters)


CODEC_3 = SealedCodec()
