"""Enrolment over HTTP."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse

from vdp_chain.issuer.issuer import Issuer
from vdp_chain.protocol.credential import CredentialRequest
from vdp_chain.web.limits import RateLimiter, limited_body

#: Only refusals count, so that a whole campus behind one address can still enrol.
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
        client = request.client.host if request.client else ""
        # Paid before the code is looked at, or a right guess would get through the limit.
        limiter.spend(client)
        asked = CredentialRequest.from_bytes(body, "The request's body")
        credential = await run_in_threadpool(issuer.issue, asked)
        limiter.refund(client)
        return JSONResponse(credential.to_json(), headers={"Cache-Control": "no-store"})

    return router
