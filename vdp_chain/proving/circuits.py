"""The protocols' circuits. This installation reads the keys of all, and proves for some."""

from dataclasses import dataclass

from vdp_chain.artifacts import v1, v2, v3
from vdp_chain.artifacts.pinned import Pinned
from vdp_chain.errors import VdpError


@dataclass(frozen=True)
class Circuit:
    """What it takes to recognise a circuit's keys. A read-only protocol has no more than this."""

    protocol: int
    #: A hash of what all its keys have in common, whichever ceremony made them. See zkey.py.
    shape: str
    #: The SHA-256 of the development key's file, by which a deployment file names it.
    development_key_hash: str
    development_verifying_key: Pinned


@dataclass(frozen=True)
class ProvableCircuit(Circuit):
    """A circuit with the files that making a key or a proof needs."""

    witness_program: Pinned
    #: Its R1CS, compressed with xz.
    constraints: Pinned
    #: Its keys need powers of tau for at least 2 to this power.
    domain_bits: int
    development_key: Pinned


CIRCUIT_1 = Circuit(
    protocol=1,
    shape="c4f04b8fdf708b5f0925f9d6eb710c8c183557ea58f5b0bd79ccd6a22c83c38b",
    development_key_hash="37918339ae07ab858a5a2829c42dbb88bc88e6dfe325e3563e1815abd449c413",
    development_verifying_key=v1.DEVELOPMENT_VERIFYING_KEY,
)

CIRCUIT_2 = ProvableCircuit(
    protocol=2,
    shape="76ca81adb82a3b99ed465c8f86ce9a493698e2f125c25ad1005acafb3404a176",
    development_key_hash=v2.DEVELOPMENT_KEY.sha256,
    development_verifying_key=v2.DEVELOPMENT_VERIFYING_KEY,
    witness_program=v2.WITNESS_PROGRAM,
    constraints=v2.CONSTRAINTS,
    domain_bits=15,
    development_key=v2.DEVELOPMENT_KEY,
)

CIRCUIT_3 = ProvableCircuit(
    protocol=3,
    shape="cf3ee4b2312fa795d816b1cf294784a3db545ac70046bda34daf1e154c24dc45",
    development_key_hash=v3.DEVELOPMENT_KEY.sha256,
    development_verifying_key=v3.DEVELOPMENT_VERIFYING_KEY,
    witness_program=v3.WITNESS_PROGRAM,
    constraints=v3.CONSTRAINTS,
    domain_bits=15,
    development_key=v3.DEVELOPMENT_KEY,
)

#: Oldest first.
CIRCUITS = [CIRCUIT_1, CIRCUIT_2, CIRCUIT_3]


def circuit_numbered(protocol: int) -> Circuit:
    """Give a protocol's circuit, or raise `unknown-protocol`."""
    circuits = {each.protocol: each for each in CIRCUITS}
    if protocol not in circuits:
        known = ", ".join(map(str, circuits))
        raise VdpError("unknown-protocol", f"There is no protocol {protocol}, only {known}.")
    return circuits[protocol]


def circuit_wanted(protocol: int | None, *, sealed: bool) -> Circuit | None:
    """Give the circuit that a protocol's number or `sealed` asks for, or None if neither is given."""
    if protocol is None:
        return circuit_numbered(CIRCUIT_3.protocol) if sealed else None
    circuit = circuit_numbered(protocol)
    if sealed and protocol != CIRCUIT_3.protocol:
        raise VdpError(
            "wrong-protocol",
            f"Sealed surveys are protocol {CIRCUIT_3.protocol}, and not {protocol}.",
        )
    return circuit


def provable(circuit: Circuit, consequence: str = "nothing is proved for it") -> ProvableCircuit:
    """Give the circuit with its proving files, or raise the refusal of a read-only protocol."""
    if not isinstance(circuit, ProvableCircuit):
        raise read_only(circuit.protocol, consequence)
    return circuit


def read_only(protocol: int, consequence: str) -> VdpError:
    """Make the one refusal of anything new on a read-only protocol. It names the upgrade step."""
    return VdpError(
        "read-only-protocol",
        f"Protocol {protocol} is read-only, so {consequence}.\nNew surveys need protocol 2, with a "
        "key of its own. To keep a deployment's issuers and credentials, deploy it on the same "
        "registry: vdp deploy --registry OLD.json --deployment NEW.json",
    )
