"""The wallet's side of a relayer."""

from typing import Annotated

from pydantic import BaseModel, Field

from vdp_chain.chain.connection import Chain
from vdp_chain.chain.service import RefusedError, Service
from vdp_chain.errors import VdpError
from vdp_chain.protocol.amounts import ETHER
from vdp_chain.protocol.encoding.response import Response
from vdp_chain.protocol.identity.link import deployment_path
from vdp_chain.protocol.relaying.batching import Batching
from vdp_chain.protocol.survey.live_survey import LiveSurvey
from vdp_chain.protocol.survey.survey import Survey
from vdp_chain.protocol.values import checksummed
from vdp_chain.wallet.review.hiding import answer_by, is_mixed

_Seconds = Annotated[float, Field(ge=0, le=2**53)]


class _Batches(BaseModel):
    """That part of an offer. The first release's relayer states none of it."""

    shortest_wait: _Seconds = 0
    longest_wait: _Seconds = 0
    batch_size: Annotated[int, Field(ge=1)] = 1
    batch_discount: Annotated[int, Field(ge=0, le=100)] = 0
    mixes: bool = False
    own_answers: bool = True


class RelayerClient:
    """Asks for the relayer's terms on creation. That request says nothing about the holder."""

    def __init__(self, url: str, chain: Chain) -> None:
        self._chain = chain
        self._service = Service(url, "relayer")
        mine = (chain.deployment.chain_id, chain.surveys.address)
        if self._read_offer() == mine:
            return
        self._service = self._service.under(deployment_path(chain.surveys.address))
        try:
            if self._read_offer() == mine:
                return
        except VdpError as error:
            if error.code != "relayer-refused":
                raise
        raise self._service.refusal("serves another deployment. Use another relayer.")

    def check_takes(self, live: LiveSurvey) -> None:
        """Raises if it would refuse this survey or fail to mix it, before any privacy is spent."""
        self._check_hides(live.survey)
        least, currency = self._least_fees.get(live.state.token), live.currency
        if least is None:
            raise self._service.refusal(f"takes no fees in {currency.symbol}. Use another route.")
        survey = live.survey
        least = self._batching.least_fee(
            least, survey.opening.terms, survey.scope.opening_day, survey.batch_wait
        )
        if live.state.relayer_fee < least:
            raise self._service.refusal(
                f"asks {currency.format(least)}, and the survey pays "
                f"{currency.format(live.state.relayer_fee)}. Use another route."
            )
        # Only the relayer knows which issuers it serves, and what the gas costs it today.
        if self._mixes:
            self._service.request(f"/relayer/surveys/{survey.id}")

    def check_holds_none(self, survey: Survey, nullifier: int) -> None:
        """Raises if another copy of the wallet has already handed this relayer a response.

        The relayer learns only the nullifier, which the response is about to tell it anyway.
        A proxy would log a URL with its time and its sender, which would undo a mix.
        """
        try:
            ticket = (
                self._service.request("/tickets", {"nullifier": str(nullifier)})
                if self._mixes
                else self._service.request(f"/responses/{nullifier}")
            )
        except RefusedError as error:
            if error.reason != "unknown-response":
                raise
            return
        if ticket.get("status") != "failed":
            raise VdpError(
                "answered-elsewhere",
                "The relayer already holds your response to this survey, from another copy of this "
                "wallet. That one will be counted, and paid as it asked. Nothing more was sent.",
            )
        # A response that failed has still been seen, and a second would share its noise.
        if survey.reported:
            raise VdpError(
                "answered-elsewhere",
                "The relayer has seen a response to this survey from another copy of this wallet, "
                "which wasn't counted. Two that differ would give away your true answers, so hand "
                "that one in again from that copy. Nothing more was sent.",
            )

    def send(self, response: Response) -> int | None:
        """Hand it over. Returns the chain's time by which the relayer says that it will send it.

        Whether it was counted is for the chain to say: see `Wallet.confirm`.
        """
        live = self._chain.survey(response.survey)
        self._check_hides(live.survey)
        send_by = self._service.request("/responses", response.to_json()).get("send_by")
        if type(send_by) is not int or send_by <= 0:
            return None
        # The promise may date from before the survey's deadline was moved.
        return answer_by(live) if is_mixed(live.survey) else min(send_by, answer_by(live))

    def _check_hides(self, survey: Survey) -> None:
        if survey.reported and not self._takes_own_answers:
            raise self._service.refusal(
                "also enrols people, so it takes no self-reported answers. Use another relayer."
            )
        if is_mixed(survey) and not self._mixes:
            raise self._service.refusal(
                "doesn't mix responses, so the issuer could tell which is yours. Use another relayer."
            )

    def _read_offer(self) -> tuple[int, str]:
        """Returns the chain and the contract that it is for."""
        offer = self._service.request("/relayer")
        try:
            #: Whom a response must name for its fee.
            self.address = checksummed(offer["address"])
            self._least_fees = {
                checksummed(each["token"]): int(each["least_fee"]) for each in offer["tokens"]
            }
            if offer["least_fee"] is not None:
                self._least_fees[ETHER.address] = int(offer["least_fee"])
            stated = _Batches.model_validate(offer)
            self._mixes, self._takes_own_answers = stated.mixes, stated.own_answers
            self._batching = Batching(
                stated.shortest_wait, stated.longest_wait, stated.batch_size, stated.batch_discount
            )
            return offer["chain_id"], checksummed(offer["contract"])
        except (AttributeError, KeyError, TypeError, ValueError, OverflowError):
            raise self._service.refusal("stated terms that can't be read. Check its URL.") from None
