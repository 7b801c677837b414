"""The proving keys in one party's home, and which of them its owner trusts.

A malformed key can leak the witness. So a key is used for proving only if it was verified here,
or if the owner pinned its hash. Having its file, or a deployment file that names it, is no trust.
"""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal

from vdp_chain.errors import VdpError
from vdp_chain.proving.ceremony import VerifiedKey, verify_key
from vdp_chain.proving.circuits import CIRCUITS, ProvableCircuit
from vdp_chain.proving.download import download_key
from vdp_chain.proving.groth16 import VerifyingKey
from vdp_chain.proving.keys import ProvingKey, check_secret_contribution, development_key
from vdp_chain.proving.zkey import KeyFile, read_key
from vdp_chain.storage.documents import Document
from vdp_chain.storage.files import PathLike, make_private_folder, write_bytes
from vdp_chain.text import quoted

Basis = Literal["verified", "pinned"]

_SHA256 = re.compile(r"[0-9a-f]{64}")


class _Trust(Document):
    KIND: ClassVar[str] = "trusted key"

    basis: Basis


@dataclass(frozen=True)
class KnownKey:
    """A key that a home has the file of, or trusts, or both."""

    sha256: str
    #: None for a file that came with no trust.
    basis: Basis | None
    is_stored: bool


def is_key_hash(text: str) -> bool:
    """Tell whether the text is a SHA-256 in hex, in either case."""
    return _SHA256.fullmatch(text.strip().lower()) is not None


class Keyring:
    """The `keys` folder of a home, with each key's file and its trust named by the key's hash."""

    def __init__(self, home: PathLike) -> None:
        self._folder = Path(home, "keys")

    def verify(
        self, path: PathLike, ptau: PathLike, *, allow_unknown_ptau: bool = False
    ) -> VerifiedKey:
        """Verify a key against the circuit, and if it passes, keep and trust it. Needs Node."""
        verified = verify_key(path, ptau, allow_unknown_ptau=allow_unknown_ptau)
        self.store(verified.file)
        self._record(verified.file.sha256, "verified")
        return verified

    def trust(self, key: KeyFile) -> ProvingKey:
        """Keep a key and pin its hash, on the word of someone who verified it."""
        stored = self.store(key)
        self.pin(key.sha256)
        return stored

    def pin(self, sha256: str) -> None:
        """Trust the key with this hash. Its file can come later, from anywhere."""
        sha256 = _checked(sha256)
        if self.basis(sha256) is None:
            self._record(sha256, "pinned")

    def store(self, key: KeyFile) -> ProvingKey:
        """Keep a key, without trusting it."""
        check_secret_contribution(key)
        self._make_folder()
        write_bytes(self._key_path(key.sha256), key.content)
        return ProvingKey(self._key_path(key.sha256), key.sha256, key.verifying_key, key.circuit)

    def forget(self, sha256: str) -> None:
        """Delete a key's file and its trust, or raise `unknown-key` if there is neither."""
        paths = [self._trust_path(_checked(sha256)), self._key_path(_checked(sha256))]
        if not any(path.exists() for path in paths):
            raise VdpError("unknown-key", "No key here has that hash. See `vdp keys list`.")
        for path in paths:
            path.unlink(missing_ok=True)

    def known(self) -> list[KnownKey]:
        """List the keys that are stored or trusted here, in the order of their hashes."""
        hashes = {path.stem for path in self._folder.glob("*") if _SHA256.fullmatch(path.stem)}
        return [
            KnownKey(sha256, self.basis(sha256), self._key_path(sha256).exists())
            for sha256 in sorted(hashes)
        ]

    def basis(self, sha256: str) -> Basis | None:
        """Give why the key with this hash is trusted, or None if it isn't."""
        path = self._trust_path(_checked(sha256))
        return _Trust.load(path).basis if path.exists() else None

    def find(self, wanted: VerifyingKey) -> ProvingKey | None:
        """Find a packaged key, or a stored and trusted one, that proves for this verifying key."""
        packaged = (development_key(each) for each in CIRCUITS if isinstance(each, ProvableCircuit))
        for key in packaged:
            if key.verifying_key == wanted:
                return key
        for known in self.known():
            if known.is_stored and known.basis:
                key = self._load(known.sha256)
                if key.verifying_key == wanted:
                    return key
        return None

    def fetch(self, sha256: str, url: str) -> ProvingKey:
        """Download the key with this hash and keep it. That adds no trust."""
        return self.store(download_key(url, _checked(sha256)))

    def _load(self, sha256: str) -> ProvingKey:
        path = self._key_path(sha256)
        try:
            key = read_key(path)
        except VdpError:
            key = None
        if key is None or key.sha256 != sha256:
            raise VdpError(
                "damaged-file",
                f"The proving key at {path} is damaged, or is for another version of vdp-chain. "
                f"Run `vdp keys forget {sha256}`, and get it again.",
            )
        return ProvingKey(path, sha256, key.verifying_key, key.circuit)

    def _record(self, sha256: str, basis: Basis) -> None:
        self._make_folder()
        _Trust(basis=basis).save(self._trust_path(sha256))

    def _make_folder(self) -> None:
        make_private_folder(self._folder.parent)
        make_private_folder(self._folder)

    def _key_path(self, sha256: str) -> Path:
        return self._folder / f"{sha256}.zkey"

    def _trust_path(self, sha256: str) -> Path:
        return self._folder / f"{sha256}.json"


def _checked(sha256: str) -> str:
    if not is_key_hash(sha256):
        raise VdpError("invalid-hash", f"{quoted(sha256)} is no SHA-256, which is 64 hex digits.")
    return sha256.strip().lower()
