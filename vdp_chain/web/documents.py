"""The shapes of the results API, for its OpenAPI description. Later versions may add keys."""

from typing import Any, Literal

from pydantic import Field

from vdp_chain.protocol.shapes import Digits, Question, Shape, Survey, UnreadableSurvey


class Estimate(Shape):
    """With its 95% interval. It isn't clipped to the possible range, and is null with no data."""

    estimate: float | None
    low: float | None
    high: float | None


class Bin(Shape):
    least: float = Field(alias="from")
    most: float = Field(alias="to")
    estimate: float | None


class AmongStated(Shape):
    shares: dict[str, Estimate]


class QuestionResult(Question):
    """A number has `mean` and `histogram`. The others have `shares`, and a scale `mean` too.

    `shares` and `stated` are of everyone, and the rest of those who stated an answer.
    """

    method: str
    counts: list[int] = Field(description="How often each noisy answer, or tick, was given.")
    stated_counts: list[int] | None = Field(None, description="The noisy no and yes for `stated`.")
    stated: Estimate | None = Field(None, description="The share who didn't skip it, if any can.")
    among_stated: AmongStated | None = None
    mean: Estimate | None = None
    median: Estimate | None = None
    quartiles: dict[Literal["lower", "upper"], Estimate] | None = None
    histogram: list[Bin] | None = None
    shares: dict[str, Estimate] | None = None


class Notice(Shape):
    code: Literal["catching-up", "stale"]
    message: str
    updated_at: int | None = Field(description="The Unix time that the figures are from.")


class _Indexed(Shape):
    notice: Notice | None = Field(None, description="Present only while the figures aren't live.")


class ServedSurvey(Survey, _Indexed):
    pass


class Results(_Indexed):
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
    population: int | None = Field(None, description="Whom the intervals are for, if it was given.")


class AcceptedResponse(Shape):
    position: int
    block: int
    timestamp: int
    transaction: str
    nullifier: Digits
    answers: list[int] = Field(description="The noisy answers, one for each slot in use.")
    slots: list[int] = Field(description="The slot of each answer. A question names its `slots`.")
    recipient: str
    relayer: str
    final: bool


class _Page(_Indexed):
    total: int
    next: int | None = Field(description="The `offset` of the next page, or null after the last.")


class SurveyPage(_Page):
    surveys: list[Survey | UnreadableSurvey]


class ResponsePage(_Page):
    responses: list[AcceptedResponse]


class ServedDeployment(Shape):
    contract: str
    protocol: int
    path: str = Field(description="From the server's root. It has all the root's routes under it.")


class DeploymentList(Shape):
    deployments: list[ServedDeployment]


class HealthCheck(Shape):
    ok: bool
    detail: str


class Health(Shape):
    status: Literal["ok", "failing"]
    checks: dict[str, HealthCheck]
