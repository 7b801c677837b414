"""The issuer's secrets: the key that signs, and the key that seals its database."""

import secrets
from pathlib import Path
from typing import ClassVar, Self

from pydantic import Field

from vdp_chain.crypto.eddsa import SEED_BYTES, SigningKey
from vdp_chain.errors import VdpError
from vdp_chain.storage.documents import Document
from vdp_chain.storage.vault import Vault, seal, unseal

_PURPOSE = "issuer key"


class _KeyFile(Document):
    KIND: ClassVar[str] = _PURPOSE

    signing_seed: str = Field(repr=False)
    data_key: str = Field(repr=False)


class IssuerKeys:
    def __init__(self, stored: _KeyFile) -> None:
        self.signing = SigningKey(bytes.fromhex(stored.signing_seed))
        self._data_key = bytes.fromhex(stored.data_key)

    @classmethod
    def create(cls, path: Path, passphrase: str) -> Self:
        stored = _KeyFile(
            signing_seed=secrets.token_hex(SEED_BYTES), data_key=secrets.token_hex(32)
        )
        Vault(path, passphrase, _PURPOSE).write(stored.to_bytes())
        return cls(stored)

    @classmethod
    def load(cls, path: Path, passphrase: str) -> Self:
        return cls(_KeyFile.from_bytes(Vault(path, passphrase, _PURPOSE).read(), str(path)))

    def seal(self, content: bytes, place: str) -> bytes:
        """`place` names the row, so that a sealed value can't be moved to another person."""
        return seal(self._data_key, content, place)

    def unseal(self, sealed: bytes, place: str) -> bytes:
        content = unseal(self._data_key, sealed, place)
        if content is None:
            raise VdpError(
                "damaged-file", "A record in the issuer's database is damaged. Restore a backup."
            )
        return content
