"""A wallet's credentials and answers, as they stand on chain now."""

from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from typing import Literal

from vdp_chain.chain.connection import Chain
from vdp_chain.chain.rpc.errors import NodeError
from vdp_chain.errors import VdpError
from vdp_chain.protocol.identity.attributes import Value
from vdp_chain.protocol.identity.credential import IssuerRef
from vdp_chain.protocol.values import date_of, day_of
from vdp_chain.wallet.membership.credential_validity import ENDED, Validity, validity_of
from vdp_chain.wallet.payouts import recipient_of
from vdp_chain.wallet.records.deployments import Located, Searched
from vdp_chain.wallet.records.recovery import own_in
from vdp_chain.wallet.records.state import Entry, Holding, WalletState
from vdp_chain.wallet.review.hiding import last_send_at


@dataclass(frozen=True)
class CredentialStatus:
    """Where one of the wallet's secrets stands with its issuer, and its signed values."""

    issuer: IssuerRef
    #: "elsewhere" if its issuer isn't in the deployment that the wallet was asked about;
    #: "unreadable" if it came with a backup, and its issuer's schema or its values make no sense.
    standing: Validity | Literal["requested", "elsewhere", "unreadable"]
    issuer_name: str | None = None
    expires: date | None = None
    values: dict[str, Value | None] | None = None
    #: Whether it enrolled by link, and so gets changed values and renewals with no new invitation.
    can_refresh: bool = False


@dataclass(frozen=True)
class AnswerStatus:
    """What became of the wallet's response to one survey, and what it cost."""

    survey: int
    #: "missed" if the survey ended without it; "elsewhere" if this chain doesn't have the survey.
    state: Literal["counted", "waiting", "missed", "elsewhere"]
    epsilon: Decimal
    recipient: str | None
    #: Of its self-reported answers, which the budget doesn't count.
    reported_epsilon: Decimal = Decimal(0)
    #: While it is waiting: when a relayer must have sent it, by the survey's deadline of today.
    #: For self-reported answers that is the time of the last mix.
    send_by: int | None = None
    #: The surveys contract, since each deployment numbers its surveys from 1.
    contract: str | None = None
    #: Of all a sealed response's answers, which no budget counts. It is None for a public one.
    sealed_epsilon: Decimal | None = None


@dataclass(frozen=True)
class Budget:
    """The wallet's limits on ε and on the crowd, and what it has spent with each issuer."""

    total: Decimal
    question_limit: Decimal
    spent: tuple[tuple[IssuerRef, Decimal], ...]
    #: The most for one response's self-reported answers together.
    response_limit: Decimal
    least_crowd: int


@dataclass(frozen=True)
class WalletStatus:
    """All of a wallet's credentials and answers, with its budget."""

    credentials: tuple[CredentialStatus, ...]
    answers: tuple[AnswerStatus, ...]
    budget: Budget


def budget_of(state: WalletState) -> Budget:
    """Give the wallet's limits, and its spending under each issuer's newest entry."""
    issuers = dict.fromkeys(state.entries_of(holding.issuer)[-1] for holding in state.holdings)
    spent = tuple((issuer, state.spent(issuer)) for issuer in issuers)
    return Budget(
        state.budget, state.question_limit, spent, state.response_limit, state.least_crowd
    )


def status_of(chain: Chain, searched: Searched) -> WalletStatus:
    """Give the status of every credential and answer, each by the deployment that has it."""
    state = searched.state
    by_registry = {each.registry.address: each for each, _ in reversed(searched.searches)}
    return WalletStatus(
        credentials=tuple(
            holding_status(by_registry.get(holding.issuer.registry, chain), state, holding)
            for holding in state.holdings
        ),
        answers=tuple(
            answer_status(state, entry, searched.locate(entry)) for entry in state.ledger
        ),
        budget=budget_of(state),
    )


def holding_status(chain: Chain, state: WalletState, holding: Holding) -> CredentialStatus:
    """Give a secret's status under its issuer's newest entry.

    It describes the newest credential that hasn't ended, or else the newest of all.
    """
    issuer = state.entries_of(holding.issuer)[-1]
    if not chain.registry.has(issuer):
        return CredentialStatus(issuer, "elsewhere")
    try:
        registration = chain.registry.registration(issuer.id)
    except NodeError:
        raise
    except VdpError:
        return CredentialStatus(issuer, "unreadable")
    schema = registration.schema
    if holding.credential is None:
        return CredentialStatus(issuer, "requested", schema.name)
    if not holding.credential.is_signed_by(registration.key):
        return CredentialStatus(issuer, "elsewhere")
    publications = chain.registry.state(issuer.id).publications
    status, today = chain.registry.status_list(issuer.id, publications), day_of(chain.node.now())
    validities = {each: validity_of(each, status, today) for each in holding.credentials}
    credential = max(validities, key=lambda each: (validities[each] not in ENDED, each.serial))
    try:
        values = schema.decode(credential.attributes)
    except ValueError:
        return CredentialStatus(issuer, "unreadable", schema.name)
    expires, can_refresh = date_of(credential.expiry_day), holding.server is not None
    return CredentialStatus(
        issuer, validities[credential], schema.name, expires, values, can_refresh
    )


def answer_status(state: WalletState, entry: Entry, located: Located | None) -> AnswerStatus:
    """Give an answer's status with no request, so that nobody learns which surveys were answered."""
    recipient = entry.response.recipient if entry.response else None
    reported = entry.reported_epsilon or Decimal(0)
    unseen = AnswerStatus(
        entry.survey,
        "elsewhere",
        entry.epsilon,
        recipient,
        reported,
        contract=entry.contract,
        sealed_epsilon=entry.sealed_epsilon,
    )
    if located is None:
        return unseen
    chain, counted = located
    if (own := own_in(chain, state, counted)) is None:
        if not counted.is_open:
            return replace(unseen, state="missed")
        send_by = counted.closes_at and last_send_at(counted.closes_at, mixed=bool(reported))
        return replace(unseen, state="waiting", send_by=send_by)
    event = chain.surveys.kept_accepted(entry.survey, own.position)
    return replace(unseen, state="counted", recipient=recipient_of(event) if event else recipient)
