"""Surveys, their results and their responses, from the index."""

import json
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from vdp_chain.errors import VdpError
from vdp_chain.indexer.freshness import Notice
from vdp_chain.indexer.index import Index
from vdp_chain.results.cross_table import MOST_SERVED_CELLS, cell_count, question_of
from vdp_chain.results.report import Report
from vdp_chain.results.results import LARGEST_POPULATION
from vdp_chain.web import documents
from vdp_chain.web.errors import catching_up

By = Annotated[
    str | None, Query(max_length=100, description="The id of a question to add cross-tables by.")
]
Population = Annotated[
    int | None,
    Query(
        ge=1,
        le=LARGEST_POPULATION,
        description="How many people the respondents stand for. Intervals then count sampling error.",
    ),
]
Offset = Annotated[int, Query(ge=0, lt=2**63, description="How many to skip.")]


def survey_routes(index: Index) -> APIRouter:
    router = APIRouter(prefix="/surveys", tags=["results"])

    @router.get("", response_model=documents.SurveyPage)
    def surveys(offset: Offset = 0, limit: Annotated[int, Query(ge=1, le=100)] = 100) -> Response:
        """Every survey, oldest first."""
        notice, found = index.notice, index.surveys(after=offset, limit=limit)
        return _json(notice, _page("surveys", found, offset, survey_count(index)))

    @router.get("/{id}", response_model=documents.ServedSurvey)
    def survey(id: int) -> Response:
        """A survey's terms, what it really asks, and how it stands."""
        return _json(index.notice, index.survey(id).to_json())

    @router.get("/{id}/results", response_model=documents.Results)
    def results(id: int, by: By = None, population: Population = None) -> Response:
        """The debiased estimates, as `vdp results --json` gives them."""
        notice = index.notice
        is_plain = by is None and population is None
        found = index.results(id) if is_plain else served_report(index, id, by, population)
        return _json(notice, found.to_json())

    @router.get("/{id}/responses", response_model=documents.ResponsePage)
    def responses(
        id: int, offset: Offset = 0, limit: Annotated[int, Query(ge=1, le=1000)] = 100
    ) -> Response:
        """The accepted responses, in the order of the chain."""
        notice, found = index.notice, index.responses(id, start=offset, limit=limit)
        return _json(notice, _page("responses", found, offset, index.survey(id).state.responses))

    return router


def survey_count(index: Index) -> int:
    """Only an index that is live can say that there are none."""
    refusal, count = catching_up(index), index.status().surveys
    if refusal is not None and not count:
        raise refusal
    return count


def served_report(
    index: Index, survey: int, by: str | None, population: int | None = None
) -> Report:
    if by is not None:
        asked = index.survey(survey).survey
        if cell_count(asked, question_of(asked, by)) > MOST_SERVED_CELLS:
            raise VdpError(
                "no-cross-table",
                f"Those cross-tables have over {MOST_SERVED_CELLS:,} cells, too many to serve. "
                f"Run `vdp results {survey} --by QUESTION` for them.",
            )
    return index.report(survey, by=by, population=population)


def _page(name: str, items: list[Any], offset: int, total: int) -> dict[str, Any]:
    end = offset + len(items)
    return {
        name: [item.to_json() for item in items],
        "total": total,
        "next": end if end < total else None,
    }


def _json(notice: Notice | None, document: dict[str, Any]) -> Response:
    """The notice is from before the figures were read, so that old ones never pass for live."""
    if notice is not None:
        document = document | {"notice": notice.to_json()}
    # In ASCII, as the commands print it: a title can hold what would act on a terminal.
    return Response(json.dumps(document, allow_nan=False), media_type="application/json")
