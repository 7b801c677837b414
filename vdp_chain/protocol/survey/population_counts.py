"""How many of a population have each option of some questions: what a weights file holds."""

import csv
import io
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from vdp_chain.storage.files import PathLike, write_bytes
from vdp_chain.text import spreadsheet_bytes, spreadsheet_cell

COLUMNS = ("question", "option", "count")
#: Between the options of a row that counts several together.
JOINER = " | "


@dataclass(frozen=True)
class Margins:
    """A population's known counts, to which results can be weighted."""

    #: By a question's id or an attribute's name, and then by an option, a value, a group or a band.
    counts: Mapping[str, Mapping[str, float]]
    #: Of the numbers among the options.
    decimal_mark: str = "."
    #: What the issuer left out or changed so that no count is small. The file doesn't hold these.
    notes: tuple[str, ...] = ()
    #: The names in `counts` whose rows were written with a percent sign.
    percentages: frozenset[str] = frozenset()

    def to_json(self) -> list[dict[str, Any]]:
        """Give a record for each row of the weights file."""
        return [
            dict(zip(COLUMNS, (question, *row), strict=True))
            for question, options in self.counts.items()
            for row in options.items()
        ]

    def save(self, path: PathLike) -> None:
        """Write the weights file as CSV, readable only by its owner."""
        text = io.StringIO()
        # All text is quoted, so that a spreadsheet which splits at semicolons starts no cell in it.
        writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(COLUMNS)
        for question, option, count in map(dict.values, self.to_json()):
            writer.writerow((spreadsheet_cell(question), spreadsheet_cell(option), count))
        write_bytes(path, spreadsheet_bytes(text.getvalue()), private=True)
