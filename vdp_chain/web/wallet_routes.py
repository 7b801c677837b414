"""The browser wallet's files."""

from fastapi import APIRouter

from vdp_chain.chain.connection import Chain
from vdp_chain.proving.keys import ProvingKey


def wallet_routes(chain: Chain, key: ProvingKey | None, public_rpc: str | None) -> APIRouter:
    return APIRouter(include_in_schema=False)
