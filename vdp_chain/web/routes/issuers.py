"""The registry's issuers, from the node."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Response

from vdp_chain.chain.issuers import Profiles
from vdp_chain.web.openapi import documents
from vdp_chain.web.replies.paging import Offset, json_reply, page


def issuer_routes(profiles: Profiles) -> APIRouter:
    """Make the routes that list the registry's issuers, and show one."""
    router = APIRouter(prefix="/issuers", tags=["issuers"])

    @router.get("", response_model=documents.IssuerPage)
    def issuers(offset: Offset = 0, limit: Annotated[int, Query(ge=1, le=100)] = 100) -> Response:
        """Every issuer, oldest first, as `vdp issuer list --json` gives them."""
        total = profiles.count()
        found = profiles.listed(range(1, total + 1)[offset : offset + limit])
        return json_reply(page("issuers", found, offset, total))

    @router.get("/{id}", response_model=documents.Issuer)
    def issuer(id: Annotated[int, Path(ge=0, lt=2**63)]) -> Response:
        """What can be asked of its holders, and of how many, as `vdp issuer show --json` gives it."""
        found = profiles.of(id)
        return json_reply(found.to_json() | {"warnings": found.warnings})

    return router
