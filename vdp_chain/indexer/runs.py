"""A survey's answers slot by slot, from which a cross-table is counted when it is asked for.

Each whole run of responses is stored once more, a row to a slot, and never changes. The few
responses after the last whole run are read from their own rows.
"""

import functools

import numpy as np
import numpy.typing as npt
import sqlalchemy as sa

from vdp_chain.indexer.tables import responses, runs

#: Part of the database's format.
RUN_LENGTH = 8192

Answers = npt.NDArray[np.uint8]


def store_runs(connection: sa.Connection, survey: int, before: int, now: int) -> None:
    """Those that were completed as the survey's responses rose from `before` to `now`."""
    for first in range(_in_whole_runs(before), _in_whole_runs(now), RUN_LENGTH):
        table = _table(connection, survey, first, first + RUN_LENGTH)
        last = (responses.c.survey == survey, responses.c.position == first + RUN_LENGTH - 1)
        block = connection.scalar(sa.select(responses.c.block).where(*last))
        connection.execute(
            runs.insert().values(survey=survey, position=first, block=block),
            [{"slot": slot, "answers": column.tobytes()} for slot, column in enumerate(table.T)],
        )


class StoredAnswers:
    """Those of a survey that has `count` responses. It is for use within one transaction."""

    def __init__(self, connection: sa.Connection, survey: int, count: int) -> None:
        self._connection = connection
        self._survey = survey
        self._latest = _table(connection, survey, _in_whole_runs(count), count)
        self._column = functools.cache(self._read_column)

    def pair_counts(self, slot: int, other_slot: int) -> dict[tuple[int, int], int]:
        """How often each (answer in `slot`, answer in `other_slot`) was given."""
        return count_pairs(self._column(slot), self._column(other_slot))

    def _read_column(self, slot: int) -> Answers:
        wanted = (runs.c.survey == self._survey, runs.c.slot == slot)
        stored = sa.select(runs.c.answers).where(*wanted).order_by(runs.c.position)
        latest = self._latest[:, slot].tobytes() if self._latest.size else b""
        return np.frombuffer(b"".join([*self._connection.scalars(stored), latest]), np.uint8)


def count_pairs(answers: Answers, others: Answers) -> dict[tuple[int, int], int]:
    totals = np.bincount(answers.astype(np.uint16) << 8 | others)
    (cells,) = totals.nonzero()
    found = zip(cells.tolist(), totals[cells].tolist(), strict=True)
    return {(cell >> 8, cell & 0xFF): total for cell, total in found}


def _in_whole_runs(count: int) -> int:
    return count - count % RUN_LENGTH


def _table(connection: sa.Connection, survey: int, first: int, end: int) -> Answers:
    """A row for each response, and a column for each slot."""
    place = responses.c.position
    wanted = (responses.c.survey == survey, place >= first, place < end)
    rows = connection.scalars(sa.select(responses.c.answers).where(*wanted).order_by(place)).all()
    shape = (len(rows), len(rows[0]) if rows else 0)
    return np.frombuffer(b"".join(rows), np.uint8).reshape(shape)
