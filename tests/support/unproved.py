"""Protocol 2 responses with no proof, for a verifier that accepts anything."""

from tools.statements import address_named
from vdp_chain.protocol.encoding.codec import CODEC_2
from vdp_chain.protocol.values import ZERO_ADDRESS, keccak256


def unproved(number, answers=bytes(52)):
    """IQuestionnaires.Response, with a nullifier and a recipient that follow from the number."""
    nullifier = int.from_bytes(keccak256(number.to_bytes(4))) >> 3
    signed, *reports = CODEC_2.answer_words(answers)
    return ((0,) * 8, nullifier, signed, reports, address_named(number), ZERO_ADDRESS)


def send_unproved(stage, survey, numbers):
    responses = list(map(unproved, numbers))
    return stage.surveys.submitBatch(survey.id, responses, {"from": stage.account})
