"""The wallet's side of a relayer."""

from typing import Annotated

from pydantic import BaseModel, Field

from vdp_chain.chain.connection import Chain
from vdp_chain.chain.service import Service
from vdp_chain.errors import VdpError
from vdp_chain.protocol.amounts import ETHER
from vdp_chain.protocol.batching import Batching
from vdp_chain.protocol.defaults import DEADLINE_MARGIN
from vdp_chain.protocol.link import deployment_path
from vdp_chain.protocol.live_survey import LiveSurvey
from vdp_chain.protocol.response import Response
from vdp_chain.protocol.values import checksummed
from vdp_chain.text import duration
from vdp_chain.wallet.disclosure import HIDING_WAIT, unhidden_warning

_Seconds = Annotated[float, Field(ge=0, le=2**53)]


class _Batches(BaseModel):
    """That part of an offer. The first release's relayer states none of it."""

    shortest_wait: _Seconds = 0
    longest_wait: _Seconds = 0
    batch_size: Annotated[int, Field(ge=1)] = 1
    batch_discount: Annotated[int, Field(ge=0, le=100)] = 0
    shuffles: bool = False


class RelayerClient:
    """Asks for the relayer's terms on creation. That request says nothing about the holder."""

    def __init__(self, url: str, chain: Chain) -> None:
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
        """Raises if it would refuse this survey's fee, before any privacy is spent on finding out."""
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

    def timing_warning(self, live: LiveSurvey) -> str | None:
        """If, by its own account, it won't hide the response as the survey's review says."""
        asked, state = live.survey.batch_wait or 0, live.state
        if asked < HIDING_WAIT:
            return None
        if not self._shuffles or self._batching.batch_size == 1:
            return unhidden_warning("This relayer doesn't shuffle responses")
        hold = self._batching.hold(asked, state.closes_at - DEADLINE_MARGIN - state.now)
        if hold < HIDING_WAIT:
            return unhidden_warning(f"This relayer will hold it for only {duration(hold)}")
        return None

    def send(self, response: Response) -> int | None:
        """Hand it over. Returns the chain's time by which the relayer says that it will send it.

        Whether it was counted is for the chain to say: see `Wallet.confirm`.
        """
        send_by = self._service.request("/responses", response.to_json()).get("send_by")
        return send_by if type(send_by) is int and send_by > 0 else None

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
            self._shuffles = stated.shuffles
            self._batching = Batching(
                stated.shortest_wait, stated.longest_wait, stated.batch_size, stated.batch_discount
            )
            return offer["chain_id"], checksummed(offer["contract"])
        except (AttributeError, KeyError, TypeError, ValueError, OverflowError):
            raise self._service.refusal("stated terms that can't be read. Check its URL.") from None
