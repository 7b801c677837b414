"""The steps that build the issuer's database. A step that has been released is never edited."""

import sqlalchemy as sa

from vdp_chain.storage.database import Migration, execute_ddl


def _version_1(connection: sa.Connection) -> None:
    execute_ddl(
        connection,
        """
        CREATE TABLE identity (
            chain_id BIGINT NOT NULL,
            registry TEXT NOT NULL,
            issuer BIGINT NOT NULL,
            key_hash TEXT NOT NULL,
            schema {bytes} NOT NULL
        );
        CREATE TABLE people (
            id TEXT NOT NULL,
            membership TEXT NOT NULL,
            sealed_codes {bytes},
            code_hash TEXT,
            PRIMARY KEY (id),
            UNIQUE (code_hash)
        );
        CREATE TABLE deliveries (
            sha256 TEXT NOT NULL,
            PRIMARY KEY (sha256)
        );
        CREATE TABLE credentials (
            serial INTEGER NOT NULL,
            revoked BOOLEAN NOT NULL,
            person TEXT,
            code_hash TEXT,
            expiry_day INTEGER,
            sealed_credential {bytes},
            PRIMARY KEY (serial),
            FOREIGN KEY(person) REFERENCES people (id),
            UNIQUE (code_hash)
        );
        CREATE UNIQUE INDEX one_valid_credential ON credentials (person) WHERE revoked = 0;
        CREATE INDEX revoked_serials ON credentials (serial) WHERE revoked = 1;
        CREATE TABLE reinvitations (
            person TEXT NOT NULL,
            time BIGINT NOT NULL,
            FOREIGN KEY(person) REFERENCES people (id)
        );
        CREATE INDEX ix_reinvitations_person ON reinvitations (person)
        """,
    )


def _version_2(connection: sa.Connection) -> None:
    execute_ddl(
        connection,
        """
        ALTER TABLE credentials ADD COLUMN reserved_until INTEGER;
        ALTER TABLE credentials ADD COLUMN commitment_tag {bytes};
        CREATE INDEX ix_credentials_commitment_tag ON credentials (commitment_tag)
        """,
    )


def _version_3(connection: sa.Connection) -> None:
    execute_ddl(
        connection,
        """
        ALTER TABLE people ADD COLUMN wallet_tag {bytes};
        CREATE UNIQUE INDEX ix_people_wallet_tag ON people (wallet_tag)
            WHERE wallet_tag IS NOT NULL;
        CREATE TABLE successions (
            successor BIGINT NOT NULL,
            document {bytes} NOT NULL,
            PRIMARY KEY (successor)
        )
        """,
    )


def _version_4(connection: sa.Connection) -> None:
    execute_ddl(
        connection,
        """
        CREATE TABLE custody (
            place TEXT NOT NULL,
            changes BIGINT NOT NULL
        )
        """,
    )


MIGRATIONS: tuple[Migration, ...] = (_version_1, _version_2, _version_3, _version_4)
