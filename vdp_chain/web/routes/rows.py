"""The files of `vdp results --rows`, for surveys that are small enough to serve them."""

import json

from fastapi import APIRouter, Response

from vdp_chain.errors import VdpError
from vdp_chain.indexer.index import Index
from vdp_chain.results.export.rows import Rows, rows_size
from vdp_chain.web.replies.page_replies import download

#: Anyone may open a survey whose rows take gigabytes, and then ask a server for them.
MOST_SERVED_NUMBERS = 1_000_000


def row_routes(index: Index) -> APIRouter:
    """Make the routes that download a survey's rows and their codebook."""
    router = APIRouter(prefix="/surveys/{id}", include_in_schema=False)

    def served(survey: int) -> Rows:
        live = index.survey(survey)
        if rows_size(live.survey, live.state.responses) > MOST_SERVED_NUMBERS:
            raise VdpError(
                "too-many-rows",
                f"Those rows have over {MOST_SERVED_NUMBERS:,} numbers, too many to serve. "
                f"Run `vdp results {survey} --rows FILE` for them.",
            )
        return index.rows(survey)

    @router.get("/rows.csv")
    def rows(id: int) -> Response:
        return download(f"rows-{id}.csv", "text/csv", b"".join(served(id).csv()))

    @router.get("/rows.codebook.json")
    def codebook(id: int) -> Response:
        content = json.dumps(served(id).codebook(), allow_nan=False).encode()
        return download(f"rows-{id}.codebook.json", "application/json", content)

    return router
