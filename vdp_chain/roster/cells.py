"""What a roster's file yields, whichever kind it is."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from vdp_chain.errors import VdpError


@dataclass(frozen=True, slots=True)
class StoredNumber:
    """A workbook's number, which no separator makes ambiguous."""

    #: 6 for a cell that shows 6%.
    value: Decimal
    #: With the leading zeros or the percent sign that the cell's format adds.
    shown: str
    #: The cell's format, as a spreadsheet writes it, such as "$"#,##0.00.
    number_format: str = "General"

    def __str__(self) -> str:
        return self.shown


@dataclass(frozen=True, slots=True)
class Unusable:
    """A cell whose value the file doesn't hold."""

    cause: str

    def __str__(self) -> str:
        return "#ERROR"


Cell = str | StoredNumber | date | Unusable
#: A row's number, from 1, and its cells.
Row = tuple[int, list[Cell]]


@dataclass(frozen=True)
class Sheet:
    """One way to see a file as rows: a workbook's sheet, or text split at one separator."""

    description: str
    rows: Callable[[], Iterator[Row]]
    separator: str | None = None
    is_unicode: bool = True
    #: On a workbook's tab.
    name: str | None = None
    is_hidden: bool = False
    #: Refuses a sheet that is past a limit, far sooner than reading its rows would.
    check_size: Callable[[], None] = lambda: None

    @property
    def encoding_hints(self) -> list[str]:
        """A warning if the text isn't Unicode, since nothing in it says which code page it is."""
        hint = (
            "The file isn't in Unicode, so its letters may be misread. Save it as CSV UTF-8, or "
            'set encoding in the schema, such as encoding = "windows-1250".'
        )
        return [] if self.is_unicode else [hint]


def invalid_roster(message: str) -> VdpError:
    """Make the error that refuses a whole roster."""
    return VdpError("invalid-roster", message)
