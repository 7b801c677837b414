"""How a revealed survey's tables travel in `TablesPosted` events.

The `Tables` document is written as JSON with no spaces, compressed with zlib, and cut into pieces:

    "vdp" and 1 (4 bytes), the SHA-256 of all the compressed bytes (32), the piece's number from 0
    (2), the number of pieces (2), and then its part of the compressed bytes

Anyone can post anything, so a reader believes only what passes `check_tables`.
"""

import hashlib
import json
import struct
import zlib
from collections import defaultdict

from vdp_chain.crypto.commitment import COMMITTED_WORDS
from vdp_chain.errors import VdpError
from vdp_chain.protocol.sealing.limits import LEAST_MIN_GROUP
from vdp_chain.protocol.sealing.share import CountedRow, Ended, Tables, check_tables
from vdp_chain.storage.files import KIB

#: Nodes refuse a transaction over 128 KiB, and some rollups one over 95,000 bytes. At the dearest
#: price of data, 64 gas a byte, a piece takes about a quarter of a transaction's gas cap.
PIECE_BYTES = 64 * KIB
_MARK = b"vdp\x01"
_HEADER = struct.Struct(">4s32sHH")
#: A field element takes at most this many bytes of JSON, with its quotes and a comma.
_ELEMENT_BYTES = 80
#: This is room for the keys and brackets of a row, of a part or of the document.
_KEYS_BYTES = 100
#: A part's blinding is 251 random bits, so no true posting compresses one to less than this.
_LEAST_BYTES_A_PART = 24


def pieces_of(tables: Tables) -> list[bytes]:
    """Compress the tables, and cut them into numbered pieces that each fit a transaction."""
    document = json.dumps(tables.to_json(), separators=(",", ":")).encode()
    return cut(zlib.compress(document, zlib.Z_BEST_COMPRESSION))


def cut(compressed: bytes) -> list[bytes]:
    """Cut compressed bytes into pieces, each with its header."""
    digest, starts = hashlib.sha256(compressed).digest(), range(0, len(compressed), PIECE_BYTES)
    return [
        _HEADER.pack(_MARK, digest, number, len(starts)) + compressed[start : start + PIECE_BYTES]
        for number, start in enumerate(starts)
    ]


class Assembler:
    """Joins one survey's pieces, each poster's apart, so that nobody can spoil another's posting."""

    def __init__(self, ended: Ended) -> None:
        self._ended = ended
        self._most_bytes = _most_bytes(ended)
        #: By the poster, the digest and the number of pieces; and then by each piece's number.
        self._pieces: dict[tuple[str, bytes, int], dict[int, bytes]] = defaultdict(dict)
        self._refused: set[bytes] = set()

    def add(self, poster: str, piece: bytes) -> list[CountedRow] | None:
        """Take the next piece. If it completes a posting that is true, give the checked rows."""
        if len(piece) <= _HEADER.size:
            return None
        mark, digest, number, count = _HEADER.unpack_from(piece)
        if mark != _MARK or number >= count or digest in self._refused:
            return None
        found = self._pieces[poster, digest, count]
        found[number] = piece[_HEADER.size :]
        if len(found) < count or sum(map(len, found.values())) > self._most_bytes:
            return None
        compressed = b"".join(found[place] for place in range(count))
        # A digest is refused only for its own bytes. Otherwise anyone could claim the true one.
        if hashlib.sha256(compressed).digest() != digest:
            return None
        del self._pieces[poster, digest, count]
        rows = self._checked(compressed)
        if rows is None:
            self._refused.add(digest)
        return rows

    def has(self, poster: str, piece: bytes) -> bool:
        """Tell whether that poster has posted this very piece, of a posting that is unfinished."""
        _, digest, number, count = _HEADER.unpack_from(piece)
        return self._pieces.get((poster, digest, count), {}).get(number) == piece[_HEADER.size :]

    def _checked(self, compressed: bytes) -> list[CountedRow] | None:
        inflating = zlib.decompressobj()
        try:
            document = inflating.decompress(compressed, self._most_bytes)
            if not inflating.eof:
                return None
            tables = Tables.from_bytes(document)
            # Each part costs a commitment to check, so junk must pay for as many bytes as the truth.
            if sum(len(row.parts) for row in tables.rows) * _LEAST_BYTES_A_PART > len(compressed):
                return None
            return check_tables(self._ended, tables)
        except (zlib.error, VdpError):
            return None


def _most_bytes(ended: Ended) -> int:
    """Give a size that this survey's true tables can't exceed, compressed or not."""
    part = _KEYS_BYTES + (COMMITTED_WORDS + 1) * _ELEMENT_BYTES
    row = _KEYS_BYTES + len(ended.commitments) * part
    size = _KEYS_BYTES + 4 * _ELEMENT_BYTES + row
    for table in ended.survey.tables:
        rows = min(len(table.groups), ended.responses // LEAST_MIN_GROUP)
        size += rows * (row + len(json.dumps(table.id))) + len(json.dumps(table.groups))
    return min(size, Tables.SIZE_LIMIT)
