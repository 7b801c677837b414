"""The browser wallet's files, and its way to the chain."""

from collections.abc import Sequence
from pathlib import Path

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import JSONResponse

from vdp_chain.chain.connection import Chain
from vdp_chain.proving.keys import ProvingKey
from vdp_chain.web.limits.limiter import Body, Limiter
from vdp_chain.web.replies.large_files import file_reply
from vdp_chain.web.wallet.rpc_proxy import RpcProxy
from vdp_chain.web.wallet.site import Pinned, WalletSite

_NODE_REQUESTS_A_SECOND = 100
_NODE_BURST = 1000
_NODE_REQUESTS_AT_ONCE = 16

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
    chain: Chain,
    key: ProvingKey | None,
    public_rpc: str | None,
    further: Sequence[Pinned],
    *,
    is_demo: bool,
) -> APIRouter:
    """Make the routes of the wallet's page and files, and with no `public_rpc` its node proxy."""
    router = APIRouter(prefix="/wallet", include_in_schema=False)
    if key is None and not chain.version.is_read_only:

        @router.get("")
        def missing() -> None:
            raise HTTPException(404, "This server lacks the proving key, so it offers no wallet")

        return router

    site = WalletSite(chain, key, public_rpc=public_rpc, further=further, is_demo=is_demo)
    limits = Limiter().dependencies

    @router.get("", dependencies=limits)
    @router.get("/", dependencies=limits)
    def page(request: Request) -> Response:
        content = site.page("" if request.url.path.endswith("/") else "wallet/")
        return page_response(content, site.policy)

    if public_rpc is None:
        _add_rpc(router, RpcProxy(chain, *(each.chain for each in further)))

    @router.get("/{name}", dependencies=limits)
    def file(name: str, request: Request) -> Response:
        if name not in site.files:
            raise HTTPException(404)
        return file_response(site.files[name], request)

    return router


def payout_routes(chain: Chain) -> APIRouter:
    """The way to the node for moving a reward, which a server that enrols must not offer."""
    router = APIRouter(prefix="/payouts", include_in_schema=False)
    _add_rpc(router, RpcProxy(chain, for_payouts=True))
    return router


def _add_rpc(router: APIRouter, proxy: RpcProxy) -> None:
    limiter = Limiter(_NODE_REQUESTS_A_SECOND, _NODE_BURST, _NODE_REQUESTS_AT_ONCE)

    @router.post("/rpc", dependencies=limiter.dependencies)
    def rpc(body: Body) -> Response:
        return JSONResponse(proxy.answer(body))


def page_response(content: bytes, policy: str) -> Response:
    """Send the wallet's page under this content security policy, which no site may frame."""
    header = {"Content-Security-Policy": f"{policy}; frame-ancestors 'none'"}
    return Response(content, headers=_HEADERS | header, media_type="text/html")


def file_response(path: Path, request: Request) -> Response:
    """Send one of the wallet's files, under the policy that keeps a worker off the network."""
    media_type = _MEDIA_TYPES.get(path.suffix, "application/octet-stream")
    headers = _HEADERS | {"Content-Security-Policy": _WORKER_POLICY}
    if "v" in request.query_params:
        # The page names a worker's script by its hash, so that starting it again makes no request.
        headers["Cache-Control"] = "max-age=31536000, immutable"
    return file_reply(path, request, media_type, headers)
