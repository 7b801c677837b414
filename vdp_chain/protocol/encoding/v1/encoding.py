"""Protocol 1, behind the interface that the parties use."""

from collections.abc import Sequence

from vdp_chain.crypto.babyjubjub import Point
from vdp_chain.crypto.status_list import StatusPath
from vdp_chain.errors import VdpError
from vdp_chain.protocol.encoding.encoding import Encoding, Payees, Words
from vdp_chain.protocol.encoding.response import Response
from vdp_chain.protocol.encoding.scope import pack_eligibility, unpack_scope
from vdp_chain.protocol.encoding.statement import SurveyInputs
from vdp_chain.protocol.encoding.v1.signals import (
    payees_hash,
    public_signals,
    split_payload,
    survey_signals,
)
from vdp_chain.protocol.encoding.v1.statement import Statement
from vdp_chain.protocol.identity.credential import Credential
from vdp_chain.protocol.questions.asked import Asked
from vdp_chain.protocol.questions.question_word import QUESTION_SLOTS, QuestionWord
from vdp_chain.storage.files import KIB


class Encoding1(Encoding):
    answer_slots = QUESTION_SLOTS
    max_wording_bytes = 8 * KIB

    def pack(self, asked: Asked) -> Words:
        if asked.reported or len(asked.ranges) > 1:
            wanted = "self-reported questions" if asked.reported else "several eligibility ranges"
            raise VdpError(
                "needs-protocol-2",
                f"The survey has {wanted}, and this deployment is of protocol 1. Make one of "
                "protocol 2 for the same credentials: vdp deploy --registry THIS --deployment NEW",
            )
        return Words(pack_eligibility(asked.eligibility), self.pack_questions(asked.words))

    def pack_questions(self, questions: Sequence[QuestionWord]) -> tuple[int, ...]:
        return (*(each.pack() for each in questions), *[0] * (QUESTION_SLOTS - len(questions)))

    def unpack(self, survey: SurveyInputs) -> Asked:
        bounds = unpack_scope(survey.scope).eligibility
        words = tuple(QuestionWord.unpack(word) for word in survey.questions if word)
        return Asked((bounds,) if bounds else (), words)

    def statement(
        self,
        survey: SurveyInputs,
        payees: Payees,
        *,
        issuer_key: Point,
        secret: int,
        credential: Credential,
        status_path: StatusPath,
        values: Sequence[int] = (),
    ) -> Statement:
        return Statement(survey, issuer_key, payees_hash(*payees), secret, credential, status_path)

    def public_signals(
        self, survey: SurveyInputs, payees: Payees, nullifier: int, answers: bytes
    ) -> tuple[int, ...]:
        return public_signals(survey, nullifier, answers, payees_hash(*payees))

    def names_its_payees(self, response: Response) -> bool:
        _, named = split_payload(response.public_signals[1])
        return named == payees_hash(response.recipient, response.relayer)

    def is_made_for(self, response: Response, survey: SurveyInputs) -> bool:
        return response.public_signals[2:] == survey_signals(survey)


ENCODING_1 = Encoding1()
