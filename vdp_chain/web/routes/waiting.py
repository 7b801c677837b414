"""Stands in for the routes that need a node, on a server that started without one."""

from fastapi import APIRouter

from vdp_chain.errors import VdpError
from vdp_chain.web.replies.page_replies import API_PREFIX

_IN_THE_API = ("enrol", "refresh", "successions", "relayer", "responses", "tickets")


def waiting_routes() -> APIRouter:
    """Make routes that answer 503, so that clients try again and don't take them for absent."""
    router = APIRouter(include_in_schema=False)

    async def wait() -> None:
        raise VdpError("unavailable", "The server is waiting for its node. Try again soon.")

    for start in ("/wallet", "/keys", *(f"{API_PREFIX}/{name}" for name in _IN_THE_API)):
        for path in (start, start + "/{rest:path}"):
            router.add_api_route(path, wait, methods=["GET", "POST"])
    return router
