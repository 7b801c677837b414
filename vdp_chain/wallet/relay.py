"""The wallet's side of a relayer."""

from vdp_chain.chain.connection import Chain
from vdp_chain.errors import VdpError
from vdp_chain.protocol.amounts import ETHER
from vdp_chain.protocol.link import deployment_path
from vdp_chain.protocol.live_survey import LiveSurvey
from vdp_chain.protocol.response import Response
from vdp_chain.protocol.values import checksummed
from vdp_chain.wallet.service import Service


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
        if live.state.relayer_fee < least:
            raise self._service.refusal(
                f"asks {currency.format(least)}, and the survey pays "
                f"{currency.format(live.state.relayer_fee)}. Use another route."
            )

    def send(self, response: Response) -> None:
        """Hand it over. Whether it was counted is for the chain to say: see `Wallet.confirm`."""
        self._service.request("/responses", response.to_json())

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
            return offer["chain_id"], checksummed(offer["contract"])
        except (AttributeError, KeyError, TypeError, ValueError, OverflowError):
            raise self._service.refusal("stated terms that can't be read. Check its URL.") from None
