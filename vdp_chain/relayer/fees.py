"""What the relayer offers for gas, under its operator's ceiling."""

from vdp_chain.chain.transactions import Fees, outbidding
from vdp_chain.errors import VdpError


def first_fees(market: Fees, base_fee: int, ceiling: int) -> Fees:
    """They leave room for a replacement, unless the next block might then cost more."""
    if base_fee >= ceiling:
        raise VdpError(
            "gas-too-dear", "Gas costs more than the highest price allowed, so responses wait."
        )
    tip, replaceable = min(market.tip, ceiling - base_fee), _highest_replaceable(ceiling)
    # The base fee rises by at most an eighth from one block to the next.
    has_room = base_fee + base_fee // 8 + tip <= replaceable
    return Fees(min(market.most, replaceable) if has_room else ceiling, tip)


def replacement_fees(old: Fees, market: Fees, ceiling: int) -> Fees | None:
    """None if the ceiling forbids a replacement. The last one possible offers all of it."""
    least = outbidding(old)
    if least.most > ceiling:
        return None
    most = max(least.most, market.most)
    if most > _highest_replaceable(ceiling):
        most = ceiling
    return Fees(most, min(max(least.tip, market.tip), most))


def _highest_replaceable(ceiling: int) -> int:
    """An offer between this and the ceiling could never be raised to the ceiling."""
    return (ceiling - 1) * 8 // 9
