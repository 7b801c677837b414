"""Enrolment over HTTP."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse

from vdp_chain.errors import VdpError
from vdp_chain.issuer.issuer import Issuer
from vdp_chain.protocol.credential import CredentialRequest
from vdp_chain.web.limits import RateLimiter, limited_body

#: Only wrong codes count, and only they are turned away, so that a whole campus behind one address
#: can enrol whatever one of them sends. What defeats guessing is a code's 100 random bits.
REFUSALS_AT_ONCE = 20
REFUSALS_A_SECOND = 0.2

_REQUEST_FILE = {
    "requestBody": {
        "required": True,
        "description": "A request file, as `vdp wallet request` writes it.",
        "content": {"application/json": {"schema": {"type": "object"}}},
    }
}


def enrol_routes(issuer: Issuer) -> APIRouter:
    router = APIRouter(tags=["issuer"])
    limiter = RateLimiter(REFUSALS_A_SECOND, REFUSALS_AT_ONCE)

    @router.post("/enrol", openapi_extra=_REQUEST_FILE)
    async def enrol(request: Request, body: Annotated[bytes, Depends(limited_body)]) -> Any:
        """A request file in, its credential out. Repeating a request gives the same credential."""
        asked = CredentialRequest.from_bytes(body, "The request's body")
        try:
            credential = await run_in_threadpool(issuer.issue, asked)
        except VdpError as refusal:
            if refusal.code == "unknown-code":
                await limiter(request)
            raise
        return JSONResponse(credential.to_json(), headers={"Cache-Control": "no-store"})

    return router
