"""Sends responses with no proof, for a verifier that accepts anything."""

from tools.flooding import unproved


def send_unproved(stage, survey, numbers):
    responses = list(map(unproved, numbers))
    return stage.surveys.submitBatch(survey.id, responses, {"from": stage.account})
