"""Counts the members by their values, so that a survey's results can be weighted to them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import sqlalchemy as sa

from vdp_chain.issuer.keys import IssuerKeys
from vdp_chain.issuer.tables import Membership, people
from vdp_chain.protocol.attributes import (
    MISSING,
    Attribute,
    ChoiceAttribute,
    YesNoAttribute,
    value_text,
)
from vdp_chain.protocol.grouping import buckets_text
from vdp_chain.protocol.margins import Margins
from vdp_chain.protocol.question import Question
from vdp_chain.protocol.schema import Schema
from vdp_chain.protocol.specs import NOT_STATED
from vdp_chain.protocol.survey import Survey

Codes = Sequence[int]


def members_codes(connection: sa.Connection, keys: IssuerKeys) -> Iterator[Codes]:
    """Of every member, enrolled or not."""
    members = sa.select(people.c.id, people.c.sealed_codes)
    for id_, sealed in connection.execute(members.where(people.c.membership == Membership.MEMBER)):
        yield keys.unseal_codes(id_, sealed)


def schema_margins(members: Iterable[Codes], schema: Schema) -> Margins:
    """A row for each value of each attribute, which fits any question that may be asked of it."""
    tallies = _tallies(members, len(schema.attributes))
    named = zip(schema.attributes.items(), tallies, strict=True)
    return Margins({name: _by_value(attribute, tally) for (name, attribute), tally in named})


def survey_margins(members: Iterable[Codes], survey: Survey) -> Margins:
    """Of those who could answer, and no finer than its signed questions ask."""
    bucketings = [each.word.bucketing for each in survey.signed]
    eligible = (
        codes
        for codes in members
        if all(each.admits(codes[each.attribute]) for each in survey.asked.ranges)
        and all(each.bucket_of(codes[each.attribute]) is not None for each in bucketings)
    )
    tallies, counts = _tallies(eligible, len(survey.schema.attributes)), {}
    for question in survey.signed:
        tally = tallies[question.word.bucketing.attribute]
        if isinstance(question.attribute, YesNoAttribute | ChoiceAttribute):
            counts[question.attribute_name] = _by_value(question.attribute, tally)
        else:
            counts[question.id] = _by_answer(question, tally)
    return Margins(counts)


def _tallies(members: Iterable[Codes], attributes: int) -> list[Counter[int]]:
    tallies = [Counter[int]() for _ in range(attributes)]
    for codes in members:
        for tally, code in zip(tallies, codes, strict=False):
            tally[code] += 1
    return tallies


def _by_value(attribute: Attribute, tally: Counter[int]) -> dict[str, int]:
    has_options = isinstance(attribute, YesNoAttribute | ChoiceAttribute)
    codes = range(attribute.last_code + 1) if has_options else sorted(tally.keys() - {MISSING})
    counts = Counter({value_text(attribute.decode(code)): tally[code] for code in codes})
    if tally[MISSING]:
        counts[NOT_STATED] += tally[MISSING]
    return dict(counts)


def _by_answer(question: Question, tally: Counter[int]) -> dict[str, int]:
    bucketing = question.word.bucketing
    labels = [buckets_text(question, [bucket]) for bucket in range(bucketing.buckets)]
    counts = dict.fromkeys(labels, 0)
    for code, people_with_it in tally.items():
        counts[labels[bucketing.bucket_of(code) or 0]] += people_with_it
    return counts
