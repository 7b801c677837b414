"""How far the index has come: whose it is, the block that it has reached, and how much is final."""

from typing import NamedTuple

import sqlalchemy as sa

from vdp_chain.chain.deployment.deployment import Deployment
from vdp_chain.chain.rpc.node import Block
from vdp_chain.errors import VdpError
from vdp_chain.indexer.tables import checkpoints, metadata, source

# Checkpoints are kept for every recent step, and for older ones one to a stretch of blocks.
_RECENT_BLOCKS = 256
_STRETCH_BLOCKS = 1_000


class Checkpoint(NamedTuple):
    """A block at which the index agreed with the contract, and its count of events by then."""

    block: int
    hash: str
    timestamp: int
    events: int


class Finality(NamedTuple):
    """The newest block that is both indexed and finalized."""

    block: int = -1
    time: int = 0


class Progress(NamedTuple):
    """Where the index stands, and how much of that is final."""

    #: None until the first step.
    at: Checkpoint | None
    finality: Finality


def is_claimed(connection: sa.Connection) -> bool:
    """Whether the database has been made some deployment's index."""
    return connection.execute(source.select()).first() is not None


def claim(connection: sa.Connection, deployment: Deployment) -> None:
    """Empty the index, and make it this deployment's."""
    for table in metadata.sorted_tables:
        connection.execute(table.delete())
    connection.execute(
        source.insert().values((deployment.chain_id, deployment.surveys, *Finality()))
    )


def read_progress(connection: sa.Connection, deployment: Deployment) -> Progress:
    """Read where the index stands, and refuse another deployment's.

    Every transaction starts here, since another process may have rebuilt the index.
    """
    chain_id, contract, *finality = connection.execute(source.select()).one()
    if (chain_id, contract) != (deployment.chain_id, deployment.surveys):
        raise VdpError(
            "foreign-index",
            f"The database holds the index of another deployment: the contract at {contract} on "
            f"chain {chain_id}. Use another --database, or run `vdp index --rebuild`.",
        )
    newest = checkpoints.select().order_by(checkpoints.c.block.desc()).limit(1)
    row = connection.execute(newest).first()
    return Progress(None if row is None else Checkpoint(*row), Finality(*finality))


def set_finality(connection: sa.Connection, finality: Finality) -> None:
    """Store the newest block that is both indexed and finalized."""
    connection.execute(
        source.update().values(finalized_block=finality.block, finalized_time=finality.time)
    )


def all_checkpoints(connection: sa.Connection) -> list[Checkpoint]:
    """List the checkpoints that a reorg could go back to, oldest first."""
    rows = connection.execute(checkpoints.select().order_by(checkpoints.c.block))
    return [Checkpoint(*row) for row in rows]


def add_checkpoint(connection: sa.Connection, block: Block, events: int) -> Checkpoint:
    """Record that the index stands at this block, and thin out the old checkpoints."""
    added = Checkpoint(block.number, block.hash, block.timestamp, events)
    connection.execute(checkpoints.insert().values(**added._asdict()))
    number, inner = checkpoints.c.block, checkpoints.alias()
    stretch = inner.c.block // sa.literal_column(str(_STRETCH_BLOCKS), sa.BigInteger)
    firsts = sa.select(sa.func.min(inner.c.block)).group_by(stretch)
    old = number < block.number - _RECENT_BLOCKS
    connection.execute(checkpoints.delete().where(old, number.not_in(firsts)))
    return added
