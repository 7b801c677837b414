"""Checks what a survey was opened with: its terms, its issuer and its wording."""

from collections.abc import Iterator, Sequence

from vdp_chain.audit.findings import Check, check
from vdp_chain.chain.connection import Chain
from vdp_chain.chain.contracts.events import Extended
from vdp_chain.chain.rpc.errors import NodeError
from vdp_chain.errors import VdpError
from vdp_chain.privacy.mechanisms import TWO_COINS
from vdp_chain.protocol.survey.compiler import compile_ranges
from vdp_chain.protocol.survey.survey import Opening, Survey, SurveyState
from vdp_chain.protocol.survey.wording import Wording
from vdp_chain.text import counted, quoted


def check_terms(opening: Opening, extensions: Sequence[Extended], state: SurveyState) -> Check:
    """Check that the stored terms follow from the opening and its extensions.

    The opening is already known to be the one that gives the stored scope.
    """
    terms = opening.terms
    latest, when = (extensions[-1], "the last extension") if extensions else (terms, "the opening")
    stated = {
        "surveyor": (opening.surveyor, "the opening", state.surveyor),
        "token": (terms.token, "the opening", state.token),
        "reward": (terms.reward, "the opening", state.reward),
        "relayer's fee": (terms.relayer_fee, "the opening", state.relayer_fee),
        "capacity": (latest.max_responses, when, state.max_responses),
    }
    problems = [
        f"The {name} was {value} at {event}, but the contract holds {stored}."
        for name, (value, event, stored) in stated.items()
        if value != stored
    ]
    if state.closes_at > latest.closes_at:
        problems.append(f"The deadline is later than it was at {when}.")
    since = f" and {counted(len(extensions), 'extension')}" if extensions else ""
    claim = f"The stored terms and scope follow from the opening event{since}."
    return check("terms", claim, problems)


def check_issuer(chain: Chain, opening: Opening, responses: int) -> Check:
    """Check the issuer's key, and that its events give a frozen list with room for the responses."""
    issuer = opening.terms.issuer
    try:
        chain.registry.registration(issuer)
        status = chain.list_at(opening, from_node=True)
    except NodeError:
        raise
    except VdpError as error:
        return check("issuer", "", [error.message])

    crowd, problems = counted(len(status), "credential"), []
    if chain.registry.state(issuer).key_hash != opening.issuer_key_hash:
        problems.append(f"The survey's issuer key isn't the one that issuer {issuer} registered.")
    if status.root != opening.status_root:
        problems.append(
            f"Issuer {issuer}'s events don't give the frozen status root, so it may hide who could "
            "answer."
        )
    elif responses > len(status):
        problems.append(f"There are {responses:,} responses, but only {crowd} could answer.")
    claim = f"Issuer {issuer}'s key is sound, and its events give the frozen list of {crowd}."
    return check("issuer", claim, problems)


def check_wording(survey: Survey) -> Check:
    """Check that the questions, their ε and the eligibility are what the wording says."""
    return check(
        "wording",
        "Each question word, its ε and the eligibility are as the surveyor described them.",
        ["The surveyor published no wording that can be read."]
        if survey.wording is None
        else _wording_problems(survey, survey.wording),
    )


def _wording_problems(survey: Survey, wording: Wording) -> Iterator[str]:
    if len(wording.questions) != len(survey.questions):
        yield (
            f"The wording has {counted(len(wording.questions), 'question')}, but the survey asks "
            f"{len(survey.questions)}."
        )
    for number, question in enumerate(survey.questions, 1):
        if question.spec is None:
            yield f"Question {number}, worded {quoted(question.text)}, really asks {question.meaning}."
        # To state no epsilon is to claim the two coins'.
        stated = question.stated_epsilon or TWO_COINS.epsilon
        if number <= len(wording.questions) and question.epsilon > stated:
            yield f"Question {number} has an exact ε of {question.epsilon}, above the stated {stated}."
    try:
        described = compile_ranges(wording, survey.schema)
        is_faithful = described == survey.asked.ranges
    except ValueError:
        is_faithful = False
    if not is_faithful:
        really = (
            f"only people whose {survey.restriction.meaning}" if survey.restriction else "anyone"
        )
        yield f"The eligibility isn't as worded: {really} could answer."
