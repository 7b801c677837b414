"""Puts the routes of whichever parties are served into one application."""

from dataclasses import dataclass, field

from fastapi import APIRouter, Depends, FastAPI
from fastapi.middleware.cors import CORSMiddleware

from vdp_chain.chain.connection import Chain
from vdp_chain.indexer.index import Index
from vdp_chain.issuer.issuer import Issuer
from vdp_chain.proving.keys import ProvingKey
from vdp_chain.relayer.relayer import Relayer
from vdp_chain.web.enrol_routes import enrol_routes
from vdp_chain.web.errors import ErrorDocument, handle_errors
from vdp_chain.web.health import HealthLimits, Monitor
from vdp_chain.web.key_routes import key_routes
from vdp_chain.web.limits import RateLimiter
from vdp_chain.web.metrics import Metrics, TimingMiddleware
from vdp_chain.web.operation_routes import operation_routes
from vdp_chain.web.page_routes import page_routes
from vdp_chain.web.relay_routes import relay_routes
from vdp_chain.web.replies import API_PREFIX
from vdp_chain.web.survey_routes import survey_routes
from vdp_chain.web.wallet_routes import wallet_routes

_BURST_SECONDS = 2


@dataclass(frozen=True)
class Services:
    chain: Chain
    index: Index
    relayer: Relayer | None = None
    #: An unlocked issuer, to enrol people over HTTP.
    issuer: Issuer | None = None
    #: The proving key to offer for download.
    key: ProvingKey | None = None
    #: A node that browsers may read from. The server's own URL may hold an API key.
    public_rpc: str | None = None
    #: Requests a second that one client may make to the API and the pages.
    rate_limit: float = 120
    #: How many blocks the index stays behind the head.
    confirmations: int = 0
    health: HealthLimits = field(default_factory=HealthLimits)


def create_app(services: Services) -> FastAPI:
    # FastAPI's own documentation pages load scripts from other hosts.
    app = FastAPI(title="vdp-chain", version="1", docs_url=None, redoc_url=None)
    handle_errors(app)
    # Nothing here depends on who asks, and a wallet may be served from any host.
    app.add_middleware(
        CORSMiddleware,
        allow_origins=["*"],
        allow_methods=["GET", "POST"],
        allow_headers=["content-type"],
    )
    monitor = Monitor(
        services.chain.node,
        services.index,
        services.relayer,
        services.health,
        services.confirmations,
    )
    metrics = Metrics(monitor, services.index)
    app.add_middleware(TimingMiddleware, requests=metrics.requests)

    limiter = RateLimiter(services.rate_limit, max(1, _BURST_SECONDS * services.rate_limit))
    api = APIRouter(
        prefix=API_PREFIX,
        dependencies=[Depends(limiter)],
        responses={"4XX": {"model": ErrorDocument}, 503: {"model": ErrorDocument}},
    )
    api.include_router(survey_routes(services.index))
    if services.relayer is not None:
        api.include_router(relay_routes(services.relayer))
    if services.issuer is not None:
        api.include_router(enrol_routes(services.issuer))
    app.include_router(api)
    app.include_router(page_routes(services.index), dependencies=[Depends(limiter)])
    app.include_router(operation_routes(monitor, metrics))
    if services.key is not None:
        app.include_router(key_routes(services.key))
    app.include_router(wallet_routes(services.chain, services.key, services.public_rpc))
    return app
