"""The account of all that a survey file lacks, or has otherwise than its form."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from vdp_chain.errors import VdpError


@dataclass(frozen=True)
class Place:
    """Where something is in a form's workbook."""

    sheet: str
    #: As a spreadsheet numbers it. None for a whole sheet, column or list.
    row: int | None = None
    name: str | None = None

    def __str__(self) -> str:
        where = f"{self.sheet} sheet" if self.row is None else f"{self.sheet} row {self.row}"
        where = where.removeprefix("survey ") if self.row else where
        return where if self.name is None else f"{self.name} ({where})"


@dataclass(frozen=True)
class Remark(Place):
    """A place in the form, and why it was left out or changed."""

    reason: str = ""


class Remarks:
    """Collects the remarks as a form is converted."""

    def __init__(self) -> None:
        self.left_out: list[Remark] = []
        self.changed: list[Remark] = []

    def leave_out(self, place: Place, reason: str) -> None:
        """Record that what is at this place isn't in the survey."""
        self.left_out.append(Remark(place.sheet, place.row, place.name, reason))

    def change(self, place: Place, reason: str) -> None:
        """Record that what is at this place is in the survey, but not as the form has it."""
        self.changed.append(Remark(place.sheet, place.row, place.name, reason))


class UnaskableError(Exception):
    """Why a row can't be a question."""


def invalid_form(message: str) -> VdpError:
    """Make the error that refuses a whole form."""
    return VdpError("invalid-form", message)


def remark_lines(remarks: Iterable[Remark]) -> Iterator[str]:
    """List each reason once, over all the places that it applies to."""
    places: dict[str, list[str]] = defaultdict(list)
    for remark in remarks:
        places[remark.reason].append(str(remark))
    for reason, named in places.items():
        yield f"  {reason}"
        yield f"    {', '.join(named)}"
