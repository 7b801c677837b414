"""Results as CSV: a row for each estimate, with the same unclipped numbers as the JSON."""

import csv
import io
from collections.abc import Iterable, Iterator
from typing import Any

from vdp_chain.results.report import Report
from vdp_chain.results.results import Results
from vdp_chain.text import moment, printable, spreadsheet_bytes, spreadsheet_cell

_COLUMNS = (
    *("survey", "question", "statistic", "option", "from", "to", "estimate", "low", "high"),
    *("by", "group", "responses", "epsilon", "method", "text", "asks", "block", "final"),
    *("source", "section", "title", "date", "population", "weighted_by", "compared_with"),
)
_OF_THE_SURVEY = ("survey", "title", "responses", "block", "final", "population")
#: Quartiles and the histogram are read from the likeliest distribution, and aren't unbiased.
_FROM_DISTRIBUTION = {"method": "likeliest distribution"}


def results_csv(published: Results | Report) -> bytes:
    document = published.to_json()
    results = published.results if isinstance(published, Report) else published
    whole = {key: document.get(key) for key in _OF_THE_SURVEY}
    if results.timestamp is not None:
        whole["date"] = moment(results.timestamp).partition(" ")[0]
    return _csv(whole | row for row in _rows(document))


def _rows(document: dict[str, Any]) -> Iterator[dict[str, Any]]:
    weighted = {"weighted_by": ", ".join(document.get("weights", {}).get("by", ()))}
    about = {
        question["id"]: {"question": question["id"]}
        | {key: question[key] for key in ("epsilon", "method", "text", "asks", "source", "section")}
        | (weighted if question["method"] == "raking" else {})
        for question in document["questions"]
    }
    by = document.get("by", {"groups": {}, "questions": []})

    def within(group: str) -> dict[str, Any]:
        size = by["respondents"][group]["estimate"] or 0
        return {"by": by["id"], "group": group, "responses": max(round(size), 0)}

    def figures(question: dict[str, Any]) -> Iterator[dict[str, Any]]:
        own = about[question["id"]]
        in_group = {"method": "raking" if own["method"] == "raking" else "ratio"}
        yield from (own | row for row in _estimates(question, own["method"]))
        for group, estimates in question.get("groups", {}).items():
            yield from (own | row | within(group) | in_group for row in _estimates(estimates, ""))

    for question in (*document["questions"], *by["questions"]):
        yield from figures(question)
    for group, share in by["groups"].items():
        own = about[by["id"]]
        method = "raking" if own["method"] == "raking" else "unbiased"
        yield own | {"statistic": "group share", "option": group, "method": method, **share}
    for question in document.get("compare", {}).get("questions", ()):
        change = {"compared_with": document["compare"]["survey"]}
        for row in figures(question):
            yield row | change | {"statistic": f"change in {row['statistic']}"}


def _estimates(found: dict[str, Any], method: str) -> Iterator[dict[str, Any]]:
    """`method` is the question's, which is that of its shares of everyone or its number's mean."""
    is_raked = method == "raking"
    ratio, unbiased = ({} if is_raked else {"method": each} for each in ("ratio", "unbiased"))
    if "mean" in found:
        yield {"statistic": "mean", **found["mean"]} | (ratio if "stated" in found else {})
    if "median" in found:
        yield {"statistic": "median", **found["median"]} | _FROM_DISTRIBUTION
    for side, quartile in found.get("quartiles", {}).items():
        yield {"statistic": f"{side} quartile", **quartile} | _FROM_DISTRIBUTION
    for option, share in found.get("shares", {}).items():
        yield {"statistic": "share", "option": option, **share}
    if "stated" in found:
        yield {"statistic": "stated", **found["stated"]} | unbiased
    for option, share in found.get("among_stated", {}).get("shares", {}).items():
        yield {"statistic": "share among stated", "option": option, **share} | ratio
    for bin_ in found.get("histogram", ()):
        yield {"statistic": "histogram", **bin_} | _FROM_DISTRIBUTION


def _csv(rows: Iterable[dict[str, Any]]) -> bytes:
    text = io.StringIO()
    # All text is quoted, so that a spreadsheet which splits at semicolons starts no cell inside it.
    writer = csv.DictWriter(text, _COLUMNS, extrasaction="ignore", quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    writer.writerows({key: _cell(value) for key, value in row.items()} for row in rows)
    return spreadsheet_bytes(text.getvalue())


def _cell(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    return spreadsheet_cell(printable(value)) if isinstance(value, str) else value
