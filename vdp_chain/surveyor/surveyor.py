"""A surveyor. All of its state is on chain, under its account."""

from dataclasses import dataclass

from vdp_chain.chain.connection import Chain
from vdp_chain.chain.contract import Call
from vdp_chain.chain.events import Owed, Refunded, Rescheduled
from vdp_chain.chain.reverts import deadline_in_past, issuer_unpublished
from vdp_chain.chain.sending.payer import Account, Payer, Unfinished, send
from vdp_chain.chain.tokens import allow, balance_in, currency_at
from vdp_chain.errors import VdpError
from vdp_chain.protocol.amounts import ETHER, Currency
from vdp_chain.protocol.question import Question
from vdp_chain.protocol.survey import Opening, Terms
from vdp_chain.protocol.survey_file import SurveyFile, Wording
from vdp_chain.protocol.values import date_of, day_of
from vdp_chain.surveyor.plan import read_questions
from vdp_chain.surveyor.warnings import survey_warnings

_OPENING = "open"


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
    #: Not the draft's, if an earlier run opened it.
    closes_at: int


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
    def __init__(self, chain: Chain, account: Account) -> None:
        self._chain = chain
        self._payer = Payer.of(account)

    def draft(self, file: SurveyFile, issuer: int) -> Draft:
        chain = self._chain
        schema = chain.registry.registration(issuer).schema
        now = chain.node.now()
        wording = file.wording(date_of(day_of(now)))
        eligibility, questions = read_questions(wording, schema)
        currency = currency_at(chain.node, file.token or ETHER.address)
        balance_in(chain.node, currency.address, self._payer.address)
        reward, relayer_fee = file.amounts(currency)
        closes_at = file.closes_at(now)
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
        earlier_runs = self._payer.unfinished(chain.node, _OPENING, *self._subject(terms, wording))
        # An earlier run's survey must be reported even if it has ended since.
        if closes_at <= now and not any(run.is_same_job for run in earlier_runs):
            raise deadline_in_past(closes_at)
        crowd = self._crowd_of(issuer)
        warnings = (
            *survey_warnings(questions, eligibility, file.max_responses, crowd),
            *map(_warning_of, earlier_runs),
        )
        return Draft(terms, wording, questions, currency, crowd, warnings)

    def open(self, draft: Draft) -> Opened:
        """Escrow the rewards and open the survey, for the credentials published so far.

        If an earlier call for the same survey was cut short, this finishes that one instead.
        """
        chain = self._chain
        chain.check_code()
        with self._payer.job(
            chain.node, _OPENING, *self._subject(draft.terms, draft.wording)
        ) as job:
            receipt = job.earlier[0] if job.earlier else job.send(self._funded_opening(draft))
        (opening,) = chain.surveys.events_in(receipt, Opening)
        return Opened(
            opening.survey, receipt.gas_used, receipt.transaction, opening.terms.closes_at
        )

    def close(self, survey: int) -> Closing:
        """Bring the deadline forward to an hour from now."""
        receipt = send(self._chain.node, self._payer, self._chain.surveys.close(survey))
        (moved,) = self._chain.surveys.events_in(receipt, Rescheduled)
        return Closing(moved.closes_at, receipt.gas_used, receipt.transaction)

    def refund(self, survey: int) -> Refund:
        """Return what is left of the escrow to the account that opened the survey."""
        receipt = send(self._chain.node, self._payer, self._chain.surveys.refund(survey))
        credited = bool(self._chain.surveys.events_in(receipt, Owed))
        (refunded,) = self._chain.surveys.events_in(receipt, Refunded)
        return Refund(refunded.amount, credited, receipt.gas_used, receipt.transaction)

    def _funded_opening(self, draft: Draft) -> Call:
        """The call that opens the survey, once a token's escrow is allowed to be taken."""
        node, surveys, terms = self._chain.node, self._chain.surveys, draft.terms
        self._crowd_of(terms.issuer)
        if not draft.currency.is_ether:
            balance = balance_in(node, terms.token, self._payer.address)
            if balance < terms.escrow:
                raise VdpError(
                    "insufficient-funds",
                    f"{self._payer.address} holds {draft.currency.format(balance)}, and the "
                    f"escrow is {draft.currency.format(terms.escrow)}.",
                )
            allow(node, self._payer, terms.token, surveys.address, terms.escrow)
        return surveys.open(terms, draft.wording.published())

    def _subject(self, terms: Terms, wording: Wording) -> tuple[object, ...]:
        """What makes two runs the same survey: all but what follows from the time of the run."""
        money = (terms.token, terms.reward, terms.relayer_fee, terms.max_responses)
        asked = wording.model_dump(mode="json", exclude={"as_of"}, exclude_defaults=True)
        return (self._chain.surveys.address, terms.issuer, *money, asked)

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


def _warning_of(run: Unfinished) -> str:
    signed = f"signed transaction {run.transaction}, and hasn't given its result"
    if run.is_same_job:
        return (
            f"An earlier run {signed}. This one finishes it, and escrows nothing twice. "
            "If it was mined, that run's deadline stands."
        )
    return (
        f"A run for a different survey {signed}, so that one may be open too. See `vdp survey "
        f"list`. To end this warning, run that command again, or {run.to_forget}."
    )
