"""The shapes of the results API, for its OpenAPI description. Later versions may add keys."""

from typing import Literal

from pydantic import Field

from vdp_chain.protocol.survey.shapes import (
    Digits,
    Kind,
    Question,
    Shape,
    Source,
    Survey,
    UnreadableSurvey,
)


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


class Figures(Shape):
    """One group's estimates for a question. It has the keys that fit the question's kind."""

    stated: Estimate | None = None
    among_stated: AmongStated | None = None
    mean: Estimate | None = None
    shares: dict[str, Estimate] | None = None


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


class _About(Shape):
    id: str
    kind: Kind
    source: Source


class CrossTable(_About):
    groups: dict[str, Figures] = Field(description="A figure is null if too few may count in it.")
    not_asked: list[str] = Field(description="The groups in which nobody was asked this follow-up.")


class Breakdown(Shape):
    """The other questions, within each group that one question divides people into."""

    id: str
    source: Source
    groups: dict[str, Estimate] = Field(description="Each group's share of everyone.")
    respondents: dict[str, Estimate] = Field(
        description="How many who answered are in each group, from none to all."
    )
    questions: list[CrossTable]
    left_out: dict[str, str] = Field(description="Why a question has no table, by its id.")


class Change(Estimate):
    """This survey's figure less the other's."""

    before: Estimate


class ChangesAmongStated(Shape):
    shares: dict[str, Change]


class Changes(Shape):
    """For each figure that both surveys have."""

    stated: Change | None = None
    among_stated: ChangesAmongStated | None = None
    mean: Change | None = None
    shares: dict[str, Change] | None = None


class QuestionChange(Changes, _About):
    groups: dict[str, Changes] = Field(description="Empty unless `by` was given.")
    notes: list[str] = Field(description="What differs in how it was asked.")


class _Counted(Shape):
    chain_id: int
    contract: str
    block: int
    final: bool = Field(description="Whether the survey ended in a finalized block.")
    survey: int
    title: str
    responses: int
    population: int | None = Field(None, description="Whom the intervals are for, if it was given.")


class Comparison(_Counted):
    """The other survey, and the changes from it."""

    questions: list[QuestionChange]
    left_out: dict[str, str] = Field(description="Why a question isn't compared, by its id.")


class Notice(Shape):
    code: Literal["catching-up", "stale"]
    message: str
    updated_at: int | None = Field(description="The Unix time that the figures are from.")


class _Indexed(Shape):
    notice: Notice | None = Field(None, description="Present only while the figures aren't live.")


class ServedSurvey(Survey, _Indexed):
    pass


class Results(_Indexed, _Counted):
    version: int
    questions: list[QuestionResult]
    by: Breakdown | None = Field(None, description="The cross-tables, if `by` was given.")
    compare: Comparison | None = Field(None, description="The changes, if `compare` was given.")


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


class _Page(Shape):
    total: int = Field(description="How many there are, after any filter.")
    next: int | None = Field(description="The `offset` of the next page, or null after the last.")


class SurveyPage(_Indexed, _Page):
    surveys: list[Survey | UnreadableSurvey]


class ResponsePage(_Indexed, _Page):
    responses: list[AcceptedResponse]


class _Attribute(Shape):
    optional: bool = Field(description="Whether a credential may lack it.")


class NumberAttribute(_Attribute):
    type: Literal["number"]
    min: str = Field(description="In decimal, as is `max`.")
    max: str
    decimals: int


class ChoiceAttribute(_Attribute):
    type: Literal["choice"]
    options: list[str]


class PlainAttribute(_Attribute):
    type: Literal["yes-no", "date"]


class IssuerSchema(Shape):
    name: str
    valid_for: str = Field(description="How long a credential lasts, such as `1y`.")
    attributes: dict[str, NumberAttribute | ChoiceAttribute | PlainAttribute]


class ListedIssuer(Shape):
    issuer: int
    name: str = Field(description="Its own claim.")
    publisher: str
    key_hash: Digits
    # pydantic has a `schema` of its own.
    schema_: IssuerSchema = Field(alias="schema")
    crowd: int = Field(description="At most this many can answer a survey that opens now.")
    issued: int
    revoked: int
    publications: int
    last_published: int | None


class Issuer(ListedIssuer):
    warnings: list[str] = Field(description="Why wallets may refuse its surveys.")


class UnusableIssuer(Shape):
    issuer: int
    unusable: str = Field(description="Why.")


class IssuerPage(_Page):
    issuers: list[ListedIssuer | UnusableIssuer]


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
