"""A survey's answers slot by slot, from which a cross-table is counted when it is asked for.

Each whole run of responses is stored once more, a row to a slot, and never changes. The few
responses after the last whole run are read from their own rows.
"""

import functools
from collections.abc import Callable

import numpy as np
import sqlalchemy as sa

from vdp_chain.indexer.tables import responses, runs
from vdp_chain.results.estimation.pairs import Answers

#: Part of the database's format.
RUN_LENGTH = 8192


def store_runs(connection: sa.Connection, survey: int, before: int, now: int) -> None:
    """Store each run that was completed as the survey's responses rose from `before` to `now`."""
    for first in range(_in_whole_runs(before), _in_whole_runs(now), RUN_LENGTH):
        table = _table(connection, survey, first, first + RUN_LENGTH)
        if not table.size:
            # Sealed responses show no answers.
            return
        last = (responses.c.survey == survey, responses.c.position == first + RUN_LENGTH - 1)
        block = connection.scalar(sa.select(responses.c.block).where(*last))
        connection.execute(
            runs.insert().values(survey=survey, position=first, block=block),
            [{"slot": slot, "answers": column.tobytes()} for slot, column in enumerate(table.T)],
        )


def answer_reader(connection: sa.Connection, survey: int, count: int) -> Callable[[int], Answers]:
    """Make the function that reads all answers in a slot, for a survey with `count` responses."""
    latest = functools.cache(lambda: _table(connection, survey, _in_whole_runs(count), count))

    def read(slot: int) -> Answers:
        wanted = (runs.c.survey == survey, runs.c.slot == slot)
        stored = sa.select(runs.c.answers).where(*wanted).order_by(runs.c.position)
        rest = latest()[:, slot].tobytes() if latest().size else b""
        return np.frombuffer(b"".join([*connection.scalars(stored), rest]), np.uint8)

    return read


def _in_whole_runs(count: int) -> int:
    return count - count % RUN_LENGTH


def _table(connection: sa.Connection, survey: int, first: int, end: int) -> Answers:
    """Read responses' answers as an array, with a row for each response and a column for each slot."""
    place = responses.c.position
    wanted = (responses.c.survey == survey, place >= first, place < end)
    rows = connection.scalars(sa.select(responses.c.answers).where(*wanted).order_by(place)).all()
    shape = (len(rows), len(rows[0]) if rows else 0)
    return np.frombuffer(b"".join(rows), np.uint8).reshape(shape)
