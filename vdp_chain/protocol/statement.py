"""What a proof says: the model in Python of circuits/response.circom."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from vdp_chain.crypto.babyjubjub import Point
from vdp_chain.crypto.field import pack, unpack
from vdp_chain.crypto.poseidon import Tag, poseidon
from vdp_chain.crypto.status_list import StatusPath
from vdp_chain.privacy.mechanisms import NOISE_BITS
from vdp_chain.protocol.credential import Credential
from vdp_chain.protocol.question_word import QUESTION_SLOTS, QuestionWord
from vdp_chain.protocol.values import keccak256

PUBLIC_SIGNALS = 9

_ANSWER_WIDTHS = (8,) * QUESTION_SLOTS
_ANSWERS_BITS = sum(_ANSWER_WIDTHS)
_PAYEES_BITS = 220

#: Each input signal's values, with arrays flattened.
CircuitInputs = dict[str, list[int]]


@dataclass(frozen=True)
class SurveyInputs:
    """The public inputs that all of a survey's responses share."""

    issuer_key_hash: int
    status_root: int
    scope: int
    #: All four words, 0 for an unused slot.
    questions: tuple[int, ...]

    def signals(self) -> tuple[int, ...]:
        return (self.issuer_key_hash, self.status_root, self.scope, *self.questions)


def nullifier_of(secret: int, scope: int) -> int:
    return poseidon(Tag.NULLIFIER, secret, scope)


def payees_hash(recipient: str, relayer: str) -> int:
    encoded = b"".join(int(address, 16).to_bytes(32) for address in (recipient, relayer))
    return int.from_bytes(keccak256(encoded)) >> (256 - _PAYEES_BITS)


def pack_answers(answers: Sequence[int]) -> int:
    return pack(answers, _ANSWER_WIDTHS)


def unpack_answers(packed: int) -> list[int]:
    return unpack(packed, _ANSWER_WIDTHS)


def payload_of(answers: int, payees: int) -> int:
    return payees << _ANSWERS_BITS | answers


def split_payload(payload: int) -> tuple[int, int]:
    """The packed answers, and the hash of the payees."""
    return payload & ((1 << _ANSWERS_BITS) - 1), payload >> _ANSWERS_BITS


@dataclass(frozen=True)
class Statement:
    """One holder's response to one survey, with all the private values that prove it."""

    survey: SurveyInputs
    issuer_key: Point
    payees: int
    secret: int = field(repr=False)
    credential: Credential = field(repr=False)
    status_path: StatusPath = field(repr=False)

    def answers(self) -> list[int]:
        """Raises ValueError if a value is missing and its question has no bucket for that."""
        message = self.credential.message
        return [self._answer(word, message) if word else 0 for word in self.survey.questions]

    def public_signals(self) -> tuple[int, ...]:
        payload = payload_of(pack_answers(self.answers()), self.payees)
        return (nullifier_of(self.secret, self.survey.scope), payload, *self.survey.signals())

    def circuit_inputs(self) -> CircuitInputs:
        return {
            "issuerKeyHash": [self.survey.issuer_key_hash],
            "statusRoot": [self.survey.status_root],
            "scope": [self.survey.scope],
            "questions": list(self.survey.questions),
            "secret": [self.secret],
            "salt": [self.credential.salt],
            "serial": [self.credential.serial],
            "expiryDay": [self.credential.expiry_day],
            "attributes": list(self.credential.attributes),
            "issuerKey": list(self.issuer_key),
            "signature": list(self.credential.signature),
            "statusPath": [node for children in self.status_path for node in children],
            "payeesHash": [self.payees],
        }

    def _answer(self, word: int, message: int) -> int:
        question = QuestionWord.unpack(word)
        bucket = question.bucketing.bucket_of(
            self.credential.attributes[question.bucketing.attribute]
        )
        if bucket is None:
            raise ValueError("a value that the survey asks for is missing")
        scope = 0 if question.same_answer else self.survey.scope
        noise = poseidon(Tag.NOISE, self.secret, message, scope, word) % (1 << NOISE_BITS)
        return question.mechanism.answer(bucket, noise)
