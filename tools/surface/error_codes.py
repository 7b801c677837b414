"""Every code that a refusal can carry, read from the source."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path

import vdp_chain

_CODE = re.compile(r"[a-z]+(-[a-z]+)*")
#: What the variable in a code's f-string can be.
_VALUES = {"self._role": ("issuer", "relayer"), "what": ("config", "schema", "survey")}


def error_codes() -> Iterator[str]:
    codes: set[str] = set()
    for path in Path(vdp_chain.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if (code := _code_in(node)) is not None:
                codes.update(filter(_CODE.fullmatch, _spellings(code)))
    return (f"error {code}" for code in sorted(codes))


def _code_in(node: ast.AST) -> ast.expr | None:
    """The first argument of an error that also has a message, or what a `code` is set to."""
    match node:
        case ast.Call(func=function, args=[code, _, *_]):
            is_error = ast.unparse(function).endswith(("Error", "super().__init__"))
            return code if is_error else None
        case ast.Assign(targets=[ast.Name(id="code")], value=code):
            return code
    return None


def _spellings(code: ast.expr) -> list[str]:
    match code:
        case ast.Constant(value=str(text)):
            return [text]
        case ast.IfExp(body=one, orelse=other):
            return _spellings(one) + _spellings(other)
        case ast.FormattedValue(value=variable):
            return list(_VALUES[ast.unparse(variable)])
        case ast.JoinedStr(values=[start, end]) if " " not in ast.unparse(code):
            return [first + rest for first in _spellings(start) for rest in _spellings(end)]
    return []
