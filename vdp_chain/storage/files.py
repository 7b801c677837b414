"""Reads that are bounded, and writes that are whole or absent."""

import contextlib
import io
import json
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from vdp_chain.errors import VdpError

PathLike = str | os.PathLike[str]

KIB = 1024
MIB = 1024 * KIB
_DRAFT_SUFFIX = ".part"


def read_bytes(path: PathLike, what: str, limit: int) -> bytes:
    """Read a file of at most `limit` bytes, or raise a VdpError that calls it `what`."""
    try:
        with Path(path).open("rb") as file:
            too_large = os.fstat(file.fileno()).st_size > limit
            content = b"" if too_large else file.read(limit + 1)
    except FileNotFoundError:
        raise VdpError("file-not-found", f"There is no {what} at {path}.") from None
    except OSError as error:
        raise VdpError(
            "unreadable-file", f"Can't read the {what} at {path}: {error.strerror}."
        ) from None
    if too_large or len(content) > limit:
        size = f"{limit // MIB} MiB" if limit >= MIB else f"{limit // KIB} KiB"
        raise VdpError("file-too-large", f"{path} is too large: a {what} is at most {size}.")
    return content


def read_text(path: PathLike, what: str, limit: int) -> str:
    """Read a file as `read_bytes` does, and decode it as `decode_text` does."""
    return decode_text(read_bytes(path, what, limit)).text


class Decoded(NamedTuple):
    """A file's text, and the encoding that it turned out to be in."""

    text: str
    encoding: str


def decode_text(content: bytes, code_page: str | None = None) -> Decoded:
    """Decode bytes as Unicode if they are that, and otherwise in `code_page` or Windows-1252."""
    # It is slow to import, and `vdp --help` needs this module.
    from bs4.dammit import UnicodeDammit

    # It tries these in order. A detector that goes by likelihood misreads short files.
    candidates = [json.detect_encoding(content), code_page or "windows-1252"]
    found = UnicodeDammit(content, user_encodings=candidates)
    return Decoded(found.unicode_markup or "", found.original_encoding or "utf-8")


def make_private_folder(path: Path) -> Path:
    """Make a folder that only its owner can open. One that exists is left as it is."""
    with writing_to(path):
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path


@contextlib.contextmanager
def replacing(path: PathLike, *, private: bool = False, durable: bool = True) -> Iterator[BinaryIO]:
    """Open a file that takes `path`'s place only if the block ends without an error.

    Entering fails if the place can't be written, so enter before doing what can't be undone.
    A file that can be made again needn't be `durable`, which waits for the disk.
    """
    target = Path(path)
    with writing_to(target):
        if target.exists() and not target.is_file():
            raise VdpError("unwritable-file", f"Can't write {target}: it isn't an ordinary file.")
        target.parent.mkdir(parents=True, exist_ok=True)
        descriptor, name = tempfile.mkstemp(dir=target.parent, prefix=".", suffix=_DRAFT_SUFFIX)
    draft = Path(name)
    try:
        with _Draft(descriptor, target) as raw:
            file = io.BufferedWriter(raw)
            yield file
            with writing_to(target):
                file.flush()
                if durable:
                    os.fsync(descriptor)
                file.close()
        with writing_to(target):
            if not private:
                draft.chmod(0o644)
            draft.replace(target)
            if durable:
                _sync_folder(target.parent)
    finally:
        draft.unlink(missing_ok=True)


class _Draft(io.FileIO):
    """A file that names its own failures, since the block that writes it may use other files too."""

    def __init__(self, descriptor: int, target: Path) -> None:
        super().__init__(descriptor, "wb")
        self._target = target

    def write(self, content: Any, /) -> int:
        with writing_to(self._target):
            return super().write(content)


@contextlib.contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Turn any OSError in the block into the `unwritable-file` refusal for this path."""
    try:
        yield
    except OSError as error:
        raise VdpError("unwritable-file", f"Can't write {path}: {error.strerror}.") from None


def write_bytes(path: PathLike, content: bytes, *, private: bool = False) -> None:
    """Write a file whole or not at all. A `private` one is readable only by its owner."""
    with replacing(path, private=private) as file:
        file.write(content)


def remove_drafts(folder: Path) -> None:
    """Remove what killed writers left in a folder. The caller must hold off any other writer."""
    for draft in folder.glob(f".*{_DRAFT_SUFFIX}"):
        draft.unlink()


def copy_proof_mark(path: Path) -> str:
    """Identify an untouched file by its inode and change time, which no copying program can set."""
    # The device's number is left out, because a reboot can change it.
    found = path.stat()
    return f"{path.name} {found.st_ino} {found.st_ctime_ns}"


def _sync_folder(folder: Path) -> None:
    """Make a rename survive a power cut, where the system allows it."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
