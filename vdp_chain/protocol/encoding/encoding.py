"""All that a party needs to know of how a protocol spells surveys and responses."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

from vdp_chain.crypto.babyjubjub import Point
from vdp_chain.crypto.status_list import StatusPath
from vdp_chain.protocol.encoding.response import Response
from vdp_chain.protocol.encoding.statement import Statement, SurveyInputs
from vdp_chain.protocol.identity.credential import Credential
from vdp_chain.protocol.questions.asked import Asked


class Payees(NamedTuple):
    recipient: str
    #: Who gets the fee. The zero address means whoever sends the transaction.
    relayer: str


class Words(NamedTuple):
    """What is asked, as the last four of a survey's `Terms` hold it."""

    eligibility: int
    questions: tuple[int, ...]
    further_ranges: int = 0
    slots: tuple[int, ...] = ()


class Encoding(ABC):
    #: How many answers, a byte each, every response has. Unused slots answer 0.
    answer_slots: ClassVar[int]
    max_wording_bytes: ClassVar[int]

    @abstractmethod
    def pack(self, asked: Asked) -> Words:
        """Raises VdpError for what this protocol can't ask."""

    @abstractmethod
    def unpack(self, survey: SurveyInputs) -> Asked:
        """Raises ValueError for words that the contract wouldn't accept."""

    @abstractmethod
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
        """`values` has the true one for each self-reported slot in use."""

    @abstractmethod
    def public_signals(
        self, survey: SurveyInputs, payees: Payees, nullifier: int, answers: bytes
    ) -> tuple[int, ...]:
        """What the contract checks a response's proof against."""

    @abstractmethod
    def names_its_payees(self, response: Response) -> bool:
        """Whether the recipient and relayer beside the proof are the ones in its signals."""

    @abstractmethod
    def is_made_for(self, response: Response, survey: SurveyInputs) -> bool:
        """Whether the signals that all of a survey's responses share are this survey's."""
