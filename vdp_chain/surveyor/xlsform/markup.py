"""A label's Markdown and HTML as plain text that means the same, which is all that wallets show."""

import re

_SUPERSCRIPTS = dict(zip("0123456789+-−=()n", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾ⁿ", strict=True))
_SUBSCRIPTS = dict(zip("0123456789+-−=()", "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎", strict=True))
#: These read the same on the line, as in "1st" and "2e".
_ORDINAL_ENDINGS = {"st", "nd", "rd", "th", "er", "re", "ère", "e", "ème", "o", "a", "º", "ª"}

_RAISED_OR_LOWERED = re.compile(r"(?i)<(sup|sub)(?: [^<>]*)?>([^<>]*)</\1>")
_LINKS = (
    (r"""(?i)<a\s[^<>]*?href\s*=\s*["']([^"'<>\s]+)["'][^<>]*>([^<>]*)</a>""", r"\2 (\1)"),
    (r"\[([^\[\]]+)\]\((\w+:[^()\s]+)\)", r"\1 (\2)"),
)
_TAGS = (
    (r"(?i)</?(br|p|div|li|ul|ol|h[1-6])( [^<>]*)?/?>", " "),
    (r"(?i)</?(span|b|i|u|em|strong|font|big|small|center)( [^<>]*)?>", ""),
)
_MARKDOWN = (
    (r"(?m)^#{1,6}(?: +|(?=[A-Z]))(?!of )", ""),
    (r"(?<![\w\\*])(\*{1,3})(?=\S)([^*\n]+)(?<![\s\\])\1", r"\2"),
    # ODK makes bold of what is between double stars, wherever the spaces fall.
    (r"(?<![\\*])\*\*([^*\n]+)(?<!\\)\*\*(?!\*)", r"\1"),
    (r"(?<![\w\\])(_{1,2})(?=\S)([^_\n]+)(?<![\s\\])\1(?!\w)", r"\2"),
    (r"\\([*_#\\])", r"\1"),
)
#: An address, less any stars or punctuation that follow it.
_ADDRESS = re.compile(r"\b(?:https?://|www\.)[^\s()<>*]*[^\s()<>*.,]")
#: No workbook can hold this character, so it can mark where an address was taken out.
_GAP = "\0"


def without_markup(written: str) -> str:
    """Strip a text's Markdown and HTML, keeping its links' addresses and its exponents."""
    text = _RAISED_OR_LOWERED.sub(_on_the_line, _replaced(written.replace(_GAP, ""), _TAGS))
    text = _replaced(text, _LINKS)
    # An address's underscores aren't emphasis.
    addresses = iter(_ADDRESS.findall(text))
    text = _replaced(_ADDRESS.sub(_GAP, text), _MARKDOWN)
    return re.sub(_GAP, lambda _: next(addresses), text)


def _replaced(text: str, rules: tuple[tuple[str, str], ...]) -> str:
    for pattern, plain in rules:
        text = re.sub(pattern, plain, text)
    return text


def _on_the_line(tag: re.Match[str]) -> str:
    """Keep an exponent or an index apart from its number: 10³, and never 103."""
    is_raised, text = tag[1].lower() == "sup", tag[2].strip()
    characters = _SUPERSCRIPTS if is_raised else _SUBSCRIPTS
    if set(text) <= characters.keys():
        return "".join(map(characters.__getitem__, text))
    if is_raised and text in _ORDINAL_ENDINGS:
        return text
    return f"^({text})" if is_raised else f"({text})"
