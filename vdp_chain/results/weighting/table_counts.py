"""Fits a weights file's rows to a sealed survey's tables: how many people each group holds."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from vdp_chain.errors import VdpError
from vdp_chain.protocol.identity.attributes import DateAttribute, NumberAttribute
from vdp_chain.protocol.identity.schema import Schema
from vdp_chain.protocol.questions.grouping import Buckets
from vdp_chain.protocol.questions.reading import AnyQuestion
from vdp_chain.protocol.sealing.tables import OTHER
from vdp_chain.protocol.survey.population_counts import Margins
from vdp_chain.results.estimation.table_grouping import TableGrouping, meet
from vdp_chain.results.shapes import PopulationCount
from vdp_chain.results.weighting.population_counts import (
    RowReader,
    codes_of,
    span_of,
)
from vdp_chain.results.weighting.weight_checks import Extent
from vdp_chain.text import folded, quoted, suggestion


@dataclass(frozen=True)
class KnownTable:
    """One table's known population counts, by sets of its groups."""

    grouping: TableGrouping
    #: They don't overlap. Only a group of those who lack a value, or couldn't answer, is in none.
    parts: dict[Buckets, float]

    @property
    def total(self) -> float:
        """The sum of the counts, which is the population unless they are shares."""
        return sum(self.parts.values())

    def shapes(self) -> list[PopulationCount]:
        """Give each part as the JSON and the pages show it. Its `buckets` are its groups' places."""
        names = self.grouping.table.groups
        return [
            PopulationCount(
                question=self.grouping.id,
                option=" or ".join(names[group] for group in sorted(part)),
                buckets=sorted(part),
                count=count,
            )
            for part, count in self.parts.items()
        ]


def check_names(
    margins: Margins,
    tables: Sequence[TableGrouping],
    questions: Sequence[AnyQuestion],
    schema: Schema,
) -> None:
    """Raise `invalid-weights` if a weights file has a name that means nothing in a sealed survey."""
    names = [*(x.id for x in tables), *(x.id for x in questions), *schema.attributes]
    for name in margins.counts:
        if folded(name) not in map(folded, names):
            raise VdpError(
                "invalid-weights",
                f"The weights file names {quoted(name)}, which is neither a table of the survey nor "
                f"an attribute of its issuer.{suggestion(name, names)}",
            )


def tables_for(name: str, tables: Sequence[TableGrouping]) -> list[TableGrouping]:
    """List the tables that a weights file's name may mean: by their id, or else by their attribute.

    Those with the most groups come first.
    """
    by_id = [each for each in tables if folded(each.id) == folded(name)]
    alike = by_id or [each for each in tables if each.is_called(name)]
    return sorted(alike, key=lambda each: -len(each.table.groups))


def fit_table(
    margins: Margins, name: str, table: TableGrouping, other: Collection[int] = ()
) -> KnownTable:
    """Read the rows that a weights file has under one name, or raise `invalid-weights`.

    A row may be called "Other", to count the groups in `other` together.
    """
    rows = _TableRows(table, name, margins.decimal_mark, frozenset(other))
    parts = rows.parts(margins.counts[name], are_percentages=name in margins.percentages)
    return KnownTable(table, parts)


class _TableRows(RowReader):
    """Reads the rows of one table. Its groups stand where a question has buckets."""

    def __init__(self, table: TableGrouping, name: str, decimal_mark: str, other: Buckets) -> None:
        super().__init__(name)
        self._table, self._mark = table, decimal_mark
        self._groups = {folded(OTHER): other} if other else {}
        self._groups |= {folded(x): frozenset([n]) for n, x in enumerate(table.table.groups)}

    def _absent(self, parts: Collection[Buckets], *, has_bands: bool) -> dict[Buckets, float]:
        table, counted = self._table, frozenset[int]().union(*parts)
        for group, name in enumerate(table.table.groups):
            if group not in counted and table.is_eligible(group) and not table.lacks_a_value(group):
                raise self._no_row(name)
        return {}

    def _names(self) -> Collection[str]:
        return self._table.table.groups

    def _read(self, option: str) -> tuple[Extent, bool] | None:
        own, value = self._groups.get(folded(option)), self._read_value(option)
        if own is None:
            return value
        # A group may have the name of one of its attribute's values. Under the table's own id, the
        # group is meant, unless that value is within it anyway.
        if value and (value[0].buckets == own or folded(self._name) != folded(self._table.id)):
            return value
        return Extent(option, own), any(map(self._table.is_eligible, own))

    def _read_value(self, option: str) -> tuple[Extent, bool] | None:
        """Read a row as a value or a band of the table's one attribute."""
        table, span = self._table, span_of(option, self._mark)
        place = table.words[0].attribute
        attribute = table.schema.at(place)[1]
        codes = codes_of(attribute, table.as_of, option, span) if len(table.words) == 1 else None
        if codes is None:
            return None
        # A number beyond the attribute's range counts in the last group.
        run = (min(codes[0], attribute.last_code), codes[1])
        groups = frozenset(n for n, each in enumerate(table.codes) if meet(each[place], [run]))
        ranges = (each for each in table.asked.ranges if each.attribute == place)
        is_numeric = isinstance(attribute, NumberAttribute | DateAttribute)
        extent = Extent(option, groups, span if is_numeric else None, codes)
        return extent, all(meet([codes], [(each.lower, each.upper)]) for each in ranges)
