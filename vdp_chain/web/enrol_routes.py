"""Enrolment over HTTP."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends

from vdp_chain.issuer.issuer import Issuer
from vdp_chain.protocol.credential import CredentialRequest
from vdp_chain.web.limits import limited_body


def enrol_routes(issuer: Issuer) -> APIRouter:
    router = APIRouter(tags=["issuer"])

    @router.post("/enrol")
    def enrol(body: Annotated[bytes, Depends(limited_body)]) -> Any:
        """A request file in, its credential out. Repeating a request gives the same credential."""
        return issuer.issue(CredentialRequest.from_bytes(body, "The request's body")).to_json()

    return router
