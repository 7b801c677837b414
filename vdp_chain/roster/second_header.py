"""Rows under the header that describe the columns: units, or a survey tool's question texts."""

import re
from collections.abc import Sequence

from vdp_chain.protocol.identity.attributes import MISSING, Attribute
from vdp_chain.roster.cells import Cell
from vdp_chain.roster.columns import read_column
from vdp_chain.roster.problems import Problems
from vdp_chain.roster.spellings import MISSING_VALUES
from vdp_chain.roster.table import Table
from vdp_chain.text import folded

_MOST_ROWS = 3
_IDS_COMPARED = 20
_NUMERAL = re.compile(r"[\W\d_]*\d[\W\d_]*(e[+-]?\d+)?")


def drop_second_headers(
    table: Table, id_column: str, attributes: Sequence[Attribute | None], problems: Problems
) -> None:
    """Remove rows under the header that only describe the columns.

    One with no id is passed over. One that might be a person is a problem, named as such.
    `attributes` say how to read each column after the ids. None is for one that could hold
    anything.
    """
    for _ in range(min(_MOST_ROWS, len(table.rows) - 1)):
        described = [
            _describes(attribute, column[0], table.sheet.separator)
            for attribute, column in zip(attributes, table.columns[1:], strict=False)
            if attribute is not None
        ]
        if False in described:
            return
        labels, ids = described.count(True), [str(c) for c in table.columns[0][:_IDS_COMPARED]]
        if _is_no_id(ids[0], id_column) and (labels or not ids[0]):
            table.skipped.append(table.drop_first())
        elif labels > 1 or (labels and _stands_out(ids[0], ids[1:])):
            problems.add(
                table.drop_first(),
                None,
                "none of its cells is a value, so it seems to be a second header, such as a row "
                "of units. Delete it; or if it is a person, correct it.",
            )
        else:
            return


def _describes(attribute: Attribute, cell: Cell, separator: str | None) -> bool | None:
    """True for words that are no value; False for a value, even a wrong one; None for nothing."""
    code = read_column(attribute, [cell], separator).codes.get(cell)
    if not isinstance(cell, str):
        return False
    if not cell or code == MISSING or (code is None and folded(cell) in MISSING_VALUES):
        return None
    return code is None and not _NUMERAL.fullmatch(folded(cell))


def _is_no_id(cell: str, id_column: str) -> bool:
    """Qualtrics has "Response ID" under ResponseId, and then a line of JSON."""
    letters, name = (re.sub(r"[\W_]", "", folded(text)) for text in (cell, id_column))
    return letters in {"", name} or cell.startswith('{"')


def _stands_out(first: str, others: Sequence[str]) -> bool:
    """Whether the other ids all have a digit, or all an @, and this one hasn't."""
    # The next rows may be headers too.
    people = others[_MOST_ROWS - 1 :] or others[-1:]
    return any(
        not re.search(mark, first) and all(re.search(mark, other) for other in people)
        for mark in (r"\d", "@")
    )
