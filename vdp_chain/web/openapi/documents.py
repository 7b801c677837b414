"""The shapes of the results API, for its OpenAPI description. Later versions may add keys."""

from typing import Literal

from pydantic import Field

from vdp_chain.protocol.survey.shapes import (
    Digits,
    Shape,
    Survey,
    UnreadableSurvey,
)
from vdp_chain.results import shapes


class Notice(Shape):
    """Why the server's figures aren't live, and when they are from."""

    code: Literal["catching-up", "stale"]
    message: str
    updated_at: int | None = Field(description="The Unix time that the figures are from.")


class _Indexed(Shape):
    notice: Notice | None = Field(None, description="Present only while the figures aren't live.")


class ServedSurvey(Survey, _Indexed):
    """A survey as the server's index has it."""


class Results(_Indexed, shapes.Results):
    """A survey's debiased estimates."""


class AcceptedResponse(Shape):
    """A response that the contract has counted, and where on the chain that happened."""

    position: int
    block: int
    timestamp: int
    transaction: str
    nullifier: Digits
    answers: list[int] = Field(
        description="The noisy answers, one for each slot in use. A sealed response shows none."
    )
    slots: list[int] = Field(description="The slot of each answer. A question names its `slots`.")
    recipient: str
    relayer: str
    final: bool


class _Page(Shape):
    total: int = Field(description="How many there are, after any filter.")
    next: int | None = Field(description="The `offset` of the next page, or null after the last.")


class SurveyPage(_Indexed, _Page):
    """One page of the surveys, oldest first."""

    surveys: list[Survey | UnreadableSurvey]


class ResponsePage(_Indexed, _Page):
    """One page of a survey's accepted responses, in the order of the chain."""

    responses: list[AcceptedResponse]


class _Attribute(Shape):
    optional: bool = Field(description="Whether a credential may lack it.")


class NumberAttribute(_Attribute):
    """An attribute that is a number within bounds."""

    type: Literal["number"]
    min: str = Field(description="In decimal, as is `max`.")
    max: str
    decimals: int


class ChoiceAttribute(_Attribute):
    """An attribute that is one of a list of options."""

    type: Literal["choice"]
    options: list[str]


class PlainAttribute(_Attribute):
    """An attribute that is a yes or no, or a date."""

    type: Literal["yes-no", "date"]


class IssuerSchema(Shape):
    """What an issuer signs about each person."""

    name: str
    valid_for: str = Field(description="How long a credential lasts, such as `1y`.")
    attributes: dict[str, NumberAttribute | ChoiceAttribute | PlainAttribute]


class ListedIssuer(Shape):
    """An issuer's entry in the registry, with the counts of its last published list."""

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
    """An issuer's entry in the registry, with any warnings about it."""

    warnings: list[str] = Field(description="Why wallets may refuse its surveys.")


class UnusableIssuer(Shape):
    """An entry in the registry that no survey could use."""

    issuer: int
    unusable: str = Field(description="Why.")


class IssuerPage(_Page):
    """One page of the issuers, oldest first."""

    issuers: list[ListedIssuer | UnusableIssuer]


class ServedDeployment(Shape):
    """A deployment that this server follows, and where its routes are."""

    contract: str
    protocol: int
    path: str = Field(description="From the server's root. It has all the root's routes under it.")


class DeploymentList(Shape):
    """Every deployment that this server follows."""

    deployments: list[ServedDeployment]


class HealthCheck(Shape):
    """Whether one part of the server is well, and a sentence on how it stands."""

    ok: bool
    detail: str


class Health(Shape):
    """The server's checks, by name. It is failing if any of them is."""

    status: Literal["ok", "failing"]
    checks: dict[str, HealthCheck]
