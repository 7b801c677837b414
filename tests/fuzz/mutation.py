"""Changes good samples at random: mostly by their structure, so that the changes get past the
parser, and sometimes byte by byte."""

import copy
import csv
import io
import json
import re
import zipfile
from dataclasses import dataclass
from datetime import date

from vdp_chain.crypto.field import SCALAR_ORDER


@dataclass(frozen=True)
class Raw:
    """A value that is written out exactly so, whether or not the format allows it."""

    text: str


INTEGERS = (
    *(0, 1, -1, 2, 3, 9, 16, 127, 128, 129, 1000, 9999, 10_000, 20_230_231, 99_991_231, 10**15),
    *(2**bits + offset for bits in (23, 24, 31, 32, 40, 63, 64, 128, 256) for offset in (-1, 0)),
    *(SCALAR_ORDER - 1, SCALAR_ORDER, -(2**63) - 1, 10**400),
)
NUMERALS = (
    *("0.5", "-0.0", "0.1", "1e-9", "1e-30", "1e15", "-1e15", "1e308", "1e999", "1e-999"),
    *("1e999999999", "1e-999999999", "0e999999999", "0e-999999999", "1e9999999999999999999"),
    *("0." + "3" * 60, "1." + "0" * 2000, "999999999999999.999999999", "9" * 5000),
    *("nan", "NaN", "sNaN", "inf", "-Infinity", "0x10", "1_000"),
)
MOMENTS = (
    *("0001-01-01", "9999-12-31", "2024-02-29", "2023-02-29", "1970-01-01T00:00:00Z", "12:00:00"),
    *("0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", "2030-06-01T18:00:00"),
)
TEXTS = (
    *("", " ", "\0", "\n", "\r", "\t", '"', "'", "\\", "\ufeff", "\u200b", "\u202e", "\x1b[2J"),
    *("\ud800", "\udfff", "\U0010ffff", "ß", "İ", "\ufdfa" * 40, "e\u0301", "²", "٣", "½", "😀"),
    *("<script>", "{{7*7}}", "{0}", "%s", "%", "=1+1", '="007"', "#N/A", "# ", "../..", "<number>"),
    *("1,234", "1.234,5", "(5)", "5-", "€5", "-", ".", ",", "e", "1e", "31/02/2020", "1 Jan 20"),
    *("yes", "true", "null", "id", "type", "version", "format", "total", "not stated"),
    *("0h", "1000y", "0.000000001h", "1 wei", "0 gwei", "9" * 60 + " ether", "0x" + "00" * 20),
    *("a" * 65, "a" * 5000, "1" * 101, "ab" * 100),
)
#: Keys and values that a sample needn't have, but that mean something to one of the readers.
KEYS = (
    *("min", "max", "step", "decimals", "epsilon", "margin", "at_least", "at_most", "is", "equals"),
    *("id", "as_of", "missing", "mechanism", "repeat", "token", "optional", "default", "map"),
    *("column", "format", "missing_values", "decimal_mark", "options", "version", "response"),
    *("type", "show_if", "question", "among", "groups", "hint", "section", "batch_wait"),
)
WORDS = (
    *("number", "date", "choice", "yes-no", "laplace", "bucket", "same-answer", "excel"),
    *("excel-1904", "DD/MM/YY", "yyyymmdd", "dd/dd/mm", "%d/%m/%y", "%Y%Y", "%G", "%j", "%z"),
    *("scale", "multiple", "points", "days", "none", "30m", "under 18", "65+", "5-1", "-9 to 9"),
)
ENCODINGS = ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "cp932")
_SYNTAX = (*(bytes([byte]) for byte in b"\0\n\r\"',;[]{}=<>&\\\xff\xc3"), b"[" * 3000)


def any_text(rng):
    return str(rng.choice(rng.choice((TEXTS, TEXTS, WORDS, NUMERALS, MOMENTS, INTEGERS))))


