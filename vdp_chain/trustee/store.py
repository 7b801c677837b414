"""A trustee's files: its vault, the same vault in each backup folder, and its shares.

Every change is made under the locks of all the vaults, to what they say together, and is written to
all of them before its result leaves. So a backup knows of each share and each erasure, and two homes
that use one backup folder act as one trustee.
"""

import contextlib
import hmac
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from vdp_chain.errors import VdpError
from vdp_chain.protocol.sealing.share import Share
from vdp_chain.storage.files import (
    PathLike,
    copy_proof_mark,
    make_private_folder,
    remove_drafts,
    write_bytes,
)
from vdp_chain.storage.vault import Vault, seal, unseal
from vdp_chain.trustee.state import GivenShare, SurveyKey, TrusteeState

#: Within the home, for a trustee that names no folder.
DEFAULT_BACKUP = "backup"
_SHARE_PURPOSE = "trustee share version 1"


def vault_path(folder: PathLike) -> Path:
    """Give where a home, or a backup folder, keeps a trustee's vault."""
    return Path(folder, "trustee", "keys.json")


@dataclass
class Locked:
    """The state while every vault is locked."""

    state: TrusteeState
    #: What each vault holds, in the order of writing. None is for one that is missing or damaged.
    stored: dict[Path, TrusteeState | None]
    #: Backup folders whose vaults aren't there, such as those on a disk that is unplugged.
    unreached: tuple[Path, ...]


