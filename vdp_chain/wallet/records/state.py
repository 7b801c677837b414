"""All that a wallet stores. On disk it is one encrypted document."""

from collections.abc import Container, Iterable
from decimal import Decimal
from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator, Field

from vdp_chain.privacy.mechanisms import MAX_BUCKETS
from vdp_chain.protocol.defaults import BUDGET, LEAST_CROWD, QUESTION_LIMIT, RESPONSE_LIMIT
from vdp_chain.protocol.encoding.response import CODECS, Response
from vdp_chain.protocol.identity.credential import Credential, IssuerRef, commitment_to
from vdp_chain.protocol.identity.refresh import RefreshRequest, refresh_token
from vdp_chain.protocol.identity.succession import Succession, linked_schemas
from vdp_chain.protocol.values import Address, FieldElement, Hash, Id
from vdp_chain.storage.documents import Document, Model, later_key

Epsilon = Annotated[Decimal, Field(ge=0, le=10**6)]


class Holding(Model):
    """A secret, and its credential once the issuer has sent one."""

    issuer: IssuerRef
    secret: FieldElement = Field(repr=False)
    #: Of the invitation, so that asking again with one code doesn't make a second secret.
    code_hash: str
    #: As it was at enrolment. The signature doesn't cover what the attributes mean.
    schema_hash: Hash
    credential: Credential | None = None
    #: Where it enrolled by link, or is trying to. Only such a secret can get further credentials.
    server: str | None = later_key()
    #: Those further credentials. A survey takes whichever its frozen list holds.
    renewals: tuple[Credential, ...] = ()

    @property
    def credentials(self) -> tuple[Credential, ...]:
        """The first credential and its renewals, or none while the request is unanswered."""
        return () if self.credential is None else (self.credential, *self.renewals)

    @property
    def commitment(self) -> int:
        """The commitment to the secret, which is what the issuer signs."""
        return commitment_to(self.secret)

    @property
    def refresh_request(self) -> RefreshRequest:
        """The request that fetches later credentials. Its token must go only to the issuer."""
        token = refresh_token(self.secret)
        return RefreshRequest(issuer=self.issuer, commitment=self.commitment, token=token)


class Charge(Model):
    """The ε that one signed question cost, by its question word."""

    word: FieldElement
    #: 0 for a same-answer question that this credential had answered before.
    epsilon: Epsilon


class TrueValues(Model):
    """A response's self-reported values. They are kept only while it may need proving again."""

    values: tuple[Annotated[int, Field(ge=0, lt=MAX_BUCKETS)], ...] = Field(repr=False)
    #: The survey's deadline at the time. It ends them if the wallet has moved to other contracts.
    closes_at: int


def _with_protocol(stored: Any) -> Any:
    """Add the protocol to a stored response. It has no file version, so its signals tell."""
    if not isinstance(stored, dict) or not isinstance(stored.get("publicSignals"), list | tuple):
        return stored
    protocols = {codec.signal_count: protocol for protocol, codec in CODECS.items()}
    return stored | {"protocol": protocols.get(len(stored["publicSignals"]), max(CODECS))}


class Entry(Model):
    """One line of the privacy ledger: a survey for which a proof has left the wallet."""

    scope: FieldElement
    contract: Address
    survey: Id
    issuer: IssuerRef
    #: Of the credential that answered.
    commitment: FieldElement
    #: For a public survey's signed questions. Only these count against the budget.
    charges: tuple[Charge, ...]
    #: None for an answer that was made elsewhere with this credential, and found on chain.
    response: Annotated[Response | None, BeforeValidator(_with_protocol)] = None
    #: Of a public survey's self-reported answers together, if there are any.
    reported_epsilon: Epsilon | None = later_key()
    #: Of all a sealed survey's answers together. Such an entry has no other charge.
    sealed_epsilon: Epsilon | None = later_key()
    true_values: TrueValues | None = later_key()
    #: Which credential answered, for a secret that may have several. Unknown if found on chain.
    serial: int | None = later_key()

    @property
    def epsilon(self) -> Decimal:
        """The total that this response took from the budget."""
        return sum((charge.epsilon for charge in self.charges), Decimal(0))


class WalletState(Document):
    """A wallet's secrets, credentials, privacy ledger and limits. Changing it gives a new one."""

    KIND: ClassVar[str] = "wallet"
    NEWEST_VERSION: ClassVar[int] = 3

    budget: Epsilon = BUDGET
    question_limit: Epsilon = QUESTION_LIMIT
    holdings: tuple[Holding, ...] = ()
    ledger: tuple[Entry, ...] = ()
    response_limit: Epsilon = RESPONSE_LIMIT
    #: The fewest people to hide among.
    least_crowd: int = Field(default=LEAST_CROWD, ge=0)
    #: Those that it has checked and followed.
    successions: tuple[Succession, ...] = ()

    @property
    def version(self) -> int:
        """Only a sealed answer needs version 3, so other backups still open in earlier releases."""
        return 3 if any(entry.sealed_epsilon is not None for entry in self.ledger) else 2

    def entry_for(self, scope: int) -> Entry | None:
        """Find the ledger's entry for the survey with this scope, if it was answered."""
        return next((entry for entry in self.ledger if entry.scope == scope), None)

    def holding_for(self, commitment: int) -> Holding | None:
        """Find the holding whose secret has this commitment, if any."""
        return next((held for held in self.holdings if held.commitment == commitment), None)

    def entries_of(self, issuer: IssuerRef) -> list[IssuerRef]:
        """List this registry entry and those that successions join to it, oldest first."""
        linked = linked_schemas(issuer, self.successions)
        return sorted([issuer, *linked], key=lambda ref: ref.id)

    def holdings_of(self, issuer: IssuerRef) -> list[Holding]:
        """List the secrets for this issuer, under any of its entries."""
        entries = self.entries_of(issuer)
        return [held for held in self.holdings if held.issuer in entries]

    def spent(self, *issuers: IssuerRef) -> Decimal:
        """Add up the ε charged for these issuers' surveys, under any of their entries."""
        entries = {entry for issuer in issuers for entry in self.entries_of(issuer)}
        return sum((entry.epsilon for entry in self.ledger if entry.issuer in entries), Decimal(0))

    def with_entry(self, entry: Entry) -> "WalletState":
        """Give the state with this entry, in place of any for the same survey."""
        others = (known for known in self.ledger if known.scope != entry.scope)
        return self.model_copy(update={"ledger": (*others, entry)})

    def without_true_values(self, scopes: Container[int] | None = None) -> "WalletState":
        """Give the state with the true values of these surveys erased, or else of all."""
        ledger = tuple(
            entry.model_copy(update={"true_values": None})
            if scopes is None or entry.scope in scopes
            else entry
            for entry in self.ledger
        )
        return self.model_copy(update={"ledger": ledger})

    def with_successions(self, steps: Iterable[Succession]) -> "WalletState":
        """Give the state with these successions too, each once. They must have been checked."""
        by_message = {step.message: step for step in (*steps, *self.successions)}
        ordered = sorted(by_message.values(), key=lambda step: step.successor)
        return self.model_copy(update={"successions": tuple(ordered)})

    def with_holding(self, holding: Holding) -> "WalletState":
        """Give the state with this holding, in place of any with the same secret."""
        others = (known for known in self.holdings if known.secret != holding.secret)
        return self.model_copy(update={"holdings": (*others, holding)})
