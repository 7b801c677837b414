"""Words for a visitor whose address for a page went wrong. The API keeps its own."""

import re

from vdp_chain.errors import VdpError

_SURVEY_PATH = re.compile(r"/surveys/([0-9]{1,18})(/.*)?")
#: What a mail or chat program takes along from the sentence round a link.
_PUNCTUATED = re.compile(r"/surveys/([0-9]{1,18})[.,;:!?)\]>'\"’”]+")

_NO_PAGE = "There is no page at this address. The link may be mistyped, or cut short."
_PARAMETERS = {
    "by": "That isn't one of this survey's questions.",
    "compare": "The survey to compare with must be given by its number.",
    "page": "A page of the list must be given by its number, from 1.",
    "population": "A population must be a whole number of people, in digits alone, such as 25000.",
}


def no_page() -> VdpError:
    """Make the error for an address that leads to no page."""
    return VdpError("not-found", _NO_PAGE)


def bad_parameter(name: str) -> VdpError:
    """Make the error for a mistyped part of a page's query, in everyday words."""
    return VdpError("invalid-request", _PARAMETERS.get(name, "Part of this address is mistyped."))


def no_survey(refusal: VdpError) -> VdpError:
    """Reword an `unknown-survey` error for a visitor, without its advice on commands."""
    fact = refusal.message.partition(" in this deployment")[0]
    advice = "It may not have opened yet, or the link may be mistyped."
    return VdpError(refusal.code, f"{fact} here. {advice}")


def survey_in(path: str) -> str | None:
    """Give the number of the survey that a path is under, if it is under one."""
    found = _SURVEY_PATH.fullmatch(path)
    return found[1] if found else None


def survey_meant(path: str) -> str | None:
    """Give a survey's number from a path in which only stray punctuation follows it."""
    found = _PUNCTUATED.fullmatch(path)
    return found[1] if found else None
