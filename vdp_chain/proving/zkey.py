"""Reads snarkjs's .zkey files: the verifying key in one, and who contributed to it."""

import hashlib
import io
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field

from vdp_chain.crypto.field import BASE_ORDER, SCALAR_ORDER
from vdp_chain.errors import VdpError
from vdp_chain.proving.circuits import CIRCUITS, Circuit
from vdp_chain.proving.groth16 import VerifyingKey
from vdp_chain.storage.files import MIB, PathLike, read_bytes

MAX_KEY_BYTES = 64 * MIB

_PROTOCOL, _HEADER, _INPUTS, _MATRICES, _A, _B1, _B2, _L, _H, _CEREMONY = _SECTIONS = range(1, 11)
_GROTH16 = struct.pack("<I", 1)
_WORD = 32
_BN254 = b"".join(
    struct.pack("<I", _WORD) + order.to_bytes(_WORD, "little")
    for order in (BASE_ORDER, SCALAR_ORDER)
)
_G1, _G2, _HASH = 2 * _WORD, 4 * _WORD, 64
_FROM_MONTGOMERY = pow(2**256, -1, BASE_ORDER)
_BEACON = 1
_NAME_PARAMETER = b"\x01"


@dataclass(frozen=True)
class Contribution:
    """One step of a ceremony, as the key's file records it."""

    #: Whatever its maker typed. Only the hash identifies a contribution.
    name: str
    #: As snarkjs prints it.
    hash: str
    #: Made from a public value, so it keeps nobody from forging.
    is_beacon: bool


@dataclass(frozen=True)
class KeyFile:
    """A well-laid-out key for a known circuit. Only `verify_key` shows that its points are sound."""

    sha256: str
    verifying_key: VerifyingKey
    contributions: tuple[Contribution, ...]
    content: bytes = field(repr=False)
    circuit: Circuit = field(repr=False)


def read_key(path: PathLike) -> KeyFile:
    """Read a .zkey file, which must be well laid out and for a known circuit."""
    return parse_key(read_bytes(path, "proving key", MAX_KEY_BYTES), str(path))


def parse_key(content: bytes, source: str) -> KeyFile:
    """Read a key's content, or raise `invalid-key` or `wrong-circuit` and call it `source`."""
    try:
        sections = _sections(content)
        verifying_key = _verifying_key(sections)
        contributions = tuple(_contributions(io.BytesIO(sections[_CEREMONY])))
    except ValueError as error:
        raise VdpError(
            "invalid-key", f"{source} is damaged, or is no proving key: {error}. Get a fresh copy."
        ) from None
    shape = shape_of(content)
    circuit = next((each for each in CIRCUITS if each.shape == shape), None)
    if circuit is None:
        raise VdpError(
            "wrong-circuit",
            f"{source} is a key for another circuit, or for another version of vdp-chain's.",
        )
    sha256 = hashlib.sha256(content).hexdigest()
    return KeyFile(sha256, verifying_key, contributions, content, circuit)


def has_points_on_curve(key: KeyFile) -> bool:
    """Check the points of the two sections that contributors rewrite, which snarkjs doesn't."""
    sections = _sections(key.content)
    words = _words(sections[_L] + sections[_H])
    return all(
        (y * y - x**3 - 3) % BASE_ORDER == 0 or x == y == 0
        for x, y in zip(words[::2], words[1::2], strict=True)
    )


def shape_of(content: bytes) -> str:
    """Hash what every key for one circuit has in common, whichever ceremony made it."""
    sections = _sections(content)
    lengths = [len(sections[number]) for number in (_HEADER, _INPUTS, _A, _B1, _B2, _L, _H)]
    counts = sections[_HEADER][len(_BN254) :][:12]
    return hashlib.sha256(struct.pack("<7Q", *lengths) + counts + sections[_MATRICES]).hexdigest()


def _sections(content: bytes) -> dict[int, bytes]:
    """Split a file that has each section once and no more, so that it can't be read two ways."""
    file = io.BytesIO(content)
    if file.read(12) != b"zkey" + struct.pack("<II", 1, len(_SECTIONS)):
        raise ValueError("it doesn't begin like a Groth16 .zkey file")
    sections = {}
    for _ in _SECTIONS:
        number, length = struct.unpack("<IQ", _take(file, 12))
        sections[number] = _take(file, length)
    if set(sections) != set(_SECTIONS) or file.read(1):
        raise ValueError("its sections aren't a key's")
    if sections[_PROTOCOL] != _GROTH16 or not sections[_HEADER].startswith(_BN254):
        raise ValueError("it isn't for Groth16 on BN254")
    return sections


def _verifying_key(sections: dict[int, bytes]) -> VerifyingKey:
    header = io.BytesIO(sections[_HEADER][len(_BN254) + 12 :])
    alpha, _, beta, gamma, _, delta = (
        _point(_take(header, size)) for size in (_G1, _G1, _G2, _G2, _G1, _G2)
    )
    return VerifyingKey((*alpha, *beta, *gamma, *delta, *_words(sections[_INPUTS])))


def _contributions(section: io.BytesIO) -> Iterator[Contribution]:
    _take(section, _HASH)
    for _ in range(int.from_bytes(_take(section, 4), "little")):
        words = [word for size in (_G1, _G1, _G1, _G2) for word in _point(_take(section, size))]
        public_key = b"".join(word.to_bytes(_WORD) for word in words) + _take(section, _HASH)
        kind, length = struct.unpack("<II", _take(section, 8))
        parameters = _take(section, length)
        has_name = parameters.startswith(_NAME_PARAMETER) and length > 1
        name = parameters[2 : 2 + parameters[1]] if has_name else b""
        digest = hashlib.blake2b(public_key).hexdigest()
        yield Contribution(name.decode(errors="replace"), digest, is_beacon=kind == _BEACON)


def _point(encoded: bytes) -> list[int]:
    """Read a point in the EVM's order, which has the limbs of a G2 coordinate the other way round."""
    words = _words(encoded)
    return words if len(encoded) == _G1 else [words[1], words[0], words[3], words[2]]


def _words(encoded: bytes) -> list[int]:
    return [
        int.from_bytes(encoded[start : start + _WORD], "little") * _FROM_MONTGOMERY % BASE_ORDER
        for start in range(0, len(encoded), _WORD)
    ]


def _take(file: io.BytesIO, length: int) -> bytes:
    taken = file.read(min(length, MAX_KEY_BYTES))
    if len(taken) != length:
        raise ValueError("it is cut short")
    return taken
