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


def _version_2(connection: sa.Connection) -> None:
    """Any number of amendments, and runs of answers in place of the counts of pairs."""
    execute_ddl(
        connection,
        """
        CREATE TABLE index_amendments (
            survey BIGINT NOT NULL,
            number INTEGER NOT NULL,
            block BIGINT NOT NULL,
            closes_at BIGINT NOT NULL,
            max_responses INTEGER,
            PRIMARY KEY (survey, number)
        ) {clustered};
        INSERT INTO index_amendments (survey, number, block, closes_at)
            SELECT id, 0, moved_block, moved_deadline FROM index_surveys
            WHERE moved_block IS NOT NULL;

        CREATE TABLE index_surveys_copy AS
            SELECT id, block, timestamp, opening, schema, symbol, decimals, responses, refund_block
            FROM index_surveys;
        DROP TABLE index_surveys;
        CREATE TABLE index_surveys (
            id BIGINT NOT NULL,
            block BIGINT NOT NULL,
            timestamp BIGINT NOT NULL,
            opening {bytes} NOT NULL,
            schema {bytes},
            symbol TEXT NOT NULL,
            decimals INTEGER NOT NULL,
            responses INTEGER NOT NULL,
            refund_block BIGINT,
            PRIMARY KEY (id)
        );
        INSERT INTO index_surveys SELECT * FROM index_surveys_copy;
        DROP TABLE index_surveys_copy;

        CREATE TABLE index_histograms (
            survey BIGINT NOT NULL,
            slot SMALLINT NOT NULL,
            answer SMALLINT NOT NULL,
            total INTEGER NOT NULL,
            PRIMARY KEY (survey, slot, answer)
        ) {clustered};
        INSERT INTO index_histograms
            SELECT survey, slot, answer, total FROM index_counts WHERE slot = other_slot;
        DROP TABLE index_counts;

        CREATE TABLE index_runs (
            survey BIGINT NOT NULL,
            slot SMALLINT NOT NULL,
            position INTEGER NOT NULL,
            block BIGINT NOT NULL,
            answers {bytes} NOT NULL,
            PRIMARY KEY (survey, slot, position)
        )
        """,
    )
    if connection.dialect.name == "postgresql":
        # Uncompressed, as unpacking the runs would take longer than counting them.
        execute_ddl(connection, "ALTER TABLE index_runs ALTER answers SET STORAGE EXTERNAL")
    _fill_runs_2(connection)


def _fill_runs_2(connection: sa.Connection) -> None:
    length = 8192
    read = sa.text(
        "SELECT block, answers FROM index_responses "
        "WHERE survey = :survey AND position >= :first AND position < :end ORDER BY position"
    )
    write = sa.text("INSERT INTO index_runs VALUES (:survey, :slot, :first, :block, :answers)")
    for survey, count in connection.execute(
        sa.text("SELECT id, responses FROM index_surveys")
    ).all():
        for first in range(0, count - length + 1, length):
            run = {"survey": survey, "first": first}
            rows = connection.execute(read, run | {"end": first + length}).all()
            answers, slots = b"".join(row.answers for row in rows), len(rows[0].answers)
            for slot in range(slots):
                column = {"slot": slot, "block": rows[-1].block, "answers": answers[slot::slots]}
                connection.execute(write, run | column)


def _version_3(connection: sa.Connection) -> None:
    """Sealed surveys' reveals, and their posted tables."""
    execute_ddl(
        connection,
        """
        CREATE TABLE index_reveals (
            survey BIGINT NOT NULL,
            block BIGINT NOT NULL,
            PRIMARY KEY (survey)
        );
        CREATE TABLE index_postings (
            survey BIGINT NOT NULL,
            block BIGINT NOT NULL,
            counted_rows {bytes} NOT NULL,
            PRIMARY KEY (survey)
        )
        """,
    )


MIGRATIONS: tuple[Migration, ...] = (_version_1, _version_2, _version_3)
