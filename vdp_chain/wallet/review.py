"""What answering a survey would reveal and cost, worked out without trusting the surveyor."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from decimal import ROUND_UP, Decimal
from typing import Literal

from vdp_chain.chain.connection import Chain
from vdp_chain.chain.listing import Listed
from vdp_chain.chain.registry import Registration
from vdp_chain.crypto.status_list import StatusList
from vdp_chain.errors import VdpError
from vdp_chain.protocol.credential import IssuerRef
from vdp_chain.protocol.live_survey import LiveSurvey
from vdp_chain.protocol.questions import total_epsilon
from vdp_chain.protocol.replies import Answers, replies_to
from vdp_chain.protocol.survey import Survey, already_answered
from vdp_chain.text import counted, printable, quoted
from vdp_chain.wallet.disclosure import disclosures
from vdp_chain.wallet.ledger import charges_for
from vdp_chain.wallet.recovery import Search, own_in
from vdp_chain.wallet.standing import credential_obstacle, standing_of
from vdp_chain.wallet.state import Charge, Holding, WalletState
from vdp_chain.wallet.warnings import warnings_for

Consent = Literal["eligibility", "same-answer"]


@dataclass(frozen=True)
class Review:
    """It never holds the noisy answers: choosing by them would void the privacy guarantee."""

    live: LiveSurvey
    #: How many serials the frozen list holds. Fewer may be real people, enrolled or eligible.
    crowd: int
    #: The epsilon that answering now would charge: 0 for sending an answer again.
    cost: Decimal
    budget_left: Decimal
    #: What the holder must agree to separately, each with the reason.
    consents: dict[Consent, str]
    warnings: tuple[str, ...]
    #: Why the wallet won't answer, if it won't.
    obstacle: VdpError | None
    #: Whether a response has already left the wallet, and whether the chain has counted one.
    answered: bool
    counted: bool
    #: The epsilon of its self-reported answers together. `cost` and the budget leave them out.
    reported_epsilon: Decimal = Decimal(0)

    @property
    def disclosures(self) -> tuple[str, ...]:
        """What an observer could learn from a response, in plain words."""
        return tuple(disclosures(self.live.survey))

    def check_answers(self, answers: Answers) -> None:
        """Raises unless these would do for the survey's self-reported questions."""
        replies_to(self.live.survey.questions, answers)

    def check(self, accept: Collection[str]) -> None:
        """Raises unless the wallet may answer, given these consents."""
        if self.obstacle is not None:
            raise self.obstacle
        if missing := [consent for consent in self.consents if consent not in accept]:
            reasons = " ".join(self.consents[consent] for consent in missing)
            flags = " ".join(f"--accept {consent}" for consent in missing)
            raise VdpError("consent-needed", f"{reasons} To agree, pass {flags}.")


@dataclass(frozen=True)
class Assessment:
    """A review, and what the wallet needs in order to act on it."""

    review: Review
    status: StatusList
    holding: Holding | None = field(repr=False)
    charges: tuple[Charge, ...]


@dataclass(frozen=True)
class Facts:
    """What the chain says of one survey."""

    live: LiveSurvey
    issuer: IssuerRef
    registration: Registration
    #: The list that the survey froze.
    status: StatusList
    #: Whether it has counted a response from any of the wallet's secrets.
    is_counted: bool


def gather_facts(chain: Chain, search: Search, survey_id: int) -> Facts:
    live = chain.survey(survey_id)
    opening, status = live.survey.opening, chain.frozen_list(live.survey)
    issuer = chain.registry.ref(opening.terms.issuer)
    counted = search.surveys.get(opening.scope)
    if counted is None and any(holding.issuer == issuer for holding in search.state.holdings):
        # It has opened since the search.
        counted = chain.nullifiers.of_survey(Listed(survey_id, opening.scope), None)
    is_counted = counted is not None and own_in(chain, search.state, counted) is not None
    return Facts(live, issuer, chain.registration_for(opening), status, is_counted)


