"""The proving keys that this installation can use."""

import hashlib
import json
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from vdp_chain.errors import VdpError
from vdp_chain.proving.circuits import CIRCUITS, Circuit, provable
from vdp_chain.proving.groth16 import VerifyingKey
from vdp_chain.proving.zkey import KeyFile

_ALPHA_BETA_WORDS = 6


@dataclass(frozen=True)
class ProvingKey:
    """A key's file on this machine, with the hash that it must have."""

    path: Path
    sha256: str
    verifying_key: VerifyingKey
    circuit: Circuit = field(repr=False)

    def check_file(self) -> None:
        """Raise `damaged-file` unless the file has its hash.

        A malformed key can leak the witness.
        """
        with self.path.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != self.sha256:
                raise VdpError(
                    "damaged-file", f"The proving key at {self.path} is damaged. Install it again."
                )


def check_contributed(key: VerifyingKey) -> None:
    """Raise `forgeable-key` if nobody has contributed to the key."""
    if not key.has_contribution:
        raise VdpError(
            "forgeable-key",
            "This key has had no contribution, so anyone can forge answers with it. "
            "A usable key comes from `vdp keys contribute`.",
        )


def check_secret_contribution(key: KeyFile) -> None:
    """Raise `forgeable-key` unless the key lists a contribution that isn't a public beacon."""
    check_contributed(key.verifying_key)
    if all(contribution.is_beacon for contribution in key.contributions):
        raise VdpError(
            "forgeable-key",
            "This key lists no contribution but beacons, whose values are public, so anyone can "
            "forge answers with it. At least one must come from `vdp keys contribute`.",
        )


def has_development_powers(key: VerifyingKey) -> bool:
    """Tell whether a key comes from the same powers of tau as a development key.

    Contributions change only δ, and whoever knows the powers of tau can forge under any δ.
    """
    return any(
        key.words[:_ALPHA_BETA_WORDS] == each.words[:_ALPHA_BETA_WORDS]
        for each in map(development_verifying_key, CIRCUITS)
    )


@cache
def development_verifying_key(circuit: Circuit) -> VerifyingKey:
    """Give the key that contracts verify with, if they were deployed for the development key."""
    return VerifyingKey.from_snarkjs(json.loads(circuit.development_verifying_key.read()))


def development_key(circuit: Circuit) -> ProvingKey:
    """Give the circuit's key in the package. Whoever made it could forge answers."""
    file = provable(circuit).development_key
    return ProvingKey(file.path, file.sha256, development_verifying_key(circuit), circuit)
