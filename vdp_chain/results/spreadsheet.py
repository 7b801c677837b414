"""Results as CSV: a row for each estimate, with the same unclipped numbers as the JSON."""

import codecs
import csv
import io
from collections.abc import Iterable, Iterator
from typing import Any

from vdp_chain.results.results import Results
from vdp_chain.text import printable, spreadsheet_cell

_COLUMNS = (
    *("survey", "question", "statistic", "option", "from", "to", "estimate", "low", "high"),
    *("responses", "epsilon", "method", "text", "asks", "block", "final"),
)


def results_csv(results: Results) -> bytes:
    document = results.to_json()
    whole = {key: document[key] for key in ("survey", "responses", "block", "final")}
    return _csv(
        whole | _about(question) | row
        for question in document["questions"]
        for row in _estimates(question)
    )


def _about(question: dict[str, Any]) -> dict[str, Any]:
    shared = ("epsilon", "method", "text", "asks")
    return {"question": question["id"], **{key: question[key] for key in shared}}


def _estimates(question: dict[str, Any]) -> Iterator[dict[str, Any]]:
    if "mean" in question:
        yield {"statistic": "mean", **question["mean"]}
    for option, share in question.get("shares", {}).items():
        yield {"statistic": "share", "option": option, **share}
    for bin_ in question.get("histogram", ()):
        yield {"statistic": "histogram", **bin_}


def _csv(rows: Iterable[dict[str, Any]]) -> bytes:
    text = io.StringIO()
    # All text is quoted, so that a spreadsheet which splits at semicolons starts no cell inside it.
    writer = csv.DictWriter(text, _COLUMNS, extrasaction="ignore", quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    writer.writerows({key: _cell(value) for key, value in row.items()} for row in rows)
    content = text.getvalue().encode()
    # Without the mark, Excel reads UTF-8 as the system's own code page.
    return content if content.isascii() else codecs.BOM_UTF8 + content


def _cell(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    return spreadsheet_cell(printable(value)) if isinstance(value, str) else value
