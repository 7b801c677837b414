"""Counts the members by their values, so that a survey's results can be weighted to them.

The counts go to a surveyor, so no row is of fewer than `LEAST_COUNT` people.
"""

import bisect
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from decimal import Decimal
from typing import NamedTuple, TypeVar

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from vdp_chain.issuer.keys import IssuerKeys
from vdp_chain.issuer.small_counts import LEAST_COUNT, band_starts, leaves_a_few, pooled, runs
from vdp_chain.issuer.tables import Membership, people
from vdp_chain.privacy.mechanisms import Window
from vdp_chain.protocol.identity.attributes import (
    MISSING,
    Attribute,
    ChoiceAttribute,
    DateAttribute,
    NumberAttribute,
    YesNoAttribute,
)
from vdp_chain.protocol.identity.schema import Schema
from vdp_chain.protocol.questions.grouping import bin_spans, span_text
from vdp_chain.protocol.questions.ranges import completed_years
from vdp_chain.protocol.questions.signed_question import Question
from vdp_chain.protocol.questions.specs import NOT_STATED
from vdp_chain.protocol.survey.population_counts import JOINER, Margins
from vdp_chain.protocol.survey.survey import Survey
from vdp_chain.text import quoted

Codes = Sequence[int]
#: Each row's label, with the code of every person whom it counts.
_Rows = dict[str, list[int]]
_Key = TypeVar("_Key")


class _Table(NamedTuple):
    name: str
    #: Everyone's code for the attribute, in the same order in every table.
    column: list[int]
    rows: _Rows


def members_codes(connection: sa.Connection, keys: IssuerKeys) -> Iterator[Codes]:
    """The values of every member, enrolled or not."""
    members = sa.select(people.c.id, people.c.sealed_codes)
    for id_, sealed in connection.execute(members.where(people.c.membership == Membership.MEMBER)):
        yield keys.unseal_codes(id_, sealed)


def counts_by_attribute(members: Iterable[Codes], schema: Schema, today: date) -> Margins:
    """Counts by each attribute. A date is counted by the whole years from it to `today`."""
    everyone, tables = list(members), []
    for place, (name, attribute) in enumerate(schema.attributes.items()):
        column = [codes[place] for codes in everyone]
        tables.append(_Table(name, column, _by_value(attribute, column, today)))
    return _safe_counts(tables)


def counts_by_question(members: Iterable[Codes], survey: Survey) -> Margins:
    """Counts of those who could answer, no finer than its signed questions ask, or its tables."""
    everyone, bucketings = list(members), [each.word.bucketing for each in survey.signed]
    eligible = [
        codes
        for codes in everyone
        if all(each.admits(codes[each.attribute]) for each in survey.asked.ranges)
        and all(each.bucket_of(codes[each.attribute]) is not None for each in bucketings)
    ]
    # The number of members is public, so the total would give away how many are left out.
    are_few_left_out = 0 < len(everyone) - len(eligible) < LEAST_COUNT
    counted = everyone if are_few_left_out else eligible
    is_sealed = survey.asked.seal is not None
    counts = _safe_counts((_by_tables if is_sealed else _by_questions)(survey, counted))
    note = f"Fewer than {LEAST_COUNT} members couldn't answer, so they are counted with the rest."
    return replace(counts, notes=(*counts.notes, note)) if are_few_left_out else counts


def _by_questions(survey: Survey, people: Sequence[Codes]) -> list[_Table]:
    # Two questions on one attribute could be subtracted, so only the one that tells most is used.
    by_detail = sorted(
        survey.signed, key=lambda each: (isinstance(each.mechanism, Window), each.mechanism.buckets)
    )
    finest = {each.attribute_name: each for each in by_detail}
    tables = []
    for question in (each for each in survey.signed if each is finest[each.attribute_name]):
        column = [codes[question.word.bucketing.attribute] for codes in people]
        has_options = isinstance(question.attribute, YesNoAttribute | ChoiceAttribute)
        name = question.attribute_name if has_options else question.id
        tables.append(_Table(name, column, _by_answer(question, column)))
    return tables


def _by_tables(survey: Survey, people: Sequence[Codes]) -> list[_Table]:
    """Count by a sealed survey's tables. A group's place stands for its people's code."""
    words = survey.asked.seal.groups.items() if survey.asked.seal else ()
    # A member who lacks a value that a question needs has no group, and counts in the first.
    labels = [
        {place: word.bucket_of(codes[word.attribute]) or 0 for place, word in words}
        for codes in people
    ]
    tables = []
    for table in survey.tables:
        column = list(map(table.group_of, labels))
        by_group = _grouped(column, lambda group: group)
        rows = {name: by_group[group] for group, name in enumerate(table.groups)}
        tables.append(_Table(table.id, column, _pooled(rows)))
    return tables


