"""A form's workbook, as numbered rows of text.

pyxform's own readers stop at a run of empty rows or columns without a word, so they aren't used.
"""

import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date

import xlrd
from pyxform.xls2json_backends import xls_value_to_unicode

from vdp_chain.errors import VdpError
from vdp_chain.roster.cells import Cell, Row, Sheet, StoredNumber, Unusable
from vdp_chain.roster.table import OLD_OFFICE, ZIP
from vdp_chain.roster.workbook import stored_number, workbook_sheets
from vdp_chain.storage.files import MIB, PathLike, read_bytes
from vdp_chain.surveyor.xlsform.number_formats import as_shown
from vdp_chain.surveyor.xlsform.remarks import Place, Remarks, invalid_form
from vdp_chain.text import folded, quoted, suggestion

MAX_FORM_BYTES = 16 * MIB
#: A list of villages can be long. The questions can't.
MAX_ROWS = {"survey": 5000, "choices": 100_000}
_MAX_OTHER_ROWS = 100_000

#: For each sheet that pyxform reads, columns of which its header has at least one.
_HEADERS = {
    "survey": {"type"},
    "choices": {"list_name"},
    "settings": {"form_title", "title", "form_id", "id_string", "default_language", "version"},
    "external_choices": {"list_name"},
    "entities": {"list_name", "dataset"},
}
#: pyxform would take such a column for a part of its own structure.
_RESERVED = re.compile(r"(children|choices|itemset|actions|__vdp_row)(:.*)?|bind|control|body")
#: These hold one value, whatever the language.
_TRANSLATED_LOGIC = re.compile(
    r"(bind *::? *)?(type|name|list_name|relevant|relevance|required|constraint|read_?only|"
    r"calculat\w+|parameters) *:.*|((body|control) *::? *)?appearance *:.*"
)
_UNUSED = {
    "external_choices": "Only lists on the choices sheet are read.",
    "entities": "A survey keeps no records of people or things.",
}


@dataclass(frozen=True)
class FormSheet:
    """One sheet of a form, as text under its header's column names."""

    columns: list[str]
    #: By row number, the cells that aren't empty.
    rows: dict[int, dict[str, str]]


def read_sheets(path: PathLike, remarks: Remarks) -> dict[str, FormSheet]:
    """Read the sheets that XLSForm defines from an xlsx or xls file, by their names."""
    try:
        return _read_sheets(path, remarks)
    except VdpError as error:
        raise (_damaged(path) if error.code == "invalid-roster" else error) from None


def _read_sheets(path: PathLike, remarks: Remarks) -> dict[str, FormSheet]:
    found, sheets = _sheets_in(path), {}
    for title, rows in found.items():
        name = "survey" if len(found) == 1 else folded(title)
        if name in _HEADERS:
            sheets[name] = _under_header(name, _filled(rows, name, path), path, remarks)
        if name not in _HEADERS or name in _UNUSED:
            remarks.leave_out(Place(title), _UNUSED.get(name, "It is no sheet of an XLSForm."))
    if "survey" not in sheets:
        hint = suggestion("survey", found)
        raise invalid_form(f'{path} is no XLSForm: it has no sheet named "survey".{hint}')
    return sheets


def _sheets_in(path: PathLike) -> dict[str, Iterable[Row]]:
    content = read_bytes(path, "form", MAX_FORM_BYTES)
    if content.startswith(ZIP):
        return {sheet.name or "": _checked(sheet) for sheet in workbook_sheets(content, str(path))}
    if not content.startswith(OLD_OFFICE):
        raise invalid_form(f"{path} is no workbook. Save or download the form as xlsx.")
    try:
        book = xlrd.open_workbook(
            file_contents=content, logfile=io.StringIO(), ragged_rows=True, formatting_info=True
        )
        return {
            sheet.name: [
                (number, [_xls_cell(cell, book) for cell in cells])
                for number, cells in enumerate(sheet.get_rows(), 1)
            ]
            for sheet in book.sheets()
        }
    except Exception:
        # On a damaged file, xlrd lets out whatever its parser happens to raise.
        raise _damaged(path) from None


