"""Protocol 2, behind the interface that the parties use."""

import dataclasses
from collections.abc import Sequence

from vdp_chain.crypto.babyjubjub import Point
from vdp_chain.crypto.status_list import StatusPath
from vdp_chain.errors import VdpError
from vdp_chain.protocol.encoding.codec import Payees
from vdp_chain.protocol.encoding.encoding import WritableEncoding
from vdp_chain.protocol.encoding.further_ranges import pack_further_ranges, unpack_further_ranges
from vdp_chain.protocol.encoding.scope import pack_eligibility
from vdp_chain.protocol.encoding.slot_words import pack_slots, unpack_slots
from vdp_chain.protocol.encoding.statement import SurveyInputs, Words
from vdp_chain.protocol.encoding.v2.statement import Statement
from vdp_chain.protocol.identity.credential import Credential
from vdp_chain.protocol.questions.asked import Asked
from vdp_chain.protocol.questions.question_word import QUESTION_SLOTS


class Encoding2(WritableEncoding):
    """Protocol 2's encoding, which adds self-reported slots and two more eligibility ranges."""

    def pack(self, asked: Asked) -> Words:
        """Spell what a survey asks in words, with zeros for the questions and slots not in use."""
        if asked.seal is not None:
            raise VdpError(
                "wrong-protocol",
                "The survey is sealed, and this deployment is for public surveys. Make one for the "
                "same credentials: vdp deploy --sealed --registry THIS.json --deployment NEW.json",
            )
        unused = [0] * (QUESTION_SLOTS - len(asked.words))
        return Words(
            eligibility=pack_eligibility(asked.eligibility),
            questions=(*(word.pack() for word in asked.words), *unused),
            further_ranges=pack_further_ranges(asked.ranges[1:]),
            slots=pack_slots(asked.reported),
        )

    def unpack(self, survey: SurveyInputs) -> Asked:
        """Read the signed part, and then the further ranges and the self-reported slots."""
        signed = super().unpack(survey)
        ranges = signed.ranges + unpack_further_ranges(survey.further_ranges)
        return dataclasses.replace(signed, ranges=ranges, reported=unpack_slots(survey.slots))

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
    ) -> tuple[Statement]:
        """Give what a holder must prove, or raise ValueError if `values` don't fit the slots."""
        return (
            Statement(
                survey, issuer_key, payees.hash, secret, credential, status_path, tuple(values)
            ),
        )


ENCODING_2 = Encoding2(2)
