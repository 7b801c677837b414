"""Results from the contract's own views, with no index."""

import dataclasses

import numpy as np

from vdp_chain.chain.connection import Chain
from vdp_chain.errors import VdpError
from vdp_chain.privacy.estimate import Estimate
from vdp_chain.privacy.mechanisms import Window
from vdp_chain.privacy.unbiased import bucket_slope, unbiased_mean
from vdp_chain.results.estimation import QuestionResult
from vdp_chain.results.results import Results, estimate_questions

_ONE = 10**18


def on_chain_results(chain: Chain, survey: int) -> Results:
    """The counts and each window question's estimates are the contract's; the intervals, which it
    doesn't compute, are put round them here."""
    asked = chain.survey(survey).survey
    block = chain.node.block().number
    histograms = [
        chain.surveys.histogram(survey, slot, block) for slot in range(len(asked.questions))
    ]
    questions = estimate_questions(asked, histograms)
    return Results(
        chain_id=chain.deployment.chain_id,
        contract=chain.surveys.address,
        block=block,
        final=_is_final(chain, survey),
        survey=asked,
        responses=sum(histograms[0]),
        questions=tuple(
            _with_contract_estimates(chain, survey, slot, block, result)
            for slot, result in enumerate(questions)
        ),
    )


def _with_contract_estimates(
    chain: Chain, survey: int, slot: int, block: int, result: QuestionResult
) -> QuestionResult:
    window = result.question.mechanism
    if not isinstance(window, Window) or not any(result.counts):
        return result
    if result.mean is not None:
        # The contract knows buckets, not units. This keeps the correction for a cut last bucket.
        counts, buckets = np.array(result.counts, float), np.arange(float(window.buckets))
        theirs = chain.surveys.read("meanBucket", survey, slot, block=block) / _ONE
        gap = theirs - unbiased_mean(window, counts, buckets).estimate
        mean = result.mean.estimate + gap * bucket_slope(np.array(result.question.values))
        return dataclasses.replace(result, mean=_centred_on(mean, result.mean))
    if window.width != 1:
        return result
    shares = chain.surveys.read("shares", survey, slot, block=block)
    return dataclasses.replace(
        result,
        shares={
            label: ours and _centred_on(theirs / _ONE, ours)
            for (label, ours), theirs in zip(result.shares.items(), shares, strict=True)
        },
    )


def _centred_on(value: float, estimate: Estimate) -> Estimate:
    shift = value - estimate.estimate
    return Estimate(value, estimate.low + shift, estimate.high + shift)


def _is_final(chain: Chain, survey: int) -> bool:
    try:
        return chain.surveys.state(survey, chain.node.block("finalized").number).status != "open"
    except VdpError as error:
        if error.code == "node-unreachable":
            raise
        # The survey is newer than the finalized block, or the node can't say.
        return False