def _xls_cell(cell: xlrd.sheet.Cell, book: xlrd.Book) -> Cell:
    if cell.ctype != xlrd.XL_CELL_NUMBER:
        return str(xls_value_to_unicode(cell.value, cell.ctype, book.datemode))
    number_format = book.format_map[book.xf_list[cell.xf_index].format_key].format_str
    return stored_number(cell.value, number_format or "General")


def _checked(sheet: Sheet) -> Iterator[Row]:
    sheet.check_size()
    yield from sheet.rows()


def _damaged(path: PathLike) -> VdpError:
    return invalid_form(f"{path} is damaged, or has a password. Save it again, as plain xlsx.")


def _filled(rows: Iterable[Row], name: str, path: PathLike) -> list[tuple[int, dict[int, Cell]]]:
    filled, most = [], MAX_ROWS.get(name, _MAX_OTHER_ROWS)
    for number, row in rows:
        if cells := {at: cell for at, cell in enumerate(row) if cell and str(cell).strip()}:
            filled.append((number, cells))
        if len(filled) > most:
            raise VdpError("file-too-large", f"{path} has over {most:,} rows on its {name} sheet.")
    return filled


def _under_header(
    name: str, rows: list[tuple[int, dict[int, Cell]]], path: PathLike, remarks: Remarks
) -> FormSheet:
    headers = (
        at
        for at, (_, cells) in enumerate(rows)
        if not _HEADERS[name].isdisjoint(map(_column_name, cells.values()))
    )
    start = next(headers, None)
    if start is None and (name == "survey" or (name == "choices" and rows)):
        (column,) = _HEADERS[name]
        raise invalid_form(f'In {path}, the {name} sheet has no column "{column}".')
    if not rows:
        return FormSheet([], {})
    for number, _ in rows[: start or 0]:
        remarks.leave_out(Place(name, number), "It is above the header.")
    (_, header), *body = rows[start or 0 :]
    columns: dict[str, int] = {}
    for at, cell in header.items():
        if columns.setdefault(_column_name(cell), at) != at:
            raise invalid_form(f"In {path}, the {name} sheet has two columns {quoted(cell)}.")
        if _TRANSLATED_LOGIC.fullmatch(_column_name(cell)):
            raise invalid_form(
                f"In {path}, the column {quoted(cell)} can't have a language. Rename it."
            )
    # pyxform lets a plain label overwrite the translations to its left.
    names = {columns[each]: each for each in sorted(columns, key=lambda each: ":" in each)}
    read = {number: dict(_texts(Place(name, number), c, names, remarks)) for number, c in body}
    return FormSheet(list(names.values()), {number: row for number, row in read.items() if row})


def _texts(
    place: Place, cells: dict[int, Cell], names: dict[int, str], remarks: Remarks
) -> Iterator[tuple[str, str]]:
    if not names.keys() >= cells.keys():
        remarks.leave_out(place, "A cell in the row has no header above it.")
    for at, column in names.items():
        cell = cells.get(at)
        if cell is not None and _RESERVED.fullmatch(column):
            remarks.leave_out(place, f"A survey has no use for its {quoted(column)} column.")
        elif isinstance(cell, Unusable):
            remarks.leave_out(place, f"In column {quoted(column)}, {cell.cause}")
        elif isinstance(cell, StoredNumber) and column.startswith(("label", "hint")):
            if (shown := as_shown(cell)) is None:
                reason = f"Its cell's format isn't understood, so {cell} is shown. Type it as text."
                remarks.change(place, reason)
            yield column, shown or str(cell)
        elif cell is not None:
            if isinstance(cell, date) and column.startswith("label"):
                remarks.change(place, 'A spreadsheet has made a date of its label, as of "1-2".')
            yield column, str(cell).replace("\N{NO-BREAK SPACE}", " ").strip()


def _column_name(cell: Cell) -> str:
    """Normalise a header. What follows a colon is a language, which keeps its spelling."""
    name, colon, rest = str(cell).strip().partition(":")
    return re.sub(r"\s+", "_", folded(name)) + colon + rest
