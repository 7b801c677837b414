"""Says what a contract's refusal means."""

from collections.abc import Callable

from vdp_chain.chain.contracts.abi import every_abi
from vdp_chain.errors import VdpError
from vdp_chain.protocol.survey.survey import already_answered, survey_closed, survey_full
from vdp_chain.protocol.values import checksummed
from vdp_chain.text import counted, moment


def invalid_proof() -> VdpError:
    """Make the error for a response whose proof doesn't verify."""
    return VdpError(
        "invalid-proof",
        "The response's proof is invalid, so the file was altered or made with another key. "
        "Get it again from the wallet.",
    )


def issuer_unpublished(issuer: int) -> VdpError:
    """Make the error for a survey of an issuer that has published no status list."""
    return VdpError(
        "issuer-unpublished",
        f"Issuer {issuer} has published no credentials, so nobody could answer. "
        "It must run `vdp issuer publish` first.",
    )


def deadline_in_past(closes_at: int) -> VdpError:
    """Make the error for a survey that would close before it opens."""
    return VdpError(
        "invalid-survey", f"The survey would close on {moment(closes_at)}, which has passed."
    )


def unknown_survey(survey: int) -> VdpError:
    """Make the error for a survey number that the deployment doesn't have."""
    return VdpError(
        "unknown-survey", f"There is no survey {survey} in this deployment. See `vdp survey list`."
    )


def not_surveyor(sender: str) -> VdpError:
    """Make the error for an account that tries to change another's survey."""
    return VdpError(
        "not-surveyor", f"{checksummed(sender)} didn't open this survey. Use the account that did."
    )


def no_extension(closes_at: int, max_responses: int) -> VdpError:
    """Make the error for an extension that adds nothing, or lowers one of these current terms."""
    return VdpError(
        "no-extension",
        f"The survey has {counted(max_responses, 'place')}, and closes on {moment(closes_at)}. An extension "
        "raises one of those or both, and lowers neither. A duration counts from now.",
    )


def stale_publication() -> VdpError:
    """Make the error for a publication that another has overtaken."""
    return VdpError(
        "stale-publication", "Another publication came first. Run `vdp issuer publish` again."
    )


def over_gas_cap() -> VdpError:
    """Make the error for a call that doesn't fit in one transaction."""
    return VdpError("over-gas-cap", "That needs more gas than one transaction may use.")


def _invalid_acceptance(place: int, fault: str) -> VdpError:
    return VdpError(
        "invalid-acceptance",
        f"The {'second' if place else 'first'} trustee's acceptance {fault}. Send both trustees a "
        "new proposal.",
    )


_MEANINGS: dict[str, Callable[..., VdpError]] = {
    "AcceptanceUsed": lambda place: _invalid_acceptance(
        place, "has already opened a survey, and serves only one"
    ),
    "AlreadyAnswered": lambda _: already_answered(),
    "AlreadyClosing": lambda survey, closes_at: VdpError(
        "already-closing",
        f"Survey {survey} already closes within the hour's notice, on {moment(closes_at)}.",
    ),
    "AlreadyRevealed": lambda survey: VdpError(
        "already-revealed",
        f"Survey {survey} has been revealed already. See `vdp results {survey}`.",
    ),
    "DeadlineInPast": deadline_in_past,
    "InvalidAcceptance": lambda place: _invalid_acceptance(
        place, "isn't signed for this survey, from this account"
    ),
    "InvalidProof": invalid_proof,
    "InvalidTotals": lambda _: VdpError(
        "invalid-share",
        "The totals aren't those of the responses that the contract accepted. Get both shares "
        "again from the trustees.",
    ),
    "InvalidTrusteeKey": lambda place: _invalid_acceptance(place, "has a key that can't be used"),
    "IssuerHasNotPublished": issuer_unpublished,
    "NoCredit": lambda _, owner: VdpError(
        "no-credit", f"{checksummed(owner)} has no credit: no payment to it is waiting."
    ),
    "NoExtension": no_extension,
    "NoResponses": lambda survey: VdpError(
        "no-responses", f"Survey {survey} has no responses, so it has no results."
    ),
    "NotNominee": lambda sender: VdpError(
        "not-nominee",
        f"{checksummed(sender)} wasn't nominated. The publisher runs `vdp issuer nominate` first.",
    ),
    "NotPublisher": lambda sender: VdpError(
        "not-publisher",
        f"{checksummed(sender)} isn't this issuer's publisher. Use the account that is.",
    ),
    "NotRevealed": lambda survey: VdpError(
        "sealed",
        f"Survey {survey} is still sealed. Whoever has both trustees' shares can publish its "
        f"results with `vdp survey reveal {survey}`.",
    ),
    "NotSurveyor": not_surveyor,
    "NothingToRefund": lambda survey: VdpError(
        "nothing-to-refund", f"Survey {survey} has nothing left: it was paid out or refunded."
    ),
    "OneTrustee": lambda: VdpError(
        "invalid-acceptance",
        "Both acceptances have one trustee or one key, so it could open the responses alone.",
    ),
    "StalePublication": lambda *_: stale_publication(),
    "SurveyClosed": survey_closed,
    "SurveyFull": survey_full,
    "SurveyStillOpen": lambda survey, closes_at: VdpError(
        "survey-open",
        f"Survey {survey} is open until {moment(closes_at)}. It can't be refunded, or revealed if "
        "it is sealed, before it has ended.",
    ),
    "TooLittleGas": lambda _: over_gas_cap(),
    "TooManyCounters": lambda part: VdpError(
        "invalid-survey", f"The questions in part {part + 1} have too many options between them."
    ),
    "TooManyPlaces": lambda most: VdpError(
        "invalid-survey", f"A sealed survey takes at most {most:,} responses."
    ),
    "UnknownIssuer": lambda issuer: VdpError(
        "unknown-issuer", f"There is no issuer {issuer} in this deployment. Check the number."
    ),
    "UnknownSurvey": unknown_survey,
    "WithdrawalRefused": lambda owner: VdpError(
        "withdrawal-refused",
        f"The payment to {checksummed(owner)} was refused again. Its credit is kept.",
    ),
    "WrongDeposit": lambda expected, received: VdpError(
        "wrong-deposit",
        f"The escrow is {expected} base units, but {received} would arrive. "
        "A token that takes a fee can't pay rewards.",
    ),
}


def explain_revert(data: bytes) -> VdpError:
    """Turn a revert's data into an error for a person. An unknown one is shown as it is."""
    for abi in every_abi():
        if decoded := abi.decode_error(data):
            name, arguments = decoded
            if name in _MEANINGS:
                return _MEANINGS[name](*arguments)
            shown = ", ".join(map(str, arguments))
            return VdpError("reverted", f"The contract refused with {name}({shown}).")
    return VdpError("reverted", f"The contract refused (0x{data[:36].hex()}).")
