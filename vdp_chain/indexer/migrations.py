"""The steps that build the index. A step that has been released is never edited."""

import sqlalchemy as sa

from vdp_chain.storage.database import Migration, execute_ddl


def _version_1(connection: sa.Connection) -> None:
    execute_ddl(
        connection,
        """
        CREATE TABLE index_source (
            chain_id BIGINT NOT NULL,
            contract TEXT NOT NULL,
            finalized_block BIGINT NOT NULL,
            finalized_time BIGINT NOT NULL
        );
        CREATE TABLE index_checkpoints (
            block BIGINT NOT NULL,
            hash TEXT NOT NULL,
            timestamp BIGINT NOT NULL,
            events BIGINT NOT NULL,
            PRIMARY KEY (block)
        );
        CREATE TABLE index_surveys (
            id BIGINT NOT NULL,
            block BIGINT NOT NULL,
            timestamp BIGINT NOT NULL,
            opening {bytes} NOT NULL,
            schema {bytes},
            symbol TEXT NOT NULL,
            decimals INTEGER NOT NULL,
            responses INTEGER NOT NULL,
            moved_deadline BIGINT,
            moved_block BIGINT,
            refund_block BIGINT,
            PRIMARY KEY (id)
        );
        CREATE TABLE index_responses (
            survey BIGINT NOT NULL,
            position INTEGER NOT NULL,
            block BIGINT NOT NULL,
            timestamp BIGINT NOT NULL,
            "transaction" {bytes} NOT NULL,
            nullifier {bytes} NOT NULL,
            answers {bytes} NOT NULL,
            recipient {bytes} NOT NULL,
            relayer {bytes} NOT NULL,
            PRIMARY KEY (survey, position)
        ) {clustered};
        CREATE INDEX ix_index_responses_block ON index_responses (block);
        CREATE TABLE index_counts (
            survey BIGINT NOT NULL,
            slot SMALLINT NOT NULL,
            other_slot SMALLINT NOT NULL,
            answer SMALLINT NOT NULL,
            other_answer SMALLINT NOT NULL,
            total INTEGER NOT NULL,
            PRIMARY KEY (survey, slot, other_slot, answer, other_answer)
        ) {clustered}
        """,
    )


MIGRATIONS: tuple[Migration, ...] = (_version_1,)
