"""The proof's nine public signals."""

from collections.abc import Sequence

from vdp_chain.crypto.field import pack
from vdp_chain.protocol.encoding.statement import SurveyInputs
from vdp_chain.protocol.questions.question_word import QUESTION_SLOTS
from vdp_chain.protocol.values import keccak256

PUBLIC_SIGNALS = 9

_ANSWER_WIDTHS = (8,) * QUESTION_SLOTS
_ANSWERS_BITS = sum(_ANSWER_WIDTHS)
_PAYEES_BITS = 220


def public_signals(
    survey: SurveyInputs, nullifier: int, answers: Sequence[int], payees: int
) -> tuple[int, ...]:
    return (nullifier, payload_of(pack_answers(answers), payees), *survey_signals(survey))


def survey_signals(survey: SurveyInputs) -> tuple[int, ...]:
    """The last seven, which all of a survey's responses share."""
    return (survey.issuer_key_hash, survey.status_root, survey.scope, *survey.questions)


def payees_hash(recipient: str, relayer: str) -> int:
    encoded = b"".join(int(address, 16).to_bytes(32) for address in (recipient, relayer))
    return int.from_bytes(keccak256(encoded)) >> (256 - _PAYEES_BITS)


def pack_answers(answers: Sequence[int]) -> int:
    return pack(answers, _ANSWER_WIDTHS)


def payload_of(answers: int, payees: int) -> int:
    return payees << _ANSWERS_BITS | answers


def split_payload(payload: int) -> tuple[int, int]:
    """The packed answers, and the hash of the payees."""
    return payload & ((1 << _ANSWERS_BITS) - 1), payload >> _ANSWERS_BITS
