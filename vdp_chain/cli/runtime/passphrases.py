"""Passphrases for a run with nobody at the terminal: from a variable, or the file that one names."""

import os

from vdp_chain.errors import VdpError
from vdp_chain.storage.files import KIB, read_text

_COMMON = "VDP_PASSPHRASE"
#: By what the passphrase opens. One server may need both of these.
_OWN = {"keystore": "VDP_ACCOUNT_PASSPHRASE", "issuer's key": "VDP_ISSUER_PASSPHRASE"}


def variables_for(what: str) -> list[str]:
    """List the variables that may hold this passphrase.

    In the order in which they count. Each has a twin, ending in _FILE, that names a file.
    """
    return [_OWN[what], _COMMON] if what in _OWN else [_COMMON]


def given_passphrase(what: str) -> str | None:
    """Read a passphrase from the first of its variables that is set. None if none is."""
    for variable in variables_for(what):
        passphrase, path = os.environ.get(variable), os.environ.get(f"{variable}_FILE")
        if passphrase and path:
            raise VdpError(
                "no-passphrase", f"Both {variable} and {variable}_FILE are set. Set only one."
            )
        if path:
            return _read(path, f"{variable}_FILE")
        if passphrase:
            return passphrase
    return None


def _read(path: str, variable: str) -> str:
    try:
        text = read_text(path, "passphrase file", 4 * KIB)
    except VdpError as error:
        if error.code != "file-not-found":
            raise
        # Not the path, which by mistake may be the passphrase itself.
        raise VdpError(error.code, f"There is no file where {variable} points.") from None
    lines = [line for line in text.replace("\r", "\n").split("\n") if line.strip()]
    if len(lines) != 1:
        raise VdpError(
            "no-passphrase",
            f"{path}, which {variable} names, must hold the passphrase on one line, and no more.",
        )
    return lines[0]
