"""Reads what a trustee, or whoever has both shares, needs of a sealed survey from its contract."""

from vdp_chain.chain.connection import Chain
from vdp_chain.chain.versions import SealedSurveys
from vdp_chain.errors import VdpError
from vdp_chain.protocol.sealing.share import Ended
from vdp_chain.protocol.survey.survey import SurveyState
from vdp_chain.text import moment


def has_sealed_surveys(chain: Chain) -> bool:
    """Tell whether the deployment's surveys are sealed. It makes no request."""
    return isinstance(chain.surveys, SealedSurveys)


def sealed_contract(chain: Chain) -> SealedSurveys:
    """Give the deployment's surveys contract, or raise `not-sealed` if its surveys are public."""
    if not isinstance(chain.surveys, SealedSurveys):
        raise VdpError(
            "not-sealed",
            "This deployment's surveys are public, so they have no trustees or shares. For a "
            "sealed survey, name the deployment that `vdp deploy --sealed` made.",
        )
    return chain.surveys


def ended_survey(chain: Chain, survey: int, block: int | str = "latest") -> Ended:
    """Read a sealed survey that has ended by that block, with its acceptances checked."""
    contract = sealed_contract(chain)
    number = chain.node.block(block).number
    state = contract.state(survey, number)
    check_ended(state)
    read = chain.read_survey(contract.opening(state))
    read.check_seal(chain.node.chain_id, contract.address)
    commitments = contract.commitments(survey, len(read.asked.parts), number)
    return Ended(chain.node.chain_id, contract.address, read, state.responses, commitments)


def check_ended(state: SurveyState) -> None:
    """Raise `survey-open` for a sealed survey that still takes responses."""
    if state.status == "open":
        raise VdpError(
            "survey-open",
            f"Survey {state.id} is open until {moment(state.closes_at)}, and has no totals until it "
            "has ended.",
        )
