"""CSV and its relatives, in whichever encoding and with whichever separator."""

import codecs
import contextlib
import csv
import functools
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import cast

from vdp_chain.crypto.status_list import CAPACITY
from vdp_chain.errors import VdpError
from vdp_chain.roster.cells import Cell, Row, Sheet, invalid_roster
from vdp_chain.storage.files import MIB, decode_text

#: An issuer has no more serials than this.
MAX_LINES = CAPACITY
MAX_LINE_LENGTH = 1_000_000

_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
#: What spreadsheets save when they don't save Unicode. With nothing to go by, the first.
_CODE_PAGES = (
    "cp1252", "mac_roman", "cp850", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256",
    "cp1257", "cp932", "gb18030", "cp949", "cp950",
)  # fmt: skip
_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_CONTROLS = re.compile(rb"[\x01-\x08\x0e-\x19]")
_SAMPLE_BYTES = 1000
_SPACE_AFTER_QUOTE = re.compile(r'" +')


def delimited_sheets(content: bytes, source: str, words: Iterable[str]) -> list[Sheet]:
    """`words` are those that the file is expected to hold. They tell code pages apart."""
    encoding, content = _as_utf8(content, words)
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
            f"{encoding} text, separated by {name}",
            functools.partial(_rows, content, separator, source),
            separator,
        )
        for separator, name in _SEPARATORS.items()
    ]


def _as_utf8(content: bytes, words: Iterable[str]) -> tuple[str, bytes]:
    if content.startswith(_WIDE_MARKS) or b"\0\0" in (content[0:4:2], content[1:4:2]):
        return "Unicode", decode_text(content).encode()
    with contextlib.suppress(UnicodeDecodeError):
        content.decode()
        # Files that were joined together keep a byte-order mark at each seam.
        return "UTF-8", content.replace(codecs.BOM_UTF8, b"")

    telling = [unicodedata.normalize("NFC", w).casefold() for w in words if not w.isascii()]

    def matches(code_page: str) -> int:
        sample = content[:MIB].decode(code_page, errors="replace").casefold()
        return sum(word in sample for word in telling)

    best = max(_CODE_PAGES, key=matches) if telling else _CODE_PAGES[0]
    if best != _CODE_PAGES[0]:
        return best, content.decode(best, errors="replace").encode()
    # Line by line, for rows from an older program get pasted into a UTF-8 file.
    lines = io.BytesIO(content.replace(codecs.BOM_UTF8, b""))
    return best, b"".join(line if line.isascii() else _line_as_utf8(line, best) for line in lines)


def _line_as_utf8(line: bytes, code_page: str) -> bytes:
    try:
        return line.decode().encode()
    except UnicodeDecodeError:
        return line.decode(code_page, errors="replace").encode()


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
