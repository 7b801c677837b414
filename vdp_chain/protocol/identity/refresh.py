"""How a wallet that enrolled by link asks for its next credential, with no new invitation."""

import hashlib
import hmac
from typing import ClassVar

from pydantic import Field

from vdp_chain.protocol.identity.credential import IssuerRef
from vdp_chain.protocol.values import FieldElement, Hash
from vdp_chain.storage.documents import Document


def refresh_token(secret: int) -> str:
    """Derived, so that any backup has it. It says nothing of the secret or of a nullifier."""
    return "0x" + hmac.digest(secret.to_bytes(32), b"vdp-chain refresh", "sha256").hex()


def refresh_hash(token: str) -> str:
    """What a wallet gives the issuer on enrolling. It fetches nothing itself."""
    return "0x" + hashlib.sha256(bytes.fromhex(token[2:])).hexdigest()


class RefreshRequest(Document):
    KIND: ClassVar[str] = "refresh request"
    PRIVATE: ClassVar[bool] = True

    issuer: IssuerRef
    commitment: FieldElement
    token: Hash = Field(repr=False)
