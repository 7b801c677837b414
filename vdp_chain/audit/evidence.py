"""Works out the results at the block that a published file names, and checks the file."""

from dataclasses import dataclass
from typing import Any

from vdp_chain.audit.findings import Check, check
from vdp_chain.audit.published import Comparison
from vdp_chain.audit.recompute import recomputed
from vdp_chain.audit.responses import Recount
from vdp_chain.audit.sealed import SealEvidence
from vdp_chain.chain.deployment.deployment import Deployment
from vdp_chain.chain.rpc.node import Block
from vdp_chain.errors import VdpError
from vdp_chain.protocol.survey.survey import Survey, SurveyState
from vdp_chain.results.model.report import is_final
from vdp_chain.results.model.tally import Tally
from vdp_chain.schemes.scheme import Scheme
from vdp_chain.text import counted


@dataclass(frozen=True)
class Evidence:
    """All that an audit has read from the chain of one survey."""

    deployment: Deployment
    scheme: Scheme
    #: Or why it can't be read.
    survey: Survey | VdpError
    state: SurveyState
    recount: Recount
    at: Block
    finalized: Block | None
    #: None for a public survey.
    seal: SealEvidence | None

    @property
    def is_final(self) -> bool:
        """Whether the survey has ended, with all of its responses in finalized blocks."""
        last = self.recount.blocks[-1] if self.recount.blocks else 0
        finalized = self.finalized
        return finalized is not None and is_final(
            self.state, last, finalized.number, finalized.timestamp
        )


def check_published(published: dict[str, Any], evidence: Evidence, comparison: Comparison) -> Check:
    """Check a results file against results worked out again at the block that it names."""
    survey, block = evidence.survey, published["block"]
    if isinstance(survey, VdpError):
        return check("results", "", ["A survey that can't be read has no results."])
    if block > evidence.at.number:
        ahead = f"The file is of a block after this node's newest, {evidence.at.number:,}."
        return check("results", "", [ahead])

    then = evidence.recount.up_to(block)
    later = len(evidence.recount.blocks) - len(then.blocks)
    seal = evidence.seal
    if seal and later:
        early = f"The file is of block {block:,}, when the survey hadn't ended and had no results."
        return check("results", "", [early])
    tally = Tally(
        chain_id=evidence.deployment.chain_id,
        contract=evidence.deployment.surveys,
        block=block,
        # Results that were provisional when they were published may have become final since.
        final=published.get("final") is True and evidence.is_final and not later,
        survey=survey,
        responses=len(then.blocks),
        histograms=(seal and seal.histograms)
        or evidence.scheme.why_pending(survey)
        or then.histograms(survey),
        rows=None if seal else then.rows(survey),
    )
    if seal and seal.rows:
        tally = tally.opened_as(seal.rows)
    try:
        ours = recomputed(published, tally)
    except VdpError as error:
        return check("results", "", [f"The file's results can't be worked out again: {error}"])
    if str(published.get("contract")).lower() == ours["contract"].lower():
        ours["contract"] = published["contract"]

    claim = (
        f"The file agrees with the {counted(len(then.blocks), 'response')} up to block {block:,}."
    )
    if "population" in ours or "weights" in ours:
        claim += " That takes its word for the population."
    if later:
        claim += f" It leaves out {later:,} that came later."
    return check("results", claim, comparison.differences(published, ours))
