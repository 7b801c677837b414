"""The steps of answering a survey. `Wallet.answer` puts them in order."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from vdp_chain.chain.connection import Chain
from vdp_chain.errors import VdpError
from vdp_chain.protocol.encoding.codec import Payees
from vdp_chain.protocol.encoding.response import ProvedPart, Response
from vdp_chain.protocol.encoding.statement import Statement, nullifier_of
from vdp_chain.protocol.questions.replies import Answers
from vdp_chain.protocol.survey.live_survey import LiveSurvey
from vdp_chain.proving.prover import Prover, usable_cores
from vdp_chain.wallet.payouts import payout_account
from vdp_chain.wallet.records.state import Entry, TrueValues, WalletState
from vdp_chain.wallet.records.true_values import values_gone, values_to_prove
from vdp_chain.wallet.relay import RelayerClient
from vdp_chain.wallet.review.hiding import check_unlinked
from vdp_chain.wallet.review.review import Assessment, Member, Review


@dataclass(frozen=True)
class ResponseDraft:
    """A response that the wallet's rules allow, before it has a relayer and a proof."""

    assessment: Assessment
    member: Member = field(repr=False)
    recipient: str
    #: The true value for each self-reported slot, or None if an earlier response's are gone.
    values: tuple[int, ...] | None = field(repr=False)
    #: Whether the ledger has no answer to this survey yet.
    is_first: bool
    #: The response that the wallet made earlier, if it has one.
    kept: Response | None


def check_unchanged(reviewed: Review, live: LiveSurvey) -> None:
    """Raise if another survey has taken the number of the one that the holder reviewed."""
    if reviewed.live.survey.opening != live.survey.opening:
        raise VdpError(
            "survey-changed",
            f"Survey {live.survey.id} is no longer the one that you reviewed. Review it again.",
        )


def draft_response(
    state: WalletState, assessment: Assessment, answers: Answers | None, to: str | None
) -> ResponseDraft:
    """Settle what a response says and whom it pays. An earlier response fixes both."""
    member, survey = assessment.member, assessment.review.live.survey
    if member is None:
        raise AssertionError("a review without an obstacle has a credential")
    scope = survey.opening.scope
    earlier = state.entry_for(scope)
    kept = earlier.response if earlier else None
    recipient = _recipient(to, kept) or payout_account(member.holding.secret, scope).address
    values = values_to_prove(survey, earlier, answers)
    if earlier is None:
        check_unlinked(state, survey, recipient)
    return ResponseDraft(assessment, member, recipient, values, is_first=earlier is None, kept=kept)


def check_relayer(relayer: RelayerClient, draft: ResponseDraft) -> None:
    """Raise unless the relayer will take the response, and holds none from a copy of the wallet."""
    live = draft.assessment.review.live
    relayer.check_takes(live)
    if draft.is_first:
        nullifier = nullifier_of(draft.member.holding.secret, live.survey.opening.scope)
        relayer.check_holds_none(live.survey, nullifier)


def prove_response(chain: Chain, prover: Prover, draft: ResponseDraft, relayer: str) -> Response:
    """Add the noise, and prove that it is fair. The proof binds the recipient and the relayer."""
    survey = draft.assessment.review.live.survey
    encoding = chain.version.check_writable(
        "your response can't be proved for another relayer. Use the same as before, or --out"
    )
    if draft.values is None:
        raise values_gone(survey.id)
    holding, credential = draft.member
    payees = Payees(draft.recipient, relayer)
    statements = encoding.statements(
        survey.opening.inputs,
        payees,
        issuer_key=chain.registration_for(survey.opening).key,
        secret=holding.secret,
        credential=credential,
        status_path=draft.assessment.status.path(credential.serial),
        values=draft.values,
    )

    def prove(statement: Statement) -> ProvedPart:
        proof = prover.prove(chain.version.circuit, statement)
        return ProvedPart(proof=proof, publicSignals=statement.public_signals())

    # One proof keeps one core busy, so a sealed response's parts are proved side by side.
    with ThreadPoolExecutor(usable_cores()) as pool:
        first, *further = pool.map(prove, statements)
    return encoding.response(survey.id, payees, first.proof, first.public_signals, *further)


def ledger_entry(chain: Chain, draft: ResponseDraft, response: Response) -> Entry:
    """Make the ledger's record of a response: its charges, and what sending it again needs."""
    live, holding = draft.assessment.review.live, draft.member.holding
    cost, true_values = chain.version.scheme.privacy_cost(live.survey.asked), None
    if draft.values:
        true_values = TrueValues(values=draft.values, closes_at=live.state.closes_at)
    return Entry(
        scope=live.survey.opening.scope,
        contract=chain.surveys.address,
        survey=live.survey.id,
        issuer=holding.issuer,
        commitment=holding.commitment,
        charges=draft.assessment.charges,
        response=response,
        reported_epsilon=cost.reported,
        sealed_epsilon=cost.sealed,
        true_values=true_values,
        serial=draft.member.serial_to_record,
    )


def _recipient(wanted: str | None, kept: Response | None) -> str | None:
    """Give the address that a response must pay, which the first response fixes."""
    if kept is None:
        return wanted
    if wanted not in (None, kept.recipient):
        raise VdpError(
            "recipient-fixed",
            f"Your response to survey {kept.survey} pays {kept.recipient}, and that can't change: "
            "whoever has the response can still get it counted. To send it again, leave out --to.",
        )
    return kept.recipient
