"""What anyone can do with a response or a credit: check it, submit it, collect it."""

from collections.abc import Sequence
from dataclasses import dataclass

from vdp_chain.chain.connection import Chain
from vdp_chain.chain.contracts.contract import Call
from vdp_chain.chain.contracts.events import Accepted, Collected
from vdp_chain.chain.contracts.reverts import invalid_proof
from vdp_chain.chain.sending.payer import Account, Payer
from vdp_chain.errors import VdpError
from vdp_chain.protocol.amounts import Currency
from vdp_chain.protocol.encoding.response import Response
from vdp_chain.protocol.relaying.batch_gas import largest_batch
from vdp_chain.protocol.survey.survey import SurveyState, already_answered
from vdp_chain.protocol.values import ZERO_ADDRESS, parse_address
from vdp_chain.text import counted

_NOTHING_LEFT = {"already-answered", "survey-closed", "survey-full"}


@dataclass(frozen=True)
class Submission:
    """What submitting responses achieved, and what it cost."""

    survey: int
    accepted: int
    #: Responses that were already counted, or that the survey had no room for.
    skipped: int
    gas_used: int
    transactions: tuple[str, ...]


@dataclass(frozen=True)
class Withdrawal:
    """A credit that was paid to its owner."""

    owner: str
    currency: Currency
    amount: int
    gas_used: int
    transaction: str


def check_proof(chain: Chain, response: Response) -> None:
    """Raise unless the proof holds for the response's own signals, and names its payees.

    It makes no request of the node.
    """
    if response.recipient == ZERO_ADDRESS:
        raise VdpError("no-recipient", "The response pays the zero address. Answer again.")
    if response.protocol != chain.version.number:
        raise VdpError(
            "wrong-survey",
            f"The response is of protocol {response.protocol}, and this deployment is of protocol "
            f"{chain.version.number}. Use the deployment that it was made for.",
        )
    if not response.names_its_payees:
        raise VdpError(
            "invalid-proof",
            "The response's recipient or relayer isn't the one in its proof, so the file was "
            "altered. Get it again from the wallet.",
        )
    if not all(chain.verifying_key.accepts(x.proof, x.public_signals) for x in response.parts):
        raise invalid_proof()


def check_made_for(chain: Chain, response: Response, survey: SurveyState) -> None:
    """Raise unless the response has all this survey's parts in order, with its public signals."""
    if (given := len(response.parts)) != (
        parts := len(chain.version.encoding.codec.shared_signals(survey.inputs))
    ):
        raise VdpError(
            "wrong-survey",
            f"The response has {counted(given, 'part')}, and survey {response.survey} takes {parts}. "
            "Check the deployment, or get it again from the wallet.",
        )
    if not response.is_made_for(survey.inputs):
        raise VdpError(
            "wrong-survey",
            f"The response wasn't made for survey {response.survey} as it stands on this chain. "
            "Check the deployment, or answer again.",
        )


def verify(chain: Chain, response: Response) -> bool:
    """Check a response without sending anything. Returns whether it is already counted."""
    check_proof(chain, response)
    check_made_for(chain, response, chain.surveys.state(response.survey))
    return bool(chain.surveys.spent(response.survey, [response.nullifier]))


def submission_call(chain: Chain, responses: Sequence[Response]) -> Call:
    """Build the one transaction that would submit these responses, for sending by other means."""
    fresh, most = _worth_sending(chain, responses)
    if len(fresh) > most:
        raise VdpError("batch-too-large", f"One transaction takes at most {most} responses.")
    return chain.surveys.submit(fresh)


def submit(chain: Chain, account: Account, responses: Sequence[Response]) -> Submission:
    """Submit responses to one survey, several as a batch. If one is invalid, none is sent."""
    with Payer.of(account).job(chain.node, *_submitting(chain, responses)) as job:
        receipts = job.earlier
        try:
            waiting, size = _worth_sending(chain, responses)
        except VdpError as error:
            # After an earlier run's batches, it is no refusal that the rest can't be sent.
            if not receipts or error.code not in _NOTHING_LEFT:
                raise
            waiting, size = [], 0
        while waiting:
            batch = waiting[:size]
            try:
                receipts.append(job.send(chain.surveys.submit(batch)))
            except VdpError as error:
                if error.code != "over-gas-cap" or len(batch) == 1:
                    raise
                size = len(batch) // 2
            else:
                waiting = waiting[size:]
    accepted = sum(len(chain.surveys.events_in(receipt, Accepted)) for receipt in receipts)
    return Submission(
        survey=responses[0].survey,
        accepted=accepted,
        skipped=len(responses) - accepted,
        gas_used=sum(receipt.gas_used for receipt in receipts),
        transactions=tuple(receipt.transaction for receipt in receipts),
    )


def was_cut_short(chain: Chain, payer: Payer, responses: Sequence[Response]) -> bool:
    """Whether `submit` would finish an earlier call for these responses."""
    runs = payer.unfinished(chain.node, *_submitting(chain, responses))
    return any(run.is_same_job for run in runs)


def withdraw(
    chain: Chain, account: Account, *, owner: str | None = None, token: str | None = None
) -> Withdrawal:
    """Push a credit to its owner, who is by default the paying account."""
    owner = parse_address(owner or account.address)
    currency = chain.currency(parse_address(token or ZERO_ADDRESS))
    surveys = chain.surveys
    with Payer.of(account).job(
        chain.node, "withdraw", surveys.address, currency.address, owner
    ) as job:
        # A new credit may have come since an earlier run.
        is_done = job.earlier and not surveys.credit(currency.address, owner)
        receipt = (
            job.earlier[-1] if is_done else job.send(surveys.withdraw(currency.address, owner))
        )
    (collected,) = surveys.events_in(receipt, Collected)
    return Withdrawal(owner, currency, collected.amount, receipt.gas_used, receipt.transaction)


def _submitting(chain: Chain, responses: Sequence[Response]) -> tuple[str, str, list[int]]:
    """The job's kind and subject."""
    return "submit", chain.surveys.address, sorted({each.nullifier for each in responses})


def _worth_sending(chain: Chain, responses: Sequence[Response]) -> tuple[list[Response], int]:
    """Check the responses. Give those that would count, and how many fit one transaction."""
    surveys = {response.survey for response in responses}
    if len(surveys) != 1:
        raise VdpError("mixed-surveys", "A batch is of responses to one survey. Submit each apart.")
    state = chain.surveys.state(surveys.pop())

    fresh: dict[int, Response] = {}
    for place, response in enumerate(responses, 1):
        try:
            check_proof(chain, response)
            check_made_for(chain, response, state)
        except VdpError as error:
            if len(responses) == 1:
                raise
            raise VdpError(error.code, f"Nothing was sent. Response {place}: {error}") from None
        fresh.setdefault(response.nullifier, response)
    for nullifier in chain.surveys.spent(state.id, list(fresh)):
        del fresh[nullifier]
    if not fresh:
        raise already_answered()
    state.check_open()
    return list(fresh.values())[: state.room], largest_batch(
        chain.version.encoding.unpack(state.inputs)
    )
