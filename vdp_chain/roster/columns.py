"""Reads one column's cells as one attribute's codes."""

from collections.abc import Iterable, Mapping

from vdp_chain.protocol.attributes import (
    MISSING,
    Attribute,
    ChoiceAttribute,
    DateAttribute,
    NumberAttribute,
    Written,
)
from vdp_chain.roster.dates import read_date
from vdp_chain.roster.numbers import read_number
from vdp_chain.text import folded, quoted

_USUAL_MISSING = frozenset(
    {"", "na", "n/a", "#n/a", "n.a.", "nan", "null", "none", "-", "—", ".", "?"}
)
_PLAIN = "plain"


def read_column(attribute: Attribute, cells: Iterable[str]) -> dict[str, int | ValueError]:
    """For each distinct cell, its code or what is wrong with it.

    A cell such as 1,234 or 03/04/1985 has two readings. The column's other cells may leave only
    one convention possible; if they don't, the cell is an error and never a guess.
    """
    outcomes: dict[str, int | ValueError] = {}
    readings: dict[str, Mapping[str, Written]] = {}
    for cell in set(cells):
        try:
            if (code := _special_code(attribute, cell)) is not None:
                outcomes[cell] = code
            else:
                readings[cell] = _readings(attribute, cell)
        except ValueError as error:
            outcomes[cell] = error

    forced = {next(iter(options)) for options in readings.values() if len(options) == 1}
    for cell, options in readings.items():
        if len(forced) == 1:
            options = {key: value for key, value in options.items() if key in forced}
        outcomes[cell] = _settle(attribute, cell, options, is_mixed=len(forced) > 1)
    return outcomes


def _special_code(attribute: Attribute, cell: str) -> int | None:
    """The code of a cell that the schema's map names, or that says the value is missing."""
    spelling = folded(cell)
    for text, written in attribute.map.items():
        if folded(text) == spelling:
            return attribute.encode(written)

    declared = {folded(str(value)) for value in attribute.missing_values}
    is_option = isinstance(attribute, ChoiceAttribute) and spelling in map(
        folded, attribute.options
    )
    is_declared = spelling in declared or spelling.removesuffix(".0") in declared
    if not is_declared and (is_option or spelling not in _USUAL_MISSING):
        return None
    if attribute.default is not None:
        return attribute.encode(attribute.default)
    if not attribute.optional:
        shown = f" ({quoted(cell)})" if cell else ""
        raise ValueError(f"the value is missing{shown}. Fill it in, or set optional in the schema.")
    return MISSING


def _readings(attribute: Attribute, cell: str) -> Mapping[str, Written]:
    if isinstance(attribute, NumberAttribute):
        return read_number(cell)
    if isinstance(attribute, DateAttribute):
        return read_date(cell, attribute.format)
    return {_PLAIN: cell}


def _settle(
    attribute: Attribute, cell: str, options: Mapping[str, Written], is_mixed: bool
) -> int | ValueError:
    codes, errors = set(), []
    for written in options.values():
        try:
            codes.add(attribute.encode(written))
        except ValueError as error:
            errors.append(error)
    if not codes:
        return errors[0]
    if len(codes) == 1:
        return codes.pop()

    either = " or ".join(map(str, options.values()))
    doubt = "mixes two conventions" if is_mixed else "doesn't show which"
    remedy = (
        'Set format in the schema, such as "DD/MM/YYYY".'
        if isinstance(attribute, DateAttribute)
        else "Save the column without thousands separators."
    )
    return ValueError(f"{quoted(cell)} could be {either}, and the column {doubt}. {remedy}")
