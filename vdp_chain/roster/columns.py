"""Reads one column's cells as one attribute's codes.

A cell such as 1,234 or 03/04/1985 has two readings. The schema or the column's other cells may
leave only one convention possible; if they don't, the cell is an error and never a guess.
"""

import contextlib
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal

from vdp_chain.protocol.identity.attributes import (
    MISSING,
    Attribute,
    ChoiceAttribute,
    DateAttribute,
    NumberAttribute,
    Written,
    YesNoAttribute,
)
from vdp_chain.roster.cells import Cell, StoredNumber, Unusable
from vdp_chain.roster.dates import read_date
from vdp_chain.roster.numbers import read_number
from vdp_chain.roster.spellings import MISSING_VALUES, YES_NO
from vdp_chain.text import folded, quoted

#: A column with more distinct faults than this is the wrong column, and reading it stops.
MOST_FAULTS = 1000

_TOO_MANY_FOR_CHANCE = 8
#: Anything smaller is zero, as a fraction and as a percentage.
_LEAST_FRACTION = Decimal("1e-12")
_ZERO_FRACTION = re.compile(r"(?<=[0-9])[.,]0{1,2}$")
#: Such as 5.397605346934028E-79, which is how pandas reads a SAS file's zero.
_TINY = re.compile(r"[+-]?[0-9]([.,][0-9]+)?e-([3-9][0-9]|[1-9][0-9]{2})|-?0[.,]0{30}[0-9]*")
_PERCENT_SIGN = re.compile(r"^%\s*|\s*[%\N{FULLWIDTH PERCENT SIGN}\N{ARABIC PERCENT SIGN}]$")
_CONVENTIONS = {".": "a decimal point", ",": "a decimal comma"}

#: A cell's value under each convention that it could follow.
_Readings = Mapping[str, Written]


@dataclass
class Column:
    """For each distinct cell, its code or what is wrong with it."""

    codes: dict[Cell, int] = field(default_factory=dict)
    faults: dict[Cell, str] = field(default_factory=dict)
    #: Those that decided between two readings.
    conventions: set[str] = field(default_factory=set)


def read_column(attribute: Attribute, cells: Iterable[Cell], separator: str | None) -> Column:
    """Encode each distinct cell, settling ambiguous ones by what the rest of the column shows."""
    column, reader = Column(), _CellReader(attribute)
    undecided: dict[str, dict[Cell, _Readings]] = defaultdict(dict)
    shown: dict[str, set[str]] = defaultdict(set)
    distinct = dict.fromkeys(cells)
    for cell in distinct:
        try:
            readings = reader.read(cell)
            if isinstance(readings, int):
                column.codes[cell] = readings
            elif len(set(readings.values())) > 1:
                undecided[_style(attribute, cell)][cell] = readings
            else:
                column.codes[cell] = attribute.encode(next(iter(readings.values())))
                if len(readings) == 1:
                    shown[_style(attribute, cell)].update(readings)
        except ValueError as error:
            column.faults[cell] = str(error)
            if len(column.faults) >= MOST_FAULTS:
                return column

    if any(shown.values()) and isinstance(attribute, DateAttribute) and not undecided:
        column.faults.update(_swapped_dates(column.codes))
    for style, doubtful in undecided.items():
        possible = shown[style]
        if not possible and isinstance(attribute, NumberAttribute):
            possible = _marks_that_fit(attribute, doubtful, separator)
        for cell, readings in doubtful.items():
            try:
                column.codes[cell] = attribute.encode(_settle(attribute, cell, readings, possible))
            except ValueError as error:
                column.faults[cell] = str(error)
        if len(possible) == 1:
            column.conventions.update(_CONVENTIONS.get(name, name) for name in possible)
    if isinstance(attribute, NumberAttribute) and any(map(_is_percentage, distinct)):
        _account_for_percentages(attribute, column)
    return column


def _is_percentage(cell: Cell) -> bool:
    return _PERCENT_SIGN.search(str(cell)) is not None


def _holds_fractions(attribute: NumberAttribute) -> bool:
    return attribute.min >= -1 and attribute.max <= 1


def _account_for_percentages(attribute: NumberAttribute, column: Column) -> None:
    if _holds_fractions(attribute):
        column.conventions.add("6% as 0.06, since its max is at most 1")
        return
    column.conventions.add("6% as 6")
    for cell in column.faults:
        if _is_percentage(cell) and "is outside" in column.faults[cell]:
            column.faults[cell] += " The cell is a percentage, and 6% counts as 6."
    for cell in column.codes:
        with contextlib.suppress(ValueError):
            if any(_LEAST_FRACTION < abs(each) < 1 for each in read_number(str(cell)).values()):
                column.faults[cell] = (
                    f"{quoted(cell)} is ambiguous among percentages, since it could be a fraction "
                    "of 1. Write it as a percentage too."
                )


