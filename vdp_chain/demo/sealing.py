"""Fits a sealed survey to a demo, which can't wait for a deadline and may have very few people."""

from vdp_chain.errors import VdpError
from vdp_chain.protocol.sealing.limits import LEAST_MIN_GROUP
from vdp_chain.protocol.survey.survey_file import SurveyFile
from vdp_chain.text import counted


def ending_after(file: SurveyFile, responses: int) -> SurveyFile:
    """Give a sealed survey that is full after this many responses, and can be opened with them."""
    if file.sealed is None:
        raise ValueError("expected a sealed survey")
    if responses < LEAST_MIN_GROUP:
        raise VdpError(
            "too-few-responses",
            f"A sealed survey opens nothing for fewer than {LEAST_MIN_GROUP} responses, and the demo "
            f"would have {counted(responses, 'response')}. Draw more people with --respondents.",
        )
    sealed = file.sealed.model_copy(update={"min_group": min(file.sealed.min_group, responses)})
    return file.model_copy(update={"sealed": sealed, "max_responses": responses})
