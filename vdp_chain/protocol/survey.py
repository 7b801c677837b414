"""A survey as the chain holds it, and as it reads beside its issuer's schema."""

import dataclasses
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, Self

from vdp_chain.errors import VdpError
from vdp_chain.protocol.encoding import Encoding
from vdp_chain.protocol.question import Question
from vdp_chain.protocol.ranges import describe_range, is_narrow
from vdp_chain.protocol.schema import Schema
from vdp_chain.protocol.scope import Scope
from vdp_chain.protocol.statement import SurveyInputs
from vdp_chain.protocol.survey_file import Wording
from vdp_chain.text import moment

Status = Literal["open", "full", "closed"]


@dataclass(frozen=True)
class Terms:
    """What a survey is opened with. Its protocol's encoding gives the last two their meaning."""

    issuer: int
    token: str
    reward: int
    relayer_fee: int
    max_responses: int
    closes_at: int
    eligibility: int
    questions: tuple[int, ...]

    @property
    def escrow(self) -> int:
        return self.max_responses * (self.reward + self.relayer_fee)


@dataclass(frozen=True)
class Opening:
    """All of a survey that never changes, as the event of its opening gives it."""

    survey: int
    surveyor: str
    terms: Terms
    issuer_key_hash: int
    status_root: int
    publication: int
    entropy: bytes
    scope: int
    wording: bytes

    @property
    def inputs(self) -> SurveyInputs:
        return SurveyInputs(
            self.issuer_key_hash, self.status_root, self.scope, self.terms.questions
        )


@dataclass(frozen=True)
class SurveyState:
    """What the contract stores of a survey, at the block whose time is `now`."""

    id: int
    inputs: SurveyInputs
    surveyor: str
    token: str
    reward: int
    relayer_fee: int
    max_responses: int
    responses: int
    closes_at: int
    refunded: bool
    now: int

    @property
    def room(self) -> int:
        return self.max_responses - self.responses

    @property
    def status(self) -> Status:
        if self.room == 0:
            return "full"
        return "open" if self.now < self.closes_at else "closed"

    @property
    def escrow_left(self) -> int:
        return 0 if self.refunded else self.room * (self.reward + self.relayer_fee)

    def check_open(self) -> None:
        if self.status == "full":
            raise survey_full(self.id)
        if self.status == "closed":
            raise survey_closed(self.id, self.closes_at)


def survey_full(survey: int) -> VdpError:
    return VdpError(
        "survey-full", f"Survey {survey} is full: it has all the responses that it can pay for."
    )


def survey_closed(survey: int, closes_at: int) -> VdpError:
    return VdpError(
        "survey-closed",
        f"Survey {survey} closed on {moment(closes_at)}, and takes no more responses.",
    )


def already_answered() -> VdpError:
    return VdpError(
        "already-answered",
        "This credential has already answered this survey, and was paid. It can answer only once.",
    )


@dataclass(frozen=True)
class Restriction:
    """A survey's eligibility in words, taken from its scope and not from its wording."""

    meaning: str
    is_narrow: bool


@dataclass(frozen=True)
class Survey:
    opening: Opening
    schema: Schema
    #: None if the surveyor published none that can be read.
    wording: Wording | None
    questions: tuple[Question, ...]
    restriction: Restriction | None
    scope: Scope

    @classmethod
    def read(cls, opening: Opening, schema: Schema, encoding: Encoding) -> Self:
        try:
            wording = Wording.from_bytes(opening.wording)
        except VdpError:
            wording = None
        specs = dict(enumerate(wording.questions if wording else ()))
        as_of = wording.as_of if wording else None
        try:
            questions = [
                Question.read(word, schema, specs.get(slot), as_of)
                for slot, word in enumerate(encoding.unpack_questions(opening.terms.questions))
            ]
            scope, restriction = encoding.unpack_scope(opening.scope), None
            if bounds := scope.eligibility:
                name, attribute = schema.at(bounds.attribute)
                restriction = Restriction(
                    f"{name} is {describe_range(attribute, bounds.lower, bounds.upper, as_of)}",
                    is_narrow(attribute, bounds.lower, bounds.upper),
                )
        except ValueError as error:
            raise VdpError(
                "unreadable-survey", f"Survey {opening.survey} can't be read: {error}"
            ) from None
        return cls(opening, schema, wording, _with_distinct_ids(questions), restriction, scope)

    @property
    def id(self) -> int:
        return self.opening.survey

    @property
    def title(self) -> str:
        return self.wording.title if self.wording else f"Survey {self.id}"

    @property
    def epsilon(self) -> Decimal:
        """Of all the questions together, by sequential composition."""
        return sum((question.epsilon for question in self.questions), Decimal(0))


def _with_distinct_ids(questions: list[Question]) -> tuple[Question, ...]:
    if len({question.id for question in questions}) == len(questions):
        return tuple(questions)
    return tuple(
        dataclasses.replace(question, id=f"{question.id}-{slot + 1}")
        for slot, question in enumerate(questions)
    )
