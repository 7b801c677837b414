"""What the relayer offers for gas, under its operator's ceiling."""

from vdp_chain.chain.transactions import Fees, outbidding
from vdp_chain.errors import VdpError


def first_fees(market: Fees, base_fee: int, ceiling: int) -> Fees:
    if base_fee >= ceiling:
        raise VdpError(
            "gas-too-dear", "Gas costs more than the highest price allowed, so responses wait."
        )
    return Fees(min(market.most, ceiling), min(market.tip, ceiling - base_fee))


def replacement_fees(old: Fees, market: Fees, ceiling: int) -> Fees | None:
    """None if the ceiling forbids a replacement."""
    least = outbidding(old)
    if least.most > ceiling:
        return None
    most = min(max(least.most, market.most), ceiling)
    return Fees(most, min(max(least.tip, market.tip), most))
