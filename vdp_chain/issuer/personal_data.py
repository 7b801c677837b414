"""All that the issuer holds on one person: handing it over, and erasing it."""

from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from typing import Any

import sqlalchemy as sa

from vdp_chain.errors import VdpError
from vdp_chain.issuer.keys import IssuerKeys
from vdp_chain.issuer.serials import revoke_credentials
from vdp_chain.issuer.tables import credentials, people, reinvitations
from vdp_chain.protocol.identity.attributes import Value, value_json
from vdp_chain.protocol.identity.credential import Credential
from vdp_chain.protocol.identity.schema import Schema
from vdp_chain.protocol.values import date_of
from vdp_chain.text import quoted


@dataclass(frozen=True)
class HeldSerial:
    """What the issuer holds on one serial that was reserved or signed for a person."""

    serial: int
    revoked: bool
    #: None until it is signed.
    expires: date | None
    reserved_until: date | None
    #: Of the invitation code that it was signed for.
    code_hash: str | None
    #: A keyed hash of the wallet's commitment, in hex.
    commitment_tag: str | None
    #: None until it is signed, and once it is revoked.
    credential: Credential | None = field(repr=False)

    def to_json(self) -> dict[str, Any]:
        """Give every field, with dates in ISO form and the credential as its file has it."""
        return vars(self) | {
            "expires": value_json(self.expires),
            "reserved_until": value_json(self.reserved_until),
            "credential": self.credential and self.credential.to_json(),
        }


@dataclass(frozen=True)
class PersonalData:
    """All that the issuer holds on one person, unsealed."""

    id: str
    #: "member", "left" or "revoked".
    membership: str
    #: None once they are gone from the roster.
    values: dict[str, Value | None] | None = field(repr=False)
    #: Of their current invitation code, used or not.
    code_hash: str | None
    serials: tuple[HeldSerial, ...]
    reinvited: tuple[datetime, ...]
    #: A keyed hash, in hex, by which their wallet is recognised when it refreshes.
    wallet_tag: str | None

    def to_json(self) -> dict[str, Any]:
        """Give every field, as `vdp issuer export --json` prints them."""
        values = {name: value_json(value) for name, value in (self.values or {}).items()}
        return vars(self) | {
            "values": values or None,
            "serials": [each.to_json() for each in self.serials],
            "reinvited": [each.isoformat() for each in self.reinvited],
        }


def export(connection: sa.Connection, keys: IssuerKeys, schema: Schema, id_: str) -> PersonalData:
    """Gather and unseal every record of the person with this id."""
    person = _row_of(connection, id_)
    theirs = credentials.select().where(credentials.c.person == id_).order_by(credentials.c.serial)
    times = sa.select(reinvitations.c.time).where(reinvitations.c.person == id_)
    sealed = person.sealed_codes
    return PersonalData(
        id=id_,
        membership=person.membership,
        values=None if sealed is None else schema.decode(keys.unseal_codes(id_, sealed)),
        code_hash=person.code_hash,
        serials=tuple(_held(row, keys) for row in connection.execute(theirs)),
        reinvited=tuple(datetime.fromtimestamp(t, UTC) for t in sorted(connection.scalars(times))),
        wallet_tag=person.wallet_tag and person.wallet_tag.hex(),
    )


def erase(connection: sa.Connection, id_: str) -> int:
    """Revoke a person and delete their records, and return how many serials that revoked.

    Their serials stay, naming nobody, so that none is used again. So do the tags, which keep a
    secret from being signed for someone else.
    """
    _row_of(connection, id_)
    revoked = revoke_credentials(connection, [id_])
    theirs = credentials.update().where(credentials.c.person == id_)
    connection.execute(theirs.values(person=None, code_hash=None, expiry_day=None))
    connection.execute(reinvitations.delete().where(reinvitations.c.person == id_))
    connection.execute(people.delete().where(people.c.id == id_))
    return revoked


def _row_of(connection: sa.Connection, id_: str) -> sa.Row[Any]:
    row = connection.execute(people.select().where(people.c.id == id_)).first()
    if row is None:
        raise VdpError(
            "unknown-person",
            f"Nothing is held under the id {quoted(id_)}. It must be spelt as in the roster.",
        )
    return row


def _held(row: sa.Row[Any], keys: IssuerKeys) -> HeldSerial:
    sealed = row.sealed_credential
    return HeldSerial(
        serial=row.serial,
        revoked=row.revoked,
        expires=None if row.expiry_day is None else date_of(row.expiry_day),
        reserved_until=None if row.reserved_until is None else date_of(row.reserved_until),
        code_hash=row.code_hash,
        commitment_tag=None if row.commitment_tag is None else row.commitment_tag.hex(),
        credential=None if sealed is None else keys.unseal_credential(row.serial, sealed),
    )
