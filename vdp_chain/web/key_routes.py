"""Offers the deployment's proving key for download."""

from fastapi import APIRouter
from fastapi.responses import FileResponse

from vdp_chain.proving.keys import ProvingKey


def key_routes(key: ProvingKey) -> APIRouter:
    router = APIRouter(tags=["keys"])

    @router.get(f"/keys/{key.sha256}.zkey", response_class=FileResponse)
    def download() -> FileResponse:
        """The proving key, named by its SHA-256."""
        return FileResponse(
            key.path, headers={"Cache-Control": "public, max-age=31536000, immutable"}
        )

    return router
