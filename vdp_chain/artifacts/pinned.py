"""A released file, which is used only if it is still the very one that was released."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from vdp_chain.errors import VdpError


@dataclass(frozen=True)
class Pinned:
    """A packaged file, with the SHA-256 that it had when it was released."""

    path: Path
    sha256: str

    def read(self) -> bytes:
        """Give the file's content, or raise `damaged-file` if it is missing or has another hash."""
        content = self.path.read_bytes() if self.path.is_file() else b""
        if hashlib.sha256(content).hexdigest() != self.sha256:
            raise VdpError(
                "damaged-file",
                f"{self.path} is missing, or isn't the released file. Install vdp-chain again.",
            )
        return content

    def checked_path(self) -> Path:
        """Check the file as `read` does, and give its path for a program that opens it itself."""
        self.read()
        return self.path
