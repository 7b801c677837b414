"""The relayer's routes."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Path
from pydantic import BaseModel

from vdp_chain.errors import VdpError
from vdp_chain.protocol.response import Response
from vdp_chain.relayer.queue import Status
from vdp_chain.relayer.relayer import Relayer
from vdp_chain.web.limits import limited_body

_RESPONSE_FILE = {
    "requestBody": {
        "required": True,
        "description": "A response file, as `vdp wallet answer --out` writes it.",
        "content": {"application/json": {"schema": {"type": "object"}}},
    }
}


class TokenFee(BaseModel):
    token: str
    least_fee: str


class RelayerOffer(BaseModel):
    address: str
    chain_id: int
    contract: str
    least_fee: str | None
    tokens: list[TokenFee]
    #: It holds a response for its survey's `batch_wait`, kept between these many seconds.
    shortest_wait: float
    longest_wait: float
    batch_size: int
    #: The percentage of a least fee that is shared among the batch that a survey should gather.
    batch_discount: int
    #: Whether it sends each batch in a random order.
    shuffles: bool


class RelayTicket(BaseModel):
    nullifier: str
    status: Status
    tx: str | None = None
    reason: str | None = None
    #: While it is held, the chain's time by which it will be sent.
    send_by: int | None = None


def relay_routes(relayer: Relayer) -> APIRouter:
    router = APIRouter(tags=["relayer"])

    @router.get("/relayer", response_model=RelayerOffer)
    async def offer() -> Any:
        """Its address, its least fee in wei and in each token, and how it makes batches."""
        return relayer.offer()

    @router.post(
        "/responses",
        status_code=202,
        response_model=RelayTicket,
        response_model_exclude_none=True,
        openapi_extra=_RESPONSE_FILE,
    )
    def accept(body: Annotated[bytes, Depends(limited_body)]) -> Any:
        """Check a response and store it. Sending it again is harmless."""
        return relayer.accept(Response.from_bytes(body, "The request's body")).to_json()

    @router.get(
        "/responses/{nullifier}", response_model=RelayTicket, response_model_exclude_none=True
    )
    def ticket(nullifier: Annotated[str, Path(pattern=r"^[0-9]{1,78}$")]) -> Any:
        """Where a response stands with this relayer."""
        found = relayer.ticket(int(nullifier))
        if found is None:
            raise VdpError("unknown-response", "This relayer has no response with that nullifier.")
        return found.to_json()

    return router
