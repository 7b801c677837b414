"""Fills a sealed survey on anvil with responses that are truly sealed, but have no proofs."""

import itertools
import secrets
from collections.abc import Iterable, Mapping, Sequence

import vdp_chain as vdp
from vdp_chain.chain.sending.payer import Account, send
from vdp_chain.crypto.field import random_element
from vdp_chain.protocol.encoding.sealed_codec import PROOF_WORDS, SealedPart
from vdp_chain.protocol.encoding.v3.statement import fresh_scalar, seal_part
from vdp_chain.protocol.sealing.counters import counter_words
from vdp_chain.protocol.survey.survey import Survey
from vdp_chain.protocol.values import ZERO_ADDRESS, checksummed

#: A nullifier, and each part.
Unproved = tuple[int, list[SealedPart]]

#: A program that answers 1 to every call.
_ACCEPTS_ALL = "0x600160005260206000f3"
_A_BATCH = 25


def unproved_response(survey: Survey, codes: Sequence[int], answers: Mapping[int, int]) -> Unproved:
    """Seal each slot's noisy answer, with the labels of someone who has these attributes."""
    nullifier, labels, parts = random_element(), survey.asked.labels_of(codes), []
    for part, slots in enumerate(survey.asked.parts):
        words = counter_words(slots.values(), (answers[slot] for slot in slots))
        context = (survey.opening.inputs, nullifier, part)
        own_labels = labels if part == 0 else None
        parts.append(seal_part(*context, words, own_labels, fresh_scalar(), fresh_scalar()))
    return nullifier, parts


def flood(chain: vdp.Chain, account: Account, survey: int, responses: Iterable[Unproved]) -> None:
    """Have the contract accept these, by swapping the batch verifier's code for the while."""
    verifier, waiting = chain.deployment.batch_verifier, iter(responses)
    genuine = chain.node.code(verifier)
    chain.node.request("anvil_setCode", verifier, _ACCEPTS_ALL)
    try:
        while batch := list(map(_argument, itertools.islice(waiting, _A_BATCH))):
            send(chain.node, account, chain.surveys.contract.call("submitBatch", survey, batch))
    finally:
        chain.node.request("anvil_setCode", verifier, "0x" + genuine.hex())


def _argument(response: Unproved) -> tuple[object, ...]:
    nullifier, parts = response
    sent = [word for part in parts for word in (*[0] * PROOF_WORDS, *part.words)]
    return nullifier, checksummed("0x" + secrets.token_hex(20)), ZERO_ADDRESS, sent
