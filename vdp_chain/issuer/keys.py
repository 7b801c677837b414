"""The issuer's secrets: the key that signs, and the key that seals its database."""

import hmac
import secrets
import struct
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar, Self

from pydantic import Field

from vdp_chain.crypto.eddsa import SEED_BYTES, SigningKey
from vdp_chain.errors import VdpError
from vdp_chain.protocol.identity.credential import Credential
from vdp_chain.protocol.identity.schema import MAX_ATTRIBUTES
from vdp_chain.storage.documents import Document
from vdp_chain.storage.vault import Vault, seal, unseal

_PURPOSE = "issuer key"
_CODES = struct.Struct(f">{MAX_ATTRIBUTES}I")


class _KeyFile(Document):
    KIND: ClassVar[str] = _PURPOSE

    signing_seed: str = Field(repr=False)
    data_key: str = Field(repr=False)


class IssuerKeys:
    """The unlocked keys with which an issuer signs, seals its records and tags wallets."""

    def __init__(self, stored: _KeyFile) -> None:
        self.signing = SigningKey(bytes.fromhex(stored.signing_seed))
        self._data_key = bytes.fromhex(stored.data_key)
        self._tag_key = hmac.digest(self._data_key, b"commitment tags", "sha256")

    @classmethod
    def create(cls, path: Path, passphrase: str) -> Self:
        """Draw new keys, and store them encrypted under the passphrase."""
        stored = _KeyFile(
            signing_seed=secrets.token_hex(SEED_BYTES), data_key=secrets.token_hex(32)
        )
        Vault(path, passphrase, _PURPOSE).write(stored.to_bytes())
        return cls(stored)

    @classmethod
    def load(cls, path: Path, passphrase: str) -> Self:
        """Decrypt the stored keys with the passphrase."""
        return cls(_KeyFile.from_bytes(Vault(path, passphrase, _PURPOSE).read(), str(path)))

    # Each seal names its row, so that a sealed value can't be moved to another person.
    def seal_codes(self, person: str, codes: Sequence[int]) -> bytes:
        """Encrypt a person's attribute codes, bound to their id."""
        return seal(self._data_key, _CODES.pack(*codes), f"person {person}")

    def unseal_codes(self, person: str, sealed: bytes) -> tuple[int, ...]:
        """Decrypt a person's attribute codes, refusing any that were sealed for another."""
        return _CODES.unpack(self._unseal(sealed, f"person {person}"))

    def seal_credential(self, credential: Credential) -> bytes:
        """Encrypt a credential, bound to its serial."""
        return seal(self._data_key, credential.to_bytes(), f"credential {credential.serial}")

    def unseal_credential(self, serial: int, sealed: bytes) -> Credential:
        """Decrypt a credential, refusing one that was sealed for another serial."""
        return Credential.from_bytes(self._unseal(sealed, f"credential {serial}"))

    def tag_of(self, commitment: int) -> bytes:
        """Give a commitment's keyed hash. Without the key, it ties no wallet to a person."""
        return hmac.digest(self._tag_key, commitment.to_bytes(32), "sha256")

    def wallet_tag(self, commitment: int, refresh_hash: str) -> bytes:
        """Give the keyed hash of a wallet's commitment and its refresh token's hash.

        It covers both, so that a token fetches a credential for no other commitment.
        """
        return hmac.digest(self._tag_key, commitment.to_bytes(32) + refresh_hash.encode(), "sha256")

    def _unseal(self, sealed: bytes, place: str) -> bytes:
        content = unseal(self._data_key, sealed, place)
        if content is None:
            raise VdpError(
                "damaged-file", "A record in the issuer's database is damaged. Restore a backup."
            )
        return content
