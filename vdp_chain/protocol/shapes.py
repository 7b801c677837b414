"""A survey as JSON. The commands and the API write it through these, and OpenAPI describes these."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

Digits = Annotated[str, Field(pattern=r"^[0-9]+$", description="A whole number, in decimal.")]


class Shape(BaseModel):
    # No key can be written without being described, but readers must expect new ones.
    model_config = ConfigDict(extra="forbid", json_schema_extra={"additionalProperties": True})


class Question(Shape):
    id: str
    text: str = Field(description="The surveyor's wording. Nothing on chain holds it to `asks`.")
    asks: str = Field(description="What is really asked, from the question word and the schema.")
    attribute: str
    kind: Literal["number", "yes-no", "choice"]
    mechanism: Literal["window", "laplace"]
    epsilon: float
    repeat: Literal["fresh", "same-answer"]


class Survey(Shape):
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


class UnreadableSurvey(Shape):
    survey: int
    status: Literal["unreadable"]
    reason: str
