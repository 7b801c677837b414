"""Reports and pages of simulated surveys."""

import html
import re

from vdp_chain.protocol.amounts import ETHER
from vdp_chain.protocol.survey.live_survey import LiveSurvey
from vdp_chain.protocol.survey.survey import SurveyState
from vdp_chain.protocol.values import ZERO_ADDRESS
from vdp_chain.results.html.pages import report_html
from vdp_chain.results.model.analysis import analyse
from vdp_chain.results.model.report import Report


def live(survey, responses=0):
    state = SurveyState(
        1, survey.opening.inputs, ZERO_ADDRESS, ZERO_ADDRESS, 1, 0, 10**6, responses, 9, False, 0
    )
    return LiveSurvey(survey, state, ETHER)


def report_of(poll, by=None):
    tally = poll.tally()
    results, breakdown, _ = analyse(tally, by=by)
    found = live(poll.survey, tally.responses)
    return Report(found, results, (), False, breakdown, groupings=tally.groupings)


def text_of(report):
    body = report_html(report).partition("<main>")[2]
    return " ".join(html.unescape(re.sub(r"</?bdi>", "", body).replace("<", " <")).split())
