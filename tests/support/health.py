"""The health example, and a questionnaire that fills every slot."""

import vdp_chain as vdp
from vdp_chain.demo.run import EXAMPLE

HEALTH = EXAMPLE.parent / "health"
HEALTH_SCHEMA = vdp.Schema.from_toml(HEALTH / "schema.toml")
HEALTH_SURVEY = vdp.SurveyFile.from_toml(HEALTH / "survey.toml")
#: The example's self-reported questions alone, which fit any issuer.
OWN_QUESTIONS = {
    "questions": HEALTH_SURVEY.questions[3:],
    "scales": HEALTH_SURVEY.scales,
    "epsilon": HEALTH_SURVEY.epsilon,
}
OWN_ANSWERS = {
    "diet": "Good",
    "insured": True,
    "conditions": ["Asthma"],
    "activity": [],
    "sleep_hours": 7.5,
    "sleep_doctor": False,
    "anxious": "Monthly",
    "smoked": True,
    "smokes_now": "Some days",
}


def own(id_, type_="yes-no", **keys):
    """One self-reported entry for a survey's `questions`."""
    return {"id": id_, "text": f"About {id_}?", "type": type_, **keys}


FORTY_EIGHT = [own(f"q{number}", "scale", options=list("abcde"), epsilon=2) for number in range(48)]
