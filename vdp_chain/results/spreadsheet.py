"""Results as CSV: a row for each estimate, with the same unclipped numbers as the JSON."""

import codecs
import csv
import io
from collections.abc import Iterable, Iterator
from typing import Any

from vdp_chain.results.report import Report
from vdp_chain.results.results import Results
from vdp_chain.text import printable, spreadsheet_cell

_COLUMNS = (
    *("survey", "question", "statistic", "option", "from", "to", "estimate", "low", "high"),
    *("by", "group", "responses", "epsilon", "method", "text", "asks", "block", "final"),
    *("source", "section"),
)


def results_csv(published: Results | Report) -> bytes:
    document = published.to_json()
    whole = {key: document[key] for key in ("survey", "responses", "block", "final")}
    return _csv(whole | row for row in _rows(document))


def _rows(document: dict[str, Any]) -> Iterator[dict[str, Any]]:
    about = {
        question["id"]: {"question": question["id"]}
        | {key: question[key] for key in ("epsilon", "method", "text", "asks", "source", "section")}
        for question in document["questions"]
    }
    for question in document["questions"]:
        yield from (about[question["id"]] | row for row in _estimates(question))
    if by := document.get("by"):
        for table in by["questions"]:
            for group, estimates in table["groups"].items():
                within = about[table["id"]] | {"by": by["id"], "group": group, "method": "ratio"}
                yield from (row | within for row in _estimates(estimates))


def _estimates(found: dict[str, Any]) -> Iterator[dict[str, Any]]:
    if "mean" in found:
        yield {"statistic": "mean", **found["mean"]} | (
            {"method": "ratio"} if "stated" in found else {}
        )
    if "median" in found:
        yield {"statistic": "median", **found["median"]}
    for side, quartile in found.get("quartiles", {}).items():
        yield {"statistic": f"{side} quartile", **quartile}
    for option, share in found.get("shares", {}).items():
        yield {"statistic": "share", "option": option, **share}
    if "stated" in found:
        yield {"statistic": "stated", "method": "unbiased", **found["stated"]}
    for option, share in found.get("among_stated", {}).get("shares", {}).items():
        yield {"statistic": "share among stated", "option": option, "method": "ratio", **share}
    for bin_ in found.get("histogram", ()):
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
