"""Checks a survey's responses: every proof, every nullifier, and the counts."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from vdp_chain.audit.findings import Check, check
from vdp_chain.chain.connection import Chain
from vdp_chain.chain.logged_proofs import checked_responses
from vdp_chain.crypto import babyjubjub as curve
from vdp_chain.crypto.babyjubjub import Point
from vdp_chain.privacy.raking import Read
from vdp_chain.protocol.questions.question_word import QUESTION_SLOTS
from vdp_chain.protocol.survey.survey import Survey, SurveyState
from vdp_chain.results.estimation.pairs import Answers
from vdp_chain.text import counted

_CHUNK = 256


@dataclass(frozen=True)
class Recount:
    """Each response's block and answers, in order."""

    blocks: Sequence[int]
    #: A byte for each slot of each response.
    answers: bytes
    slots: int
    #: For each part of a sealed survey, the sum of all its valid responses' commitments.
    commitments: tuple[Point, ...] = ()

    def histogram(self, slot: int, answer_count: int) -> tuple[int, ...]:
        """Count each of a slot's possible answers. Any other answer is left out."""
        found = Counter(self.answers[slot :: self.slots])
        return tuple(found[answer] for answer in range(answer_count))

    def rows(self, survey: Survey) -> Read:
        """Give the reader of every response's answer in one of a survey's slots."""

        def read(slot: int) -> Answers:
            answers = np.frombuffer(self.answers, np.uint8)[slot :: self.slots]
            # An answer that the slot doesn't have fails the check of the proofs.
            return np.minimum(answers, np.uint8(survey.slots[slot].answer_count - 1))

        return read

    def histograms(self, survey: Survey) -> dict[int, tuple[int, ...]]:
        """Count the answers in each of a survey's slots."""
        return {
            slot: self.histogram(slot, each.answer_count) for slot, each in survey.slots.items()
        }

    def up_to(self, block: int) -> "Recount":
        """Give the recount of only the responses in or before that block."""
        blocks = [number for number in self.blocks if number <= block]
        return Recount(blocks, self.answers[: self.slots * len(blocks)], self.slots)


def check_responses(
    chain: Chain, state: SurveyState, progress: Callable[[int, int], None]
) -> tuple[Recount, Check, Check]:
    """Verify every response again. Give the recount, and the checks of proofs and of nullifiers."""
    blocks: list[int] = []
    answers, first_use = bytearray(), dict[bytes, int]()
    invalid: list[int] = []
    reused: list[str] = []
    asked = chain.version.encoding.unpack(state.inputs)
    sums = [curve.IDENTITY] * (len(asked.parts) if asked.seal else 0)
    checked = checked_responses(chain, state)
    while chunk := list(itertools.islice(checked, _CHUNK)):
        # At the head: the audited block's state may be pruned by now, and spent stays spent.
        spent = chain.surveys.spent(
            state.id, [int.from_bytes(each.event.nullifier) for each in chunk]
        )
        for event, log, is_valid, _ in chunk:
            answers += event.answers
            blocks.append(log.block)
            first = first_use.setdefault(event.nullifier, event.position)
            if not is_valid:
                invalid.append(event.position)
            if first != event.position:
                reused.append(f"Response {event.position} has the nullifier of response {first}.")
            elif int.from_bytes(event.nullifier) not in spent:
                reused.append(f"The nullifier of response {event.position} isn't marked spent.")
        sums = [
            curve.sum_of([total, *(each.parts[part].commitment for each in chunk if each.parts)])
            for part, total in enumerate(sums)
        ]
        progress(len(blocks), state.responses)

    proofs = counted(len(blocks) * max(len(sums), 1), "proof")
    return (
        Recount(blocks, bytes(answers), chain.version.encoding.codec.answer_slots, tuple(sums)),
        check(
            "proofs",
            f"{proofs} verified again, with the {'sealed ' * bool(sums)}answers and payees counted.",
            (f"The proof of response {position} is invalid." for position in invalid),
        ),
        check("nullifiers", "No nullifier was used twice, and each is marked spent.", reused),
    )


def check_histograms(recount: Recount, stored: Mapping[int, tuple[int, ...]]) -> Check:
    """Check that the contract's stored counts are those of the logged responses."""

    def problems() -> Iterator[str]:
        for slot, theirs in stored.items():
            # A self-reported question may take several slots, and its wording may be unreadable.
            name = f"Question {slot + 1}" if slot < QUESTION_SLOTS else f"Slot {slot}"
            ours = recount.histogram(slot, len(theirs))
            if sum(ours) != len(recount.blocks):
                yield f"{name} has answers that its mechanism can't give."
            for answer, (found, held) in enumerate(zip(ours, theirs, strict=True)):
                if found != held:
                    yield (
                        f"{name} got answer {answer} {counted(found, 'time')}, but the contract "
                        f"counts {held:,}."
                    )

    return check("histograms", "The contract's counts are those of the responses.", problems())
