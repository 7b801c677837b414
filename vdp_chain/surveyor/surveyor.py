"""A surveyor. All of its state is on chain, under its account."""

from dataclasses import dataclass

from eth_account.signers.local import LocalAccount

from vdp_chain.chain.connection import Chain
from vdp_chain.chain.events import Owed, Refunded, Rescheduled
from vdp_chain.chain.reverts import deadline_in_past, issuer_unpublished
from vdp_chain.chain.tokens import allow, balance_in, currency_at
from vdp_chain.chain.transactions import send
from vdp_chain.errors import VdpError
from vdp_chain.protocol.amounts import ETHER, Currency
from vdp_chain.protocol.question import Question
from vdp_chain.protocol.survey import Opening, Terms
from vdp_chain.protocol.survey_file import SurveyFile, Wording
from vdp_chain.protocol.values import date_of, day_of
from vdp_chain.surveyor.plan import read_questions
from vdp_chain.surveyor.warnings import survey_warnings


@dataclass(frozen=True)
class Draft:
    """A survey that is ready to open. Making one costs nothing."""

    terms: Terms
    wording: Wording
    questions: tuple[Question, ...]
    currency: Currency
    #: How many credentials could answer if it opened now.
    crowd: int
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class Opened:
    survey: int
    gas_used: int
    transaction: str


@dataclass(frozen=True)
class Closing:
    closes_at: int
    gas_used: int
    transaction: str


@dataclass(frozen=True)
class Refund:
    amount: int
    #: True if the surveyor's account refused the payment, which now waits for `withdraw`.
    credited: bool
    gas_used: int
    transaction: str


class Surveyor:
    def __init__(self, chain: Chain, account: LocalAccount) -> None:
        self._chain = chain
        self._account = account

    def draft(self, file: SurveyFile, issuer: int) -> Draft:
        chain = self._chain
        schema = chain.registry.registration(issuer).schema
        now = chain.node.now()
        wording = file.wording(date_of(day_of(now)))
        eligibility, questions = read_questions(wording, schema)
        currency = currency_at(chain.node, file.token or ETHER.address)
        balance_in(chain.node, currency.address, self._account.address)
        reward, relayer_fee = file.amounts(currency)
        closes_at = file.closes_at(now)
        if closes_at <= now:
            raise deadline_in_past(closes_at)
        crowd = self._crowd_of(issuer)

        encoding = chain.version.encoding
        terms = Terms(
            issuer=issuer,
            token=currency.address,
            reward=reward,
            relayer_fee=relayer_fee,
            max_responses=file.max_responses,
            closes_at=closes_at,
            eligibility=encoding.pack_eligibility(eligibility),
            questions=encoding.pack_questions([question.word for question in questions]),
        )
        warnings = tuple(survey_warnings(questions, eligibility, file.max_responses, crowd))
        return Draft(terms, wording, questions, currency, crowd, warnings)

    def open(self, draft: Draft) -> Opened:
        """Escrow the rewards and open the survey, for the credentials published so far."""
        node, surveys, terms = self._chain.node, self._chain.surveys, draft.terms
        self._chain.check_code()
        self._crowd_of(terms.issuer)
        if not draft.currency.is_ether:
            balance = balance_in(node, terms.token, self._account.address)
            if balance < terms.escrow:
                raise VdpError(
                    "insufficient-funds",
                    f"{self._account.address} holds {draft.currency.format(balance)}, and the "
                    f"escrow is {draft.currency.format(terms.escrow)}.",
                )
            allow(node, self._account, terms.token, surveys.address, terms.escrow)
        receipt = send(node, self._account, surveys.open(terms, draft.wording.published()))
        (opening,) = surveys.events_in(receipt, Opening)
        return Opened(opening.survey, receipt.gas_used, receipt.transaction)

    def close(self, survey: int) -> Closing:
        """Bring the deadline forward to an hour from now."""
        receipt = send(self._chain.node, self._account, self._chain.surveys.close(survey))
        (moved,) = self._chain.surveys.events_in(receipt, Rescheduled)
        return Closing(moved.closes_at, receipt.gas_used, receipt.transaction)

    def refund(self, survey: int) -> Refund:
        """Return what is left of the escrow to the account that opened the survey."""
        receipt = send(self._chain.node, self._account, self._chain.surveys.refund(survey))
        credited = bool(self._chain.surveys.events_in(receipt, Owed))
        (refunded,) = self._chain.surveys.events_in(receipt, Refunded)
        return Refund(refunded.amount, credited, receipt.gas_used, receipt.transaction)

    def _crowd_of(self, issuer: int) -> int:
        """Refuses an issuer whose list no honest wallet would answer under."""
        profile = self._chain.issuer(issuer)
        if profile.state.publications == 0:
            raise issuer_unpublished(issuer)
        if not profile.has_sound_root:
            raise VdpError(
                "wrong-status-root",
                f"Issuer {issuer}'s events don't give its status root, so revoked credentials could "
                "answer, and wallets would refuse. Ask the issuer to run `vdp issuer publish`.",
            )
        return profile.crowd
