"""The shapes of the results API, for its OpenAPI description. Later versions may add keys."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

Digits = Annotated[str, Field(pattern=r"^[0-9]+$", description="A whole number, in decimal.")]


class _Shape(BaseModel):
    model_config = ConfigDict(extra="allow")


class Question(_Shape):
    id: str
    text: str = Field(description="The surveyor's wording. Nothing on chain holds it to `asks`.")
    asks: str = Field(description="What is really asked, from the question word and the schema.")
    attribute: str
    kind: Literal["number", "yes-no", "choice"]
    mechanism: Literal["window", "laplace"]
    epsilon: float
    repeat: Literal["fresh", "same-answer"]


class Survey(_Shape):
    """Amounts are in base units, and times in seconds since 1970."""

    survey: int
    title: str
    status: Literal["open", "full", "closed"]
    issuer: int
    surveyor: str
    responses: int
    max_responses: int
    closes_at: int
    token: str | None
    symbol: str
    decimals: int
    reward: Digits
    relayer_fee: Digits
    paid: Digits
    escrow_left: Digits
    refunded: bool
    relayer_url: str | None
    scope: Digits
    eligibility: str | None
    epsilon_total: float
    questions: list[Question]


class UnreadableSurvey(_Shape):
    survey: int
    status: Literal["unreadable"]
    reason: str


class Estimate(_Shape):
    """With its 95% interval. It isn't clipped to the possible range, and is null with no data."""

    estimate: float | None
    low: float | None
    high: float | None


class Bin(_Shape):
    least: float = Field(alias="from")
    most: float = Field(alias="to")
    estimate: float | None


class QuestionResult(Question):
    """A number question has `mean` and `histogram`; the others have `shares`."""

    method: str
    counts: list[int] = Field(description="How often each noisy answer was given.")
    mean: Estimate | None = None
    median: Estimate | None = None
    quartiles: dict[Literal["lower", "upper"], Estimate] | None = None
    histogram: list[Bin] | None = None
    shares: dict[str, Estimate] | None = None


class Results(_Shape):
    version: int
    chain_id: int
    contract: str
    block: int
    final: bool = Field(description="Whether the survey ended in a finalized block.")
    survey: int
    title: str
    responses: int
    questions: list[QuestionResult]
    by: dict[str, Any] | None = Field(None, description="The cross-tables, if `by` was given.")


class AcceptedResponse(_Shape):
    position: int
    block: int
    timestamp: int
    transaction: str
    nullifier: Digits
    answers: list[int] = Field(description="The noisy answers, one for each question.")
    recipient: str
    relayer: str
    final: bool


class _Page(_Shape):
    total: int
    next: int | None = Field(description="The `offset` of the next page, or null after the last.")


class SurveyPage(_Page):
    surveys: list[Survey | UnreadableSurvey]


class ResponsePage(_Page):
    responses: list[AcceptedResponse]


class HealthCheck(_Shape):
    ok: bool
    detail: str


class Health(_Shape):
    status: Literal["ok", "failing"]
    checks: dict[str, HealthCheck]
