"""Everything that is wrong with a roster, as one refusal."""

from collections import defaultdict
from collections.abc import Sequence

from vdp_chain.errors import VdpError
from vdp_chain.roster.cells import invalid_roster
from vdp_chain.text import counted, quoted

_MOST_LINES = 200
_MOST_ROWS_A_LINE = 5


class Problems:
    def __init__(self) -> None:
        self._rows: dict[str, list[int]] = defaultdict(list)
        #: Whether a column was so wrong that the rest of it wasn't read.
        self.is_partial = False

    def __bool__(self) -> bool:
        return bool(self._rows)

    def add(self, row: int, column: str | None, cause: str) -> None:
        self._rows[cause if column is None else f"column {quoted(column)}: {cause}"].append(row)

    def refusal(self, source: str, hints: Sequence[str]) -> VdpError:
        """A line for each problem; if they are very many, a line for each kind."""
        total = sum(map(len, self._rows.values()))
        if total <= _MOST_LINES:
            groups = [([row], cause) for cause, rows in self._rows.items() for row in rows]
        else:
            groups = [(rows, cause) for cause, rows in self._rows.items()]
        shown = sorted(groups, key=lambda group: group[0][0])[:_MOST_LINES]
        lines = [f"  {_named(rows)}, {cause}" for rows, cause in shown]
        if rest := total - sum(len(rows) for rows, _ in shown):
            lines.append(f"  and {rest:,} more.")
        count = ("at least " if self.is_partial else "") + counted(total, "problem")
        heading = f"{source} has {count}, so none of it was used:"
        return invalid_roster("\n".join((heading, *lines, *hints)))


def _named(rows: list[int]) -> str:
    named = ", ".join(f"row {row}" for row in rows[:_MOST_ROWS_A_LINE])
    others = len(rows) - _MOST_ROWS_A_LINE
    return f"{named} and {others:,} more" if others > 0 else named
