"""Applies events to the index, inside one transaction."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import sqlalchemy as sa

from vdp_chain.chain.connection import Chain
from vdp_chain.chain.contracts.events import Accepted, Extended, Refunded, Rescheduled, Revealed
from vdp_chain.chain.contracts.registry import FAULTS_OF_AN_ENTRY
from vdp_chain.chain.rpc.errors import NodeError
from vdp_chain.chain.rpc.logs import Log, incomplete_logs
from vdp_chain.errors import VdpError
from vdp_chain.indexer.counts import CountChanges
from vdp_chain.indexer.rows import SURVEY_ROWS
from vdp_chain.indexer.runs import store_runs
from vdp_chain.indexer.tables import amendments, responses, reveals, surveys
from vdp_chain.protocol.sealing.counters import histograms_of_parts
from vdp_chain.protocol.survey.survey import Opening


class Writer:
    """Writes events to the index, and refuses one that doesn't follow from those before it."""

    def __init__(self, connection: sa.Connection, chain: Chain) -> None:
        self._connection = connection
        self._chain = chain
        self._count_changes = CountChanges()
        self._survey_count: int = connection.scalar(sa.select(sa.func.max(surveys.c.id))) or 0
        #: The response count of each survey that an event has touched.
        self.touched: dict[int, int] = {}
        self._counts_before: dict[int, int] = {}
        self.events = 0

    def apply(self, logs: Iterable[Log], timestamps: Mapping[int, int]) -> None:
        """Write these logs' events, in order. `timestamps` has the time of each of their blocks."""
        rows: list[tuple[Any, ...]] = []
        answers: dict[int, list[bytes]] = defaultdict(list)
        for log in logs:
            match event := self._chain.surveys.read_survey_event(log):
                case Accepted():
                    if event.position != self._touch(event.survey):
                        raise self._gap(f"every response to survey {event.survey}")
                    self.touched[event.survey] += 1
                    answers[event.survey].append(event.answers)
                    place = (log.block, timestamps[log.block], bytes.fromhex(log.transaction[2:]))
                    # Neither proofs nor sealed words are kept, since no result is read from them.
                    kept = (event.nullifier, event.answers, event.recipient, event.relayer)
                    rows.append((event.survey, event.position, *place, *kept))
                case Opening():
                    self._open(event, log, timestamps[log.block])
                case Rescheduled():
                    self._amend(event.survey, block=log.block, closes_at=event.closes_at)
                case Extended():
                    self._amend(**event._asdict(), block=log.block)
                case Refunded():
                    self._touch(event.survey)
                    self._update(event.survey, refund_block=log.block)
                case Revealed():
                    self._reveal(event, log.block)
            self.events += 1

        if rows:
            _insert_rows(self._connection, responses, rows)
        for survey, given in answers.items():
            self._count_changes.add(survey, given)

    def finish(self) -> None:
        """Write what was gathered in memory: the histograms, response counts and completed runs."""
        self._count_changes.write(self._connection)
        for survey, count in self.touched.items():
            self._update(survey, responses=count)
            store_runs(self._connection, survey, self._counts_before.get(survey, 0), count)

    def _touch(self, survey: int) -> int:
        """Note that a survey has changed, and give its response count. An unopened one is refused."""
        if survey not in self.touched:
            if not 1 <= survey <= self._survey_count:
                raise self._gap(f"the opening of survey {survey}")
            stored = sa.select(surveys.c.responses).where(surveys.c.id == survey)
            self.touched[survey] = self._connection.execute(stored).scalar_one()
            self._counts_before[survey] = self.touched[survey]
        return self.touched[survey]

    def _open(self, opening: Opening, log: Log, timestamp: int) -> None:
        expected = self._survey_count + 1
        if opening.survey != expected or not self._chain.surveys.gives_its_scope(opening):
            raise self._gap(f"the opening of survey {expected}")
        currency = self._chain.currency(opening.terms.token)
        self._connection.execute(
            surveys.insert().values(
                id=opening.survey,
                block=log.block,
                timestamp=timestamp,
                opening=log.data,
                schema=self._schema_for(opening),
                symbol=currency.symbol,
                decimals=currency.decimals,
                responses=0,
            )
        )
        self._survey_count = expected
        self.touched[expected] = 0

    def _schema_for(self, opening: Opening) -> bytes | None:
        try:
            return self._chain.registry.registration(opening.terms.issuer).published_schema
        except NodeError:
            raise
        except VdpError as error:
            if error.code not in FAULTS_OF_AN_ENTRY:
                raise self._gap(f"issuer {opening.terms.issuer}") from None
            return None

    def _reveal(self, event: Revealed, block: int) -> None:
        survey, count = event.survey, self._touch(event.survey)
        row = self._connection.execute(SURVEY_ROWS.where(surveys.c.id == survey)).one()
        opening = self._chain.surveys.read_opening(survey, row.opening)
        try:
            parts = self._chain.version.encoding.unpack(opening.inputs).parts
            totals = histograms_of_parts(parts, [words for words, _ in event.totals], count)
        except ValueError:
            totals = None
        if totals is None or row.reveal_block is not None:
            raise self._gap(f"the true reveal of survey {survey}")
        self._count_changes.add_histograms(survey, totals)
        self._connection.execute(reveals.insert().values(survey=survey, block=block))

    def _amend(self, survey: int, **values: int) -> None:
        self._touch(survey)
        earlier = sa.select(sa.func.count()).where(amendments.c.survey == survey)
        number = self._connection.scalar(earlier)
        self._connection.execute(amendments.insert().values(survey=survey, number=number, **values))

    def _update(self, survey: int, **values: int) -> None:
        self._connection.execute(surveys.update().where(surveys.c.id == survey).values(**values))

    def _gap(self, what: str) -> NodeError:
        return incomplete_logs(self._chain.node, what)


def _insert_rows(connection: sa.Connection, table: sa.Table, rows: list[tuple[Any, ...]]) -> None:
    """Insert through the driver, since SQLAlchemy's handling of each value costs more than that."""
    mark = "?" if connection.dialect.paramstyle == "qmark" else "%s"
    marks = ", ".join([mark] * len(table.columns))
    connection.exec_driver_sql(f"INSERT INTO {table.name} VALUES ({marks})", rows)  # noqa: S608
