"""The issuer's database. Attribute values and credentials are sealed under its data key."""

import sqlalchemy as sa

from vdp_chain.storage.database import Migration

_metadata = sa.MetaData()

#: One row.
identity = sa.Table(
    "identity",
    _metadata,
    sa.Column("chain_id", sa.BigInteger, nullable=False),
    sa.Column("registry", sa.Text, nullable=False),
    sa.Column("issuer", sa.BigInteger, nullable=False),
    sa.Column("key_hash", sa.Text, nullable=False),
    # The whole schema, with the keys for reading a roster that the registry doesn't hold.
    sa.Column("schema", sa.LargeBinary, nullable=False),
)

people = sa.Table(
    "people",
    _metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("sealed_codes", sa.LargeBinary, nullable=False),
    # Of the one invitation that is current, used or not. Null once the person is revoked.
    sa.Column("code_hash", sa.Text, unique=True),
)

#: Rows are never deleted, so a serial is never used again.
credentials = sa.Table(
    "credentials",
    _metadata,
    sa.Column("serial", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("person", sa.Text, sa.ForeignKey(people.c.id), nullable=False),
    sa.Column("code_hash", sa.Text, nullable=False, unique=True),
    sa.Column("sealed_credential", sa.LargeBinary, nullable=False),
    sa.Column("revoked", sa.Boolean, nullable=False),
    sa.Index("one_valid_credential", "person", unique=True, sqlite_where=sa.text("revoked = 0")),
)

MIGRATIONS: tuple[Migration, ...] = (_metadata.create_all,)
