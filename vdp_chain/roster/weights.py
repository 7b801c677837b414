"""A weights file: a table of `question`, `option` and `count`. It is read like a roster."""

from collections.abc import Mapping, Sequence
from decimal import Decimal

from vdp_chain.errors import VdpError
from vdp_chain.protocol.survey.population_counts import COLUMNS, Margins
from vdp_chain.roster.cells import Cell, StoredNumber, Unusable
from vdp_chain.roster.columns import unguarded
from vdp_chain.roster.numbers import MARKS, read_number
from vdp_chain.roster.problems import Problems
from vdp_chain.roster.table import Table, read_table
from vdp_chain.storage.files import PathLike
from vdp_chain.text import folded, quoted, spreadsheet_cell

MOST_ROWS = 200_000

_LARGEST_COUNT = 10**12
_TOTALS = {"total", "totals", "subtotal", "grand total", "sum", "all"}
#: Percentages that were rounded needn't add up exactly.
_ROUNDING = 0.005

#: A cell's value under each decimal mark that it could have been written with.
_Readings = Mapping[str, Decimal]


def read_weights(path: PathLike) -> Margins:
    """The counts in a CSV, TSV or xlsx file. They may also be shares or percentages."""
    try:
        table = read_table(path, COLUMNS, None, kind="weights file")
        if not 0 < len(table.rows) <= MOST_ROWS:
            raise VdpError(
                "invalid-weights",
                f"{path} has {len(table.rows):,} rows of counts, and needs 1 to {MOST_ROWS:,}.",
            )
        problems = Problems()
        counts = _counts_in(table, problems)
        if problems:
            raise problems.refusal(str(path), ())
    except VdpError as error:
        code = "invalid-weights" if error.code == "invalid-roster" else error.code
        raise VdpError(code, error.message) from None
    return counts


def _counts_in(table: Table, problems: Problems) -> Margins:
    for row in table.overlong:
        problems.add(row, None, "it has more cells than the header. Put quotes round a comma.")
    readings = []
    for row, cell in zip(table.rows, table.columns[2], strict=True):
        try:
            readings.append(_count(cell))
        except ValueError as error:
            problems.add(row, "count", str(error))
            readings.append(dict.fromkeys(MARKS, Decimal(0)))
    mark = _decimal_mark(readings, table)

    counts: dict[str, dict[str, float]] = {}
    spellings: dict[str, str] = {}
    seen: dict[tuple[str, str], int] = {}
    percentages: set[str] = set()
    question = ""
    for row, named, cell, written, count in zip(
        table.rows, *table.columns[:3], readings, strict=True
    ):
        # A pivot table names each question once, above its other rows.
        question, option = _text(named) or question, _text(cell)
        if not (question and option):
            problems.add(row, "option" if question else "question", "it is empty.")
        elif mark not in count:
            problems.add(row, "count", "its decimal mark isn't that of the other counts.")
        elif (first := seen.setdefault((folded(question), folded(option)), row)) != row:
            problems.add(row, "option", f"row {first} has {quoted(option)} too.")
        else:
            name = spellings.setdefault(folded(question), question)
            counts.setdefault(name, {})[option] = float(count[mark])
            if _text(written).endswith("%"):
                percentages.add(name)
    without_totals = {name: _without_total(options) for name, options in counts.items()}
    return Margins(without_totals, mark, percentages=frozenset(percentages))


def _text(cell: Cell) -> str:
    text = unguarded(str(cell))
    return text[1:] if text and spreadsheet_cell(text[1:]) == text else text


def _count(cell: Cell) -> _Readings:
    if isinstance(cell, Unusable):
        raise ValueError(cell.cause)
    if not (text := _text(cell)):
        raise ValueError("it is empty. Write 0 if there is nobody.")
    if isinstance(cell, StoredNumber):
        readings = dict.fromkeys(MARKS, cell.value)
    else:
        readings = read_number(text.removesuffix("%").strip())
    if not all(0 <= each <= _LARGEST_COUNT for each in readings.values()):
        raise ValueError(f"{quoted(text)} isn't from 0 to {_LARGEST_COUNT:,}.")
    return readings


def _decimal_mark(readings: Sequence[_Readings], table: Table) -> str:
    """Choose the decimal mark that most counts can have.

    People come whole, so 1,060 and 1.060 are both 1060.
    """

    def fit(mark: str) -> tuple[int, bool, bool]:
        values = [each[mark] for each in readings if mark in each]
        # Only where commas are decimal marks do spreadsheets separate with semicolons.
        is_usual = (mark == ",") == (table.sheet.separator == ";")
        return len(values), all(value % 1 == 0 for value in values), is_usual

    return max(MARKS, key=fit)


def _without_total(options: dict[str, float]) -> dict[str, float]:
    """Drop a total's row, known by its name and its sum, since a real option may be "All"."""
    half = sum(options.values()) / 2
    return {
        option: count
        for option, count in options.items()
        if len(options) < 3 or folded(option) not in _TOTALS or abs(count - half) > _ROUNDING * half
    }
