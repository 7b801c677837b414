"""Keeps a wallet's state encrypted on disk, and lets one process change it at a time."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock

from vdp_chain.storage.files import PathLike, make_private_folder
from vdp_chain.storage.vault import Vault
from vdp_chain.wallet.state import WalletState

PURPOSE = "wallet"


def wallet_path(home: PathLike) -> Path:
    return Path(home, "wallet", "wallet.json")


class WalletStore:
    def __init__(self, home: PathLike, passphrase: str) -> None:
        self.path = wallet_path(home)
        self._vault = Vault(self.path, passphrase, PURPOSE)

    def read(self) -> WalletState:
        if not self.path.exists():
            return WalletState()
        return WalletState.from_bytes(self._vault.read(), str(self.path))

    def write(self, state: WalletState) -> None:
        """Only inside `locked`, with a state derived from the one that it gave."""
        self._vault.write(state.to_bytes())

    @contextlib.contextmanager
    def locked(self) -> Iterator[WalletState]:
        make_private_folder(self.path.parent.parent)
        with FileLock(make_private_folder(self.path.parent) / "lock"):
            yield self.read()
