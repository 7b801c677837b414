"""The index of one deployment: catching it up, and asking it for surveys and results."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import sqlalchemy as sa

from vdp_chain.chain.connection import Chain
from vdp_chain.chain.reverts import unknown_survey
from vdp_chain.errors import VdpError
from vdp_chain.indexer import tables
from vdp_chain.indexer.counts import histogram, pair_counts
from vdp_chain.indexer.rows import live_survey_of
from vdp_chain.indexer.sync import Synchroniser
from vdp_chain.protocol.live_survey import LiveSurvey, UnreadableSurvey
from vdp_chain.protocol.values import checksummed
from vdp_chain.results.results import Results, estimate_questions
from vdp_chain.storage.database import Database
from vdp_chain.storage.files import PathLike

_TIMELINE_POINTS = 100


@dataclass(frozen=True)
class IndexStatus:
    #: None until the first catch-up.
    block: int | None
    finalized_block: int | None
    surveys: int
    responses: int


@dataclass(frozen=True)
class IndexedResponse:
    position: int
    block: int
    timestamp: int
    transaction: str
    nullifier: int
    answers: tuple[int, ...]
    recipient: str
    relayer: str


class Index:
    """In `database`, a URL or a SQLite file's path. Processes may share one; they write in turn.

    It refuses a database that holds another deployment's index, unless `rebuild` empties it.
    """

    def __init__(self, database: str | Path, chain: Chain, *, rebuild: bool = False) -> None:
        self._chain = chain
        self._database = Database(database, "index", tables.MIGRATIONS)
        self._synchroniser = Synchroniser(self._database, chain)
        try:
            self._claim(rebuild=rebuild)
        except BaseException:
            self.close()
            raise

    @classmethod
    def in_home(cls, home: PathLike, chain: Chain, *, rebuild: bool = False) -> Self:
        return cls(Path(home, "index.db"), chain, rebuild=rebuild)

    def close(self) -> None:
        self._database.close()

    def catch_up(
        self, *, confirmations: int = 0, on_step: Callable[[int, int], None] | None = None
    ) -> IndexStatus:
        """Index up to `confirmations` blocks below the head, or raise and say why it can't."""
        self._synchroniser.run(confirmations, on_step)
        return self.status()

    def status(self) -> IndexStatus:
        with self._database.reading() as connection:
            at = _checkpoint(connection)
            finalized = connection.execute(tables.source.select()).one().finalized_block
            totals = sa.select(sa.func.count(), sa.func.sum(tables.surveys.c.responses))
            surveys, responses = connection.execute(totals).one()
        return IndexStatus(
            block=at.block if at else None,
            finalized_block=finalized if finalized >= 0 else None,
            surveys=surveys,
            responses=int(responses or 0),
        )

    def surveys(self, *, after: int = 0, limit: int = 100) -> list[LiveSurvey | UnreadableSurvey]:
        table = tables.surveys
        with self._database.reading() as connection:
            at = _checkpoint(connection)
            page = table.select().where(table.c.id > after).order_by(table.c.id).limit(limit)
            rows = connection.execute(page).all()
        found: list[LiveSurvey | UnreadableSurvey] = []
        for row in rows:
            try:
                found.append(live_survey_of(row, at.timestamp if at else 0))
            except VdpError as error:
                found.append(UnreadableSurvey(row.id, error.message))
        return found

    def survey(self, survey: int) -> LiveSurvey:
        with self._database.reading() as connection:
            return _survey(connection, survey)[0]

    def results(self, survey: int) -> Results:
        with self._database.reading() as connection:
            live, block = _survey(connection, survey)
            histograms = [
                histogram(connection, survey, slot, question.mechanism.answer_count)
                for slot, question in enumerate(live.survey.questions)
            ]
            is_final = _is_final(connection, live)
        return Results(
            chain_id=self._chain.deployment.chain_id,
            contract=self._chain.surveys.address,
            block=block,
            final=is_final,
            survey=live.survey,
            responses=live.state.responses,
            questions=estimate_questions(live.survey, histograms),
        )

    def pair_counts(self, survey: int, slot: int, other_slot: int) -> dict[tuple[int, int], int]:
        """How often each pair of noisy answers to two of a survey's questions was given."""
        with self._database.reading() as connection:
            return pair_counts(connection, survey, slot, other_slot)

    def responses(self, survey: int, *, start: int = 0, limit: int = 100) -> list[IndexedResponse]:
        table = tables.responses
        with self._database.reading() as connection:
            questions = len(_survey(connection, survey)[0].survey.questions)
            wanted = (table.c.survey == survey, table.c.position >= start)
            rows = connection.execute(
                table.select().where(*wanted).order_by(table.c.position).limit(limit)
            )
            return [
                IndexedResponse(
                    position=row.position,
                    block=row.block,
                    timestamp=row.timestamp,
                    transaction="0x" + row.transaction.hex(),
                    nullifier=int.from_bytes(row.nullifier),
                    answers=tuple(row.answers[:questions]),
                    recipient=checksummed("0x" + row.recipient.hex()),
                    relayer=checksummed("0x" + row.relayer.hex()),
                )
                for row in rows
            ]

    def timeline(self, survey: int) -> list[tuple[int, int]]:
        """(time, responses by then), from the opening, at up to a hundred evenly spaced responses."""
        table = tables.responses
        with self._database.reading() as connection:
            row = _survey_row(connection, survey)
            steps = range(1, _TIMELINE_POINTS + 1)
            positions = {-(-row.responses * step // _TIMELINE_POINTS) - 1 for step in steps}
            points = connection.execute(
                sa.select(table.c.timestamp, table.c.position + 1)
                .where(table.c.survey == survey, table.c.position.in_(positions))
                .order_by(table.c.position)
            )
            return [(row.timestamp, 0), *((timestamp, count) for timestamp, count in points)]

    def _claim(self, *, rebuild: bool) -> None:
        mine = (self._chain.deployment.chain_id, self._chain.surveys.address)
        with self._database.reading() as connection:
            found = connection.execute(tables.source.select()).first()
        if found is None or rebuild:
            with self._database.writing() as connection:
                for table in tables.metadata.sorted_tables if rebuild else ():
                    connection.execute(table.delete())
                if connection.execute(tables.source.select()).first() is None:
                    connection.execute(tables.source.insert().values((*mine, -1, 0)))
                found = connection.execute(tables.source.select()).one()
        if (found.chain_id, found.contract) != mine:
            raise VdpError(
                "foreign-index",
                f"The index at {self._database.name} is of the contract at {found.contract} on "
                f"chain {found.chain_id}. Use another database, or run `vdp index --rebuild`.",
            )


def _checkpoint(connection: sa.Connection) -> sa.Row[Any] | None:
    newest = tables.checkpoints.select().order_by(tables.checkpoints.c.block.desc()).limit(1)
    return connection.execute(newest).first()


def _survey_row(connection: sa.Connection, survey: int) -> sa.Row[Any]:
    wanted = tables.surveys.select().where(tables.surveys.c.id == survey)
    row = connection.execute(wanted).first() if 0 < survey < 2**63 else None
    if row is None:
        raise unknown_survey(survey)
    return row


def _survey(connection: sa.Connection, survey: int) -> tuple[LiveSurvey, int]:
    """The survey, and the block at which it stands so."""
    at = _checkpoint(connection)
    if at is None:
        raise unknown_survey(survey)
    return live_survey_of(_survey_row(connection, survey), at.timestamp), at.block


def _is_final(connection: sa.Connection, live: LiveSurvey) -> bool:
    finalized, state = connection.execute(tables.source.select()).one(), live.state
    if state.status != "full":
        return bool(finalized.finalized_time >= state.closes_at)
    table = tables.responses
    last = sa.select(table.c.block).where(
        table.c.survey == state.id, table.c.position == state.responses - 1
    )
    return bool(connection.execute(last).scalar_one() <= finalized.finalized_block)
