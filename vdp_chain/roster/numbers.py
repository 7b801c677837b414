"""Numbers as people write them, with either decimal mark and any grouping."""

import re
import unicodedata
from decimal import Decimal

from vdp_chain.text import quoted

MARKS = (".", ",")

_LONGEST = 100
_LOOKALIKES = str.maketrans(
    "−–’\N{ARABIC DECIMAL SEPARATOR}\N{ARABIC THOUSANDS SEPARATOR}", "--'.'"
)


def _pattern(mark: str) -> re.Pattern[str]:
    # Groups of two are India's lakhs and crores.
    separators = re.escape(".,".replace(mark, "") + " '_")
    grouped = rf"[1-9][0-9]{{0,2}}(?P<by>[{separators}])(?:[0-9]{{2,3}}(?P=by))*[0-9]{{3}}"
    return re.compile(
        rf"(?P<sign>[+-]?) ?(?P<whole>[0-9]*|{grouped})"
        rf"(?:{re.escape(mark)}(?P<fraction>[0-9]*))?(?P<power>e[+-]?[0-9]{{1,3}})?"
    )


_PATTERNS = {mark: _pattern(mark) for mark in MARKS}


def read_number(cell: str) -> dict[str, Decimal]:
    """The cell's value under each decimal mark that it could have been written with."""
    if len(cell) <= _LONGEST and cell.isascii() and cell.isdecimal():
        return dict.fromkeys(MARKS, Decimal(cell))
    text = _plain(cell) if len(cell) <= _LONGEST else ""
    readings = {}
    for mark, pattern in _PATTERNS.items():
        match = pattern.fullmatch(text)
        if match and (match["whole"] or match["fraction"]):
            whole = re.sub(r"[^0-9]", "", match["whole"]) or "0"
            fraction = f".{match['fraction']}" if match["fraction"] else ""
            readings[mark] = Decimal(f"{match['sign']}{whole}{fraction}{match['power'] or ''}")
    if not readings:
        raise ValueError(f"{quoted(cell)} isn't a number.")
    return readings


def _plain(cell: str) -> str:
    """Rewrite a number in ASCII, with no currency sign, and an accountant's negative as usual."""
    text = "".join(map(_plain_character, cell)).translate(_LOOKALIKES).lower().lstrip("'").strip()
    if negative := re.fullmatch(r"\((.*)\)|(.*[0-9])-", text):
        return "-" + (negative[1] or negative[2] or "").strip()
    return text


def _plain_character(character: str) -> str:
    category = unicodedata.category(character)
    if category == "Nd":
        return str(unicodedata.decimal(character))
    if category in {"Sc", "Cf"}:
        return ""
    # Normalising would turn 10² into 102.
    return character if category == "No" else unicodedata.normalize("NFKC", character)
