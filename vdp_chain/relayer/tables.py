"""The relayer's tables. Nothing in them says where a response came from.

These are the tables as they are today. A change to one needs a new step in migrations.py.
"""

from collections.abc import Collection

import sqlalchemy as sa

metadata = sa.MetaData()

#: One row: the contract that this queue's responses are for.
source = sa.Table(
    "relay_source",
    metadata,
    sa.Column("chain_id", sa.BigInteger, nullable=False),
    sa.Column("contract", sa.Text, nullable=False),
)

#: It has a row while the database's files still hold deleted rows that show when responses arrived.
pending_purge = sa.Table(
    "relay_pending_purge", metadata, sa.Column("pending", sa.Boolean, nullable=False)
)

#: Each survey whose last mix has left, as it stood then. Unless it is extended, it gets no more.
last_mixes = sa.Table(
    "relay_last_mixes",
    metadata,
    sa.Column("scope", sa.Text, primary_key=True),
    sa.Column("block", sa.BigInteger, nullable=False),
    sa.Column("closes_at", sa.BigInteger, nullable=False),
    sa.Column("max_responses", sa.BigInteger, nullable=False),
    # How many of its last mixes were smaller than the survey asks.
    sa.Column("short_mixes", sa.Integer, nullable=False),
)

#: A nonce in use, from before its first broadcast until its block is finalized.
batches = sa.Table(
    "relay_batches",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("sender", sa.Text, nullable=False),
    sa.Column("nonce", sa.BigInteger, nullable=False),
    sa.Column("recipient", sa.Text, nullable=False),
    sa.Column("data", sa.LargeBinary, nullable=False),
    sa.Column("gas", sa.BigInteger, nullable=False),
    sa.Column("refusals", sa.Integer, nullable=False),
    sa.Column("block", sa.BigInteger),
    sa.Column("block_hash", sa.Text),
    sa.UniqueConstraint("sender", "nonce"),
)

#: Each transaction signed for a batch. Any one of them may be the one that is mined.
attempts = sa.Table(
    "relay_attempts",
    metadata,
    sa.Column("batch", sa.Text, sa.ForeignKey(batches.c.id, ondelete="CASCADE"), primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("hash", sa.Text, nullable=False),
    sa.Column("raw", sa.LargeBinary, nullable=False),
    sa.Column("max_fee", sa.Text, nullable=False),
    sa.Column("tip", sa.Text, nullable=False),
    sa.Column("signed_at", sa.Double, nullable=False),
)

responses = sa.Table(
    "relay_responses",
    metadata,
    sa.Column("nullifier", sa.Text, primary_key=True),
    sa.Column("survey", sa.BigInteger, nullable=False),
    sa.Column("scope", sa.Text, nullable=False),
    sa.Column("body", sa.LargeBinary, nullable=False),
    # When a hold ends, the time becomes 0, and the block the earliest of those that left together.
    sa.Column("received_at", sa.Double, nullable=False),
    sa.Column("received_block", sa.BigInteger, nullable=False),
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("batch", sa.Text, sa.ForeignKey(batches.c.id, ondelete="SET NULL"), index=True),
    # How many mined transactions with it in them have reverted.
    sa.Column("failures", sa.Integer, nullable=False),
    sa.Column("transaction", sa.Text),
    sa.Column("reason", sa.Text),
    # The block that shows it confirmed or failed. The hash is dropped once no reorg can undo that.
    sa.Column("block", sa.BigInteger),
    sa.Column("block_hash", sa.Text, index=True),
    # Its survey's batch_wait.
    sa.Column("asked_wait", sa.Integer),
    # While it is held, the chain's time by which it will be sent.
    sa.Column("send_by", sa.BigInteger),
    # Whether it still waits for its mix or batch.
    sa.Column("is_held", sa.Boolean),
    sa.Index("relay_responses_by_status", "status", "scope", "block"),
)


def among(nullifiers: Collection[int]) -> sa.ColumnElement[bool]:
    """Make the condition that picks the responses with these nullifiers."""
    return responses.c.nullifier.in_(list(map(str, nullifiers)))
