"""What the relayer offers for gas, under its operator's ceiling."""

from vdp_chain.chain.sending.transactions import Fees, outbidding
from vdp_chain.errors import VdpError


def first_fees(market: Fees, base_fee: int, ceiling: int) -> Fees:
    """Choose a first offer, low enough that a replacement can outbid it within the ceiling.

    If so low an offer might not pay for the next block, it is the whole ceiling instead.
    """
    if base_fee >= ceiling:
        raise VdpError(
            "gas-too-dear", "Gas costs more than the highest price allowed, so responses wait."
        )
    tip, replaceable = min(market.tip, ceiling - base_fee), _highest_replaceable(ceiling)
    # The base fee rises by at most an eighth from one block to the next.
    has_room = base_fee + base_fee // 8 + tip <= replaceable
    return Fees(min(market.most, replaceable) if has_room else ceiling, tip)


def replacement_fees(old: Fees, market: Fees, ceiling: int) -> Fees | None:
    """Choose an offer that outbids `old`, or give None if that would pass the ceiling.

    An offer too high to be outbid in its turn is raised to the whole ceiling.
    """
    least = outbidding(old)
    if least.most > ceiling:
        return None
    offer = market.at_least(least)
    most = ceiling if offer.most > _highest_replaceable(ceiling) else offer.most
    return Fees(most, min(offer.tip, most))


def _highest_replaceable(ceiling: int) -> int:
    """The highest offer that a replacement, which adds an eighth, can outbid within the ceiling."""
    return (ceiling - 1) * 8 // 9