def _safe_counts(tables: Sequence[_Table]) -> Margins:
    """Leaves out a table of one row, and the longer of two that give a small count between them."""
    kept: dict[str, NDArray[np.intp]] = {}
    notes = []
    for name, column, rows in sorted(tables, key=lambda table: len(table.rows)):
        if len(rows) < 2:
            notes.append(f"{quoted(name)} is left out: it makes no two rows of {LEAST_COUNT}.")
            continue
        row_of = {code: row for row, codes in enumerate(rows.values()) for code in set(codes)}
        own = np.array([row_of[code] for code in column], np.intp)
        for other, theirs in kept.items():
            if leaves_a_few(own, theirs) or leaves_a_few(theirs, own):
                notes.append(
                    f"{quoted(name)} is left out: beside {quoted(other)}, subtracting would give "
                    f"a count under {LEAST_COUNT}."
                )
                break
        else:
            kept[name] = own
    counts = {
        name: {label: len(codes) for label, codes in rows.items()}
        for name, _, rows in tables
        if name in kept
    }
    return Margins(counts, notes=tuple(notes))


def _by_value(attribute: Attribute, column: list[int], today: date) -> _Rows:
    stated = [code for code in column if code != MISSING]
    if isinstance(attribute, NumberAttribute):
        offset = int(attribute.min / attribute.unit)
        rows = _in_bands(stated, lambda code: code + offset, attribute.unit)
    elif isinstance(attribute, DateAttribute):
        rows = _in_bands(stated, lambda code: completed_years(code, today), Decimal(1))
    else:
        by_code = _grouped(stated, lambda code: code)
        return _pooled(
            _with_missing_apart(
                {option: by_code[code] for code, option in enumerate(attribute.options)}, column
            )
        )
    return _with_missing(rows, column)


def _by_answer(question: Question, column: list[int]) -> _Rows:
    bucketing, attribute = question.word.bucketing, question.attribute
    stated = [code for code in column if code != MISSING]
    if question.kind == "number":
        spans = bin_spans(question)
        by_bin = _grouped(stated, lambda code: spans[bucketing.bucket_of(code) or 0])
        bins = sorted(set(spans))
        rows = {
            span_text(bins[run[0]][0], bins[run[-1]][1]): [c for n in run for c in by_bin[bins[n]]]
            for run in runs([len(by_bin[each]) for each in bins])
        }
        return _with_missing(rows, column)
    labels = dict(enumerate(question.labels[: bucketing.value_buckets]))
    if isinstance(attribute, YesNoAttribute | ChoiceAttribute):
        # The options are named, because the attribute's "yes" may be the question's "no".
        options = attribute.options
        codes = _grouped(range(len(options)), lambda code: bucketing.bucket_of(code) or 0)
        labels = {bucket: JOINER.join(options[c] for c in each) for bucket, each in codes.items()}
    by_bucket = _grouped(stated, lambda code: bucketing.bucket_of(code) or 0)
    rows = {label: by_bucket[bucket] for bucket, label in labels.items()}
    return _pooled(_with_missing_apart(rows, column))


def _in_bands(codes: list[int], steps_of: Callable[[int], int], unit: Decimal) -> _Rows:
    """`steps_of` gives a code's value as a whole number of units."""
    starts = band_starts(sorted(map(steps_of, codes)))
    if not starts:
        return {}
    inner = (span_text(a * unit, (b - 1) * unit) for a, b in itertools.pairwise(starts))
    labels = [f"under {starts[0] * unit:f}", *inner, f"{starts[-1] * unit:f}+"]
    by_band = _grouped(codes, lambda code: bisect.bisect_right(starts, steps_of(code)))
    return {label: by_band[band] for band, label in enumerate(labels)}


def _pooled(rows: _Rows) -> _Rows:
    labels = list(rows)
    return {
        JOINER.join(labels[n] for n in pool): [code for n in pool for code in rows[labels[n]]]
        for pool in pooled([len(codes) for codes in rows.values()])
    }


def _with_missing_apart(rows: _Rows, column: list[int]) -> _Rows:
    """Adds a row, however small, for those whose value is missing. An option may have its name."""
    missing = [MISSING] * column.count(MISSING)
    return rows | {NOT_STATED: rows.get(NOT_STATED, []) + missing} if missing else rows


def _with_missing(bands: _Rows, column: list[int]) -> _Rows:
    """Add those whose value is missing to a number's bands.

    Too few missing values for a row of their own join the largest band, which they move least.
    """
    missing = column.count(MISSING)
    if len(bands) < 2:
        return {}
    if not 0 < missing < LEAST_COUNT:
        return _with_missing_apart(bands, column)
    largest = max(bands, key=lambda label: len(bands[label]))
    joined = (f"{largest}{JOINER}{NOT_STATED}", bands[largest] + [MISSING] * missing)
    return dict(joined if label == largest else (label, codes) for label, codes in bands.items())


def _grouped(codes: Iterable[int], key: Callable[[int], _Key]) -> Mapping[_Key, list[int]]:
    groups: dict[_Key, list[int]] = defaultdict(list)
    for code in codes:
        groups[key(code)].append(code)
    return groups