class TrusteeStore:
    """Reads and changes one home's trustee and its backups."""

    def __init__(self, home: PathLike, passphrase: str) -> None:
        self.home = Path(home).resolve()
        self._passphrase = passphrase
        self._folder = vault_path(self.home).parent
        self._vaults: dict[Path, Vault] = {}

    def read(self, folder: Path | None = None) -> TrusteeState:
        """Decrypt the vault in a backup folder, or by default the home's."""
        folder = folder or self.home
        return TrusteeState.from_bytes(self._vault(folder).read(), str(vault_path(folder)))

    def folder_of(self, backup: str) -> Path:
        """Give the folder that one of a state's `backups` names."""
        return (self.home / backup).resolve()

    def adopt(self, state: TrusteeState) -> None:
        """Write a new or restored trustee, or one with a new backup folder, wherever it belongs."""
        backup = self.folder_of(state.backups[-1])
        if backup == self.home:
            raise VdpError("invalid-backup", "The backup needs another folder than the home.")
        with self._locked(state, {backup}) as locked:
            backups = dict.fromkeys([*locked.state.backups, *state.backups])
            wanted = locked.state.model_copy(update={"backups": tuple(backups)})
            self.save(locked, wanted.backed_up_in(state.backups[-1]))

    @contextlib.contextmanager
    def locked(self, *, needs_backup: bool = True) -> Iterator[Locked]:
        """Lock every vault, and yield what they say together.

        With `needs_backup`, it raises `no-backup` unless the folder in use has its vault.
        """
        state = self.read()
        backup = self.folder_of(state.backups[-1])
        # A folder outside the home may be a mount point, where a new vault would be no backup.
        with self._locked(state, {backup} if backup.is_relative_to(self.home) else set()) as locked:
            backup = self.folder_of(locked.state.backups[-1])
            if needs_backup and backup not in locked.stored.keys() - {self.home}:
                raise VdpError(
                    "no-backup",
                    f"The trustee's backup isn't in {backup}, so nothing was done. Connect its "
                    "disk, or start another with `vdp trustee backup FOLDER`.",
                )
            yield locked

    def save(self, locked: Locked, state: TrusteeState) -> None:
        """Write the state to each vault that lacks it, and remove the files that it makes needless."""
        for folder, stored in locked.stored.items():
            if stored != state:
                self._vault(folder).write(state.to_bytes())
                locked.stored[folder] = state
            # A run that was killed while writing leaves a draft, which may hold an erased key.
            remove_drafts(vault_path(folder).parent)
        locked.state = state
        needed = {self._stamp_path(key.id) for key in state.keys if key.status == "accepted"}
        needed |= {self._share_path(key.id) for key in state.keys if key.status == "shared"}
        for path in self._folder.iterdir():
            if path.suffix in {".stamp", ".share"} and path not in needed:
                path.unlink()

    def new_stamp(self, key_id: str) -> str:
        """Make the empty file that stands for a new key until it shares, and give its mark."""
        write_bytes(self._stamp_path(key_id), b"", private=True)
        return copy_proof_mark(self._stamp_path(key_id))

    def is_original(self, key: SurveyKey) -> bool:
        """Tell whether this home drew the key, and has surely given no share with it since.

        A key's stamp is removed before its share leaves, and no copy of a file has the same mark. So
        an older vault or home that is put back, which can't know of a later share, fails this.
        """
        stamp = self._stamp_path(key.id)
        return stamp.exists() and copy_proof_mark(stamp) == key.stamp

    def keep_share(self, key: SurveyKey, share: Share) -> None:
        """Store a share, encrypted so that it is unreadable once its key is erased."""
        sealed = seal(_share_key(key), share.to_bytes(), _SHARE_PURPOSE)
        write_bytes(self._share_path(key.id), sealed, private=True)

    def kept_share(self, key: SurveyKey) -> Share | None:
        """Give the share that the key gave, or None if it gave none or this home lacks it."""
        path, share_key = self._share_path(key.id), _share_key(key)
        content = unseal(share_key, path.read_bytes(), _SHARE_PURPOSE) if path.exists() else None
        share = None if content is None else Share.from_bytes(content)
        return share if share is not None and GivenShare.of(share) == key.given else None

    @contextlib.contextmanager
    def _locked(self, known: TrusteeState, creatable: set[Path]) -> Iterator[Locked]:
        """Lock and read the home's vault, and those of the backups that exist or are `creatable`."""
        with contextlib.ExitStack() as locks:
            locks.enter_context(_lock_of(self.home))
            own = self._stored(self.home, known)
            state = (own or known).with_keys(*known.keys)
            backups = sorted({*map(self.folder_of, (*known.backups, *state.backups))} - {self.home})
            stored = {}
            for folder in backups:
                if folder not in creatable and not vault_path(folder).exists():
                    continue
                try:
                    locks.enter_context(_lock_of(folder))
                    theirs = stored[folder] = self._stored(folder, known)
                except (VdpError, OSError):
                    # An earlier backup's folder may have become read-only, or someone else's.
                    if folder == self.folder_of(known.backups[-1]):
                        raise
                else:
                    state = state.with_keys(*theirs.keys) if theirs else state
            unreached = tuple(each for each in backups if each not in stored)
            # The home is written last, so that a kill leaves no backup behind it.
            yield Locked(state, stored | {self.home: own}, unreached)

    def _stored(self, folder: Path, known: TrusteeState) -> TrusteeState | None:
        """Read a vault, or give None if it may be written afresh. Another trustee's never may."""
        try:
            found = self.read(folder)
        except VdpError as error:
            if error.code in {"file-not-found", "damaged-file"}:
                return None
            raise
        if found.signing_key != known.signing_key:
            raise VdpError(
                "trustee-exists", f"{folder} holds another trustee's keys. Use another folder."
            )
        return found

    def _vault(self, folder: Path) -> Vault:
        if folder not in self._vaults:
            self._vaults[folder] = Vault(vault_path(folder), self._passphrase, TrusteeState.KIND)
        return self._vaults[folder]

    def _stamp_path(self, key_id: str) -> Path:
        return self._folder / f"{key_id}.stamp"

    def _share_path(self, key_id: str) -> Path:
        return self._folder / f"{key_id}.share"


def _lock_of(folder: Path) -> FileLock:
    make_private_folder(folder)
    return FileLock(make_private_folder(vault_path(folder).parent) / "lock", mode=0o600)


def _share_key(key: SurveyKey) -> bytes:
    return hmac.digest(key.seed_bytes(), _SHARE_PURPOSE.encode(), "sha256")
