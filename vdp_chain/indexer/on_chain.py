"""Results from the contract's own counts, with no index."""

import dataclasses

from vdp_chain.chain.connection import Chain
from vdp_chain.chain.rpc.errors import chain_moved, is_outage
from vdp_chain.errors import VdpError
from vdp_chain.results.model.analysis import analyse
from vdp_chain.results.model.report import Report
from vdp_chain.results.model.results import Results
from vdp_chain.results.model.tally import Tally


def on_chain_results(chain: Chain, survey: int) -> Results:
    """Estimate a survey's results from the contract's counts, or raise if they are pending."""
    return on_chain_report(chain, survey).results.require_figures()


def on_chain_report(chain: Chain, survey: int, *, population: int | None = None) -> Report:
    """Build a report from the contract's counts. It has no timeline, which needs events."""
    live, head = chain.survey(survey), chain.node.block()
    asked, block = live.survey, head.number
    state = chain.surveys.state(survey, block)
    pending = chain.version.scheme.why_pending(asked)
    tally = Tally(
        chain_id=chain.deployment.chain_id,
        contract=chain.surveys.address,
        block=block,
        final=_is_final(chain, survey, block),
        survey=asked,
        responses=state.responses,
        histograms=pending or chain.surveys.histograms(survey, asked.slots, block),
        timestamp=state.now,
    )
    if state.inputs != asked.opening.inputs or not chain.node.is_canonical(block, head.hash):
        raise chain_moved()
    return Report(
        dataclasses.replace(live, state=state),
        analyse(tally, population=population).results,
        (),
        chain.has_development_key,
        deployment=chain.deployment.to_json(),
    )


def _is_final(chain: Chain, survey: int, block: int) -> bool:
    finalized = chain.node.finalized()
    if finalized is None:
        return False
    try:
        return chain.surveys.state(survey, min(finalized.number, block)).status != "open"
    except VdpError as error:
        if is_outage(error):
            raise
        # The survey is newer than the finalized block, or the node has pruned that state.
        return False
