"""The index's tables. Each row can be traced to a block, so that a reorg can undo it.

These are the tables as they are today. A change to one needs a new step in migrations.py.
"""

import sqlalchemy as sa

metadata = sa.MetaData()

#: One row: which contract is indexed, and how far its chain was final when last seen.
source = sa.Table(
    "index_source",
    metadata,
    sa.Column("chain_id", sa.BigInteger, nullable=False),
    sa.Column("contract", sa.Text, nullable=False),
    sa.Column("finalized_block", sa.BigInteger, nullable=False),
    sa.Column("finalized_time", sa.BigInteger, nullable=False),
)

#: Blocks at which the index agreed with the contract. The newest is where it stands.
checkpoints = sa.Table(
    "index_checkpoints",
    metadata,
    sa.Column("block", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("hash", sa.Text, nullable=False),
    sa.Column("timestamp", sa.BigInteger, nullable=False),
    sa.Column("events", sa.BigInteger, nullable=False),
)

surveys = sa.Table(
    "index_surveys",
    metadata,
    sa.Column("id", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("block", sa.BigInteger, nullable=False),
    sa.Column("timestamp", sa.BigInteger, nullable=False),
    # The SurveyOpened event's data, as it came.
    sa.Column("opening", sa.LargeBinary, nullable=False),
    # Null if the issuer's registration can't be used.
    sa.Column("schema", sa.LargeBinary),
    sa.Column("symbol", sa.Text, nullable=False),
    sa.Column("decimals", sa.Integer, nullable=False),
    sa.Column("responses", sa.Integer, nullable=False),
    sa.Column("refund_block", sa.BigInteger),
)

#: Each closing and extension of a survey, numbered from 0.
amendments = sa.Table(
    "index_amendments",
    metadata,
    sa.Column("survey", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("block", sa.BigInteger, nullable=False),
    sa.Column("closes_at", sa.BigInteger, nullable=False),
    # Null for a closing, which leaves the places alone.
    sa.Column("max_responses", sa.Integer),
    sqlite_with_rowid=False,
)

#: The sealed surveys that have been revealed. Only these have rows in `counts`.
reveals = sa.Table(
    "index_reveals",
    metadata,
    sa.Column("survey", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("block", sa.BigInteger, nullable=False),
)

#: A revealed survey's posted tables, once someone has wanted them and they have been checked.
postings = sa.Table(
    "index_postings",
    metadata,
    sa.Column("survey", sa.BigInteger, primary_key=True, autoincrement=False),
    # Of the posting's last piece.
    sa.Column("block", sa.BigInteger, nullable=False),
    # Each row's heading and histograms, as JSON.
    sa.Column("counted_rows", sa.LargeBinary, nullable=False),
)

responses = sa.Table(
    "index_responses",
    metadata,
    sa.Column("survey", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("position", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("block", sa.BigInteger, nullable=False, index=True),
    sa.Column("timestamp", sa.BigInteger, nullable=False),
    sa.Column("transaction", sa.LargeBinary, nullable=False),
    sa.Column("nullifier", sa.LargeBinary, nullable=False),
    # A byte for each slot, used or not. A sealed response has none.
    sa.Column("answers", sa.LargeBinary, nullable=False),
    sa.Column("recipient", sa.LargeBinary, nullable=False),
    sa.Column("relayer", sa.LargeBinary, nullable=False),
    sqlite_with_rowid=False,
)

#: The responses' answers again, for reading in bulk: one slot's, in a whole run of responses.
runs = sa.Table(
    "index_runs",
    metadata,
    sa.Column("survey", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("slot", sa.SmallInteger, primary_key=True, autoincrement=False),
    # Of the run's first response.
    sa.Column("position", sa.Integer, primary_key=True, autoincrement=False),
    # Of its last.
    sa.Column("block", sa.BigInteger, nullable=False),
    sa.Column("answers", sa.LargeBinary, nullable=False),
)

#: How often each answer was given in each slot.
counts = sa.Table(
    "index_histograms",
    metadata,
    sa.Column("survey", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("slot", sa.SmallInteger, primary_key=True, autoincrement=False),
    sa.Column("answer", sa.SmallInteger, primary_key=True, autoincrement=False),
    sa.Column("total", sa.Integer, nullable=False),
    sqlite_with_rowid=False,
)
