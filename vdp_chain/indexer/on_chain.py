"""Results from the contract's own views, with no index."""

import dataclasses

import numpy as np

from vdp_chain.chain.connection import Chain
from vdp_chain.chain.rpc.errors import NodeError, NodeRefusedError, chain_moved
from vdp_chain.errors import VdpError
from vdp_chain.privacy.estimate import Estimate
from vdp_chain.privacy.mechanisms import Window
from vdp_chain.privacy.unbiased import bucket_slope, unbiased_mean
from vdp_chain.proving.keys import has_development_powers
from vdp_chain.results.estimation import QuestionResult
from vdp_chain.results.report import Report
from vdp_chain.results.results import Results, estimate_questions

_ONE = 10**18


def on_chain_results(chain: Chain, survey: int) -> Results:
    """The counts and each window question's estimates are the contract's; the intervals, which it
    doesn't compute, are put round them here."""
    return on_chain_report(chain, survey).results


def on_chain_report(chain: Chain, survey: int) -> Report:
    """With no responses over time, which only the events hold."""
    live, head = chain.survey(survey), chain.node.block()
    asked, block = live.survey, head.number
    state = chain.surveys.state(survey, block)
    histograms = [
        chain.surveys.histogram(survey, slot, block) for slot in range(len(asked.questions))
    ]
    results = Results(
        chain_id=chain.deployment.chain_id,
        contract=chain.surveys.address,
        block=block,
        final=_is_final(chain, survey, block),
        survey=asked,
        responses=state.responses,
        questions=tuple(
            _with_contract_estimates(chain, survey, slot, block, result)
            for slot, result in enumerate(estimate_questions(asked, histograms))
        ),
    )
    if state.inputs != asked.opening.inputs or not chain.node.is_canonical(block, head.hash):
        raise chain_moved()
    is_development = has_development_powers(chain.verifying_key)
    return Report(dataclasses.replace(live, state=state), results, (), is_development)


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


def _is_final(chain: Chain, survey: int, block: int) -> bool:
    finalized = chain.node.finalized()
    if finalized is None:
        return False
    try:
        return chain.surveys.state(survey, min(finalized.number, block)).status != "open"
    except VdpError as error:
        if isinstance(error, NodeError) and not isinstance(error, NodeRefusedError):
            raise
        # The survey is newer than the finalized block, or the node has pruned that state.
        return False
