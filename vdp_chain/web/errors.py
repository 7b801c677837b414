"""Every failure leaves as the error document, with a status that says whose it is."""

import logging

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from vdp_chain.chain.node import NodeError
from vdp_chain.errors import VdpError

_log = logging.getLogger(__name__)

_STATUSES = {
    "already-answered": 409,
    "body-too-large": 413,
    "body-too-slow": 408,
    "rate-limited": 429,
    "survey-closed": 409,
    "survey-full": 409,
    "unknown-response": 404,
    "unknown-survey": 404,
}
_UNAVAILABLE = {"database-error", "no-contract"}


class _Error(BaseModel):
    code: str
    message: str


class ErrorDocument(BaseModel):
    error: _Error


def error_response(error: VdpError) -> JSONResponse:
    if isinstance(error, NodeError) or error.code in _UNAVAILABLE:
        # The cause names the operator's hosts, so only the log gets it.
        _log.warning("%s", error)
        error = VdpError(
            "unavailable", "The server can't reach its node or database. Try again soon."
        )
        return JSONResponse(error.to_json(), 503, {"Retry-After": "5"})
    status = _STATUSES.get(error.code, 400)
    return JSONResponse(error.to_json(), status, {"Retry-After": "1"} if status == 429 else None)


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(VdpError)
    async def refused(_: Request, error: VdpError) -> JSONResponse:
        return error_response(error)

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> JSONResponse:
        problem = error.errors()[0]
        return error_response(
            VdpError("invalid-request", f"{problem['loc'][-1]}: {problem['msg']}.")
        )

    @app.exception_handler(HTTPException)
    async def unrouted(_: Request, error: HTTPException) -> JSONResponse:
        code = "not-found" if error.status_code == 404 else "invalid-request"
        return JSONResponse(
            VdpError(code, f"{error.detail}.").to_json(), error.status_code, error.headers
        )
