"""The tables that a sealed survey opens: which group each response's labels put it in.

A label is the bucket of a signed word, and both trustees see it. So a word is made no finer than
its attribute's tables need.
"""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from vdp_chain.protocol.identity.attributes import (
    YEAR,
    Attribute,
    ChoiceAttribute,
    DateAttribute,
    NumberAttribute,
    YesNoAttribute,
    as_number,
    date_code,
)
from vdp_chain.protocol.identity.schema import Schema
from vdp_chain.protocol.questions.question_word import Bucketing
from vdp_chain.protocol.questions.specs import NOT_STATED
from vdp_chain.protocol.sealing.spec import TableSpec
from vdp_chain.text import folded, quoted, suggestion

#: The row of a table that holds all the groups which can't be opened alone.
OTHER = "Other"
#: A label is one byte, and a missing value takes one of its buckets.
_MOST_VALUE_BUCKETS = 254
_MOST_GROUPS = 4096
#: A number with no `groups` is cut at round values into at most this many bands.
_USUAL_BANDS = 13
_OLDEST = 127


class _Run(NamedTuple):
    """Neighbouring codes that are in one group. Runs start at 0, and each ends where the next starts."""

    first_code: int
    group: str


class Factor(NamedTuple):
    """How one label divides a table."""

    #: The place of the signed word whose label it reads.
    word: int
    #: For each of that word's buckets, the number of its group.
    group_by_bucket: tuple[int, ...]
    groups: int


@dataclass(frozen=True)
class Table:
    """One breakdown. Every response is in exactly one of its groups."""

    id: str
    groups: tuple[str, ...]
    #: One for a table by an attribute, and those of both for a cross of two tables.
    factors: tuple[Factor, ...]

    def group_of(self, labels: Sequence[int] | Mapping[int, int]) -> int:
        """Give the place among `groups` of a response that has these four labels."""
        place = 0
        for word, group_by_bucket, groups in self.factors:
            place = place * groups + group_by_bucket[labels[word]]
        return place


def label_bucketings(
    specs: Sequence[TableSpec], schema: Schema, as_of: date | None
) -> list[Bucketing]:
    """Give the coarsest word for each attribute that a table reads, or raise ValueError."""
    cuts: dict[int, set[int]] = {}
    for spec in specs:
        if spec.attribute is not None:
            index = schema.index_of(spec.attribute)
            runs, _ = _divide(spec, schema.at(index)[1], as_of)
            cuts.setdefault(index, set()).update(run.first_code for run in runs[1:])
    return [_bucketing(index, sorted(codes), schema) for index, codes in cuts.items()]


def tables_of(
    specs: Sequence[TableSpec], words: Mapping[int, Bucketing], schema: Schema, as_of: date | None
) -> tuple[Table, ...]:
    """Read the tables against the words that are groups, by their places.

    Raises ValueError unless each table has a word that settles its group, and each word has a table.
    """
    places = {bucketing.attribute: place for place, bucketing in words.items()}
    tables: dict[str, Table] = {}
    for spec in specs:
        if spec.attribute is not None:
            index = schema.index_of(spec.attribute)
            if index not in places:
                raise ValueError(f"no signed word gives the groups of table {quoted(spec.name)}.")
            place = places[index]
            tables[spec.name] = _by_attribute(spec, place, words[place], schema, as_of)
    if {table.factors[0].word for table in tables.values()} != words.keys():
        raise ValueError("the trustees would see an attribute that no table needs.")
    for spec in specs:
        if spec.cross is not None:
            tables[spec.name] = _crossed(spec.name, spec.cross, tables)
    return tuple(tables[spec.name] for spec in specs)


