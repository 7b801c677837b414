"""Protocol 2, behind the interface that the parties use. Its signed part is protocol 1's."""

import dataclasses
from collections.abc import Sequence

from vdp_chain.crypto.babyjubjub import Point
from vdp_chain.crypto.status_list import StatusPath
from vdp_chain.protocol.encoding.encoding import Encoding, Payees, Words
from vdp_chain.protocol.encoding.response import Response
from vdp_chain.protocol.encoding.statement import SurveyInputs
from vdp_chain.protocol.encoding.v1.encoding import ENCODING_1
from vdp_chain.protocol.encoding.v1.signals import survey_signals
from vdp_chain.protocol.encoding.v2.ranges import pack_further_ranges, unpack_further_ranges
from vdp_chain.protocol.encoding.v2.signals import OWN_SIGNALS, public_signals
from vdp_chain.protocol.encoding.v2.slots import pack_slots, unpack_slots
from vdp_chain.protocol.encoding.v2.statement import Statement
from vdp_chain.protocol.identity.credential import Credential
from vdp_chain.protocol.questions.asked import Asked
from vdp_chain.protocol.questions.question_word import QUESTION_SLOTS
from vdp_chain.protocol.questions.slot import REPORTED_SLOTS
from vdp_chain.protocol.survey.wording import MAX_WORDING_BYTES


class Encoding2(Encoding):
    answer_slots = QUESTION_SLOTS + REPORTED_SLOTS
    max_wording_bytes = MAX_WORDING_BYTES

    def pack(self, asked: Asked) -> Words:
        return ENCODING_1.pack(Asked(asked.ranges[:1], asked.words))._replace(
            further_ranges=pack_further_ranges(asked.ranges[1:]), slots=pack_slots(asked.reported)
        )

    def unpack(self, survey: SurveyInputs) -> Asked:
        signed = ENCODING_1.unpack(survey)
        ranges = signed.ranges + unpack_further_ranges(survey.further_ranges)
        return dataclasses.replace(signed, ranges=ranges, reported=unpack_slots(survey.slots))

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
        signed = ENCODING_1.statement(
            survey,
            payees,
            issuer_key=issuer_key,
            secret=secret,
            credential=credential,
            status_path=status_path,
        )
        return Statement(signed, survey.further_ranges, survey.slots, tuple(values))

    def public_signals(
        self, survey: SurveyInputs, payees: Payees, nullifier: int, answers: bytes
    ) -> tuple[int, ...]:
        signed = ENCODING_1.public_signals(survey, payees, nullifier, answers[:QUESTION_SLOTS])
        return public_signals(signed, answers[QUESTION_SLOTS:], survey.further_ranges, survey.slots)

    def names_its_payees(self, response: Response) -> bool:
        return ENCODING_1.names_its_payees(response)

    def is_made_for(self, response: Response, survey: SurveyInputs) -> bool:
        shared = (*survey_signals(survey), survey.further_ranges, *survey.slots)
        return response.public_signals[OWN_SIGNALS:] == shared


ENCODING_2 = Encoding2()
