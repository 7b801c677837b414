"""The fresh account that each survey's reward goes to, and what has arrived in it."""

import hmac
import re
from collections.abc import Iterator
from dataclasses import dataclass

from eth_account.signers.local import LocalAccount

from vdp_chain.chain.accounts import account_from_key
from vdp_chain.chain.connection import Chain
from vdp_chain.chain.events import Accepted
from vdp_chain.chain.listing import Listed
from vdp_chain.chain.rpc.errors import NodeRefusedError
from vdp_chain.chain.tokens import balance_in
from vdp_chain.errors import VdpError
from vdp_chain.protocol.amounts import Currency
from vdp_chain.protocol.live_survey import LiveSurvey
from vdp_chain.protocol.values import checksummed, parse_address

_SECP256K1_ORDER = 0xFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFEBAAEDCE6AF48A03BBFD25E8CD0364141
_PLAIN_TRANSFER_GAS = 21_000
#: Nobody can find the key to an address with so long a run of one digit.
_UNOWNED = re.compile(r"([0-9a-f])\1{23}")


@dataclass(frozen=True)
class Reward:
    survey: int
    address: str
    currency: Currency
    amount: int
    #: False for an address that the holder chose, whose key the wallet doesn't have.
    has_key: bool
    #: What the address holds now. None without its key, or if the token won't say.
    balance: int | None
    #: A payment that failed, and waits for `withdraw`.
    credit: int
    #: The one that counted the response.
    transaction: str


def payout_account(secret: int, scope: int) -> LocalAccount:
    """Derived, not drawn, so that an old backup also holds the keys of later rewards."""
    digest = hmac.digest(secret.to_bytes(32), b"vdp-chain payout" + scope.to_bytes(32), "sha512")
    return account_from_key((int.from_bytes(digest) % (_SECP256K1_ORDER - 1) + 1).to_bytes(32))


def payout_warnings(chain: Chain, live: LiveSurvey, to: str | None) -> Iterator[str]:
    """Of paying the address `to`, as it was typed, or else a fresh one."""
    if to is None:
        if not (live.currency.is_ether and live.state.reward):
            return
        fee = _PLAIN_TRANSFER_GAS * (chain.node.block().base_fee or 0)
        if live.state.reward <= fee:
            yield (
                f"Moving the reward from a fresh address costs {live.currency.format(fee)} just "
                "now, which is more than it is worth. --to ADDRESS pays it straight to your own."
            )
    elif _UNOWNED.search(parse_address(to).lower()):
        yield f"Nobody owns an address like {to}. A reward sent to it is lost for good."
    elif to.strip() != parse_address(to):
        yield f"{to} has no checksum to show up a typing mistake. Compare every character."


def recipient_of(event: Accepted) -> str:
    return checksummed("0x" + event.recipient.hex())


def payment_at(chain: Chain, survey: Listed, position: int) -> tuple[str, str]:
    """Whom that response paid, and in which transaction. A server is asked which block has it."""
    ((event, log),) = chain.surveys.accepted_at(survey.id, range(position, position + 1))
    return recipient_of(event), log.transaction


def reward_for(chain: Chain, listed: Listed, secret: int, position: int) -> Reward:
    survey, scope = listed.id, listed.scope
    address, transaction = payment_at(chain, listed, position)
    # Only its state: a reward is still there if the survey's wording or schema can't be read.
    state = chain.surveys.state(survey)
    has_key = address == payout_account(secret, scope).address
    return Reward(
        survey=survey,
        address=address,
        currency=chain.currency(state.token),
        amount=state.reward,
        has_key=has_key,
        balance=_balance(chain, state.token, address) if has_key else None,
        credit=chain.surveys.credit(state.token, address),
        transaction=transaction,
    )


def _balance(chain: Chain, token: str, address: str) -> int | None:
    """A token that has turned hostile mustn't hide the other rewards."""
    try:
        return balance_in(chain.node, token, address)
    except VdpError as error:
        if isinstance(error, NodeRefusedError) or error.code == "invalid-token":
            return None
        raise
