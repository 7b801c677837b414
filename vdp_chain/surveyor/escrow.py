"""Gets a surveyor's tokens ready to be escrowed."""

from vdp_chain.chain.connection import Chain
from vdp_chain.chain.contracts.tokens import allow, balance_in
from vdp_chain.chain.sending.payer import Payer
from vdp_chain.errors import VdpError
from vdp_chain.protocol.amounts import Currency


def make_available(chain: Chain, payer: Payer, currency: Currency, escrow: int) -> None:
    """Let the contract take a token's escrow. Ether needs nothing, as it goes with the call."""
    if currency.is_ether:
        return
    balance = balance_in(chain.node, currency.address, payer.address)
    if balance < escrow:
        raise VdpError(
            "insufficient-funds",
            f"{payer.address} holds {currency.format(balance)}, and the escrow is "
            f"{currency.format(escrow)}.",
        )
    allow(chain.node, payer, currency.address, chain.surveys.address, escrow)
