"""Gives an open survey more time, or more places."""

from dataclasses import dataclass
from datetime import date

from vdp_chain.chain.connection import Chain
from vdp_chain.chain.contracts import events
from vdp_chain.chain.contracts.contract import Call
from vdp_chain.chain.contracts.reverts import no_extension, not_surveyor
from vdp_chain.chain.sending.payer import Payer
from vdp_chain.errors import VdpError
from vdp_chain.protocol.amounts import Currency
from vdp_chain.protocol.survey.survey import SurveyState
from vdp_chain.protocol.survey.survey_file import MAX_RESPONSES, as_deadline, deadline_at
from vdp_chain.surveyor.escrow import make_available


@dataclass(frozen=True)
class Extension:
    """A survey's new terms, not yet sent."""

    survey: int
    closes_at: int
    max_responses: int
    #: The price of the new places.
    escrow: int
    currency: Currency
    #: As it was asked for. Unlike `closes_at`, it is the same in a later run of the same command.
    request: str


@dataclass(frozen=True)
class Extended:
    """A survey's terms once its extension is mined, and the transaction that set them."""

    survey: int
    closes_at: int
    max_responses: int
    gas_used: int
    transaction: str


def draft_extension(
    chain: Chain, payer: Payer, survey: int, closes: str | date | None, max_responses: int | None
) -> Extension:
    """Work out a survey's new terms and their price, and refuse what the contract would."""
    chain.check_takes_surveys()
    state = chain.surveys.state(survey)
    try:
        closes_at = (
            state.closes_at if closes is None else deadline_at(as_deadline(closes), state.now)
        )
    except ValueError as error:
        raise VdpError("invalid-survey", f"For the new deadline: {error}.") from None
    places = state.max_responses if max_responses is None else max_responses
    if places > MAX_RESPONSES:
        raise VdpError("invalid-survey", f"A survey has at most {MAX_RESPONSES:,} places.")
    extension = Extension(
        survey=survey,
        closes_at=closes_at,
        max_responses=places,
        escrow=state.escrow_to_reach(places),
        currency=chain.currency(state.token),
        request=f"{closes} {max_responses}",
    )
    if not any(run.is_same_job for run in payer.unfinished(chain.node, *_job(chain, extension))):
        _checked_call(chain, payer, state, extension)
    return extension


def extend(chain: Chain, payer: Payer, extension: Extension) -> Extended:
    """Escrow the price of the new places and send the extension, or finish an earlier run's."""
    chain.check_takes_surveys()
    chain.check_code()
    with payer.job(chain.node, *_job(chain, extension)) as job:
        if job.earlier:
            receipt = job.earlier[0]
        else:
            state = chain.surveys.state(extension.survey)
            call = _checked_call(chain, payer, state, extension)
            if escrow := state.escrow_to_reach(extension.max_responses):
                chain.check_fit_for_escrow()
                make_available(chain, payer, extension.currency, escrow)
            receipt = job.send(call)
    (done,) = chain.surveys.events_in(receipt, events.Extended)
    return Extended(*done, receipt.gas_used, receipt.transaction)


def _job(chain: Chain, extension: Extension) -> tuple[str, str, int, str]:
    return "extend", chain.surveys.address, extension.survey, extension.request


def _checked_call(chain: Chain, payer: Payer, state: SurveyState, wanted: Extension) -> Call:
    """Build the call, refusing what the contract would, so that no tokens are allowed in vain."""
    changes = (wanted.closes_at - state.closes_at, wanted.max_responses - state.max_responses)
    if min(changes) < 0 or not any(changes):
        raise no_extension(state.closes_at, state.max_responses)
    if payer.address != state.surveyor:
        raise not_surveyor(payer.address)
    if state.status != "open":
        raise VdpError(
            "survey-full" if state.status == "full" else "survey-closed",
            f"Survey {state.id} is {state.status}, so it has ended for good: others may have acted "
            "on its results. Open a new one.",
        )
    return chain.surveys.extend(state, wanted.closes_at, wanted.max_responses)
