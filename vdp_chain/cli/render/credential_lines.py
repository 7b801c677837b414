"""A wallet's credential, as lines and as JSON."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from vdp_chain.cli.runtime.terminal import table

if TYPE_CHECKING:
    from vdp_chain.wallet.status import CredentialStatus

_VALIDITIES = {
    "valid": "valid for surveys opened since the issuer listed it",
    "unpublished": "not published yet; it can answer surveys that open after the issuer publishes it",
    "revoked": "revoked",
    "expired": "expired",
    "requested": "requested; import the credential when the issuer sends it",
    "elsewhere": "for another deployment",
    "unreadable": "it can't be read, for its issuer's schema or its values make no sense",
}


def credential_json(held: CredentialStatus) -> dict[str, Any]:
    """Give a credential's issuer, validity and values, for --json."""
    from vdp_chain.protocol.identity.attributes import value_json

    values = held.values
    return {
        "issuer": held.issuer.id,
        "issuer_name": held.issuer_name,
        "status": held.standing,
        "can_refresh": held.can_refresh,
        "expires": held.expires and held.expires.isoformat(),
        "attributes": values and {name: value_json(value) for name, value in values.items()},
    }


def credential_lines(held: CredentialStatus) -> list[str]:
    """Show a credential's issuer, validity and values, and whether to refresh it."""
    from vdp_chain.protocol.identity.attributes import value_text

    name = f" ({held.issuer_name})" if held.issuer_name else ""
    rows = [(attribute, value_text(value)) for attribute, value in (held.values or {}).items()]
    rows += [("(valid until)", str(held.expires))] if held.expires else []
    is_due = held.can_refresh and held.standing in {"revoked", "expired"}
    return [
        f"Credential from issuer {held.issuer.id}{name}: {_VALIDITIES[held.standing]}.",
        *table(rows, "  "),
        *(["To fetch a newer one: vdp wallet refresh"] if is_due else []),
    ]
