"""Protocol 3, behind the interface that the parties use."""

import itertools
from collections.abc import Sequence

from vdp_chain.crypto.babyjubjub import Point
from vdp_chain.crypto.status_list import StatusPath
from vdp_chain.errors import VdpError
from vdp_chain.privacy.mechanisms import Window
from vdp_chain.protocol.encoding.codec import Payees
from vdp_chain.protocol.encoding.encoding import WritableEncoding
from vdp_chain.protocol.encoding.further_ranges import pack_further_ranges, unpack_further_ranges
from vdp_chain.protocol.encoding.scope import pack_eligibility, unpack_scope
from vdp_chain.protocol.encoding.slot_words import SLOT_WORDS, pack_slots, unpack_slots
from vdp_chain.protocol.encoding.statement import SurveyInputs, Words
from vdp_chain.protocol.encoding.v3.signed_word import SignedWord
from vdp_chain.protocol.encoding.v3.statement import PartStatement
from vdp_chain.protocol.identity.credential import Credential
from vdp_chain.protocol.questions.answer_limits import SEALED_LIMITS
from vdp_chain.protocol.questions.asked import Asked, Seal
from vdp_chain.protocol.questions.question_word import QUESTION_SLOTS, QuestionWord
from vdp_chain.protocol.questions.slot import Slot, check_order
from vdp_chain.protocol.sealing.counters import counter_count
from vdp_chain.protocol.sealing.limits import COUNTERS_A_PART, MAX_PARTS


class Encoding3(WritableEncoding):
    """Protocol 3 has up to four parts. A signed question takes one of the first part's slots."""

    def pack(self, asked: Asked) -> Words:
        """Spell what a sealed survey asks in words, or raise VdpError for a public one."""
        if asked.seal is None:
            raise VdpError(
                "wrong-protocol",
                "The survey is public, and this deployment is for sealed surveys. Add [sealed] to "
                "the survey's file, or use a deployment that was made without --sealed.",
            )
        questions = dict(enumerate(word.bucketing for word in asked.words))
        signed = {
            place: SignedWord(bucketing, place in questions, place in asked.seal.groups).pack()
            for place, bucketing in (questions | dict(asked.seal.groups)).items()
        }
        slots = iter([*map(_slot_of, asked.words), *asked.reported])
        sizes = itertools.chain(asked.seal.part_sizes, itertools.repeat(0))
        parts = [pack_slots([*itertools.islice(slots, next(sizes))]) for _ in range(MAX_PARTS)]
        return Words(
            eligibility=pack_eligibility(asked.eligibility),
            questions=tuple(signed.get(place, 0) for place in range(QUESTION_SLOTS)),
            further_ranges=pack_further_ranges(asked.ranges[1:]),
            slots=tuple(itertools.chain(*parts)),
        )

    def unpack(self, survey: SurveyInputs) -> Asked:
        """Read what a sealed survey asks, or raise ValueError for words that the contract refuses."""
        signed = [SignedWord.unpack(word) for word in itertools.takewhile(bool, survey.questions)]
        questions = list(itertools.takewhile(lambda word: word.is_question, signed))
        if any(survey.questions[len(signed) :]) or any(
            word.is_question for word in signed[len(questions) :]
        ):
            raise ValueError("expected the signed questions first, then any groups, with no gaps")
        parts = _unpack_parts(survey.slots)
        own, reported = parts[0][: len(questions)], parts[0][len(questions) :]
        check_order(reported)
        if len(own) < len(questions) or any(slot.is_dependent for slot in own):
            raise ValueError("expected an independent slot for each signed question")
        first = unpack_scope(survey.scope).eligibility
        groups = {place: word.bucketing for place, word in enumerate(signed) if word.is_group}
        return Asked(
            ranges=((first,) if first else ()) + unpack_further_ranges(survey.further_ranges),
            # A question's word refuses a slot that has other buckets than its own.
            words=tuple(
                QuestionWord(word.bucketing, slot.window)
                for word, slot in zip(questions, own, strict=True)
            ),
            reported=tuple(itertools.chain(reported, *parts[1:])),
            seal=Seal(groups, tuple(map(len, parts))),
        )

    def statements(
        self,
        survey: SurveyInputs,
        payees: Payees,
        *,
        issuer_key: Point,
        secret: int,
        credential: Credential,
        status_path: StatusPath,
        values: Sequence[int] = (),
    ) -> tuple[PartStatement, ...]:
        """Give each part's statement, with scalars of its own. No two calls give the same."""
        asked = self.unpack(survey)
        if len(values) != len(asked.reported):
            raise ValueError(f"expected {len(asked.reported)} values, got {len(values)}")
        signed = [word.bucketing.bucket_in(credential.attributes) for word in asked.words]
        every_value, labels = iter([*signed, *values]), asked.labels_of(credential.attributes)
        holder = (survey, issuer_key, payees.hash, secret, credential, status_path)
        return tuple(
            PartStatement(
                *holder,
                part=part,
                values=tuple(itertools.islice(every_value, len(slots))),
                labels=labels if part == 0 else None,
            )
            for part, slots in enumerate(asked.parts)
        )


def _slot_of(word: QuestionWord) -> Slot:
    if not isinstance(word.mechanism, Window) or word.same_answer:
        raise ValueError("expected a window, with fresh noise")
    return Slot(word.mechanism)


def _unpack_parts(words: Sequence[int]) -> list[tuple[Slot, ...]]:
    starts = range(0, MAX_PARTS * SLOT_WORDS, SLOT_WORDS)
    every = [unpack_slots(words[start : start + SLOT_WORDS]) for start in starts]
    parts = list(itertools.takewhile(bool, every))
    if not parts or any(every[len(parts) :]):
        raise ValueError("expected a first part, and no part after an empty one")
    for slots in parts:
        # Otherwise only some answers could be proved, and being able to prove would tell on them.
        if any(slot.window.answer_count > SEALED_LIMITS.most_answers for slot in slots):
            raise ValueError(f"expected at most {SEALED_LIMITS.most_answers} answers in a slot")
        if counter_count(slot.window for slot in slots) > COUNTERS_A_PART:
            raise ValueError(f"expected at most {COUNTERS_A_PART} counters in a part")
    return parts


ENCODING_3 = Encoding3(3)
