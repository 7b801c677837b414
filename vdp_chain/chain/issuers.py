"""What anyone can learn of an issuer: what can be asked, and of how many."""

from dataclasses import dataclass
from typing import Any

from vdp_chain.chain.registry import IssuerState, Registry
from vdp_chain.chain.rpc.errors import NodeError
from vdp_chain.crypto.status_list import StatusList
from vdp_chain.errors import VdpError
from vdp_chain.protocol.attributes import READING_KEYS
from vdp_chain.protocol.schema import Schema


@dataclass(frozen=True)
class IssuerProfile:
    state: IssuerState
    #: Its name is the issuer's own claim: anyone may register under any name.
    schema: Schema
    status: StatusList
    #: The time of the last publication's block.
    last_published: int | None

    @property
    def id(self) -> int:
        return self.state.id

    @property
    def crowd(self) -> int:
        """At most this many can answer a survey that opens now."""
        return len(self.status)

    @property
    def has_sound_root(self) -> bool:
        """Wallets refuse a survey whose root the issuer's events don't give."""
        return not self.state.publications or self.status.root == self.state.status_root

    def to_json(self) -> dict[str, Any]:
        attributes = {
            name: {key: value for key, value in fields.items() if key not in READING_KEYS}
            for name, fields in self.schema.to_json()["attributes"].items()
        }
        return {
            "issuer": self.id,
            "name": self.schema.name,
            "publisher": self.state.publisher,
            "key_hash": str(self.state.key_hash),
            "schema": {
                "name": self.schema.name,
                "valid_for": self.schema.valid_for,
                "attributes": attributes,
            },
            "crowd": self.crowd,
            "issued": self.status.issued,
            "revoked": len(self.status.revoked),
            "publications": self.state.publications,
            "last_published": self.last_published,
        }


@dataclass(frozen=True)
class UnusableIssuer:
    id: int
    reason: str

    def to_json(self) -> dict[str, Any]:
        return {"issuer": self.id, "unusable": self.reason}


def profile_of(registry: Registry, issuer: int) -> IssuerProfile:
    state = registry.state(issuer)
    schema = registry.registration(issuer, state.key_hash).schema
    status = registry.status_list(issuer, state.publications)
    return IssuerProfile(state, schema, status, registry.last_published(state))


def all_profiles(registry: Registry) -> list[IssuerProfile | UnusableIssuer]:
    """Anyone may register, so an entry that makes no sense mustn't hide the others."""
    found: list[IssuerProfile | UnusableIssuer] = []
    for issuer in range(1, registry.count() + 1):
        try:
            found.append(profile_of(registry, issuer))
        except NodeError:
            raise
        except VdpError as error:
            found.append(UnusableIssuer(issuer, error.message))
    return found
