"""The model in Python of the part of a circuit that answers signed questions."""

from dataclasses import dataclass, field

from vdp_chain.crypto.babyjubjub import Point
from vdp_chain.crypto.poseidon import Tag, poseidon
from vdp_chain.crypto.status_list import StatusPath
from vdp_chain.privacy.mechanisms import NOISE_BITS
from vdp_chain.protocol.encoding.statement import CircuitInputs, SurveyInputs
from vdp_chain.protocol.identity.credential import Credential
from vdp_chain.protocol.questions.question_word import QuestionWord


@dataclass(frozen=True)
class CredentialStatement:
    """What every circuit proves: that a holder of a listed credential names these payees."""

    survey: SurveyInputs
    issuer_key: Point
    payees: int
    secret: int = field(repr=False)
    credential: Credential = field(repr=False)
    status_path: StatusPath = field(repr=False)

    def circuit_inputs(self) -> CircuitInputs:
        """Give the input signals that every protocol's circuit has."""
        return {
            "issuerKeyHash": [self.survey.issuer_key_hash],
            "statusRoot": [self.survey.status_root],
            "scope": [self.survey.scope],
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


class SignedStatement(CredentialStatement):
    """One holder's signed answers to a public survey, with the private values that prove them."""

    def answers(self) -> list[int]:
        """Give each signed slot's noisy answer, or raise ValueError if a needed value is missing."""
        message = self.credential.message
        return [self._answer(word, message) if word else 0 for word in self.survey.questions]

    def _answer(self, word: int, message: int) -> int:
        question = QuestionWord.unpack(word)
        bucket = question.bucketing.bucket_in(self.credential.attributes)
        scope = 0 if question.same_answer else self.survey.scope
        noise = poseidon(Tag.NOISE, self.secret, message, scope, word) % (1 << NOISE_BITS)
        return question.mechanism.answer(bucket, noise)
