"""All that a party needs to know of how a protocol spells surveys and responses."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from vdp_chain.crypto.babyjubjub import Point
from vdp_chain.crypto.status_list import StatusPath
from vdp_chain.protocol.encoding.codec import Payees, ResponseCodec
from vdp_chain.protocol.encoding.response import CODECS, Proof, ProvedPart, Response
from vdp_chain.protocol.encoding.scope import unpack_scope
from vdp_chain.protocol.encoding.sealed_codec import SealedCodec
from vdp_chain.protocol.encoding.statement import Statement, SurveyInputs, Words
from vdp_chain.protocol.identity.credential import Credential
from vdp_chain.protocol.questions.asked import Asked
from vdp_chain.protocol.questions.question_word import QuestionWord


@dataclass(frozen=True)
class Encoding:
    """Reads a protocol's words and public signals.

    This base has the signed part, which all share.
    """

    protocol: int

    @property
    def codec(self) -> ResponseCodec | SealedCodec:
        """The layout of this protocol's responses."""
        return CODECS[self.protocol]

    def unpack(self, survey: SurveyInputs) -> Asked:
        """Read what a survey asks, or raise ValueError for words that the contract refuses."""
        bounds = unpack_scope(survey.scope).eligibility
        words = tuple(QuestionWord.unpack(word) for word in survey.questions if word)
        return Asked((bounds,) if bounds else (), words)

    def public_signals(
        self, survey: SurveyInputs, payees: Payees, nullifier: int, answers: bytes
    ) -> tuple[int, ...]:
        """Give the signals that the contract checks a public response's proof against."""
        if not isinstance(self.codec, ResponseCodec):
            raise TypeError("a sealed response shows no answers")
        return (*self.codec.own_signals(nullifier, answers, payees.hash), *survey.signals)

    def response(
        self,
        survey: int,
        payees: Payees,
        proof: Proof,
        signals: Sequence[int],
        *further: ProvedPart,
    ) -> Response:
        """Put a proof and its signals together as a response of this protocol."""
        return Response(
            protocol=self.protocol,
            survey=survey,
            recipient=payees.recipient,
            relayer=payees.relayer,
            proof=proof,
            publicSignals=tuple(signals),
            furtherParts=further or None,
        )


class WritableEncoding(Encoding, ABC):
    """The encoding of a protocol that still takes new surveys and proofs."""

    @abstractmethod
    def pack(self, asked: Asked) -> Words:
        """Spell what a survey asks in words, or raise VdpError if this protocol can't ask it."""

    @abstractmethod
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
    ) -> Sequence[Statement]:
        """Give what a holder must prove, part by part.

        `values` has the true one for each self-reported slot.
        """


#: Protocol 1 has the signed part alone, and is read-only.
ENCODING_1 = Encoding(1)
