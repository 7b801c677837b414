"""What a survey's words ask, and of whom. It is all that the contract and the circuit know."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from vdp_chain.privacy.mechanisms import Mechanism
from vdp_chain.protocol.encoding.scope import Eligibility
from vdp_chain.protocol.questions.question_word import QUESTION_SLOTS, Bucketing, QuestionWord
from vdp_chain.protocol.questions.slot import Slot

MAX_RANGES = 3


@dataclass(frozen=True)
class Seal:
    """What only a sealed survey's words say."""

    #: The signed words that are groups, by their places. One may be a question's word too.
    groups: Mapping[int, Bucketing]
    #: How many slots each part has. The first part's include the signed questions'.
    part_sizes: tuple[int, ...]

    def __hash__(self) -> int:
        return hash((*self.groups.items(), self.part_sizes))


@dataclass(frozen=True)
class Asked:
    """A survey's eligibility ranges, signed questions and self-reported slots, with no wording."""

    #: A holder must lie in them all.
    ranges: tuple[Eligibility, ...]
    words: tuple[QuestionWord, ...]
    reported: tuple[Slot, ...] = ()
    #: It is None for a public survey.
    seal: Seal | None = None

    @property
    def eligibility(self) -> Eligibility | None:
        """The first range, which the scope holds."""
        return self.ranges[0] if self.ranges else None

    @property
    def publishes_own_answers(self) -> bool:
        """Whether responses show self-reported answers to everyone, and so need hiding."""
        return bool(self.reported) and self.seal is None

    @property
    def slots(self) -> dict[int, Mechanism]:
        """The mechanism of each slot in use, by its place: signed from 0, self-reported from 4."""
        signed = {slot: word.mechanism for slot, word in enumerate(self.words)}
        return signed | {
            slot: each.window for slot, each in enumerate(self.reported, QUESTION_SLOTS)
        }

    @property
    def parts(self) -> list[dict[int, Mechanism]]:
        """`slots`, divided among the proofs of a response. A public one has a single proof."""
        slots = iter(self.slots.items())
        sizes = self.seal.part_sizes if self.seal else [len(self.slots)]
        return [dict(itertools.islice(slots, size)) for size in sizes]

    def labels_of(self, codes: Sequence[int]) -> bytes | None:
        """Give the labels of someone with these attributes, or None if the survey has no groups.

        Raises ValueError if a needed value is missing.
        """
        if self.seal is None or not (groups := self.seal.groups):
            return None
        places = range(QUESTION_SLOTS)
        return bytes(groups[place].bucket_in(codes) if place in groups else 0 for place in places)
