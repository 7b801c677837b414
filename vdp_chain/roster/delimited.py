"""CSV and its relatives, in whichever encoding and with whichever separator."""

import csv
import functools
import io
import re
from collections.abc import Iterator
from typing import cast

from vdp_chain.crypto.status_list import CAPACITY
from vdp_chain.errors import VdpError
from vdp_chain.roster.cells import Cell, Row, Sheet, invalid_roster
from vdp_chain.storage.files import decode_text

#: An issuer has no more serials than this.
MAX_LINES = CAPACITY
MAX_LINE_LENGTH = 1_000_000

_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
_CONTROLS = re.compile(rb"[\x01-\x08\x0e-\x19]")
_SAMPLE_BYTES = 1000
_SPACE_AFTER_QUOTE = re.compile(r'" +')


def delimited_sheets(content: bytes, source: str, code_page: str | None) -> list[Sheet]:
    """Decode a text file, and give one view of it for each separator that it might have."""
    text, encoding = decode_text(content, code_page)
    # Files that were joined together keep a byte-order mark at each seam.
    content = text.replace("\ufeff", "").encode(errors="replace")
    is_unicode = encoding.startswith("utf")
    if len(_CONTROLS.findall(content[:_SAMPLE_BYTES])) > _SAMPLE_BYTES // 100:
        raise invalid_roster(f"{source} is neither text nor a workbook. Save it as CSV or xlsx.")
    # Fixed-width exports pad with NULs, and DOS ends a file with Ctrl-Z.
    content = content.replace(b"\0", b"").rstrip(b"\x1a").replace(b"\r\r\n", b"\n")
    if max(content.count(b"\n"), content.count(b"\r")) > MAX_LINES:
        raise VdpError(
            "file-too-large", f"{source} is too long: a roster has at most {MAX_LINES:,} lines."
        )
    return [
        Sheet(
            f"{encoding.upper() if is_unicode else encoding} text, separated by {name}",
            functools.partial(_rows, content, separator, source),
            separator,
            is_unicode,
        )
        for separator, name in _SEPARATORS.items()
    ]


def _rows(content: bytes, separator: str, source: str) -> Iterator[Row]:
    consumed: list[str] = []
    number = 1

    def lines() -> Iterator[str]:
        text = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", newline=None)
        while line := text.readline(MAX_LINE_LENGTH):
            if len(line) == MAX_LINE_LENGTH:
                raise invalid_roster(
                    f"{source}, row {number}: it has {len(line):,} characters or more."
                )
            consumed.append(line)
            yield line

    try:
        for cells in csv.reader(lines(), delimiter=separator, skipinitialspace=True):
            if len(consumed) > 1:
                # A quote that is never closed swallows the people below it without a sound.
                tight = (_SPACE_AFTER_QUOTE.sub('"', line) for line in consumed)
                next(csv.reader(tight, delimiter=separator, skipinitialspace=True, strict=True))
            yield number, cast(list[Cell], cells)
            number += 1
            consumed.clear()
    except csv.Error:
        raise invalid_roster(
            f"{source}, row {number}: a quote is never closed, or a cell has over "
            f"{csv.field_size_limit():,} characters."
        ) from None
