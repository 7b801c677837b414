"""Keeps each commitment to one person.

Two credentials for one secret share a nullifier but not their noise, so a list that held both would
let their holder choose between two answers. A revoked credential counts too, for a survey may have
frozen it beside a serial that is still reserved.
"""

import sqlalchemy as sa

from vdp_chain.errors import VdpError
from vdp_chain.issuer.keys import IssuerKeys
from vdp_chain.issuer.tables import batches, credentials
from vdp_chain.storage.database import Database

#: An erased person's rows name nobody, and count as another's.
_OF_ANOTHER = sa.select(credentials.c.serial).where(
    credentials.c.commitment_tag == sa.bindparam("tag"),
    credentials.c.person.is_distinct_from(sa.bindparam("who")),
)
_UNTAGGED = sa.select(credentials.c.serial, credentials.c.sealed_credential).where(
    credentials.c.commitment_tag.is_(None), credentials.c.sealed_credential.is_not(None)
)
_TAG = credentials.update().where(credentials.c.serial == sa.bindparam("which"))


def check_is_own(connection: sa.Connection, tag: bytes, person: str) -> None:
    """Refuse a commitment, given by its tag, that was ever signed for another person."""
    if connection.execute(_OF_ANOTHER, {"tag": tag, "who": person}).first():
        raise VdpError(
            "duplicate-credential",
            "The request's secret belongs to another person's credential. Make a new request.",
        )


def tag_earlier_credentials(database: Database, keys: IssuerKeys) -> None:
    """Tags the credentials that were signed before tags were stored.

    A migration can't do it, because unsealing them needs the passphrase.
    """
    with database.reading() as connection:
        untagged = connection.execute(_UNTAGGED).all()
    for batch in batches(untagged):
        rows = [
            {
                "which": serial,
                "commitment_tag": keys.tag_of(keys.unseal_credential(serial, sealed).commitment),
            }
            for serial, sealed in batch
        ]
        with database.writing() as connection:
            connection.execute(_TAG, rows)
