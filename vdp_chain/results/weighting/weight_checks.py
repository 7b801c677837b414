"""Checks that one question's rows in a weights file count everyone, and nobody twice."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from vdp_chain.protocol.questions.grouping import Buckets, Span
from vdp_chain.text import first_few, quoted

_MOST_NAMED = 8
#: Shares are taken to be rounded to a whole percentage point, or more finely.
_COARSEST_ROUNDING = Decimal("0.01")
#: A spreadsheet's own arithmetic leaves a sum of exact shares this far from 1.
_LEAST_SLACK = Decimal("1e-6")


class Extent(NamedTuple):
    """Whom a row counts. With neither `span` nor `codes`, that is everyone in its buckets."""

    option: str
    buckets: Buckets
    #: The least and greatest number that it names.
    span: Span | None = None
    #: The first and last of its attribute's codes that it stands for.
    codes: tuple[int, int] | None = None


def why_counted_twice(extents: Sequence[Extent]) -> str | None:
    """Name two rows that share a value, or give None.

    Two bands may share a bucket, and count as one.
    """
    if (pair := next(_overlaps(extents), None)) is None:
        return None
    first, second = map(quoted, pair)
    return (
        f"{first} and {second} overlap, so some people are counted twice. "
        "Remove one, or move a band's end."
    )


def why_not_a_whole(options: Mapping[str, float], *, are_percentages: bool) -> str | None:
    """Say how percentages miss 100, or shares miss 1, by more than rounding allows; or give None."""
    counts = [Decimal(str(each)).normalize() for each in options.values()]
    # People come whole, so counts that are all at most 1, and not all whole, are shares.
    if not are_percentages and (max(counts) > 1 or all(each % 1 == 0 for each in counts)):
        return None
    whole, sign = (100, "%") if are_percentages else (1, "")
    last_place = min(Decimal(10) ** int(each.as_tuple().exponent) for each in counts)
    slack = len(counts) * min(last_place, whole * _COARSEST_ROUNDING) / 2
    total = sum(counts, Decimal(0))
    if abs(total - whole) <= max(slack, whole * _LEAST_SLACK):
        return None
    named = [f"{quoted(option)} ({count:g}{sign})" for option, count in options.items()]
    return (
        f"{first_few(named, _MOST_NAMED)} add up to {float(total):g}{sign}, not {whole}{sign}. "
        "Add the row that is missing, correct the one that is wrong, or give counts of people."
    )


def _overlaps(extents: Sequence[Extent]) -> Iterator[tuple[str, str]]:
    yield from _neighbours_that_meet([(each.span, each.option) for each in extents if each.span])
    # A number beyond its attribute's range gets the nearest code, so spans are compared if they can be.
    if any(each.codes and not each.span for each in extents):
        yield from _neighbours_that_meet([(x.codes, x.option) for x in extents if x.codes])
    whole = [each for each in extents if not (each.span or each.codes)]
    owners = {bucket: each.option for each in whole for bucket in each.buckets}
    for each in extents:
        others = (owners.get(bucket, each.option) for bucket in sorted(each.buckets))
        yield from ((other, each.option) for other in others if other != each.option)


def _neighbours_that_meet(
    ranges: Sequence[tuple[Span | tuple[int, int], str]],
) -> Iterator[tuple[str, str]]:
    """Find the neighbours in order that overlap. If any two ranges overlap, then two such do."""
    for ((_, end), option), ((start, _), other) in itertools.pairwise(sorted(ranges)):
        if start <= end:
            yield option, other
