"""Which self-reported values a wallet may prove, and when it forgets them.

A survey's noise is fixed. If two responses under it differ, both are the truth. So once a proof has
left the wallet, no other values are ever proved for that survey.
"""

from collections.abc import Callable

from vdp_chain.errors import VdpError
from vdp_chain.protocol.questions.replies import Answers, slot_values
from vdp_chain.protocol.survey.survey import Survey
from vdp_chain.wallet.records.state import Entry, WalletState
from vdp_chain.wallet.records.store import WalletStore


def values_to_prove(
    survey: Survey, earlier: Entry | None, answers: Answers | None
) -> tuple[int, ...] | None:
    """Give the self-reported values to prove, and refuse any that differ from an earlier response's.

    It gives None if only the earlier response may be sent, since its values aren't here.
    """
    if not survey.reported or earlier is None:
        if survey.reported and answers is None:
            raise VdpError(
                "answers-needed",
                f"Survey {survey.id} has questions for you to answer. Give them with --answers.",
            )
        return slot_values(survey.questions, answers or {})
    kept = earlier.true_values.values if earlier.true_values else None
    if answers is not None and slot_values(survey.questions, answers) != kept:
        cause = "with other answers" if kept else "and this wallet no longer has those answers"
        raise VdpError(
            "answers-fixed",
            f"You have answered survey {survey.id} before, {cause}. Two different responses would "
            "give away the truth. To send the first again, leave out --answers.",
        )
    return kept


def values_gone(survey: int) -> VdpError:
    """Make the error for a response that can't be proved again, as its true values were erased."""
    return VdpError(
        "answers-fixed",
        f"This wallet no longer has your answers to survey {survey}, so it can't prove them for "
        "another relayer. Use the same as before, or --out.",
    )


def forget_settled(
    store: WalletStore, state: WalletState, is_settled: Callable[[int, int], bool]
) -> WalletState:
    """Erase the true values of each survey that `is_settled`, and give the new state.

    `is_settled` gets a scope, and its survey's deadline at the time of answering. It must ask the
    node nothing, or the node would see which surveys the wallet has answered.
    """
    settled = {
        entry.scope
        for entry in state.ledger
        if entry.true_values and is_settled(entry.scope, entry.true_values.closes_at)
    }
    if not settled:
        return state
    with store.locked() as current:
        state = current.without_true_values(settled)
        store.write(state)
    return state
