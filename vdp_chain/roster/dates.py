"""Dates as people write them, in any order of day, month and year."""

import contextlib
import re
from datetime import date, datetime

from vdp_chain.text import folded, quoted

_MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
_TIME_OF_DAY = re.compile(
    r"[t ]+\d{1,2}:\d{2}(:\d{2}(\.\d+)?)?\s*([ap]m)?\s*(z|utc|[+-]\d{2}:?\d{2})?$"
)
_FORMAT_TOKENS = (("YYYY", "%Y"), ("YY", "%y"), ("MM", "%m"), ("DD", "%d"))


def read_date(cell: str, spelled_as: str | None) -> dict[str, date]:
    """The cell's date under each order of day and month that it could have been written in."""
    if spelled_as is not None:
        return {"format": _with_format(cell, spelled_as)}

    text = _TIME_OF_DAY.sub("", folded(cell[:100]))
    if re.fullmatch(r"[0-9]{8}", text):
        text = f"{text[:4]}-{text[4:6]}-{text[6:]}"
    parts = re.findall(r"[0-9]+|[a-z]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text))
    readings = {}
    for order, (year, month, day) in _arrangements(parts).items():
        with contextlib.suppress(ValueError, OverflowError):
            readings[order] = date(int(year), int(month), int(day))
    if not readings:
        raise ValueError(
            f"{quoted(cell)} isn't a date with a four-digit year. If it is one in another "
            "spelling, set format in the schema."
        )
    return readings


def _arrangements(parts: list[str]) -> dict[str, tuple[str, str, str]]:
    if len(parts) != 3:
        return {}
    named = [
        (position, str(number))
        for position, part in enumerate(parts)
        for number, month in enumerate(_MONTHS, 1)
        if len(part) >= 3 and month.startswith(part)
    ]
    if named:
        position, month = named[0]
        day, year = sorted(parts[:position] + parts[position + 1 :], key=len)
        return (
            dict.fromkeys(("day first", "month first"), (year, month, day))
            if len(year) == 4
            else {}
        )
    first, second, third = parts
    if len(first) == 4:
        return dict.fromkeys(("day first", "month first"), (first, second, third))
    if len(third) == 4:
        return {"day first": (third, second, first), "month first": (third, first, second)}
    return {}


def _with_format(cell: str, spelled_as: str) -> date:
    pattern = spelled_as
    if "%" not in pattern:
        pattern = pattern.upper()
        for token, directive in _FORMAT_TOKENS:
            pattern = pattern.replace(token, directive)
    try:
        return datetime.strptime(cell, pattern).date()  # noqa: DTZ007 - a date has no zone
    except (ValueError, re.error):
        raise ValueError(f"{quoted(cell)} isn't a date in the format {spelled_as}.") from None
