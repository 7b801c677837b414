"""Checks a credential before the wallet keeps it."""

from vdp_chain.chain.connection import Chain
from vdp_chain.crypto.babyjubjub import Point
from vdp_chain.errors import VdpError
from vdp_chain.protocol.identity.attributes import Value
from vdp_chain.protocol.identity.credential import Credential, IssuerRef
from vdp_chain.wallet.records.state import Holding, WalletState


def holding_that_asked(state: WalletState, commitment: int) -> Holding:
    """Find the secret behind a commitment, or refuse a credential that isn't this wallet's."""
    holding = state.holding_for(commitment)
    if holding is None:
        raise VdpError(
            "foreign-credential",
            "This credential answers a request that this wallet didn't make. "
            "Check the file, and --home.",
        )
    return holding


def holding_for_code(
    state: WalletState, issuer: IssuerRef, hashed: str, server: str | None
) -> Holding | None:
    """Find the secret that has used an invitation, or failing that, one that may ask this server.

    A secret that has asked one server never asks another. A false server would otherwise learn its
    commitment and its token, and could fetch the person's credentials from the real one.
    """
    known = (
        held
        for held in state.holdings
        if (held.issuer, held.code_hash) == (issuer, hashed)
        and (held.credential or server is None or held.server in (None, server))
    )
    return min(known, key=lambda held: (not held.credential, held.server != server), default=None)


def with_credential(
    chain: Chain, state: WalletState, credential: Credential, server: str | None
) -> Holding:
    """Check a first credential, and give the holding that asked for it with the credential added."""
    holding = holding_that_asked(state, credential.commitment)
    checked_values(chain, state, holding, credential)
    # The ledger would take a second credential's fresh noise for a repeat of the first's.
    if holding.credentials and credential not in holding.credentials:
        raise VdpError(
            "duplicate-credential", "This wallet already has a credential for that request."
        )
    # Until now, the holding's server was only where it had asked, and may offer no refresh.
    server = server or (holding.server if holding.credential else None)
    kept = {"credential": holding.credential or credential, "server": server}
    return holding.model_copy(update=kept)


def checked_values(
    chain: Chain, state: WalletState, holding: Holding, credential: Credential
) -> dict[str, Value | None]:
    """Decode a credential by the newest schema known. Raise unless the holding's issuer signed it."""
    if not holding.issuer == credential.issuer == chain.registry.ref(holding.issuer.id):
        raise VdpError(
            "wrong-issuer",
            "This credential isn't from the issuer that was asked, in this deployment.",
        )
    registration = chain.registry.registration(state.entries_of(holding.issuer)[-1].id)
    if not credential.is_signed_by(registration.key):
        raise VdpError(
            "invalid-credential",
            "The credential's signature is invalid, so the file is damaged or forged. "
            "Ask the issuer to send it again.",
        )
    try:
        return registration.schema.decode(credential.attributes)
    except ValueError as error:
        raise VdpError(
            "invalid-credential",
            f"The credential is faulty: {error} If the issuer has extended its schema, get its "
            "succession file, and run `vdp wallet refresh --file FILE` first.",
        ) from None


def is_new_to(state: WalletState, issuer: IssuerRef, key: Point) -> bool:
    """Whether none of the wallet's secrets can have answered a survey of this entry."""
    return not any(
        held.issuer == issuer or (held.credential and held.credential.is_signed_by(key))
        for held in state.holdings
    )
