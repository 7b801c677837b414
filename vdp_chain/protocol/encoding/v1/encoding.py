"""Protocol 1, behind the interface that the parties use."""

from collections.abc import Sequence

from vdp_chain.crypto.babyjubjub import Point
from vdp_chain.crypto.status_list import StatusPath
from vdp_chain.errors import VdpError
from vdp_chain.protocol.encoding.codec import Payees
from vdp_chain.protocol.encoding.encoding import Encoding, Words
from vdp_chain.protocol.encoding.scope import pack_eligibility
from vdp_chain.protocol.encoding.signed_statement import SignedStatement
from vdp_chain.protocol.encoding.statement import SurveyInputs
from vdp_chain.protocol.identity.credential import Credential
from vdp_chain.protocol.questions.asked import Asked
from vdp_chain.protocol.questions.question_word import QUESTION_SLOTS, QuestionWord
from vdp_chain.storage.files import KIB


class Encoding1(Encoding):
    protocol = 1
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
    ) -> SignedStatement:
        return SignedStatement(survey, issuer_key, payees.hash, secret, credential, status_path)


ENCODING_1 = Encoding1()
