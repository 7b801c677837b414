"""Backups. One is a vault file just like the wallet's own, so the browser wallet reads it too."""

from dataclasses import dataclass
from pathlib import Path

from vdp_chain.errors import VdpError
from vdp_chain.storage.files import PathLike
from vdp_chain.storage.vault import Vault
from vdp_chain.wallet.records.copy_tracking import CopyTracker
from vdp_chain.wallet.records.ledger import holds_all_of, merged
from vdp_chain.wallet.records.state import WalletState
from vdp_chain.wallet.records.store import PURPOSE, WalletStore


@dataclass(frozen=True)
class Contents:
    """How much a backup holds."""

    credentials: int
    #: Requests that still wait for a credential.
    requests: int
    answers: int


def write_backup(store: WalletStore, out: PathLike, passphrase: str) -> Contents:
    """Write the wallet to `out`, less its true answers. It replaces only a backup that adds nothing."""
    with store.locked() as state:
        if Path(out).exists() and not _may_replace(store, state, Path(out), passphrase):
            raise VdpError(
                "file-exists",
                f"{out} exists, and isn't an earlier backup of this wallet. Choose another name.",
            )
        # Nothing could erase true answers from a backup.
        Vault(out, passphrase, PURPOSE).write(state.without_true_values().to_bytes())
    return _contents(state)


def merge_backup(store: WalletStore, path: PathLike, passphrase: str) -> Contents:
    """Add all that a backup holds to the wallet, and give how much the backup held."""
    backup = _read(path, passphrase)
    store.inherit_passphrase(passphrase)
    with store.locked() as state:
        restored = merged(state, backup) if store.path.exists() else backup
        CopyTracker(store).note_restore()
        store.write(restored)
    return _contents(backup)


def _may_replace(store: WalletStore, state: WalletState, out: Path, passphrase: str) -> bool:
    if not out.is_file() or out.resolve() == store.path.resolve():
        return False
    try:
        return holds_all_of(state, _read(out, passphrase))
    except VdpError:
        return False


def _read(path: PathLike, passphrase: str) -> WalletState:
    return WalletState.from_bytes(Vault(path, passphrase, PURPOSE).read(), str(path))


def _contents(state: WalletState) -> Contents:
    credentials = sum(holding.credential is not None for holding in state.holdings)
    return Contents(credentials, len(state.holdings) - credentials, len(state.ledger))
