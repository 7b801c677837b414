"""Turns a request with a good code into a credential, once."""

import sqlalchemy as sa

from vdp_chain.crypto.field import random_element
from vdp_chain.errors import VdpError
from vdp_chain.issuer.commitments import check_is_own
from vdp_chain.issuer.keys import IssuerKeys
from vdp_chain.issuer.serials import IS_VALID, first_free, revoke_credentials
from vdp_chain.issuer.tables import credentials, people
from vdp_chain.protocol.credential import Credential, CredentialRequest, code_hash, signed_message

_INVITED = (
    sa.select(people.c.id, people.c.sealed_codes)
    .add_columns(credentials.c.serial, credentials.c.sealed_credential)
    .outerjoin_from(people, credentials, credentials.c.code_hash == people.c.code_hash)
    .where(people.c.code_hash == sa.bindparam("hashed"))
)
_RESERVED = sa.select(credentials.c.serial, credentials.c.reserved_until).where(
    credentials.c.person == sa.bindparam("who"), IS_VALID, credentials.c.reserved_until.is_not(None)
)
_RECORD = credentials.insert()
_RECORD_RESERVED = credentials.update().where(credentials.c.serial == sa.bindparam("which"))


def issue(
    connection: sa.Connection,
    keys: IssuerKeys,
    request: CredentialRequest,
    today: int,
    valid_days: int,
    published: int,
) -> Credential:
    """Every refusal comes before any change. The caller commits before the credential leaves."""
    hashed = code_hash(request.code)
    found = connection.execute(_INVITED, {"hashed": hashed}).first()
    if found is None or (found.serial is not None and found.sealed_credential is None):
        raise VdpError(
            "unknown-code",
            "The invitation code isn't a current one: it is mistyped, replaced, revoked or expired.",
        )
    if found.serial is not None:
        earlier = keys.unseal_credential(found.serial, found.sealed_credential)
        if earlier.commitment != request.commitment:
            raise VdpError(
                "code-used",
                "The invitation code was already used by another wallet. "
                "The issuer can send a new one.",
            )
        return earlier

    reserved = connection.execute(_RESERVED, {"who": found.id}).first()
    if reserved is not None and reserved.reserved_until < today:
        raise VdpError("unknown-code", "The invitation has expired. The issuer can send a new one.")
    tag = keys.tag_of(request.commitment)
    check_is_own(connection, tag, found.id)
    # Asked even for a reserved serial: a database that is behind the chain must sign nothing.
    free = first_free(connection, 1 if reserved is None else 0, published)
    serial = free if reserved is None else reserved.serial
    codes, expiry_day = keys.unseal_codes(found.id, found.sealed_codes), today + valid_days
    # Drawn after the holder has committed, so that no secret can be chosen for its noise.
    salt = random_element()
    message = signed_message(request.commitment, salt, serial, expiry_day, codes)
    credential = Credential(
        issuer=request.issuer,
        commitment=request.commitment,
        salt=salt,
        serial=serial,
        expiry_day=expiry_day,
        attributes=codes,
        signature=keys.signing.sign(message),
    )
    record = {
        "code_hash": hashed,
        "expiry_day": expiry_day,
        "sealed_credential": keys.seal_credential(credential),
        "commitment_tag": tag,
    }
    if reserved is None:
        revoke_credentials(connection, [found.id])
        connection.execute(
            _RECORD, record | {"serial": serial, "person": found.id, "revoked": False}
        )
    else:
        # This ends the reservation, so the person's next code takes a new serial.
        connection.execute(_RECORD_RESERVED, record | {"which": serial, "reserved_until": None})
    return credential
