"""A sealed survey's table as a way to divide people, and which values each of its groups holds."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from vdp_chain.errors import VdpError
from vdp_chain.protocol.identity.attributes import MISSING, DateAttribute, NumberAttribute
from vdp_chain.protocol.identity.schema import Schema
from vdp_chain.protocol.questions.asked import Asked
from vdp_chain.protocol.questions.question_word import Bucketing
from vdp_chain.protocol.questions.ranges import completed_years
from vdp_chain.protocol.questions.reading import AnyQuestion
from vdp_chain.protocol.questions.signed_question import Question
from vdp_chain.protocol.sealing.tables import Table, tables_of
from vdp_chain.protocol.survey.survey import Survey
from vdp_chain.protocol.survey.wording import Wording
from vdp_chain.text import folded, quoted

#: The first and the last of some neighbouring codes.
CodeRun = tuple[int, int]
#: Whom a group holds, in a form that is equal for two surveys just if they are the same people.
Members = frozenset[Hashable]


@dataclass(frozen=True, eq=False)
class TableGrouping:
    """One of a sealed survey's tables. It has the names by which a grouping question is shown."""

    source: ClassVar[Literal["signed"]] = "signed"
    kind: ClassVar[Literal["choice"]] = "choice"

    table: Table
    asked: Asked
    schema: Schema
    as_of: date | None

    @property
    def id(self) -> str:
        """The name by which results and weights ask for it."""
        return self.table.id

    @property
    def text(self) -> str:
        """Its heading. A table has no wording but its id."""
        return self.id.replace("_", " ")

    @cached_property
    def words(self) -> tuple[Bucketing, ...]:
        """The signed word that each of its factors reads."""
        groups = self.asked.seal.groups if self.asked.seal else {}
        return tuple(groups[factor.word] for factor in self.table.factors)

    @cached_property
    def levels(self) -> NDArray[np.intp]:
        """A row for each factor, which gives each group's place among that factor's own groups."""
        shape = [factor.groups for factor in self.table.factors]
        return np.array(np.unravel_index(np.arange(len(self.table.groups)), shape))

    @cached_property
    def codes(self) -> list[dict[int, list[CodeRun]]]:
        """For each group, the codes that its people may have, by the place of each attribute."""
        by_level = [
            [
                _runs_of(word, np.equal(factor.group_by_bucket, level), self.schema)
                for level in range(factor.groups)
            ]
            for factor, word in zip(self.table.factors, self.words, strict=True)
        ]
        return [
            {
                word.attribute: runs[level]
                for word, runs, level in zip(self.words, by_level, levels, strict=True)
            }
            for levels in self.levels.T
        ]

    def is_called(self, name: str) -> bool:
        """Tell whether a name is its id, or that of its one attribute."""
        attributes = [self.schema.at(word.attribute)[0] for word in self.words]
        return folded(name) in map(folded, [self.id, *attributes * (len(attributes) == 1)])

    def is_eligible(self, group: int) -> bool:
        """Tell whether anyone in a group could meet the survey's conditions."""
        return all(
            meet(runs, [(bounds.lower, bounds.upper)])
            for bounds in self.asked.ranges
            if (runs := self.codes[group].get(bounds.attribute)) is not None
        )

    def lacks_a_value(self, group: int) -> bool:
        """Tell whether a group is only for people whose credentials lack one of its attributes."""
        return [(MISSING, MISSING)] in self.codes[group].values()

    def overlaps(self, other: "TableGrouping") -> NDArray[np.bool_]:
        """Tell, for each of its groups and each of another table's, if one person could be in both."""
        found = np.ones((len(self.table.groups), len(other.table.groups)), bool)
        for ours, our_levels in zip(self.table.factors, self.levels, strict=True):
            for theirs, their_levels in zip(other.table.factors, other.levels, strict=True):
                if ours.word == theirs.word:
                    pairs = np.zeros((ours.groups, theirs.groups), bool)
                    pairs[ours.group_by_bucket, theirs.group_by_bucket] = True
                    found &= pairs[np.ix_(our_levels, their_levels)]
        return found

    def reads(self, question: AnyQuestion) -> bool:
        """Tell whether a question is a signed one about an attribute of this table."""
        attributes = [word.attribute for word in self.words]
        return isinstance(question, Question) and question.word.bucketing.attribute in attributes

    def possible_buckets(self, question: AnyQuestion, groups: Iterable[int]) -> NDArray[np.bool_]:
        """Tell for each of a question's buckets whether someone in these groups could be in it."""
        found = np.full(question.mechanism.buckets, not self.reads(question))
        if isinstance(question, Question) and self.reads(question):
            word = question.word.bucketing
            ours = [run for group in groups for run in self.codes[group][word.attribute]]
            for run, bucket in _bucket_runs(word, self.schema):
                found[bucket] |= meet(ours, [run])
        return found

    def settles(self, question: AnyQuestion) -> bool:
        """Tell whether every group leaves a question only one possible answer."""
        groups = range(len(self.table.groups))
        return all(self.possible_buckets(question, [each]).sum() <= 1 for each in groups)

    def members(self, groups: Collection[int]) -> Members:
        """Describe the people of some of its groups together."""
        codes = [self.codes[group] for group in groups]
        if len(self.words) == 1:
            attribute = self.words[0].attribute
            codes = [{attribute: [run for each in codes for run in each[attribute]]}]
        return _members(codes, self.schema, self.as_of)


