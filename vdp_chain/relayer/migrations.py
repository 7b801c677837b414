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


def _version_3(connection: sa.Connection) -> None:
    # The rows are added again in the order of their nullifiers, which says nothing of arrival.
    execute_ddl(
        connection,
        """
        CREATE TABLE relay_pending_purge (
            pending BOOLEAN NOT NULL
        );
        ALTER TABLE relay_responses ADD COLUMN is_held BOOLEAN;
        CREATE TABLE relay_last_mixes (
            scope TEXT NOT NULL,
            block BIGINT NOT NULL,
            closes_at BIGINT NOT NULL,
            max_responses BIGINT NOT NULL,
            short_mixes INTEGER NOT NULL,
            PRIMARY KEY (scope)
        );
        UPDATE relay_responses SET is_held = (status = 'queued' AND COALESCE(send_by, 1) > 0);
        UPDATE relay_responses
            SET received_at = 0, received_block = first.block, send_by = NULL
            FROM (SELECT scope, MIN(received_block) AS block FROM relay_responses GROUP BY scope)
                AS first
            WHERE first.scope = relay_responses.scope AND NOT is_held;
        CREATE TABLE relay_reordered AS SELECT * FROM relay_responses;
        DELETE FROM relay_responses;
        INSERT INTO relay_responses SELECT * FROM relay_reordered ORDER BY nullifier;
        DROP TABLE relay_reordered;
        INSERT INTO relay_pending_purge SELECT TRUE FROM relay_source
        """,
    )


MIGRATIONS: tuple[Migration, ...] = (_version_1, _version_2, _version_3)
