"""Fetches a revealed survey's posted tables when they are first wanted, and keeps them.

Following the chain never reads postings, because anyone can post any amount of junk.
"""

import threading

import cachetools
import sqlalchemy as sa
from pydantic import TypeAdapter

from vdp_chain.chain.connection import Chain
from vdp_chain.chain.opened_rows import Posting, PostingReader
from vdp_chain.chain.rpc.node import Block
from vdp_chain.indexer.tables import checkpoints, postings
from vdp_chain.protocol.sealing.share import CountedRow, Ended
from vdp_chain.storage.database import Database

_ROWS = TypeAdapter(list[CountedRow])
_READERS_KEPT = 16


def stored_rows(connection: sa.Connection, survey: int) -> list[CountedRow] | None:
    """Read the rows that `Postings.fetch` stored, or give None if it hasn't."""
    found = connection.scalar(sa.select(postings.c.counted_rows).where(postings.c.survey == survey))
    return None if found is None else _ROWS.validate_json(bytes(found))


class Postings:
    """Fetches one deployment's postings. Threads that want one survey's wait for one reading."""

    def __init__(self, database: Database, chain: Chain) -> None:
        self._database = database
        self._chain = chain
        # An open page asks again every few seconds, and the same junk mustn't be read each time.
        self._reader_of = cachetools.cached(
            cachetools.LRUCache(_READERS_KEPT),
            key=lambda ended: (ended.survey.opening.scope, ended.commitments),
            condition=threading.Condition(),
        )(self._new_reader)

    def fetch(self, ended: Ended, at: Block) -> list[CountedRow]:
        """Give and store the rows that were posted by an indexed block, or raise `no-tables`."""
        reading, reader = self._reader_of(ended)
        with reading:
            found = reader.require(at)
            self._store(ended.survey.id, found, at)
        return found.rows

    def _new_reader(self, ended: Ended) -> tuple[threading.Lock, PostingReader]:
        return threading.Lock(), PostingReader(self._chain, ended)

    def _store(self, survey: int, posting: Posting, at: Block) -> None:
        with self._database.writing() as connection:
            # If a reorg has been undone meanwhile, no later undoing would take these rows out.
            is_indexed = connection.scalar(
                checkpoints.select().where(checkpoints.c.hash == at.hash)
            )
            if is_indexed is not None:
                connection.execute(postings.delete().where(postings.c.survey == survey))
                content = _ROWS.dump_json(posting.rows)
                connection.execute(postings.insert().values((survey, posting.block, content)))
