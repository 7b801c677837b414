"""How a wallet that enrolled by link asks for its next credential, with no new invitation."""

import hashlib
import hmac
from typing import ClassVar

from pydantic import Field

from vdp_chain.protocol.identity.credential import IssuerRef
from vdp_chain.protocol.values import FieldElement, Hash
from vdp_chain.storage.documents import Document


def refresh_token(secret: int) -> str:
    """Derive the token that fetches a wallet's next credential.

    Being derived, it is in any backup. It says nothing of the secret or of a nullifier.
    """
    return "0x" + hmac.digest(secret.to_bytes(32), b"vdp-chain refresh", "sha256").hex()


def refresh_hash(token: str) -> str:
    """Hash a token, for the issuer to keep from enrolment on. The hash fetches nothing itself."""
    return "0x" + hashlib.sha256(bytes.fromhex(token[2:])).hexdigest()


class RefreshRequest(Document):
    """A wallet's request for its newest credential, which the token authorises."""

    KIND: ClassVar[str] = "refresh request"
    PRIVATE: ClassVar[bool] = True

    issuer: IssuerRef
    commitment: FieldElement
    token: Hash = Field(repr=False)
