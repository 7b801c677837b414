"""The record of every transaction, written before it is broadcast, so that a kill loses none."""

import uuid
from collections.abc import Collection
from dataclasses import dataclass, field

import sqlalchemy as sa

from vdp_chain.chain.contracts.contract import Call
from vdp_chain.chain.sending.transactions import Fees, Receipt, SignedTransaction
from vdp_chain.relayer.clock import CLOCK
from vdp_chain.relayer.queue import UNDECIDED
from vdp_chain.relayer.tables import among, attempts, batches, responses
from vdp_chain.storage.database import Database


@dataclass(frozen=True)
class Attempt:
    """A signed transaction, and when by `CLOCK` it was signed."""

    transaction: SignedTransaction
    signed_at: float = field(default_factory=CLOCK.now)


@dataclass(frozen=True)
class Batch:
    """One call that holds one of the relayer's nonces, until its block is final."""

    id: str
    sender: str
    nonce: int
    call: Call
    gas: int
    #: How often the node has refused to take it.
    refusals: int
    #: Each transaction signed with this nonce, the newest last.
    attempts: tuple[Attempt, ...]

    @property
    def newest(self) -> SignedTransaction:
        """The transaction that was signed last, which is the one to broadcast."""
        return self.attempts[-1].transaction


class Journal:
    """The database's batches and their signed transactions."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def begin(
        self,
        sender: str,
        nonce: int,
        call: Call,
        gas: int,
        attempt: Attempt,
        nullifiers: Collection[int],
    ) -> Batch | None:
        """Claim the nonce and the responses together. None if another instance has any of them."""
        batch = Batch(uuid.uuid4().hex, sender, nonce, call, gas, 0, (attempt,))
        free = (among(nullifiers), responses.c.status == "queued")
        with self._database.writing() as connection:
            taken = sa.select(batches.c.id).where(
                batches.c.sender == sender, batches.c.nonce == nonce
            )
            available = connection.execute(sa.select(sa.func.count()).where(*free)).scalar_one()
            if connection.execute(taken).first() or available != len(nullifiers):
                return None
            connection.execute(
                batches.insert().values(
                    id=batch.id,
                    sender=sender,
                    nonce=nonce,
                    recipient=call.to,
                    data=call.data,
                    gas=gas,
                    refusals=0,
                )
            )
            connection.execute(
                responses.update().where(*free).values(status="sent", batch=batch.id)
            )
            _add_attempt(connection, batch.id, 0, attempt)
        return batch

    def replace(self, batch: Batch, attempt: Attempt) -> None:
        """Add a dearer transaction for the batch's nonce. The earlier ones are still watched."""
        with self._database.writing() as connection:
            _add_attempt(connection, batch.id, len(batch.attempts), attempt)

    def unmined(self) -> list[Batch]:
        """List the batches that have no block yet, by nonce."""
        query = batches.select().where(batches.c.block.is_(None)).order_by(batches.c.nonce)
        with self._database.reading() as connection:
            return [
                Batch(
                    row.id,
                    row.sender,
                    row.nonce,
                    Call(row.recipient, row.data),
                    row.gas,
                    row.refusals,
                    _attempts(connection, row.id),
                )
                for row in connection.execute(query).all()
            ]

    def note_refusal(self, batch: Batch) -> None:
        """Count one more time that the node refused to take this batch."""
        with self._database.writing() as connection:
            this = batches.update().where(batches.c.id == batch.id)
            connection.execute(this.values(refusals=batches.c.refusals + 1))

    def record_mined(self, batch: Batch, receipt: Receipt, accepted: Collection[int]) -> None:
        """Confirm the `accepted` responses. The rest are queued again, for the batcher to settle."""
        place = {"block": receipt.block, "block_hash": receipt.block_hash}
        with self._database.writing() as connection:
            connection.execute(batches.update().where(batches.c.id == batch.id).values(**place))
            counted = responses.update().where(responses.c.batch == batch.id, among(accepted))
            connection.execute(
                counted.values(status="confirmed", transaction=receipt.transaction, **place)
            )
            _release(connection, batch, failed=not receipt.succeeded)

    def abandon(self, batch: Batch) -> int:
        """Forget the batch, queue its responses again, and return how many they are.

        That is safe even if its transaction is mined after all: the contract skips a spent response.
        """
        with self._database.writing() as connection:
            released = _release(connection, batch, failed=False)
            connection.execute(batches.delete().where(batches.c.id == batch.id))
        return released

    def anchors(self) -> list[tuple[int, str]]:
        """List the number and hash of each block that decided a batch or response, and isn't final."""
        queries = (
            sa.select(table.c.block, table.c.block_hash).where(table.c.block_hash.is_not(None))
            for table in (batches, responses)
        )
        with self._database.reading() as connection:
            return [(number, hash_) for number, hash_ in connection.execute(sa.union(*queries))]

    def undo(self, block_hash: str) -> None:
        """After a reorg, make the batches and responses that this block decided pending again."""
        with self._database.writing() as connection:
            lost = batches.update().where(batches.c.block_hash == block_hash)
            connection.execute(lost.values(block=None, block_hash=None, refusals=0))
            status = sa.case((responses.c.batch.is_(None), "queued"), else_="sent")
            undone = responses.update().where(responses.c.block_hash == block_hash)
            # A response that failed was never made public, so it waits for a mix again.
            is_held = responses.c.status == "failed"
            connection.execute(undone.values(status=status, is_held=is_held, **UNDECIDED))

    def settle(self, block_hashes: Collection[str]) -> None:
        """Stop watching blocks that are final."""
        with self._database.writing() as connection:
            final = responses.update().where(responses.c.block_hash.in_(block_hashes))
            connection.execute(final.values(block_hash=None))
            connection.execute(batches.delete().where(batches.c.block_hash.in_(block_hashes)))


def _add_attempt(connection: sa.Connection, batch: str, number: int, attempt: Attempt) -> None:
    connection.execute(
        attempts.insert().values(
            batch=batch,
            number=number,
            hash=attempt.transaction.hash,
            raw=attempt.transaction.raw,
            max_fee=str(attempt.transaction.fees.most),
            tip=str(attempt.transaction.fees.tip),
            signed_at=attempt.signed_at,
        )
    )
    sent = responses.update().where(responses.c.batch == batch, responses.c.status == "sent")
    connection.execute(sent.values(transaction=attempt.transaction.hash))


def _attempts(connection: sa.Connection, batch: str) -> tuple[Attempt, ...]:
    rows = connection.execute(
        attempts.select().where(attempts.c.batch == batch).order_by(attempts.c.number)
    )
    return tuple(
        Attempt(
            SignedTransaction(row.hash, row.raw, Fees(int(row.max_fee), int(row.tip))),
            row.signed_at,
        )
        for row in rows
    )


def _release(connection: sa.Connection, batch: Batch, *, failed: bool) -> int:
    left = responses.update().where(responses.c.batch == batch.id, responses.c.status == "sent")
    failures = responses.c.failures + int(failed)
    requeue = left.values(status="queued", batch=None, failures=failures, **UNDECIDED)
    return connection.execute(requeue).rowcount