def assess(facts: Facts, state: WalletState, min_crowd: int) -> Assessment:
    live, survey, status, is_counted = facts.live, facts.live.survey, facts.status, facts.is_counted
    held = [holding for holding in state.holdings if holding.issuer == facts.issuer]
    # A backup may hold anything, and a local chain that restarts has a new key in the old place.
    signed = [
        holding
        for holding in held
        if holding.credential is not None
        and holding.credential.is_signed_by(facts.registration.key)
    ]
    entry = state.entry_for(survey.opening.scope)
    if entry is not None:
        signed = [holding for holding in signed if holding.commitment == entry.commitment]

    holding = _best(signed, survey, status)
    charges = entry.charges if entry else charges_for(state, holding, survey.asked.words)
    cost = Decimal(0) if entry else sum((charge.epsilon for charge in charges), Decimal(0))
    budget_left = max(state.budget - state.spent(facts.issuer), Decimal(0))

    obstacle = None
    try:
        if holding and holding.schema_hash != facts.registration.schema_hash:
            raise VdpError(
                "schema-changed",
                f"The node gives issuer {facts.issuer.id} another schema than when you enrolled, so the "
                "survey may not ask what it seems to. Use another node.",
            )
        if is_counted:
            raise already_answered()
        live.state.check_open()
        is_pending = any(each.credential is None for each in held)
        _check_credential(holding, survey, status, is_pending=is_pending)
        if entry is None:
            _check_privacy(survey, state, len(status), min_crowd, cost, state.spent(facts.issuer))
    except VdpError as error:
        obstacle = error

    review = Review(
        live=live,
        crowd=len(status),
        cost=cost,
        budget_left=budget_left,
        consents={} if entry else dict(_consents(survey)),
        warnings=tuple(each.text for each in warnings_for(live, len(status))),
        obstacle=obstacle,
        answered=entry is not None or is_counted,
        counted=is_counted,
        reported_epsilon=total_epsilon(survey.reported),
    )
    return Assessment(review, status, holding, charges)


def _best(held: list[Holding], survey: Survey, status: StatusList) -> Holding | None:
    """The credential that was valid when the survey opened; failing that, the newest."""
    day = survey.scope.opening_day
    ranked = [
        (
            (standing_of(holding.credential, status, day) == "valid", holding.credential.serial),
            holding,
        )
        for holding in held
        if holding.credential is not None
    ]
    return max(ranked, key=lambda pair: pair[0])[1] if ranked else None


def _check_credential(
    holding: Holding | None, survey: Survey, status: StatusList, *, is_pending: bool
) -> None:
    if holding is None or holding.credential is None:
        issuer = survey.opening.terms.issuer
        remedy = (
            "Import the one that you asked for with `vdp wallet import`."
            if is_pending
            else f"With an invitation, run `vdp wallet request --issuer {issuer}`."
        )
        raise VdpError(
            "no-credential",
            f"Survey {survey.id} needs a credential from issuer {issuer}, and this wallet has "
            f"none. {remedy}",
        )
    if obstacle := credential_obstacle(holding.credential, survey, status):
        raise obstacle


def _check_privacy(
    survey: Survey, state: WalletState, crowd: int, min_crowd: int, cost: Decimal, spent: Decimal
) -> None:
    for question in survey.questions:
        exact = f"Question {quoted(question.id)} has an exact ε of {question.epsilon:.4f}"
        if question.stated_epsilon is not None and question.epsilon > question.stated_epsilon:
            raise VdpError(
                "epsilon-understated",
                f"{exact}, but the surveyor states {question.stated_epsilon}. Don't answer it.",
            )
        if question.epsilon > state.question_limit:
            raise VdpError(
                "epsilon-too-high",
                f"{exact}, above this wallet's limit of {state.question_limit}. To allow it, "
                "run `vdp wallet budget --question-limit E`.",
            )
    if (total := total_epsilon(survey.reported)) > state.response_limit:
        raise VdpError(
            "epsilon-too-high",
            f"Your own answers would have an ε of {total:.4f} together, above this wallet's limit "
            f"of {state.response_limit}. To allow it, run `vdp wallet budget --response-limit E`.",
        )
    if crowd < min_crowd:
        raise VdpError(
            "crowd-too-small",
            f"At most {counted(crowd, 'person', 'people')} can answer survey {survey.id}, too "
            f"small a crowd to hide in (the least is {min_crowd}). To allow it, pass --min-crowd.",
        )
    if cost > max(state.budget - spent, Decimal(0)):
        needed = (spent + cost).quantize(Decimal("0.01"), ROUND_UP)
        raise VdpError(
            "over-budget",
            f"Answering costs ε = {cost:.2f}, and you have spent {spent:.2f} of your privacy budget "
            f"of {state.budget:f} with this issuer: `vdp wallet status` shows on what. To allow it, "
            f"run `vdp wallet budget --set {needed}`.",
        )


def _consents(survey: Survey) -> Iterator[tuple[Consent, str]]:
    if survey.restriction is not None:
        revealed = printable(survey.restriction.meaning)
        yield (
            "eligibility",
            f"Taking part reveals, with no noise, that your {revealed}. The wallet can't tell how many people that is.",
        )
    if any(word.same_answer for word in survey.asked.words):
        yield (
            "same-answer",
            "A question here gets the same answer from you in every survey that asks it, which "
            "can link your responses.",
        )
