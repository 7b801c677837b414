"""Follows an issuer to a new entry. Anyone can register any key, so only its signature counts."""

from vdp_chain.chain.connection import Chain
from vdp_chain.crypto.status_list import StatusList
from vdp_chain.errors import VdpError
from vdp_chain.protocol.identity.credential import IssuerRef
from vdp_chain.protocol.identity.succession import (
    Succession,
    Successions,
    abandoned_entries,
    alterations,
    linked_schemas,
)
from vdp_chain.wallet.records.state import WalletState
from vdp_chain.wallet.records.store import WalletStore


def follow(chain: Chain, store: WalletStore, offered: Successions) -> list[int]:
    """Check and keep the successions that concern this wallet, and give the ids that are new to it."""
    with store.locked() as state:
        if (grown := _followed(chain, state, offered)) != state:
            store.write(grown)
    return sorted(ref.id for ref in _known_schemas(grown).keys() - _known_schemas(state).keys())


def is_disowned(chain: Chain, state: WalletState, entry: IssuerRef, frozen: StatusList) -> bool:
    """Whether a thief of a publishing account that the issuer has since replaced made this list.

    The issuer's own lists only gain serials and revocations, so its newest has all of an earlier
    one's. A thief who pads the crowd, or revokes everyone but a victim, can't keep to that.
    """
    if entry not in abandoned_entries(state.successions):
        return False
    newest = chain.registry.state(state.entries_of(entry)[-1].id)
    own = chain.registry.status_list(newest.id, newest.publications)
    return frozen.issued > own.issued or not frozen.revoked <= own.revoked


def _followed(chain: Chain, state: WalletState, offered: Successions) -> WalletState:
    """Give the state with each step that leads to or from a known entry. The rest are ignored."""
    pending = [
        step
        for step in offered.steps
        if step.predecessor == chain.registry.ref(step.predecessor.id)
        and step not in state.successions
    ]
    while True:
        known = _known_schemas(state)
        step = next((each for each in pending if known.keys() & each.schemas.keys()), None)
        if step is None:
            return state
        _check(chain, step, known)
        pending.remove(step)
        state = state.with_successions([step])


def _known_schemas(state: WalletState) -> dict[IssuerRef, str]:
    known: dict[IssuerRef, str] = {}
    for holding in state.holdings:
        known |= linked_schemas(holding.issuer, state.successions)
    return known | {holding.issuer: holding.schema_hash for holding in state.holdings}


def _check(chain: Chain, step: Succession, known: dict[IssuerRef, str]) -> None:
    def refusal(cause: str) -> VdpError:
        return VdpError(
            "invalid-succession",
            f"Issuer {step.successor} is said to succeed issuer {step.predecessor.id}, but {cause}. "
            "The wallet doesn't follow it. Tell your issuer.",
        )

    if not step.predecessor.id < step.successor <= chain.registry.count():
        raise refusal("it isn't a later entry in the registry")
    before, after = (chain.registry.registration(ref.id) for ref in step.schemas)
    if before.key != after.key or not step.is_signed_by(before.key):
        raise refusal("one key hasn't registered both and signed that")
    for (ref, stated), found in zip(step.schemas.items(), (before, after), strict=True):
        if not found.schema_hash == stated == known.get(ref, stated):
            raise refusal(f"issuer {ref.id}'s schema isn't the one that was signed")
    if any(alterations(before.schema, after.schema)):
        raise refusal("its schema changes what your credential means")
