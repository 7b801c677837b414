"""What an answer costs, and how two copies of a wallet become one."""

from collections.abc import Iterable
from decimal import Decimal

from vdp_chain.errors import VdpError
from vdp_chain.protocol.asked import Asked
from vdp_chain.protocol.question_word import QuestionWord
from vdp_chain.wallet.state import Charge, Entry, Holding, WalletState


def charges_for(
    state: WalletState, holding: Holding | None, questions: Iterable[QuestionWord]
) -> tuple[Charge, ...]:
    """A same-answer question is free once this credential has answered it: nothing new is drawn."""
    commitment = holding.commitment if holding else None
    known = {
        charge.word
        for entry in state.ledger
        if entry.commitment == commitment
        for charge in entry.charges
    }
    charges = []
    for question in questions:
        word = question.pack()
        is_repeat = question.same_answer and word in known
        epsilon = Decimal(0) if is_repeat else question.mechanism.epsilon
        charges.append(Charge(word=word, epsilon=epsilon))
    return tuple(charges)


def reported_epsilon(asked: Asked) -> Decimal | None:
    slots = asked.reported
    return sum((slot.window.epsilon for slot in slots), Decimal(0)) if slots else None


def merged(state: WalletState, other: WalletState) -> WalletState:
    """Every secret, credential, charge and response of both, under the stricter of their limits."""
    for holding in other.holdings:
        state = state.with_holding(_fuller(state.holding_for(holding.commitment), holding))
    for entry in other.ledger:
        state = state.with_entry(_dearer(state.entry_for(entry.scope), entry))
    limits = {
        "budget": min(state.budget, other.budget),
        "question_limit": min(state.question_limit, other.question_limit),
        "response_limit": min(state.response_limit, other.response_limit),
        "least_crowd": max(state.least_crowd, other.least_crowd),
    }
    return state.model_copy(update=limits)


def holds_all_of(state: WalletState, other: WalletState) -> bool:
    """Whether losing `other` would lose no secret, credential or answer."""
    return all(state.entry_for(entry.scope) for entry in other.ledger) and all(
        (ours := state.holding_for(theirs.commitment)) is not None
        and theirs.credential in (None, ours.credential)
        for theirs in other.holdings
    )


def _fuller(ours: Holding | None, theirs: Holding) -> Holding:
    if ours is None or ours.credential is None:
        return theirs
    # Each would draw its own noise, and the ledger would take the second's answers for repeats.
    if theirs.credential is not None and theirs.credential.message != ours.credential.message:
        raise _two_credentials(ours.issuer.id, "one request")
    return ours


def _dearer(ours: Entry | None, theirs: Entry) -> Entry:
    if ours is None:
        return theirs
    if ours.commitment != theirs.commitment:
        # An entry names one credential, so it couldn't keep both responses or both payout keys.
        raise _two_credentials(ours.issuer.id, f"survey {ours.survey}")
    if _asked(ours) != _asked(theirs):
        raise VdpError(
            "damaged-file",
            f"The backup and this wallet disagree on what survey {ours.survey} asked, so one of "
            "them is damaged. Nothing was changed.",
        )
    # The copies may differ on which survey paid for a same-answer question.
    charges = tuple(
        max(pair, key=lambda charge: charge.epsilon)
        for pair in zip(ours.charges, theirs.charges, strict=True)
    )
    # A response and the values that it proves stay together.
    return (ours if ours.response else theirs).model_copy(update={"charges": charges})


def _asked(entry: Entry) -> tuple[list[int], Decimal | None]:
    return [charge.word for charge in entry.charges], entry.reported_epsilon


def _two_credentials(issuer: int, purpose: str) -> VdpError:
    return VdpError(
        "duplicate-credential",
        f"The backup and this wallet have different credentials of issuer {issuer} for {purpose}, "
        "so they can't be one person's. Nothing was changed. Restore into another --home.",
    )
