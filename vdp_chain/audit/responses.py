"""Checks a survey's responses: every proof, every nullifier, and the counts."""

import functools
import itertools
import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from vdp_chain.audit.findings import Check, check
from vdp_chain.chain.connection import Chain
from vdp_chain.chain.contracts.events import Accepted
from vdp_chain.chain.rpc.logs import incomplete_logs
from vdp_chain.privacy.raking import Read
from vdp_chain.protocol.encoding.codec import Payees
from vdp_chain.protocol.encoding.response import Proof
from vdp_chain.protocol.encoding.statement import SurveyInputs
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
    is_valid = functools.partial(_is_valid, chain, state.inputs)
    accepted = chain.surveys.accepted(state.id, state.responses)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        while chunk := list(itertools.islice(accepted, _CHUNK)):
            events = [event for event, _ in chunk]
            verdicts = pool.map(is_valid, events)
            # At the head: the audited block's state may be pruned by now, and spent stays spent.
            spent = chain.surveys.spent(
                state.id, [int.from_bytes(each.nullifier) for each in events]
            )
            for event, valid in zip(events, verdicts, strict=True):
                answers += event.answers
                first = first_use.setdefault(event.nullifier, event.position)
                if not valid:
                    invalid.append(event.position)
                if first != event.position:
                    reused.append(
                        f"Response {event.position} has the nullifier of response {first}."
                    )
                elif int.from_bytes(event.nullifier) not in spent:
                    reused.append(f"The nullifier of response {event.position} isn't marked spent.")
            blocks += [log.block for _, log in chunk]
            progress(len(blocks), state.responses)
    if len(blocks) != state.responses:
        raise incomplete_logs(chain.node, f"every response to survey {state.id}")

    return (
        Recount(blocks, bytes(answers), chain.version.encoding.codec.answer_slots),
        check(
            "proofs",
            f"{counted(len(blocks), 'proof')} verified again, with the answers and payees counted.",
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


def _is_valid(chain: Chain, survey: SurveyInputs, event: Accepted) -> bool:
    words = [int.from_bytes(event.proof[start : start + 32]) for start in range(0, 256, 32)]
    payees = Payees("0x" + event.recipient.hex(), "0x" + event.relayer.hex())
    nullifier = int.from_bytes(event.nullifier)
    signals = chain.version.encoding.public_signals(survey, payees, nullifier, event.answers)
    return chain.verifying_key.accepts(Proof.from_words(words), signals)
