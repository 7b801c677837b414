"""Checks that the contract holds what it owes, and that a refund was the right amount."""

from vdp_chain.audit.findings import Check, check
from vdp_chain.chain.connection import Chain
from vdp_chain.chain.contracts.tokens import balance_in
from vdp_chain.chain.rpc.errors import NodeError
from vdp_chain.chain.rpc.node import Block
from vdp_chain.errors import VdpError
from vdp_chain.protocol.survey.survey import SurveyState


def check_money(chain: Chain, state: SurveyState, at: Block) -> Check:
    """Check the survey's refund, and that the contract holds all that it owes in that currency.

    Surveys in one currency share a balance, so it must cover them all, and unpaid credits.
    """
    money, price = chain.currency(state.token).format, state.reward + state.relayer_fee
    held = _balance(chain, state.token, at)
    owed = _escrows(chain, state.token, at) + _credits(chain, state.token, at)
    problems = []
    if held is None:
        problems.append(f"The token at {state.token} won't say what the contract holds.")
    elif held < owed:
        problems.append(f"The contract holds {money(held)}, but owes {money(owed)}.")

    refunds = [each.amount for each in chain.surveys.refunds(state.id, at.number)]
    if state.refunded and not refunds:
        raise chain.history.lacks(f"the refund of survey {state.id}")
    due = state.room * price if state.refunded else 0
    if sum(refunds) != due:
        problems.append(f"{money(sum(refunds))} was refunded, but {money(due)} was due.")

    return check(
        "money",
        f"Of {money(state.max_responses * price)} escrowed, {money(state.responses * price)} was "
        f"paid, {money(due)} refunded and {money(state.escrow_left)} is left. The contract holds "
        f"{money(held or 0)}, and owes {money(owed)} over all surveys.",
        problems,
    )


def _balance(chain: Chain, token: str, at: Block) -> int | None:
    try:
        return balance_in(chain.node, token, chain.surveys.address, at.hash)
    except NodeError:
        raise
    except VdpError:
        return None


def _escrows(chain: Chain, token: str, at: Block) -> int:
    states = chain.surveys.states(range(1, chain.surveys.count(at.hash) + 1), at.hash)
    return sum(state.escrow_left for state in states if state.token == token)


def _credits(chain: Chain, token: str, at: Block) -> int:
    owners = chain.surveys.creditors(token, at.number)
    return sum(chain.surveys.credits(token, owners, at.hash).values())