def _by_attribute(
    spec: TableSpec, place: int, bucketing: Bucketing, schema: Schema, as_of: date | None
) -> Table:
    attribute = schema.at(bucketing.attribute)[1]
    runs, names = _divide(spec, attribute, as_of)
    ends = [*(run.first_code - 1 for run in runs[1:]), attribute.last_code]
    group_by_bucket: dict[int | None, str] = {}
    for run, end in zip(runs, ends, strict=True):
        for bucket in _buckets_between(bucketing, run.first_code, end):
            if group_by_bucket.setdefault(bucket, run.group) != run.group:
                raise ValueError(f"the signed word of table {quoted(spec.name)} mixes its groups.")
    if bucketing.missing_bucket:
        if NOT_STATED not in map(folded, names):
            names = [*names, NOT_STATED]
        group_by_bucket[bucketing.buckets - 1] = next(x for x in names if folded(x) == NOT_STATED)
    if len(group_by_bucket) != bucketing.buckets:
        raise ValueError(f"the signed word of table {quoted(spec.name)} has buckets of no value.")
    numbers = tuple(names.index(group_by_bucket[bucket]) for bucket in range(bucketing.buckets))
    return Table(spec.name, tuple(names), (Factor(place, numbers, len(names)),))


def _buckets_between(bucketing: Bucketing, first: int, last: int) -> set[int | None]:
    """Give the buckets that the codes from `first` to `last` fall in."""
    edges = (bucketing.lower + n * bucketing.step for n in range(bucketing.buckets))
    return {bucketing.bucket_of(code) for code in (first, *edges) if first <= code <= last}


def _crossed(name: str, ids: tuple[str, str], tables: Mapping[str, Table]) -> Table:
    for each in ids:
        if each not in tables:
            raise ValueError(
                f"table {quoted(name)} crosses {quoted(each)}, which is neither a table by an "
                f"attribute nor an earlier cross.{suggestion(each, tables)}"
            )
    first, second = (tables[each] for each in ids)
    if {each.word for each in first.factors} & {each.word for each in second.factors}:
        raise ValueError(f"table {quoted(name)} crosses an attribute with itself.")
    if (count := len(first.groups) * len(second.groups)) > _MOST_GROUPS:
        raise ValueError(
            f"table {quoted(name)} would have {count:,} groups, and the most is {_MOST_GROUPS:,}."
        )
    groups = tuple(f"{one} × {other}" for one in first.groups for other in second.groups)
    if len(set(groups)) < len(groups):
        raise ValueError(f"two groups of table {quoted(name)} would have one name.")
    return Table(name, groups, first.factors + second.factors)


def _bucketing(index: int, cuts: Sequence[int], schema: Schema) -> Bucketing:
    """Give the word with the widest steps whose buckets start at every cut."""
    name, attribute = schema.at(index)
    if isinstance(attribute, YesNoAttribute):
        # A yes/no, as a question asks it, so that the two can be one word.
        return Bucketing(index, 3, lower=1, step=1, is_range=True, missing_bucket=True)
    step = math.gcd(*(cut - cuts[0] for cut in cuts)) or 1
    if step > cuts[0]:
        # The first bucket starts one step before the first cut, and no code is negative.
        step = math.gcd(step, cuts[0])
    buckets = (cuts[-1] - cuts[0]) // step + 2
    if buckets > _MOST_VALUE_BUCKETS and isinstance(attribute, ChoiceAttribute):
        raise ValueError(
            f"the groups of {quoted(name)} need {buckets:,} of its options told apart, and the "
            f"most is {_MOST_VALUE_BUCKETS}. Put its first or last options in one group."
        )
    if buckets > _MOST_VALUE_BUCKETS:
        raise ValueError(
            f"the groups of {quoted(name)} need {buckets:,} equal steps, and the most is "
            f"{_MOST_VALUE_BUCKETS}. Start its bands at rounder values."
        )
    return Bucketing(index, buckets + 1, cuts[0] - step, step, missing_bucket=True)


def _divide(
    spec: TableSpec, attribute: Attribute, as_of: date | None
) -> tuple[list[_Run], list[str]]:
    """Give the runs of an attribute's codes, and their groups' names in the order to show them."""
    try:
        if isinstance(attribute, NumberAttribute | DateAttribute):
            runs, names = _bands(spec, attribute, as_of)
        else:
            runs, names = _options(spec, attribute)
        if len(set(map(folded, names))) < len(names):
            raise ValueError("two groups would have one name. Rename one.")
        if len(names) < 2:
            raise ValueError("everyone would be in one group.")
    except ValueError as error:
        raise ValueError(f"in the groups of table {quoted(spec.name)}: {error}") from None
    return runs, names


