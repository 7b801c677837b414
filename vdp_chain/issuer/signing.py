"""Turns a request with a good code into a credential, once."""

import sqlalchemy as sa

from vdp_chain.crypto.field import random_element
from vdp_chain.crypto.status_list import CAPACITY
from vdp_chain.errors import VdpError
from vdp_chain.issuer.keys import IssuerKeys
from vdp_chain.issuer.serials import check_not_behind, issued_count, revoke_credentials
from vdp_chain.issuer.tables import credentials, people
from vdp_chain.protocol.credential import Credential, CredentialRequest, code_hash, signed_message

_INVITED = (
    sa.select(people.c.id, people.c.sealed_codes)
    .add_columns(credentials.c.serial, credentials.c.sealed_credential)
    .outerjoin_from(people, credentials, credentials.c.code_hash == people.c.code_hash)
    .where(people.c.code_hash == sa.bindparam("hashed"))
)
_RECORD = credentials.insert()


def issue(
    connection: sa.Connection,
    keys: IssuerKeys,
    request: CredentialRequest,
    expiry_day: int,
    published: int,
) -> Credential:
    """Every refusal comes before any change. The caller commits before the credential leaves."""
    hashed = code_hash(request.code)
    found = connection.execute(_INVITED, {"hashed": hashed}).first()
    if found is None or (found.serial is not None and found.sealed_credential is None):
        raise VdpError(
            "unknown-code",
            "The invitation code isn't a current one: it is mistyped, replaced or revoked.",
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

    serial = issued_count(connection)
    check_not_behind(serial, published)
    if serial >= CAPACITY:
        raise VdpError("issuer-full", f"This issuer has used all of its {CAPACITY:,} serials.")
    codes = keys.unseal_codes(found.id, found.sealed_codes)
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
    revoke_credentials(connection, [found.id])
    record = {"serial": serial, "person": found.id, "code_hash": hashed, "expiry_day": expiry_day}
    connection.execute(
        _RECORD, record | {"revoked": False, "sealed_credential": keys.seal_credential(credential)}
    )
    return credential
