"""The survey file that a surveyor writes, and the part of it that goes on chain as wording."""

import json
from datetime import UTC, date, datetime, time
from decimal import Decimal
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from vdp_chain.errors import VdpError
from vdp_chain.privacy.calibration import MAX_EPSILON
from vdp_chain.protocol.amounts import Currency
from vdp_chain.protocol.attributes import Number, Written
from vdp_chain.protocol.question_word import QUESTION_SLOTS
from vdp_chain.protocol.schema import Name
from vdp_chain.protocol.values import Address, parse_duration
from vdp_chain.storage.documents import Document, Model, load_toml
from vdp_chain.storage.files import KIB, PathLike
from vdp_chain.text import quoted

MAX_RESPONSES = 2**24 - 1
MAX_WORDING_BYTES = 8 * KIB


class RangeSpec(Model):
    """An attribute, with inclusive bounds in its own units."""

    attribute: Name
    at_least: Written | None = None
    at_most: Written | None = None
    equals: Written | None = Field(default=None, alias="is")

    @model_validator(mode="after")
    def _check_bounds(self) -> Self:
        if self.equals is not None and (self.at_least, self.at_most) != (None, None):
            raise ValueError("give either is, or at_least and at_most.")
        return self

    @property
    def has_bounds(self) -> bool:
        return (self.at_least, self.at_most, self.equals) != (None, None, None)


class QuestionSpec(RangeSpec):
    text: Annotated[str, Field(min_length=1)]
    id: Name | None = None
    epsilon: Annotated[Number, Field(gt=0, le=MAX_EPSILON)] | None = None
    #: The half-width that the surveyor hopes for, in the attribute's units or as a share.
    margin: Annotated[Number, Field(gt=0)] | None = None
    repeat: Literal["fresh", "same-answer"] = "fresh"
    missing: Literal["ineligible", "bucket"] = "ineligible"
    min: Number | None = None
    max: Number | None = None
    step: Annotated[Number, Field(gt=0)] | None = None
    mechanism: Literal["window", "laplace"] = "window"

    @property
    def name(self) -> str:
        return self.id or self.attribute


class _Questionnaire(Model):
    title: Annotated[str, Field(min_length=1)]
    #: The day on which ages are counted.
    as_of: date | None = None
    relayer_url: Annotated[str, Field(pattern=r"^https?://\S+$", max_length=500)] | None = None
    eligibility: RangeSpec | None = None
    questions: Annotated[list[QuestionSpec], Field(min_length=1, max_length=QUESTION_SLOTS)]

    @model_validator(mode="after")
    def _check_ids(self) -> Self:
        names = [question.name for question in self.questions]
        for name in names:
            if names.count(name) > 1:
                raise ValueError(f"two questions have the id {quoted(name)}. Give one its own id.")
        return self


class Wording(_Questionnaire, Document):
    """The surveyor's own account of a survey. Nothing on chain holds it to the question words."""

    KIND: ClassVar[str] = "wording"

    def published(self) -> bytes:
        fields = self.model_dump(mode="json", by_alias=True, exclude_defaults=True)
        content = json.dumps(
            {"version": self.version, **fields}, separators=(",", ":"), ensure_ascii=False
        ).encode()
        if len(content) > MAX_WORDING_BYTES:
            raise VdpError(
                "invalid-survey",
                f"The title and questions take {len(content):,} bytes, and a survey holds "
                f"{MAX_WORDING_BYTES:,}. Shorten them.",
            )
        return content


def _as_text(amount: Any) -> Any:
    return (
        format(Decimal(amount), "f")
        if type(amount) in (int, Decimal) and abs(amount) < 2**256
        else amount
    )


def _as_deadline(written: Any) -> datetime | str:
    """A date means its end, and a time with no zone is in UTC."""
    if isinstance(written, str):
        try:
            parse_duration(written)
        except ValueError:
            written = _parse_moment(written)
        else:
            return written
    if isinstance(written, datetime):
        return written if written.tzinfo else written.replace(tzinfo=UTC)
    if isinstance(written, date):
        return datetime.combine(written, time(23, 59, 59), UTC)
    raise ValueError(
        'expected a duration such as "7d", or a date-time such as 2030-06-01T18:00:00Z'
    )


def _parse_moment(text: str) -> date | None:
    for kind in (date, datetime):
        try:
            return kind.fromisoformat(text.strip())
        except ValueError:
            continue
    return None


_Amount = Annotated[str, BeforeValidator(_as_text)]


class SurveyFile(_Questionnaire):
    max_responses: Annotated[int, Field(ge=1, le=MAX_RESPONSES)]
    closes: Annotated[str | datetime, BeforeValidator(_as_deadline)]
    reward: _Amount
    relayer_fee: _Amount = "0"
    token: Address | None = None

    @classmethod
    def from_toml(cls, path: PathLike) -> Self:
        return load_toml(cls, path, "survey", (QuestionSpec,))

    def closes_at(self, now: int) -> int:
        if isinstance(self.closes, str):
            return now + parse_duration(self.closes)
        return int(self.closes.timestamp())

    def amounts(self, currency: Currency) -> tuple[int, int]:
        """The reward and the relayer's fee, in base units."""
        try:
            reward, fee = currency.parse(self.reward), currency.parse(self.relayer_fee)
            if max(reward, fee) >= 2**128:
                raise ValueError("that is more than the contract can hold.")
        except ValueError as error:
            raise VdpError("invalid-survey", f"In the survey's reward or fee: {error}") from None
        return reward, fee

    def wording(self, today: date) -> Wording:
        return Wording(
            title=self.title,
            as_of=self.as_of or today,
            relayer_url=self.relayer_url,
            eligibility=self.eligibility,
            questions=self.questions,
        )
