"""Finds the header and the rows in a delimited text file."""

import csv
import io
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from vdp_chain.errors import VdpError
from vdp_chain.storage.files import MIB, PathLike, decode_text, read_bytes
from vdp_chain.text import folded, quoted, suggestion

MAX_BYTES = 512 * MIB

_SEPARATORS = ",;\t|"
_ROWS_SEARCHED_FOR_HEADER = 50


@dataclass(frozen=True)
class Table:
    #: Each row's line in the file, from 1.
    lines: list[int]
    #: The cells under each wanted name, in the order asked for.
    columns: list[list[str]]
    #: Lines with more cells than the header, whose cells may have shifted.
    overlong: list[int]


def read_table(path: PathLike, wanted: Sequence[str]) -> Table:
    content = read_bytes(path, "roster", MAX_BYTES)
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise VdpError("invalid-roster", f"{path} is a workbook. Save its sheet as CSV.")
    text = decode_text(content).rstrip("\x1a")
    separator, header_line, header = _find_header(text, wanted, path)

    names = [_name(cell) for cell in header]
    for name in wanted:
        if names.count(_name(name)) > 1:
            raise VdpError("invalid-roster", f"{path} has two columns named {quoted(name)}.")
    positions = [names.index(_name(name)) for name in wanted]

    table = Table([], [[] for _ in wanted], [])
    try:
        for line, row in _rows(text, separator):
            if line <= header_line or not any(cell.strip() for cell in row):
                continue
            if any(cell.strip() for cell in row[len(header) :]):
                table.overlong.append(line)
                continue
            cells = [row[position].strip() if position < len(row) else "" for position in positions]
            # Files that were joined together repeat their header.
            if _name(cells[0]) == names[positions[0]] and [_name(cell) for cell in row] == names:
                continue
            table.lines.append(line)
            for column, cell in zip(table.columns, cells, strict=True):
                column.append(cell)
    except csv.Error as error:
        raise VdpError(
            "invalid-roster", f"{path} can't be read as a table: {error}. Check its quotes."
        ) from None
    return table


def _rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    for row in reader:
        yield reader.line_num, row


def _find_header(text: str, wanted: Sequence[str], path: PathLike) -> tuple[str, int, list[str]]:
    """The first row that has every wanted name, under whichever separator gives one."""
    needed = {_name(name) for name in wanted}
    nearest: list[str] = []
    most_found = 0
    for separator in _SEPARATORS:
        try:
            for line, row in itertools.islice(
                _rows(text[:MIB], separator), _ROWS_SEARCHED_FOR_HEADER
            ):
                found = len(needed & {_name(cell) for cell in row})
                if found == len(needed):
                    return separator, line, row
                if found > most_found:
                    nearest, most_found = row, found
        except csv.Error:
            continue

    present = {_name(cell) for cell in nearest}
    spare = [cell for cell in nearest if _name(cell) not in needed]
    absent = " ".join(
        f"It has no column {quoted(name)}.{suggestion(name, spare)}"
        for name in wanted
        if _name(name) not in present
    )
    if not nearest:
        absent = f"No row names the columns {', '.join(map(quoted, wanted))}."
    raise VdpError(
        "invalid-roster",
        f"{path} doesn't fit the schema. {absent} Fix its header, or set column in the schema.",
    )


def _name(cell: str) -> str:
    return re.sub(r"[\s_-]+", " ", folded(cell))
