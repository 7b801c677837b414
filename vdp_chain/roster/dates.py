"""Dates as people write them, in any order of day, month and year."""

import contextlib
import functools
import re
import unicodedata
from datetime import UTC, date, datetime, timedelta

from vdp_chain.text import folded, quoted

DAY_FIRST, MONTH_FIRST = "day first", "month first"
#: The formats for a count of days, and the day that each counts from.
SERIAL_FORMATS = {"excel": date(1899, 12, 30), "excel-1904": date(1904, 1, 1)}

# English, German, French, Spanish, Italian, Portuguese and Dutch, without accents.
_MONTHS = (
    "january januar janner janvier enero gennaio janeiro januari",
    "february februar fevrier febrero febbraio fevereiro februari",
    "march marz mrz mars marzo marco maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august aout agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dicembre dezembro",
)
_TIME_OF_DAY = re.compile(
    r"(t|,? |,? at )\d{1,2}:\d{2}(:\d{2}([.,]\d+)?)? ?([ap]\.?m\.?)? ?(z|utc|gmt)? ?([+-]\d{2}(:?\d{2})?)?$"
)
_FILLERS = re.compile(
    r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th|er)\b|\b(of|the|de)\b"
)
_PLAUSIBLE_YEARS = range(1800, 2200)
_LONGEST = 100
# Excel counts a 29 February 1900 that never was, so its days before that are off by one.
_FIRST_SOUND_SERIAL = 61


def read_date(cell: str, spelled_as: str | None) -> dict[str, date]:
    """The cell's date under each order of day and month that it could have been written in."""
    text = _TIME_OF_DAY.sub("", folded(cell[:_LONGEST])).lstrip("'")
    if spelled_as is None:
        return _detected(cell, text)
    with contextlib.suppress(ValueError, OverflowError, re.error):
        return dict.fromkeys((DAY_FIRST, MONTH_FIRST), _formatted(cell, text, spelled_as))
    # A spelling that leaves no doubt needs no format.
    if re.match(r"[0-9]{4}-", text) or any(map(_month_named, _parts(text))):
        return _detected(cell, text)
    raise ValueError(f"{quoted(cell)} isn't a date in the schema's format, {quoted(spelled_as)}.")


def _detected(cell: str, text: str) -> dict[str, date]:
    if re.fullmatch(r"[0-9]{8}", text) and int(text[:4]) in _PLAUSIBLE_YEARS:
        text = f"{text[:4]}-{text[4:6]}-{text[6:]}"
    parts = _parts(text)
    readings = {}
    for order, (year, month, day) in _arrangements(parts).items():
        with contextlib.suppress(ValueError, OverflowError):
            readings[order] = date(int(year), int(month), int(day))
    if readings:
        return readings
    if re.fullmatch(r"[0-9]{5}([.,][0-9]*)?", text):
        hint = 'If it is a spreadsheet\'s count of days, set format = "excel" in the schema.'
    elif len(parts) == 3 and all(len(part) <= 2 or part.isalpha() for part in parts):
        hint = 'For years of two digits, set format in the schema, such as "DD/MM/YY".'
    else:
        hint = "If it is one in another spelling, set format in the schema."
    raise ValueError(f"{quoted(cell)} isn't a date with a four-digit year. {hint}")


def _parts(text: str) -> list[str]:
    letters = (c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return re.findall(r"[0-9]+|[a-z]+", _FILLERS.sub("", "".join(letters)))


def _arrangements(parts: list[str]) -> dict[str, tuple[str, str | int, str]]:
    if len(parts) != 3:
        return {}
    for position, part in enumerate(parts):
        if month := _month_named(part):
            day, year = sorted(parts[:position] + parts[position + 1 :], key=len)
            orders = (DAY_FIRST, MONTH_FIRST) if len(year) == 4 else ()
            return dict.fromkeys(orders, (year, month, day))
    first, second, third = parts
    if len(first) == 4:
        return dict.fromkeys((DAY_FIRST, MONTH_FIRST), (first, second, third))
    if len(third) == 4:
        return {DAY_FIRST: (third, second, first), MONTH_FIRST: (third, first, second)}
    return {}


@functools.lru_cache(maxsize=4096)
def _month_named(word: str) -> int | None:
    months = [
        number
        for number, names in enumerate(_MONTHS, 1)
        if any(name.startswith(word) for name in names.split())
    ]
    return months[0] if len(word) >= 3 and len(months) == 1 else None


def _formatted(cell: str, text: str, spelled_as: str) -> date:
    layout = spelled_as.strip().lower()
    if layout in SERIAL_FORMATS:
        days = int(re.sub(r"[.,][0-9]*$", "", text))
        if days < (_FIRST_SOUND_SERIAL if layout == "excel" else 0):
            raise ValueError
        return SERIAL_FORMATS[layout] + timedelta(days)
    if "%" in layout:
        found = datetime.strptime(cell, spelled_as).date()  # noqa: DTZ007 - a date has no zone
        return _latest(found.year % 100, found.month, found.day) if "%y" in spelled_as else found

    tokens = re.findall(r"y+|m+|d+", layout)
    parts = _parts(text)
    if len(parts) == 1 and len(text) == len(layout) and layout.isalpha():
        parts = [text[layout.index(token) :][: len(token)] for token in tokens]
    fields = {token[0]: part for token, part in zip(tokens, parts, strict=True)}
    if len(fields) != 3:
        raise ValueError
    year, month, day = fields["y"], _month_named(fields["m"]) or int(fields["m"]), int(fields["d"])
    if len(year) == 2 and "yy" in tokens:
        return _latest(int(year), month, day)
    if len(year) != 4:
        raise ValueError
    return date(int(year), month, day)


def _latest(year: int, month: int, day: int) -> date:
    """The last such day that isn't in the future, as suits a birth or a joining."""
    today = datetime.now(UTC).date()
    year += today.year // 100 * 100
    is_future = (year, month, day) > (today.year, today.month, today.day)
    return date(year - 100 * is_future, month, day)
