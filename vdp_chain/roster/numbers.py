"""Numbers as people write them, with either decimal mark and any grouping."""

import re
import unicodedata
from decimal import Decimal

from vdp_chain.text import quoted

_MARKS = ".,"


def read_number(cell: str) -> dict[str, Decimal]:
    """The cell's value under each decimal mark that it could have been written with."""
    text = unicodedata.normalize("NFKC", cell).replace("−", "-").replace("’", "'").lower()
    text = text.lstrip("'").strip()
    readings = {}
    for mark in _MARKS:
        grouping = re.escape(_MARKS.replace(mark, "") + " '_")
        whole = rf"[0-9]*|[1-9][0-9]{{0,2}}(?:[{grouping}][0-9]{{2,3}})*[{grouping}][0-9]{{3}}"
        pattern = rf"([+-]?)({whole})(?:{re.escape(mark)}([0-9]*))?(e[+-]?[0-9]{{1,3}})?"
        match = re.fullmatch(pattern, text) if len(text) <= 100 else None
        if match and (match[2] or match[3]):
            digits = re.sub(r"[^0-9]", "", match[2])
            readings[mark] = Decimal(f"{match[1]}{digits or 0}.{match[3] or 0}{match[4] or ''}")
    if not readings:
        raise ValueError(f"{quoted(cell)} isn't a number.")
    return readings
