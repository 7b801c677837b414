"""A survey file in the browser wallet's own screens, with no chain behind them."""

import contextlib
import time
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from fastapi import FastAPI, HTTPException, Request, Response

from vdp_chain.chain.versions import Version
from vdp_chain.protocol.survey.read_back import read_questions
from vdp_chain.protocol.survey.survey_file import SurveyFile
from vdp_chain.surveyor.planning.setting import PlanSetting
from vdp_chain.web.server import Server, running
from vdp_chain.web.wallet.routes import file_response, page_response
from vdp_chain.web.wallet.site import built_files, filled_page

# With no connect-src, form-action or worker-src, the page has no way to send anything.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; base-uri 'none'; "
    "form-action 'none'"
)


@contextlib.contextmanager
def previewing(file: SurveyFile, setting: PlanSetting, port: int = 0) -> Iterator[Server]:
    """Serve the preview on this machine until the block ends. Port 0 is any free one."""
    content, files = filled_page({"preview": _described(file, setting)}, _POLICY), built_files()
    app = FastAPI(openapi_url=None)

    @app.get("/")
    def page() -> Response:
        return page_response(content, _POLICY)

    @app.get("/{name}")
    def built(name: str, request: Request) -> Response:
        if name not in files:
            raise HTTPException(404)
        return file_response(files[name], request)

    with running(app, "127.0.0.1", port) as server:
        yield server


def _described(file: SurveyFile, setting: PlanSetting) -> dict[str, Any]:
    """Build what browser/src/wallet/review/preview.ts reads: all that would go on chain."""
    wording = file.wording(setting.today)
    version = Version.for_new_survey(is_sealed=file.sealed is not None)
    words = version.check_writable().pack(read_questions(wording, setting.schema)[0])
    currency, now = setting.currency or file.assumed_currency(), int(time.time())
    return {
        "protocol": version.number,
        "schema": setting.schema.published().decode(),
        "wording": "0x" + wording.published().hex(),
        "words": {
            "eligibility": str(words.eligibility),
            "questions": list(map(str, words.questions)),
            "furtherRanges": str(words.further_ranges),
            "slots": list(map(str, words.slots)),
        },
        "currency": asdict(currency),
        "reward": str(file.amounts(currency)[0]),
        "max_responses": file.max_responses,
        "closes_at": file.closes_at(now),
        "now": now,
        "crowd": file.max_responses if setting.crowd is None else setting.crowd,
    }
