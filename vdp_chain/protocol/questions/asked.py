"""What a survey's words ask, and of whom. It is all that the contract and the circuit know."""

from dataclasses import dataclass

from vdp_chain.privacy.mechanisms import Mechanism
from vdp_chain.protocol.encoding.scope import Eligibility
from vdp_chain.protocol.questions.question_word import QUESTION_SLOTS, QuestionWord
from vdp_chain.protocol.questions.slot import Slot

MAX_RANGES = 3


@dataclass(frozen=True)
class Asked:
    """A survey's eligibility ranges, signed questions and self-reported slots, with no wording."""

    #: A holder must lie in them all.
    ranges: tuple[Eligibility, ...]
    words: tuple[QuestionWord, ...]
    reported: tuple[Slot, ...] = ()

    @property
    def eligibility(self) -> Eligibility | None:
        """The first range, which the scope holds."""
        return self.ranges[0] if self.ranges else None

    @property
    def slots(self) -> dict[int, Mechanism]:
        """The mechanism of each slot in use, by its place: signed from 0, self-reported from 4."""
        signed = {slot: word.mechanism for slot, word in enumerate(self.words)}
        return signed | {
            slot: each.window for slot, each in enumerate(self.reported, QUESTION_SLOTS)
        }
