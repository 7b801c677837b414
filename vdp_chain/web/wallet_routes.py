"""The browser wallet's files, and its way to the chain."""

import gzip
import hashlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import JSONResponse

from vdp_chain.chain.connection import Chain
from vdp_chain.proving.keys import ProvingKey
from vdp_chain.web.limits import RateLimiter, limited_body
from vdp_chain.web.node_window import NodeWindow
from vdp_chain.web.wallet_site import Pinned, WalletSite

_NODE_REQUESTS_A_SECOND = 100
_NODE_BURST = 1000

_MEDIA_TYPES = {
    ".css": "text/css",
    ".js": "text/javascript",
    ".txt": "text/plain",
}
_HEADERS = {
    "Cache-Control": "no-cache",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
# A worker goes by its own file's policy. This one leaves snarkjs, which sees the secret, no way to
# reach the network. It compiles WebAssembly, and starts its threads from a blob.
_WORKER_POLICY = "default-src 'none'; script-src 'wasm-unsafe-eval'; worker-src blob:"


def wallet_routes(
    chain: Chain, key: ProvingKey | None, public_rpc: str | None, further: Sequence[Pinned] = ()
) -> APIRouter:
    router = APIRouter(prefix="/wallet", include_in_schema=False)
    if key is None:

        @router.get("")
        def missing() -> None:
            raise HTTPException(404, "This server lacks the proving key, so it offers no wallet")

        return router

    site = WalletSite(chain, key, public_rpc=public_rpc, further=further)

    @router.get("")
    @router.get("/")
    def page(request: Request) -> Response:
        content = site.page("" if request.url.path.endswith("/") else "wallet/")
        return page_response(content, site.policy)

    if public_rpc is None:
        window = NodeWindow(chain, *(each.chain for each in further))
        limiter = RateLimiter(_NODE_REQUESTS_A_SECOND, _NODE_BURST)

        @router.post("/rpc", dependencies=[Depends(limiter)])
        def rpc(body: Annotated[bytes, Depends(limited_body)]) -> Response:
            return JSONResponse(window.answer(body))

    @router.get("/{name}")
    def file(name: str, request: Request) -> Response:
        if name not in site.files:
            raise HTTPException(404)
        return file_response(site.files[name], request)

    return router


def page_response(content: bytes, policy: str) -> Response:
    header = {"Content-Security-Policy": f"{policy}; frame-ancestors 'none'"}
    return Response(content, headers=_HEADERS | header, media_type="text/html")


def file_response(path: Path, request: Request) -> Response:
    compressed, tag = _compressed(path)
    headers = _HEADERS | {
        "Content-Security-Policy": _WORKER_POLICY,
        "ETag": tag,
        "Vary": "Accept-Encoding",
    }
    if request.headers.get("if-none-match") == tag:
        return Response(status_code=304, headers=headers)
    media_type = _MEDIA_TYPES.get(path.suffix, "application/octet-stream")
    if "gzip" not in request.headers.get("accept-encoding", ""):
        return Response(path.read_bytes(), 200, headers, media_type)
    return Response(compressed, 200, headers | {"Content-Encoding": "gzip"}, media_type)


@cache
def _compressed(path: Path) -> tuple[bytes, str]:
    content = path.read_bytes()
    return gzip.compress(content, 6), f'W/"{hashlib.sha256(content).hexdigest()[:32]}"'
