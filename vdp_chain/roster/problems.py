"""Everything that is wrong with a roster, as one refusal."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from vdp_chain.errors import VdpError
from vdp_chain.roster.cells import Cell, invalid_roster
from vdp_chain.roster.columns import MOST_FAULTS
from vdp_chain.text import counted, quoted

_MOST_LINES = 200
#: Up to so many problems of a kind have a line each, with their own value.
_MOST_APART = 20
_MOST_VALUES_APART = 10
_MOST_RUNS_A_LINE = 20
#: What differs among problems of one kind: what is quoted, a cell's readings, and a row's number.
_PARTICULARS = re.compile(r'"[^"]*"|row \d+|could be [^,]*')


class Problems:
    """Collects a table's problems by cause. It is true once it has any."""

    def __init__(self) -> None:
        self._rows: dict[str, list[int]] = defaultdict(list)
        #: Whether a column was so wrong that the rest of it wasn't read.
        self._is_partial = False

    def __bool__(self) -> bool:
        return bool(self._rows)

    def add(self, row: int, column: str | None, cause: str) -> None:
        """Record a problem in one cell, or with no `column` in a whole row."""
        self._rows[cause if column is None else f"column {quoted(column)}: {cause}"].append(row)

    def add_faults(
        self, column: str, faults: Mapping[Cell, str], rows: Sequence[int], cells: Sequence[Cell]
    ) -> None:
        """Record a problem in each row whose cell is among the column's faults."""
        self._is_partial |= len(faults) >= MOST_FAULTS
        for row, cell in zip(rows, cells, strict=True) if faults else ():
            if cell in faults:
                self.add(row, column, faults[cell])

    def refusal(self, source: str, hints: Sequence[str]) -> VdpError:
        """Make one error that lists the problems in the order of their rows, and then the hints."""
        total = sum(map(len, self._rows.values()))
        shown = sorted(self._groups(), key=lambda group: group[0][0])[:_MOST_LINES]
        lines = [f"  {_named(rows)}, {cause}" for rows, cause in shown]
        if rest := total - sum(len(rows) for rows, _ in shown):
            lines.append(f"  and {rest:,} more.")
        count = ("at least " if self._is_partial else "") + counted(total, "problem")
        heading = f"{source} has {count}, so none of it was used:"
        return invalid_roster("\n".join((heading, *lines, *hints)))

    def _groups(self) -> Iterator[tuple[list[int], str]]:
        """A line for each problem. Where a kind has many, one for each value, or one for all."""
        kinds: dict[str, list[str]] = defaultdict(list)
        for cause in self._rows:
            column, _, rest = cause.partition('": ')
            kinds[column + _PARTICULARS.sub("", rest)].append(cause)
        for causes in kinds.values():
            rows = sorted(row for cause in causes for row in self._rows[cause])
            if len(rows) <= _MOST_APART:
                yield from (([row], cause) for cause in causes for row in self._rows[cause])
            elif len(causes) <= _MOST_VALUES_APART:
                yield from ((self._rows[cause], cause) for cause in causes)
            else:
                yield rows, f"{causes[0]} That is row {rows[0]}; the others are alike."


def _named(rows: list[int]) -> str:
    # A run's rows are all the same distance from their places in the list.
    grouped = itertools.groupby(enumerate(rows), key=lambda pair: pair[1] - pair[0])
    runs = [[row for _, row in run] for _, run in itertools.islice(grouped, _MOST_RUNS_A_LINE)]
    named = ", ".join(f"rows {run[0]} to {run[-1]}" if run[1:] else f"row {run[0]}" for run in runs)
    others = len(rows) - sum(map(len, runs))
    return f"{named} and {others:,} more" if others else named
