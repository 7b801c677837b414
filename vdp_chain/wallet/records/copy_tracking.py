"""Whether a wallet is still where its secrets were made.

Such a wallet needn't read the responses from before it had them. Whenever the record is missing or
doesn't fit, the wallet reads them all.
"""

import contextlib
import hashlib
import secrets
from typing import ClassVar

from vdp_chain.errors import VdpError
from vdp_chain.storage.documents import Document
from vdp_chain.wallet.records.state import WalletState
from vdp_chain.wallet.records.store import WalletStore


class _Record(Document):
    KIND: ClassVar[str] = "lineage record"
    PRIVATE: ClassVar[bool] = True

    #: A random name for this wallet, under which the chain's cache notes what it has skipped.
    era: str
    #: A hash of the wallet's path and secrets. It doesn't fit a copied folder or a replaced file.
    mark: str
    #: Records of the second release set this. Nothing depends on it.
    has_backup: bool = False


class CopyTracker:
    """Keeps the record, beside the wallet's file, that ties its secrets to that place."""

    def __init__(self, store: WalletStore) -> None:
        self._wallet = store.path
        self._path = store.path.with_name("lineage.json")

    def era(self, state: WalletState) -> str | None:
        """The name under which this wallet skips responses that can't be its own.

        None after a restore or a move, when what was skipped may be its own and must be read.
        """
        record = self._read(state)
        return record.era if record else None

    def is_copy(self, state: WalletState) -> bool:
        """Whether the wallet's secrets were restored or moved here from somewhere else."""
        return bool(state.holdings) and self._read(state) is None

    def note_new_secret(self, before: WalletState, after: WalletState) -> None:
        """Make the record fit a wallet that has just made a secret. A copy stays a copy."""
        record = (
            self._read(before) if before.holdings else _Record(era=secrets.token_hex(16), mark="")
        )
        if record is not None:
            with contextlib.suppress(VdpError):
                record.model_copy(update={"mark": self._mark(after)}).save(self._path)

    def note_restore(self) -> None:
        """Leave a record that fits no wallet, for the backup's secrets may have answered anything."""
        if self._path.exists():
            _Record(era="", mark="").save(self._path)

    def _read(self, state: WalletState) -> _Record | None:
        try:
            record = _Record.load(self._path)
        except VdpError:
            return None
        return record if record.mark == self._mark(state) else None

    def _mark(self, state: WalletState) -> str:
        held = b"".join(sorted(holding.secret.to_bytes(32) for holding in state.holdings))
        return hashlib.sha256(
            b"vdp-chain lineage" + held + bytes(self._wallet.resolve())
        ).hexdigest()
