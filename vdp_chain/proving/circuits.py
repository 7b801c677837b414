"""The circuits that this installation can prove for, and make and read keys of."""

from dataclasses import dataclass

from vdp_chain.artifacts import v1, v2
from vdp_chain.artifacts.pinned import Pinned
from vdp_chain.errors import VdpError


@dataclass(frozen=True)
class Circuit:
    protocol: int
    witness_program: Pinned
    #: Its R1CS, compressed with xz.
    constraints: Pinned
    #: A hash of what all its keys have in common, whichever ceremony made them. See zkey.py.
    shape: str
    #: Its keys need powers of tau for at least 2 to this power.
    domain_bits: int
    development_key: Pinned
    development_verifying_key: Pinned


CIRCUIT_1 = Circuit(
    protocol=1,
    witness_program=v1.WITNESS_PROGRAM,
    constraints=v1.CONSTRAINTS,
    shape="c4f04b8fdf708b5f0925f9d6eb710c8c183557ea58f5b0bd79ccd6a22c83c38b",
    domain_bits=14,
    development_key=v1.DEVELOPMENT_KEY,
    development_verifying_key=v1.DEVELOPMENT_VERIFYING_KEY,
)

CIRCUIT_2 = Circuit(
    protocol=2,
    witness_program=v2.WITNESS_PROGRAM,
    constraints=v2.CONSTRAINTS,
    shape="76ca81adb82a3b99ed465c8f86ce9a493698e2f125c25ad1005acafb3404a176",
    domain_bits=15,
    development_key=v2.DEVELOPMENT_KEY,
    development_verifying_key=v2.DEVELOPMENT_VERIFYING_KEY,
)

#: Oldest first.
CIRCUITS = [CIRCUIT_1, CIRCUIT_2]


def unknown_protocol(protocol: int) -> VdpError:
    known = " and ".join(sorted({str(each.protocol) for each in CIRCUITS}))
    return VdpError("unknown-protocol", f"There is no protocol {protocol}, only {known}.")