def any_value(rng):
    return rng.choice(
        (
            *(any_text(rng), any_text(rng), rng.choice(INTEGERS), rng.randrange(200)),
            *(Raw(rng.choice(NUMERALS)), Raw(rng.choice(MOMENTS)), rng.random() < 0.5),
            rng.choice((None, [], {}, [[]], [any_text(rng)], {any_text(rng): any_text(rng)})),
        )
    )


def changed_text(rng, text):
    at = rng.randrange(len(text) + 1)
    return rng.choice(
        (any_text(rng), text[:at] + rng.choice(TEXTS) + text[at:], text[:at], text.swapcase())
    )


def similar_value(rng, value):
    """Of the same type, and so likely to pass the first checks."""
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return rng.choice((value + 1, value - 1, rng.choice(INTEGERS), Raw(rng.choice(NUMERALS))))
    if isinstance(value, float):
        return rng.choice((value * 2, rng.uniform(0, 10), Raw(rng.choice(NUMERALS))))
    if isinstance(value, date):
        return Raw(rng.choice(MOMENTS))
    if not isinstance(value, str):
        return any_value(rng)
    if re.fullmatch(r"[0-9]{1,78}", value):
        return str(rng.choice((int(value) + 1, int(value) // 2, rng.choice(INTEGERS))))
    if re.fullmatch(r"[0-9.]+", value):
        return rng.choice(NUMERALS)
    if re.fullmatch(r"\d{4}-\d\d-\d\d", value):
        return rng.choice(MOMENTS)
    return changed_text(rng, value)


def _places(tree):
    for key in tree if isinstance(tree, dict) else range(len(tree)):
        yield tree, key
        if isinstance(tree[key], dict | list):
            yield from _places(tree[key])


def changed_tree(rng, tree):
    """A copy of nested dicts and lists, with one to three changes."""
    tree = copy.deepcopy(tree)
    for _ in range(rng.choice((1, 1, 1, 2, 3))):
        if not (places := list(_places(tree))):
            break
        (parent, key), (donor, donor_key) = rng.choice(places), rng.choice(places)
        match rng.randrange(12):
            case 0:
                del parent[key]
            case 1:
                parent[key] = any_value(rng)
            case 2:
                parent[key] = copy.deepcopy(donor[donor_key])
            case 3 | 4 if isinstance(parent, dict):
                parent[rng.choice(KEYS)] = rng.choice((any_value(rng), rng.choice(WORDS)))
            case 5 if isinstance(parent, dict):
                parent[changed_text(rng, key)] = rng.choice((parent.pop, parent.get))(key)
            case 6 if isinstance(parent, dict):
                parent[key] = parent.pop(key)
            case 3:
                parent += [copy.deepcopy(parent[key]) for _ in range(rng.choice((1, 1, 20)))]
            case 4:
                rng.shuffle(parent)
            case _:
                parent[key] = similar_value(rng, parent[key])
    return tree


def changed_bytes(rng, content):
    start = rng.randrange(len(content) + 1)
    before, after = content[:start], content[start + rng.choice((0, 1, 1, 4, 40)) :]
    match rng.randrange(6):
        case 0:
            return before
        case 1:
            return before + rng.choice(_SYNTAX) + after
        case 2:
            return before + rng.randbytes(rng.choice((0, 1, 4))) + after
        case 3:
            return before + content[rng.randrange(len(content) + 1) :][:200] + after
        case 4:
            return before + _encoded(any_text(rng)) + after
        case _:
            recoded = content.decode(errors="replace").encode(rng.choice(ENCODINGS), "replace")
            return recoded[: rng.choice((None, None, -1))]


def _encoded(text):
    return text.encode(errors="surrogatepass")


def _sometimes_by_bytes(rng, content):
    return changed_bytes(rng, content) if rng.random() < 0.15 else content


def _spelt(value, equals):
    """JSON with ":" between a key and its value, and inline TOML with "="."""
    if isinstance(value, dict):
        pairs = (_spelt(key, equals) + equals + _spelt(each, equals) for key, each in value.items())
        return "{" + ",".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ",".join(_spelt(each, equals) for each in value) + "]"
    if isinstance(value, Raw):
        return value.text
    if isinstance(value, date):
        return value.isoformat()
    # Only JSON can spell half of a surrogate pair, and only as an escape.
    return json.dumps(value, ensure_ascii=equals == ":")


def json_bytes(tree):
    return _spelt(tree, ":").encode()


def changed_json(rng, tree):
    return _sometimes_by_bytes(rng, json_bytes(changed_tree(rng, tree)))


def changed_toml(rng, tree):
    pairs = changed_tree(rng, tree).items()
    lines = (f"{_spelt(key, '=')} = {_spelt(value, '=')}\n" for key, value in pairs)
    return _sometimes_by_bytes(rng, _encoded("".join(lines)))


def changed_rows(rng, rows):
    rows = [list(row) for row in rows]
    for _ in range(rng.choice((1, 1, 2, 4))):
        row = rng.choice(rows)
        at = rng.randrange(len(row))
        match rng.randrange(10):
            case 0:
                rows.insert(rng.randrange(len(rows) + 1), rng.choice(([any_text(rng)], row[:])))
            case 1:
                row.insert(at, any_text(rng))
            case 2:
                del row[max(at, 1) :]
            case 3:
                text = any_text(rng)
                for each in rows[1:]:
                    each[at : at + 1] = [text]
            case _:
                row[at] = changed_text(rng, str(row[at]))
    return rows


def changed_csv(rng, rows):
    text = io.StringIO()
    csv.writer(
        text,
        delimiter=rng.choice(",;\t|"),
        lineterminator=rng.choice(("\n", "\r\n", "\r")),
        quoting=rng.choice((csv.QUOTE_MINIMAL, csv.QUOTE_ALL)),
    ).writerows(changed_rows(rng, rows))
    content = _encoded(text.getvalue())
    return changed_bytes(rng, content) if rng.random() < 0.4 else content


_XML_VALUE = re.compile(rb'(?<=>)[^<]+(?=<)|(?<==")[^"]*(?=")')
_XML_ELEMENT = re.compile(rb"<(c|row|si|xf|sheet|v)\b[^>]*?(/>|>.*?</\1>)")
_CELL_WORDS = (
    *("n", "s", "b", "d", "e", "str", "inlineStr", "hidden", "0000", "yyyy-mm-dd", "[h]:mm"),
    *("A1", "XFD1", "ZZZ2", "A1048576", "A99999999999", "A1:ZZZ9999999"),
)


def changed_workbook(rng, content):
    """One part of an xlsx file is changed, and the archive is sound again; or the archive isn't."""
    if rng.random() < 0.1:
        return changed_bytes(rng, content)
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    name = rng.choice([*parts, *["xl/worksheets/sheet1.xml"] * 2 * len(parts)])
    for _ in range(rng.choice((1, 1, 2))):
        parts[name] = _changed_xml(rng, parts[name])
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, part in parts.items():
            archive.writestr(zipfile.ZipInfo(name), part)
    return packed.getvalue()


def _changed_xml(rng, xml):
    pattern = rng.choice((_XML_VALUE, _XML_VALUE, _XML_VALUE, _XML_ELEMENT))
    found = list(pattern.finditer(xml))
    if not found or rng.random() < 0.1:
        return changed_bytes(rng, xml)
    match = rng.choice(found)
    if pattern is _XML_ELEMENT:
        new = rng.choice((b"", match[0] * 2, rng.choice(found)[0]))
    else:
        new = _encoded(rng.choice((any_text(rng), any_text(rng), rng.choice(_CELL_WORDS))))
    return xml[: match.start()] + new + xml[match.end() :]
