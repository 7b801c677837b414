"""The deployment files of what a server follows."""

from collections.abc import Sequence
from typing import Any

from fastapi import APIRouter
from fastapi.responses import JSONResponse

from vdp_chain.chain.deployment.deployment import Deployment
from vdp_chain.protocol.identity.link import deployment_path
from vdp_chain.web.openapi.description import FAILURES
from vdp_chain.web.openapi.documents import DeploymentList
from vdp_chain.web.replies.page_replies import API_PREFIX


def deployment_routes(own: Deployment, served: Sequence[Deployment]) -> APIRouter:
    """Make the routes for this site's deployment file, and the list of all that are served."""
    router = APIRouter(tags=["deployments"], responses=FAILURES)

    @router.get("/deployment.json", response_model=Deployment)
    async def file() -> JSONResponse:
        """The deployment file, as `vdp deploy` wrote it."""
        return JSONResponse(own.to_json())

    @router.get(f"{API_PREFIX}/deployments", response_model=DeploymentList)
    async def deployments() -> Any:
        """Each deployment that this server follows. The first is also at the server's root."""
        return {
            "deployments": [
                {
                    "contract": each.surveys,
                    "protocol": each.protocol,
                    "path": deployment_path(each.surveys),
                }
                for each in served
            ]
        }

    return router
