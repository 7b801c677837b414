"""Sealed surveys, acceptances and responses made without a wallet, a trustee's home or a chain.

Every key and scalar here is seeded, so that proofs can be kept. None of it may ever guard anything.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

from tools.statements import KEY, holder, seeded_values
from vdp_chain.crypto import eddsa
from vdp_chain.crypto.babyjubjub import SUBGROUP_ORDER, Point
from vdp_chain.crypto.commitment import commit
from vdp_chain.crypto.field import pack
from vdp_chain.crypto.status_list import StatusList
from vdp_chain.demo.run import EXAMPLE
from vdp_chain.privacy.mechanisms import COIN_SCALE, Window
from vdp_chain.protocol.encoding.codec import Payees
from vdp_chain.protocol.encoding.response import Proof
from vdp_chain.protocol.encoding.statement import Statement, SurveyInputs
from vdp_chain.protocol.encoding.v3.encoding import ENCODING_3
from vdp_chain.protocol.encoding.v3.statement import PartStatement
from vdp_chain.protocol.identity.schema import Schema
from vdp_chain.protocol.questions.asked import Asked, Seal
from vdp_chain.protocol.questions.slot import Slot
from vdp_chain.protocol.sealing.acceptance import Proposed, TrusteeKey
from vdp_chain.protocol.sealing.limits import COUNTER_BITS, COUNTERS_A_WORD
from vdp_chain.protocol.sealing.signatures import address_of
from vdp_chain.protocol.sealing.spec import NamedTrustee
from vdp_chain.protocol.survey.compiler import compile_survey
from vdp_chain.protocol.survey.survey_file import SurveyFile
from vdp_chain.protocol.values import keccak256

SIGNING_KEYS = (keccak256(b"first trustee"), keccak256(b"second trustee"))
_TRUSTEES = (
    NamedTrustee(name="Staff union", address=address_of(SIGNING_KEYS[0])),
    NamedTrustee(name="Research office", address=address_of(SIGNING_KEYS[1])),
)
_HEALTH_FOLDER = EXAMPLE.with_name("health")
_SCHEMA = Schema.from_toml(_HEALTH_FOLDER / "schema.toml")


@dataclass(frozen=True)
class Questionnaire:
    """What a sealed survey asks, and the wording that goes on chain with it."""

    asked: Asked
    wording: bytes


@dataclass(frozen=True)
class Opening:
    """What opens one part's sum of commitments."""

    words: tuple[int, ...]
    blinding: int

    @property
    def commitment(self) -> Point:
        """The point that it opens."""
        return commit(self.words, self.blinding)


def _compiled(file: SurveyFile) -> Questionnaire:
    wording = file.wording(date(2030, 1, 1), _TRUSTEES)
    return Questionnaire(compile_survey(wording, _SCHEMA), wording.published())


def _scales() -> SurveyFile:
    scale = {"text": "How often?", "type": "scale", "options": list("abcde")}
    keys = {"title": "Scales", "reward": "1 wei", "max_responses": 100, "closes": "7d"}
    questions = [scale | {"id": f"q{number}"} for number in range(192)]
    sealed = {"by": [{"attribute": "gender"}]}
    return SurveyFile.model_validate(keys | {"questions": questions, "sealed": sealed})


HEALTH = _compiled(SurveyFile.from_toml(_HEALTH_FOLDER / "sealed.toml"))
#: The most answers that a survey can have: 192 five-point scales, with a table by one attribute.
SCALES = _compiled(_scales())


def choices(*parts: Sequence[int]) -> Questionnaire:
    """Make a questionnaire whose parts have slots with these numbers of options.

    It borrows another's wording, which the contracts only hash.
    """
    slots = tuple(Slot(Window(count, 1, COIN_SCALE * 3 // 4)) for part in parts for count in part)
    return Questionnaire(Asked((), (), slots, Seal({}, tuple(map(len, parts)))), HEALTH.wording)


def fullest(parts: int) -> Questionnaire:
    """Make a questionnaire of so many parts, each with all its 48 slots and all its 252 counters."""
    return choices(*[[7] * 12 + [6] * 36] * parts)


def acceptances(proposal: Proposed, seed: object) -> tuple[TrusteeKey, ...]:
    """Accept a proposal as both trustees, with keys that follow from the seed."""
    keys = (eddsa.SigningKey(keccak256(f"{seed} {place}".encode())) for place in range(2))
    return tuple(
        proposal.accepted_by(place, SIGNING_KEYS[place], key).trustee_key
        for place, key in enumerate(keys)
    )


def statements_of(
    serial: int, survey: SurveyInputs, status: StatusList, payees: Payees
) -> list[PartStatement]:
    """Make each part's statement for a holder of the health schema. The serial seeds it all."""
    who = holder(serial, (serial % 2, 20 + serial * 7 % 40, serial % 4))
    parts = ENCODING_3.statements(
        survey,
        payees,
        issuer_key=KEY.public_key,
        secret=who.secret,
        credential=who.credential,
        status_path=status.path(serial),
        values=seeded_values(ENCODING_3.unpack(survey).reported, serial),
    )
    return [
        replace(
            each,
            ephemeral=_scalar(f"ephemeral {serial} {each.part}"),
            blinding=_scalar(f"blinding {serial} {each.part}"),
        )
        for each in parts
    ]


def sent_words(parts: Sequence[PartStatement], prove: Callable[[Statement], Proof]) -> list[int]:
    """Give a response's `parts` as the contract takes them: each proof, and then what it seals."""
    return [word for each in parts for word in (*prove(each).words(), *each.sealed.words)]


def histograms_of(
    asked: Asked, responses: Sequence[Sequence[PartStatement]]
) -> dict[int, list[int]]:
    """Count each slot's noisy answers among these responses."""
    counts = {slot: [0] * each.answer_count for slot, each in asked.slots.items()}
    for parts in responses:
        answers = (answer for part in parts for answer in part.answers())
        for slot, answer in zip(counts, answers, strict=True):
            counts[slot][answer] += 1
    return counts


def openings_for(
    asked: Asked, histograms: Mapping[int, Sequence[int]], blindings: Sequence[int]
) -> list[Opening]:
    """Pack each part's counts into its words, with one blinding for each part."""
    found = []
    for slots, blinding in zip(asked.parts, blindings, strict=True):
        counters = [count for slot in slots for count in histograms[slot][1:]]
        starts = range(0, len(counters), COUNTERS_A_WORD)
        runs = (counters[start : start + COUNTERS_A_WORD] for start in starts)
        words = tuple(pack(run, [COUNTER_BITS] * len(run)) for run in runs)
        found.append(Opening(words, blinding % SUBGROUP_ORDER))
    return found


def openings_of(asked: Asked, responses: Sequence[Sequence[PartStatement]]) -> list[Opening]:
    """Give what both trustees' shares would show of these responses."""
    blindings = [sum(each.blinding for each in part) for part in zip(*responses, strict=True)]
    return openings_for(asked, histograms_of(asked, responses), blindings)


def _scalar(seed: str) -> int:
    return int.from_bytes(keccak256(seed.encode())) % SUBGROUP_ORDER
