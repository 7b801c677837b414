"""Sends a file a piece at a time, from one compressed copy that all requests share."""

import gzip
import hashlib
import threading
from collections.abc import AsyncIterator, Mapping
from functools import cache
from pathlib import Path

from fastapi import Request, Response
from fastapi.responses import FileResponse, StreamingResponse

from vdp_chain.storage.files import KIB
from vdp_chain.web.replies.page_replies import COMPRESSION_LEVEL

_PIECE_BYTES = 64 * KIB

# Or each of the first visitors would compress a copy of their own.
_compressing = threading.Lock()


def file_reply(
    path: Path, request: Request, media_type: str, headers: Mapping[str, str]
) -> Response:
    """Send a file that doesn't change while the server runs, compressed if the client allows."""
    with _compressing:
        compressed, tag = _compressed(path)
    headers = {**headers, "ETag": tag, "Vary": "Accept-Encoding"}
    if request.headers.get("if-none-match") == tag:
        return Response(status_code=304, headers=headers)
    if "gzip" not in request.headers.get("accept-encoding", "") or "range" in request.headers:
        return FileResponse(path, headers=headers, media_type=media_type)
    headers |= {"Content-Encoding": "gzip", "Content-Length": str(len(compressed))}
    return StreamingResponse(_pieces(compressed), headers=headers, media_type=media_type)


async def _pieces(content: bytes) -> AsyncIterator[bytes]:
    for start in range(0, len(content), _PIECE_BYTES):
        yield content[start : start + _PIECE_BYTES]


@cache
def _compressed(path: Path) -> tuple[bytes, str]:
    content = path.read_bytes()
    tag = f'W/"{hashlib.sha256(content).hexdigest()[:32]}"'
    return gzip.compress(content, COMPRESSION_LEVEL), tag
