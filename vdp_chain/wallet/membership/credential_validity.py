"""Whether a credential counts on a given list and day, and whether it may answer a survey."""

from typing import Literal

from vdp_chain.crypto.status_list import StatusList
from vdp_chain.errors import VdpError
from vdp_chain.protocol.identity.attributes import MISSING
from vdp_chain.protocol.identity.credential import Credential
from vdp_chain.protocol.survey.survey import Survey
from vdp_chain.protocol.values import date_of
from vdp_chain.text import printable, quoted

Validity = Literal["valid", "unpublished", "revoked", "expired"]

ENDED = {"revoked", "expired"}
MENDED_BY_REFRESH = {"credential-revoked", "credential-expired"}


def validity_of(credential: Credential, status: StatusList, day: int) -> Validity:
    """Say whether a credential counts on this list and day, or why not."""
    if credential.serial >= status.issued:
        return "unpublished"
    # First, because an issuer also takes expired credentials off its list.
    if credential.expiry_day < day:
        return "expired"
    return "valid" if credential.serial in status else "revoked"


def credential_obstacle(
    credential: Credential, survey: Survey, status: StatusList, *, can_refresh: bool = False
) -> VdpError | None:
    """Give the reason why this credential can't answer the survey, or None if it can."""
    remedy = (
        "If the issuer has a new one for you, `vdp wallet refresh` fetches it."
        if can_refresh
        else "Ask the issuer for a new invitation."
    )
    match validity_of(credential, status, survey.scope.opening_day):
        case "unpublished":
            return VdpError(
                "credential-unpublished",
                f"Your credential wasn't yet published when survey {survey.id} opened. It can "
                "answer only surveys that open after the issuer publishes it.",
            )
        case "revoked":
            return VdpError(
                "credential-revoked",
                f"Your credential was revoked before survey {survey.id} opened. {remedy}",
            )
        case "expired":
            return VdpError(
                "credential-expired",
                f"Your credential expired on {date_of(credential.expiry_day)}, before survey "
                f"{survey.id} opened. {remedy}",
            )
        case "valid":
            return value_obstacle(credential.attributes, survey)


def value_obstacle(codes: tuple[int, ...], survey: Survey) -> VdpError | None:
    """Give the reason why these signed values can't answer the survey, or None if they can."""
    is_eligible = all(bounds.admits(codes[bounds.attribute]) for bounds in survey.asked.ranges)
    if survey.restriction and not is_eligible:
        return VdpError(
            "ineligible",
            f"You aren't eligible: survey {survey.id} is only for people whose "
            f"{printable(survey.restriction.meaning)}.",
        )
    for question in survey.signed:
        bucketing = question.word.bucketing
        if bucketing.bucket_of(codes[bucketing.attribute]) is None:
            return VdpError(
                "missing-value",
                f"You aren't eligible: survey {survey.id} asks for "
                f"{quoted(question.attribute_name)}, which is missing from your credential.",
            )
    groups = survey.asked.seal.groups.values() if survey.asked.seal else ()
    for bucketing in (*(word.bucketing for word in survey.asked.words), *groups):
        name, attribute = survey.schema.at(bucketing.attribute)
        # The circuit would count it as the last of the options that the survey knows.
        if attribute.last_code < codes[bucketing.attribute] < MISSING:
            return VdpError(
                "newer-value",
                f"You aren't eligible: your {quoted(name)} was added to the schema after the one "
                f"that survey {survey.id} uses.",
            )
    return None
