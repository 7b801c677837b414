"""The public powers-of-tau files that a ceremony may start from."""

import contextlib
import hashlib
import io
import struct
from collections.abc import Iterator
from pathlib import Path

from vdp_chain.errors import VdpError
from vdp_chain.proving.circuits import ProvableCircuit
from vdp_chain.storage.files import PathLike

#: BLAKE2b of the Hermez files large enough for a circuit, by power: 54 contributions of the
#: Perpetual Powers of Tau, and a beacon. As published in the README of snarkjs 0.7.6.
PUBLISHED = {
    15: "982372c867d229c236091f767e703253249a9b432c1710b4f326306bfa2428a1"
    "7b06240359606cfe4d580b10a5a1f63fbed499527069c18ae17060472969ae6e",
    16: "6a6277a2f74e1073601b4f9fed6e1e55226917efb0f0db8a07d98ab01df1ccf4"
    "3eb0e8c3159432acd4960e2f29fe84a4198501fa54c8dad9e43297453efec125",
    17: "6247a3433948b35fbfae414fa5a9355bfb45f56efa7ab4929e669264a0258976"
    "741dfbe3288bfb49828e5df02c2e633df38d2245e30162ae7e3bcca5b8b49345",
    18: "7e6a9c2e5f05179ddfc923f38f917c9e6831d16922a902b0b4758b8e79c2ab8a"
    "81bb5f29952e16ee6c5067ed044d7857b5de120a90704c1d3b637fd94b95b13e",
    19: "bca9d8b04242f175189872c42ceaa21e2951e0f0f272a0cc54fc37193ff66486"
    "00eaf1c555c70cdedfaf9fb74927de7aa1d33dc1e2a7f1a50619484989da0887",
    20: "89a66eb5590a1c94e3f1ee0e72acf49b1669e050bb5f93c73b066b564dca4e0c"
    "7556a52b323178269d64af325d8fdddb33da3a27c34409b821de82aa2bf1a27b",
    21: "9aef0573cef4ded9c4a75f148709056bf989f80dad96876aadeb6f1c6d062391"
    "f07a394a9e756d16f7eb233198d5b69407cca44594c763ab4a5b67ae73254678",
    22: "0d64f63dba1a6f11139df765cb690da69d9b2f469a1ddd0de5e4aa628abb28f7"
    "87f04c6a5fb84a235ec5ea7f41d0548746653ecab0559add658a83502d1cb21b",
    23: "3063a0bd81d68711197c8820a92466d51aeac93e915f5136d74f63c394ee6d88"
    "c5e8016231ea6580bec02e25d491f319d92e77f5c7f46a9caa8f3b53c0ea544f",
    24: "fa404d140d5819d39984833ca5ec3632cd4995f81e82db402371a4de7c2eae86"
    "87c62bc632a95b0c6aadba3fb02680a94e09174b7233ccd26d78baca2647c733",
    25: "0377d860cdb09a8a31ea1b0b8c04335614c8206357181573bf294c25d5ca7dff"
    "72387224fbd868897e6769f7805b3dab02854aec6d69d7492883b5e4e5f35eeb",
    26: "418dee4a74b9592198bd8fd02ad1aea76f9cf3085f206dfd7d594c9e264ae919"
    "611b1459a1cc920c2f143417744ba9edd7b8d51e44be9452344a225ff7eead19",
    27: "10ffd99837c512ef99752436a54b9810d1ac8878d368fb4b806267bdd664b4ab"
    "f276c9cd3c4b9039a1fa4315a0c326c0e8e9e8fe0eb588ffd4f9021bf7eae1a1",
    28: "55c77ce8562366c91e7cda394cf7b7c15a06c12d8c905e8b36ba9cf5e13eb37d"
    "1a429c589e8eaba4c591bc4b88a0e2828745a53e170eac300236f5c1a326f41a",
}

# The magic word, the number of the first section, and the power, which follows BN254's order.
_HEADER = struct.Struct("<4s8xI44xI")
_SECTION_COUNT, _SECTION = struct.Struct("<8xI"), struct.Struct("<IQ")
#: A prepared file has eleven.
_MOST_SECTIONS = 100


def smallest_for(circuit: ProvableCircuit) -> str:
    """Name the smallest published file that is large enough for the circuit."""
    return f"powersOfTau28_hez_final_{circuit.domain_bits}.ptau"


def _power_of(path: PathLike, circuit: ProvableCircuit) -> int:
    """Read p, where the file serves circuits of up to 2^p. `circuit` is only for the advice."""
    with _opened(path) as file:
        header = file.read(_HEADER.size)
        if header.startswith(b"ptau") and _is_cut_short(file):
            raise VdpError(
                "invalid-ptau",
                f"{path} is incomplete: it lacks its end, as when a download is cut short. "
                "Get it again.",
            )
    if len(header) == _HEADER.size:
        magic, first_section, power = _HEADER.unpack(header)
        if (magic, first_section) == (b"ptau", 1):
            return int(power)
    raise VdpError("invalid-ptau", f"{path} is no powers-of-tau file. Get {smallest_for(circuit)}.")


def identify(path: PathLike, circuit: ProvableCircuit, *, allow_unknown: bool) -> str | None:
    """Check a file's size and hash, and give its published name; or None if an unknown is allowed."""
    smallest = smallest_for(circuit)
    if (power := _power_of(path, circuit)) < circuit.domain_bits:
        raise VdpError(
            "invalid-ptau",
            f"{path} has powers of tau for 2^{power}, and protocol {circuit.protocol} needs "
            f"2^{circuit.domain_bits}. Get {smallest}.",
        )
    with _opened(path) as file:
        digest = hashlib.file_digest(file, "blake2b").hexdigest()

    for power, published in PUBLISHED.items():
        if digest == published:
            return f"Hermez powers of tau, 2^{power}"
    if not allow_unknown:
        raise VdpError(
            "unknown-ptau",
            f"{path} doesn't have the hash of a published powers-of-tau file, "
            f"and whoever made it could forge answers.\nDownload {smallest}, or pass "
            "--allow-unknown-ptau if you trust this file's makers.",
        )
    return None


def _is_cut_short(file: io.BufferedReader) -> bool:
    """Tell whether the sections run past the file's end, where snarkjs would read on for ever."""
    size, end = file.seek(0, io.SEEK_END), _SECTION_COUNT.size
    if size < end:
        return True
    file.seek(0)
    (sections,) = _SECTION_COUNT.unpack(file.read(end))
    for _ in range(min(sections, _MOST_SECTIONS)):
        if end + _SECTION.size > size:
            return True
        file.seek(end)
        number, length = _SECTION.unpack(file.read(_SECTION.size))
        # A download that reserved the whole size leaves zeros, and no section has the number 0.
        if number == 0:
            return True
        end += _SECTION.size + length
    return end > size or sections > _MOST_SECTIONS


@contextlib.contextmanager
def _opened(path: PathLike) -> Iterator[io.BufferedReader]:
    try:
        with Path(path).open("rb") as file:
            yield file
    except FileNotFoundError:
        raise VdpError("file-not-found", f"There is no powers-of-tau file at {path}.") from None
    except OSError as error:
        raise VdpError("unreadable-file", f"Can't read {path}: {error.strerror}.") from None
