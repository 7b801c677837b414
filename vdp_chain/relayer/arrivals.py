"""Erases when each response arrived. That would undo every shuffle for whoever copied the queue."""

import logging
import secrets
from collections.abc import Collection

import sqlalchemy as sa

from vdp_chain.errors import VdpError
from vdp_chain.relayer.clock import CLOCK
from vdp_chain.relayer.tables import among, pending_purge, responses
from vdp_chain.storage.database import Database

_log = logging.getLogger(__name__)

#: Databases limit how many values one statement may name.
_ROWS_AT_ONCE = 5_000
#: A purge rewrites the whole table, so the next one waits this many times as long as it took.
_PAUSE_PER_PURGE_SECOND = 20


def release(connection: sa.Connection, nullifiers: Collection[int]) -> None:
    """End the hold on these responses, and keep nothing that tells them apart by arrival.

    A table keeps its rows in the order in which they were added, so these are deleted and added
    again in a random one.
    """
    rows, listed = [], list(nullifiers)
    for start in range(0, len(listed), _ROWS_AT_ONCE):
        held = responses.delete().where(
            among(listed[start : start + _ROWS_AT_ONCE]), responses.c.is_held
        )
        rows += [row._asdict() for row in connection.execute(held.returning(responses))]
    if not rows:
        return
    secrets.SystemRandom().shuffle(rows)
    erased = {
        "is_held": False,
        "received_at": 0,
        "received_block": min(row["received_block"] for row in rows),
        "send_by": None,
    }
    connection.execute(responses.insert(), [row | erased for row in rows])


def request_purge(connection: sa.Connection) -> None:
    """Note that the database's files still hold deleted rows. The note outlasts a kill."""
    connection.execute(pending_purge.delete())
    connection.execute(pending_purge.insert().values(pending=True))


class Purger:
    """Clears the rows that `release` deleted out of the database's files."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._not_before = 0.0

    def run(self) -> None:
        """Purge if one was requested, unless the last was too recent. A failure is only logged."""
        if (started := CLOCK.now()) < self._not_before:
            return
        with self._database.reading() as connection:
            if not connection.scalar(pending_purge.select()):
                return
        try:
            self._database.purge(responses)
        except VdpError as error:
            _log.warning("Arrival times are still in the database's files: %s", error)
        else:
            with self._database.writing() as connection:
                connection.execute(pending_purge.delete())
        self._not_before = CLOCK.now() + _PAUSE_PER_PURGE_SECOND * CLOCK.since(started)
