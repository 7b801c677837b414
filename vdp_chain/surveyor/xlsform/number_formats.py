"""A number as its cell's format shows it, so that a label of $2.50 isn't read as 2.5.

A workbook doesn't say which separators its author saw, so these are the English ones.
"""

import re
from decimal import ROUND_HALF_UP, Context, Decimal

from vdp_chain.roster.cells import StoredNumber

_TOKEN = re.compile(
    r"""
    "(?P<quoted>[^"]*)" | \\(?P<escaped>.) | \[\$(?P<currency>[^\]-]*)[^\]]*\]
    | (?P<padding>[_*].) | (?P<colour>\[[A-Za-z]+[0-9]*\])
    | (?P<digits>(?i:General)|@|[0#?]+(?:,[0#?]+)*(?:\.[0#?]*)?|\.[0#?]+)
    | (?P<unknown>[\[/,.]|[Ee][+-]) | (?P<sign>.)
    """,
    re.VERBOSE | re.DOTALL,
)
#: It holds every digit of the greatest number that a cell can, with all of a format's decimals.
_EXACT = Context(prec=1000, rounding=ROUND_HALF_UP)
_LONGEST_FORMAT = 255


def as_shown(cell: StoredNumber) -> str | None:
    """Format a number as its cell does. None for a fraction, an exponent or conditions."""
    number, number_format = cell.value, cell.number_format
    sections: list[list[re.Match[str]]] = [[]]
    for token in _TOKEN.finditer(number_format):
        if token["sign"] == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    # The sections are for positive numbers, negative ones, and zero.
    wanted = 1 if number < 0 else 2 if number == 0 else 0
    tokens = sections[wanted] if wanted < len(sections) else sections[0]
    if (
        not number.is_finite()
        or len(number_format) > _LONGEST_FORMAT
        or any(token["unknown"] for section in sections for token in section)
        or sum(bool(token["digits"]) for token in tokens) > 1
    ):
        return None
    minus = "-" if number < 0 and len(sections) == 1 else ""
    return minus + "".join(_text_of(token, abs(number)) for token in tokens).strip() or None


def _text_of(token: re.Match[str], size: Decimal) -> str:
    if token["digits"]:
        return _digits(size, token["digits"])
    return token["quoted"] or token["escaped"] or token["currency"] or token["sign"] or ""


def _digits(size: Decimal, pattern: str) -> str:
    """Write a number's size by a pattern of digits, such as #,##0.00.

    In a pattern, 0 is a digit that is always shown, and # or ? one that is shown if needed.
    """
    if pattern.lower() in {"general", "@"}:
        return f"{size.normalize():f}"
    before, _, after = pattern.partition(".")
    rounded = _EXACT.quantize(size, Decimal(1).scaleb(-len(after)))
    whole, _, fraction = f"{rounded:f}".partition(".")
    whole = whole.lstrip("0").zfill(before.count("0"))
    if "," in before:
        whole = re.sub(r"(?<=[0-9])(?=(?:[0-9]{3})+$)", ",", whole)
    fraction = fraction.rstrip("0").ljust(after.count("0"), "0")
    return f"{whole}.{fraction}" if fraction else whole
