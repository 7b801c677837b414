"""The bounds and step of a number question, from a form's constraint or range."""

import itertools
import math
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import NamedTuple

from vdp_chain.privacy.mechanisms import MAX_BUCKETS
from vdp_chain.protocol.attributes import as_number
from vdp_chain.surveyor.xlsform import expressions
from vdp_chain.surveyor.xlsform.expressions import Expression, operands, split, token_of
from vdp_chain.surveyor.xlsform.remarks import UnaskableError
from vdp_chain.text import quoted

_MIRRORED = str.maketrans("<>", "><")
_FRACTIONS = tuple(map(Decimal, ("0.01", "0.02", "0.05", "0.1", "0.25", "0.5")))


class Grid(NamedTuple):
    least: Decimal
    most: Decimal
    step: Decimal
    #: How it differs from what the form takes.
    changes: list[str]
    #: Whether the form also takes codes, such as 999 for "don't know".
    has_codes: bool = False


class _Bound(NamedTuple):
    comparator: str
    value: Decimal


def constrained(constraint: str, name: str, *, is_whole: bool) -> Grid:
    parsed = expressions.parse(constraint)
    alternatives = list(split(parsed, "either")) if parsed else []
    spans = [each for each in alternatives if not _is_code(each, name)]
    bounds = [_bound(part, name) for part in split(spans[0], "both")] if len(spans) == 1 else []
    lower = [each for each in bounds if each and each.comparator in {">", ">="}]
    upper = [each for each in bounds if each and each.comparator in {"<", "<="}]
    if not (lower and upper):
        raise UnaskableError(
            "A number needs a least and a greatest value, to bound its noise. Give it a constraint "
            "such as . >= 0 and . <= 100"
        )

    changes = []
    if len(lower) + len(upper) < len(bounds):
        changes.append(f"Of its constraint, {quoted(constraint)}, only the fixed bounds are kept.")
    if has_codes := len(spans) < len(alternatives):
        changes.append(
            "The codes that its constraint allows would spoil a mean, so people skip it instead."
        )
    span = min(each.value for each in upper) - max(each.value for each in lower)
    unit = Decimal(1) if is_whole else _finest(span, _FRACTIONS)
    least = max(_inside(each, unit, is_whole=is_whole) for each in lower)
    most = min(_inside(each, unit, is_whole=is_whole) for each in upper)
    step = _finest(most - least, ()) if is_whole else unit
    if step != 1 or not is_whole:
        changes.append(_rounding(step))
    return Grid(least, most, step, changes, has_codes)


def ranged(parameters: Mapping[str, str]) -> Grid:
    try:
        start, end, written = (as_number(parameters[key]) for key in ("start", "end", "step"))
    except ValueError as error:
        raise UnaskableError(f"In its parameters, {error}") from None
    step = abs(written)
    steps = math.floor(abs(end - start) / step)
    least, most = sorted((start, start + (steps * step).copy_sign(end - start)))
    wider = step * _finest(Decimal(steps), ())
    return Grid(least, most, wider, [_rounding(wider)] * (wider != step))


def _is_code(alternative: Expression, name: str) -> bool:
    bound = _bound(alternative, name)
    return bound is not None and bound.comparator == "="


def _bound(comparison: Expression, name: str) -> _Bound | None:
    """If it compares the answer with a fixed number."""
    if comparison.data != "comparison":
        return None
    comparator, (left, right) = token_of(comparison), operands(comparison)
    if left.data in {"number", "string"}:
        left, right, comparator = right, left, comparator.translate(_MIRRORED)
    is_own = left.data == "itself" or (left.data == "answer" and token_of(left) == name)
    if not is_own or right.data not in {"number", "string"}:
        return None
    try:
        return _Bound(comparator, as_number(token_of(right)))
    except ValueError:
        return None


def _inside(bound: _Bound, unit: Decimal, *, is_whole: bool) -> Decimal:
    """The nearest value that the bound allows."""
    inwards = 1 if bound.comparator.startswith(">") else -1
    if is_whole and bound.value % 1:
        return Decimal(inwards * math.ceil(inwards * bound.value))
    return bound.value if bound.comparator.endswith("=") else bound.value + inwards * unit


def _finest(span: Decimal, fractions: tuple[Decimal, ...]) -> Decimal:
    return next(step for step in _steps(fractions) if span <= step * (MAX_BUCKETS - 1))


def _steps(fractions: tuple[Decimal, ...]) -> Iterator[Decimal]:
    yield from fractions
    for power in itertools.count():
        yield from (Decimal(digit * 10**power) for digit in (1, 2, 5))


def _rounding(step: Decimal) -> str:
    return f"It goes in steps of {step:f}, since a number has at most {MAX_BUCKETS} values."
