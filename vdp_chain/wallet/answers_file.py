"""Reads one holder's own answers from TOML or JSON. No error quotes the file."""

import json
from decimal import Decimal
from typing import Any

from vdp_chain.errors import VdpError
from vdp_chain.storage.documents import parse_toml
from vdp_chain.storage.files import MIB, PathLike, read_text
from vdp_chain.text import quoted


def read_answers(path: PathLike) -> dict[str, Any]:
    """Read a file of answers by question id, as `Wallet.answer` takes them."""
    text = read_text(path, "answers file", MIB)
    # No TOML starts with a brace.
    if not text.lstrip().startswith("{"):
        return parse_toml(text, path, "answers", may_quote=False)

    def once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for name, answer in pairs:
            if name in found:
                raise VdpError("invalid-answers", f"{path} answers {quoted(name)} twice.")
            found[name] = answer
        return found

    try:
        return dict(json.loads(text, parse_float=Decimal, object_pairs_hook=once_each))
    except (ValueError, ArithmeticError, RecursionError) as error:
        place = f", at line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise VdpError("invalid-answers", f"{path} isn't valid JSON{place}.") from None