def _options(
    spec: TableSpec, attribute: ChoiceAttribute | YesNoAttribute
) -> tuple[list[_Run], list[str]]:
    """Put each option in its named group. One that no group has stands alone."""
    options = attribute.options
    named: dict[int, str] = {}
    for name, members in (spec.groups or {}).items():
        for code in map(attribute.encode, members):
            if named.setdefault(code, name) != name:
                raise ValueError(
                    f"{quoted(options[code])} is in both {quoted(named[code])} and {quoted(name)}."
                )
    alone = [option for code, option in enumerate(options) if code not in named]
    every = (_Run(code, named.get(code, option)) for code, option in enumerate(options))
    runs = [next(same) for _, same in itertools.groupby(every, lambda run: run.group)]
    return runs, [*(spec.groups or {}), *alone]


def _bands(
    spec: TableSpec, attribute: NumberAttribute | DateAttribute, as_of: date | None
) -> tuple[list[_Run], list[str]]:
    """Cut a number, or a date's completed years, into bands. A run between named bands stands alone."""
    is_age = isinstance(attribute, DateAttribute)
    least, most, unit = (
        (Decimal(0), Decimal(_OLDEST), Decimal(1))
        if isinstance(attribute, DateAttribute)
        else (attribute.min, attribute.max, attribute.unit)
    )
    named = dict(_named_bands(spec, least, most, unit))
    starts = {least, *(start for start, _ in named), *(end + unit for _, end in named)}
    ordered = sorted(x for x in starts | _round_starts(spec, least, most, unit) if x <= most)
    bands = list(zip(ordered, [*(start - unit for start in ordered[1:]), most], strict=True))
    if not named.keys() <= set(bands):
        raise ValueError("its bands overlap.")
    names = [named.get(band) or _band_name(*band, is_age and band[1] == most) for band in bands]
    if isinstance(attribute, NumberAttribute):
        codes = [int(attribute.position(start)) for start in ordered]
        return list(map(_Run, codes, names)), names
    if as_of is None or as_of.year <= _OLDEST:
        raise ValueError("ages need an as_of date.")
    # Dates rise as ages fall, so the first run is the oldest.
    codes = [0, *(date_code(as_of) - int(start) * YEAR + 1 for start in reversed(ordered[1:]))]
    return list(map(_Run, codes, reversed(names))), names


def _named_bands(
    spec: TableSpec, least: Decimal, most: Decimal, unit: Decimal
) -> Iterator[tuple[tuple[Decimal, Decimal], str]]:
    seen = set()
    for name, ends in (spec.groups or {}).items():
        if len(ends) != 2:
            raise ValueError(f"give {quoted(name)} a least and a greatest value, such as [20, 34].")
        start = math.ceil(max(as_number(ends[0]), least) / unit) * unit
        end = math.floor(min(as_number(ends[1]), most) / unit) * unit
        if start > end:
            raise ValueError(f"no value lies within {quoted(name)}.")
        if (start, end) in seen:
            raise ValueError("its bands overlap.")
        seen.add((start, end))
        yield (start, end), name


def _round_starts(spec: TableSpec, least: Decimal, most: Decimal, unit: Decimal) -> set[Decimal]:
    """For a table with no `groups`, give the multiples of the finest of 1, 2, 5, 10... units that do."""
    if spec.groups:
        return set()
    steps = (digit * unit * 10**power for power in itertools.count() for digit in (1, 2, 5))
    step = next(x for x in steps if math.floor(most / x) - math.floor(least / x) < _USUAL_BANDS)
    return {n * step for n in range(math.floor(least / step) + 1, math.floor(most / step) + 1)}


def _band_name(start: Decimal, end: Decimal, is_open: bool) -> str:
    if is_open:
        return f"{start:f} or more"
    return f"{start:f}" if start == end else f"{start:f} to {end:f}"
