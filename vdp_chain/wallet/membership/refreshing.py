"""Fetches what an issuer has for a member: a longer schema, changed values or a renewal."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Literal, NamedTuple

from vdp_chain.chain.connection import Chain
from vdp_chain.errors import VdpError
from vdp_chain.protocol.identity.attributes import MISSING, Value
from vdp_chain.protocol.identity.link import encrypted_server_url
from vdp_chain.protocol.values import date_of
from vdp_chain.wallet.membership.credential_validity import ENDED
from vdp_chain.wallet.membership.following import follow
from vdp_chain.wallet.membership.holdings import checked_values
from vdp_chain.wallet.membership.issuer_client import IssuerClient
from vdp_chain.wallet.records.ledger import renewed
from vdp_chain.wallet.records.state import Holding, WalletState
from vdp_chain.wallet.records.store import WalletStore
from vdp_chain.wallet.status import CredentialStatus, holding_status


class Change(NamedTuple):
    """One attribute whose value differs in a new credential."""

    attribute: str
    before: Value | None
    after: Value | None


@dataclass(frozen=True)
class Offer:
    """A credential that the wallet has checked, and not yet kept."""

    issuer_name: str | None
    changes: tuple[Change, ...] = field(repr=False)
    expires: date


@dataclass(frozen=True)
class Refreshed:
    """What came of asking one issuer for a newer credential."""

    #: As it now stands.
    credential: CredentialStatus
    #: "by-invitation" if it enrolled by file or with an earlier release, and so can't fetch one.
    outcome: Literal["renewed", "unchanged", "declined", "by-invitation", "failed"]
    #: The issuer's ids that the wallet has just learnt of.
    followed: tuple[int, ...] = ()
    changes: tuple[Change, ...] = field(default=(), repr=False)
    failure: VdpError | None = None


Confirm = Callable[[Offer], bool]


def refresh(
    chain: Chain,
    store: WalletStore,
    confirm: Confirm,
    issuer: int | None,
    url: str | None,
    *,
    only_if_ended: bool,
) -> list[Refreshed]:
    """Refresh each of the wallet's memberships on this chain, as `Wallet.refresh` describes."""
    held = list(_memberships(chain, store.read(), issuer))
    if not held:
        source = "this deployment" if issuer is None else f"issuer {issuer}"
        raise VdpError("no-credential", f"This wallet has no credential from {source}.")
    # A token that went to another issuer's server would let that one fetch the person's values.
    if url is not None and len(held) > 1:
        raise VdpError("wrong-issuer", "This wallet has several issuers. Name one with --issuer.")
    given = None if url is None else encrypted_server_url(url)
    return [_refreshed(chain, store, each, given, confirm, only_if_ended) for each in held]


def _memberships(chain: Chain, state: WalletState, issuer: int | None) -> Iterator[Holding]:
    """Yield the newest secret under each issuer's key: a later invitation ends the earlier ones."""
    registry, seen = chain.registry, set()
    wanted = None if issuer is None else registry.registration(issuer).key
    enrolled = (each for each in state.holdings if each.credentials)
    for holding in sorted(
        enrolled, key=lambda each: -max(held.serial for held in each.credentials)
    ):
        if registry.has(holding.issuer):
            key = registry.registration(holding.issuer.id).key
            if (
                key not in seen
                and wanted in (None, key)
                and holding.credentials[0].is_signed_by(key)
            ):
                seen.add(key)
                yield holding


def _refreshed(
    chain: Chain,
    store: WalletStore,
    holding: Holding,
    given: str | None,
    confirm: Confirm,
    only_if_ended: bool,
) -> Refreshed:
    """Refresh one membership. An issuer's failure is returned, so that it doesn't hide the others."""
    url, followed = given or holding.server, list[int]()
    try:
        if url is not None:
            followed = follow(chain, store, IssuerClient(url).successions())
        status = holding_status(chain, store.read(), holding)
        before = Refreshed(status, "unchanged", tuple(followed))
        if url is None or holding.server is None:
            return replace(before, outcome="by-invitation")
        if only_if_ended and status.standing not in ENDED:
            return before
        return _fetch(chain, store, holding, url, confirm, before)
    except VdpError as error:
        if not error.code.startswith(("issuer-", "invalid-", "duplicate-")):
            raise
        status = holding_status(chain, store.read(), holding)
        return Refreshed(status, "failed", tuple(followed), failure=error)


def _fetch(
    chain: Chain,
    store: WalletStore,
    holding: Holding,
    url: str,
    confirm: Confirm,
    before: Refreshed,
) -> Refreshed:
    credential = IssuerClient(url).refresh(holding.refresh_request)
    values = checked_values(chain, store.read(), holding, credential)
    if any(code != MISSING for code in credential.attributes[len(values) :]):
        raise VdpError(
            "invalid-credential",
            "The new credential has a value that the issuer hasn't described, so you couldn't "
            "confirm it. It wasn't kept. Try again, or tell the issuer.",
        )
    is_new = renewed(holding, credential) != holding
    old = (before.credential.values or {}) if is_new else values
    changes = tuple(
        Change(name, old.get(name), value)
        for name, value in values.items()
        if old.get(name) != value
    )
    offer = Offer(before.credential.issuer_name, changes, date_of(credential.expiry_day))
    if changes and not confirm(offer):
        return replace(before, outcome="declined", changes=changes)
    with store.locked() as state:
        holding = renewed(state.holding_for(holding.commitment) or holding, credential)
        store.write(state := state.with_holding(holding.model_copy(update={"server": url})))
    status = holding_status(chain, state, holding)
    return Refreshed(status, "renewed" if is_new else "unchanged", before.followed, changes)
