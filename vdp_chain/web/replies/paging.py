"""How the API gives lists and documents."""

import json
from collections.abc import Sequence
from typing import Annotated, Any

from fastapi import Query, Response

Offset = Annotated[int, Query(ge=0, lt=2**63, description="How many to skip.")]


def page(name: str, items: Sequence[Any], offset: int, total: int) -> dict[str, Any]:
    """Make one page of a list, with the total and the next page's offset."""
    end = offset + len(items)
    return {
        name: [item.to_json() for item in items],
        "total": total,
        "next": end if end < total else None,
    }


def json_reply(document: dict[str, Any]) -> Response:
    """Send a document as JSON, refusing any number that JSON can't hold."""
    # In ASCII, as the commands print it: a title can hold what would act on a terminal.
    return Response(json.dumps(document, allow_nan=False), media_type="application/json")
