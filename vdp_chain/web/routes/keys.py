"""Offers the deployment's proving key for download."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse

from vdp_chain.proving.keys import ProvingKey
from vdp_chain.web.replies.large_files import file_reply

_MEDIA_TYPE = "application/octet-stream"


def key_routes(key: ProvingKey) -> APIRouter:
    """Make the route that serves one proving key under its hash."""
    router = APIRouter(tags=["keys"])

    @router.get(
        f"/keys/{key.sha256}.zkey",
        response_class=FileResponse,
        responses={200: {"content": {_MEDIA_TYPE: {}}}},
    )
    def download(request: Request) -> Response:
        """The proving key, named by its SHA-256."""
        forever = {"Cache-Control": "public, max-age=31536000, immutable"}
        return file_reply(key.path, request, _MEDIA_TYPE, forever)

    return router
