"""What the relayer offers for gas, under its operator's ceiling."""

from vdp_chain.chain.transactions import Fees
from vdp_chain.errors import VdpError


def first_fees(market: Fees, base_fee: int, ceiling: int) -> Fees:
    if base_fee >= ceiling:
        raise VdpError(
            "gas-too-dear", "Gas costs more than the highest price allowed, so responses wait."
        )
    return Fees(min(market.most, ceiling), min(market.tip, ceiling - base_fee))


def replacement_fees(old: Fees, market: Fees, ceiling: int) -> Fees | None:
    """Nodes take a replacement only if both fees rise by a tenth. None if the ceiling forbids it."""
    least = Fees(old.most + old.most // 8 + 1, old.tip + old.tip // 8 + 1)
    if least.most > ceiling:
        return None
    most = min(max(least.most, market.most), ceiling)
    return Fees(most, min(max(least.tip, market.tip), most))
