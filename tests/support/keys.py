"""Keys other than the development one, at a cost that tests can bear."""

import struct

from vdp_chain.crypto.field import BASE_ORDER
from vdp_chain.proving import zkey
from vdp_chain.proving.circuits import CIRCUIT_2

HEADER, INPUTS, MATRICES, A, B1, B2, L, H = range(2, 10)
#: The bytes of a point.
G1, G2 = 64, 128
#: Offsets in the header section.
ALPHA_1, BETA_1, BETA_2, GAMMA_2, DELTA_1, DELTA_2 = 84, 148, 212, 340, 468, 532


def sections_of(content):
    return {number: bytearray(section) for number, section in zkey._sections(content).items()}


def key_bytes(sections):
    body = b"".join(
        struct.pack("<IQ", n, len(section)) + section for n, section in sections.items()
    )
    return b"zkey" + struct.pack("<II", 1, len(sections)) + body


def negate(section, start, end):
    for at in range(start, end, 32):
        value = int.from_bytes(section[at : at + 32], "little")
        section[at : at + 32] = (-value % BASE_ORDER).to_bytes(32, "little")


def another_key(path, circuit=CIRCUIT_2):
    """The development key after a contribution whose secret is −1: a working key of full size,
    with other verifiers, in a fraction of a real contribution's time."""
    return _negated(path, {DELTA_1: G1, DELTA_2: G2}, {L: G1, H: G1}, circuit)


def key_of_other_powers(path):
    """A working key whose alpha and beta aren't the development key's: both sides of the proof's
    pairing are negated."""
    return _negated(path, {ALPHA_1: G1, BETA_1: G1, BETA_2: G2}, {A: G1, B1: G1, B2: G2})


def _negated(path, header_points, whole_sections, circuit=CIRCUIT_2):
    sections = sections_of(circuit.development_key.path.read_bytes())
    for start, size in header_points.items():
        negate(sections[HEADER], start + size // 2, start + size)
    for number, size in whole_sections.items():
        for start in range(0, len(sections[number]), size):
            negate(sections[number], start + size // 2, start + size)
    path.write_bytes(key_bytes(sections))
    return path
