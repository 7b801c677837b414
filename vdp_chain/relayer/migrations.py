"""The steps that build the relayer's database. A step that has been released is never edited."""

import sqlalchemy as sa

from vdp_chain.storage.database import Migration, execute_ddl


def _version_1(connection: sa.Connection) -> None:
    execute_ddl(
        connection,
        """
        CREATE TABLE relay_source (
            chain_id BIGINT NOT NULL,
            contract TEXT NOT NULL
        );
        CREATE TABLE relay_batches (
            id TEXT NOT NULL,
            sender TEXT NOT NULL,
            nonce BIGINT NOT NULL,
            recipient TEXT NOT NULL,
            data {bytes} NOT NULL,
            gas BIGINT NOT NULL,
            refusals INTEGER NOT NULL,
            block BIGINT,
            block_hash TEXT,
            PRIMARY KEY (id),
            UNIQUE (sender, nonce)
        );
        CREATE TABLE relay_attempts (
            batch TEXT NOT NULL,
            number INTEGER NOT NULL,
            hash TEXT NOT NULL,
            raw {bytes} NOT NULL,
            max_fee TEXT NOT NULL,
            tip TEXT NOT NULL,
            signed_at {float} NOT NULL,
            PRIMARY KEY (batch, number),
            FOREIGN KEY(batch) REFERENCES relay_batches (id) ON DELETE CASCADE
        );
        CREATE TABLE relay_responses (
            nullifier TEXT NOT NULL,
            survey BIGINT NOT NULL,
            scope TEXT NOT NULL,
            body {bytes} NOT NULL,
            received_at {float} NOT NULL,
            received_block BIGINT NOT NULL,
            status TEXT NOT NULL,
            batch TEXT,
            failures INTEGER NOT NULL,
            "transaction" TEXT,
            reason TEXT,
            block BIGINT,
            block_hash TEXT,
            PRIMARY KEY (nullifier),
            FOREIGN KEY(batch) REFERENCES relay_batches (id) ON DELETE SET NULL
        );
        CREATE INDEX ix_relay_responses_batch ON relay_responses (batch);
        CREATE INDEX ix_relay_responses_block_hash ON relay_responses (block_hash);
        CREATE INDEX relay_responses_by_status ON relay_responses (status, scope, block)
        """,
    )


def _version_2(connection: sa.Connection) -> None:
    execute_ddl(
        connection,
        """
        ALTER TABLE relay_responses ADD COLUMN asked_wait INTEGER;
        ALTER TABLE relay_responses ADD COLUMN send_by BIGINT
        """,
    )


MIGRATIONS: tuple[Migration, ...] = (_version_1, _version_2)