class _CellReader:
    def __init__(self, attribute: Attribute) -> None:
        self._attribute = attribute
        self._missing = {folded(str(value)) for value in attribute.missing_values}
        self._named = {folded(text): attribute.encode(to) for text, to in attribute.map.items()}
        self._usual: dict[str, int] = {}
        if isinstance(attribute, ChoiceAttribute):
            self._usual = {folded(option): code for code, option in enumerate(attribute.options)}
        elif isinstance(attribute, YesNoAttribute):
            self._usual = {word: attribute.encode(value) for word, value in YES_NO.items()}

    def read(self, cell: Cell) -> int | _Readings:
        """The cell's code, or else its readings. What the schema says comes before the usual."""
        if isinstance(cell, Unusable):
            raise ValueError(cell.cause)
        text = unguarded(str(cell))
        spelling = folded(text)
        # A spreadsheet turns the code 3 into 3.0.
        plain = "0" if _TINY.fullmatch(spelling) else _ZERO_FRACTION.sub("", spelling)
        for candidate in (spelling, plain):
            if candidate in self._named:
                return self._named[candidate]
            if candidate in self._missing:
                return self._absent(text)
            if candidate in self._usual:
                return self._usual[candidate]
        if spelling in MISSING_VALUES:
            return self._absent(text)

        attribute = self._attribute
        if isinstance(attribute, DateAttribute):
            if isinstance(cell, date):
                return attribute.encode(cell)
            return read_date(text, attribute.format)
        if isinstance(attribute, NumberAttribute):
            return self._number(attribute, cell, text)
        try:
            return attribute.encode(text)
        except ValueError as error:
            raise ValueError(f"{error} The schema's map can give it a meaning.") from None

    def _number(self, attribute: NumberAttribute, cell: Cell, text: str) -> int | _Readings:
        bare = _PERCENT_SIGN.sub("", text)
        is_fraction = bare != text and _holds_fractions(attribute)
        if isinstance(cell, StoredNumber):
            return attribute.encode(cell.value.scaleb(-2) if is_fraction else cell.value)
        readings, mark = read_number(bare or text), attribute.decimal_mark
        if is_fraction:
            readings = {each: number.scaleb(-2) for each, number in readings.items()}
        if mark is None:
            return readings
        if mark not in readings:
            raise ValueError(
                f"{quoted(text)} doesn't have the schema's decimal_mark, {quoted(mark)}."
            )
        return attribute.encode(readings[mark])

    def _absent(self, text: str) -> int:
        if self._attribute.default is not None:
            return self._attribute.encode(self._attribute.default)
        if not self._attribute.optional:
            shown = f" ({quoted(text)})" if text else ""
            raise ValueError(
                f"the value is missing{shown}. Fill it in, or set optional or default in the schema."
            )
        return MISSING


def unguarded(text: str) -> str:
    """Strip the ="…" that exports put round a value to keep its leading zeros."""
    return text[2:-1] if len(text) > 2 and text.startswith('="') and text.endswith('"') else text


def _style(attribute: Attribute, cell: Cell) -> str:
    """Name a cell's style, which for a date is its separator.

    Cells of one style follow one convention. 13.04.1985 says nothing about 03/04/1985.
    """
    if isinstance(attribute, DateAttribute) and (separator := re.search(r"[./-]", str(cell))):
        return separator[0]
    return ""


def _swapped_dates(cells: Iterable[Cell]) -> dict[Cell, str]:
    """Give a fault for each date in a column whose days and months seem to be swapped.

    A spreadsheet that opens dates written the other way round swaps day and month where it can,
    and leaves the rest as text. No date cell in such a column has a day above 12.
    """
    days = [cell for cell in cells if isinstance(cell, date) and cell.day != cell.month]
    if len(days) < _TOO_MANY_FOR_CHANCE or any(day.day > 12 for day in days):
        return {}
    return {
        day: f"a spreadsheet seems to have swapped the day and month of {quoted(day)}, for it left "
        "the column's other dates as text. Use the file that the workbook was made from."
        for day in days
    }


def _marks_that_fit(
    attribute: NumberAttribute, doubtful: Mapping[Cell, _Readings], separator: str | None
) -> set[str]:
    """The one decimal mark that the schema leaves possible for these cells, or none."""

    def fits(mark: str) -> bool:
        with contextlib.suppress(ValueError):
            codes = [(attribute.encode(each[mark]), each[mark]) for each in doubtful.values()]
            # 1,500 under a max of 1000 is a value out of bounds sooner than a 1.5 to be rounded.
            return mark == "." or all(attribute.decode(code) == value for code, value in codes)
        return False

    # Whole numbers, whose commas each have three digits after them. Only where commas are decimal
    # marks do spreadsheets separate with semicolons.
    if attribute.decimals == 0 and separator != ";" and all("," in str(cell) for cell in doubtful):
        return {"."}
    in_bounds = {
        mark
        for mark in _CONVENTIONS
        if any(attribute.min <= Decimal(str(r[mark])) <= attribute.max for r in doubtful.values())
    }
    return in_bounds if len(in_bounds) == 1 and all(map(fits, in_bounds)) else set()


def _settle(attribute: Attribute, cell: Cell, readings: _Readings, possible: set[str]) -> Written:
    if len(possible) == 1:
        return readings[min(possible)]
    either = " or ".join(map(str, readings.values()))
    doubt = "mixes two conventions" if possible else "doesn't show which"
    remedy = (
        'format = "DD/MM/YYYY" or "MM/DD/YYYY"'
        if isinstance(attribute, DateAttribute)
        else 'decimal_mark = "." or ","'
    )
    raise ValueError(
        f"{quoted(cell)} is ambiguous: it could be {either}, and the column {doubt}. "
        f"Set {remedy} in the schema."
    )