#: What a survey's results can be broken down by.
AnyGrouping = AnyQuestion | TableGrouping


def table_groupings(survey: Survey) -> list[TableGrouping]:
    """List a sealed survey's tables. A public survey has none."""
    as_of = survey.wording.as_of if survey.wording else None
    return [TableGrouping(each, survey.asked, survey.schema, as_of) for each in survey.tables]


def planned_tables(wording: Wording, asked: Asked, schema: Schema) -> list[TableGrouping]:
    """List the tables of a survey that was compiled, but isn't open yet."""
    if wording.sealed is None or asked.seal is None:
        return []
    tables = tables_of(wording.sealed.by, asked.seal.groups, schema, wording.as_of)
    return [TableGrouping(each, asked, schema, wording.as_of) for each in tables]


def table_named(
    wanted: str, tables: Sequence[TableGrouping], questions: Sequence[AnyQuestion]
) -> TableGrouping:
    """Find a sealed survey's table by its id, in any case, or raise VdpError and list its tables."""
    for table in tables:
        if folded(table.id) == folded(wanted):
            return table
    listed = ", ".join(quoted(each.id) for each in tables)
    offer = f"Its tables are {listed}." if tables else "It declares none in [[sealed.by]]."
    if folded(wanted) in (folded(each.id) for each in questions):
        raise VdpError(
            "no-cross-table",
            f"Can't group by question {quoted(wanted)}: a sealed survey opens only the totals of "
            f"its tables, and never two answers of one person. {offer}",
        )
    raise VdpError("unknown-question", f"The sealed survey has no table {quoted(wanted)}. {offer}")


def members_of(question: Question, buckets: Collection[int], schema: Schema) -> Members:
    """Describe the people who have these answers to a signed question, as a table's are described."""
    word = question.word.bucketing
    runs = _runs_of(word, np.isin(range(word.buckets), list(buckets)), schema)
    return _members([{word.attribute: runs}], schema, question.as_of)


def meet(ours: Iterable[CodeRun], theirs: Collection[CodeRun]) -> bool:
    """Tell whether two sets of codes have any in common."""
    return any(first <= end and start <= last for first, last in ours for start, end in theirs)


def _bucket_runs(word: Bucketing, schema: Schema) -> list[tuple[CodeRun, int]]:
    """Divide all of an attribute's codes into runs, each with the one bucket that it falls in."""
    last = schema.at(word.attribute)[1].last_code
    edges = {0, *(word.lower + n * word.step for n in range(word.buckets))}
    starts = sorted(edge for edge in edges if edge <= last)
    runs = [*zip(starts, [*(start - 1 for start in starts[1:]), last], strict=True)]
    found = ((run, word.bucket_of(run[0])) for run in (*runs, (MISSING, MISSING)))
    return [(run, bucket) for run, bucket in found if bucket is not None]


def _runs_of(word: Bucketing, is_wanted: NDArray[np.bool_], schema: Schema) -> list[CodeRun]:
    return _joined(run for run, bucket in _bucket_runs(word, schema) if is_wanted[bucket])


def _joined(runs: Iterable[CodeRun]) -> list[CodeRun]:
    """Put runs in order, and join those that touch. A missing value is no neighbour of any."""
    found: list[CodeRun] = []
    for first, last in sorted(runs):
        if found and found[-1][1] + 1 == first != MISSING:
            found[-1] = (found[-1][0], last)
        else:
            found.append((first, last))
    return found


def _members(
    groups: Iterable[Mapping[int, Sequence[CodeRun]]], schema: Schema, as_of: date | None
) -> Members:
    """Name codes by their values, since another survey may have another schema or another day."""
    described = (
        {folded(schema.at(place)[0]): _values(place, runs, schema, as_of) for place, runs in items}
        for items in (group.items() for group in groups)
    )
    return frozenset(frozenset(each.items()) for each in described if all(each.values()))


def _values(place: int, runs: Sequence[CodeRun], schema: Schema, as_of: date | None) -> Members:
    """Give a choice's options, or the ends of a number's or an age's bands, with None for no end."""
    attribute, found = schema.at(place)[1], set[Hashable]()
    for first, last in _joined(runs):
        if first == MISSING:
            found |= {None} if attribute.optional else set()
        elif isinstance(attribute, NumberAttribute | DateAttribute):
            ends = ((first, first == 0), (last, last == attribute.last_code))
            found.add(
                tuple(None if is_open else _number(x, attribute, as_of) for x, is_open in ends)
            )
        else:
            found.update(map(folded, attribute.options[first : last + 1]))
    return frozenset(found)


def _number(code: int, attribute: NumberAttribute | DateAttribute, as_of: date | None) -> Hashable:
    if isinstance(attribute, NumberAttribute):
        return attribute.decode(code)
    return code if as_of is None else completed_years(code, as_of)
