"""What anyone can learn of an issuer: what can be asked, and of how many."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from vdp_chain.chain.contracts.registry import IssuerState, Registry
from vdp_chain.crypto.status_list import StatusList
from vdp_chain.errors import VdpError
from vdp_chain.protocol.defaults import LEAST_CROWD
from vdp_chain.protocol.identity.attributes import READING_KEYS
from vdp_chain.protocol.identity.schema import Schema

_MOST_KEPT = 256
_FAULTS_OF_AN_ENTRY = {"invalid-issuer", "newer-format"}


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

    @property
    def warnings(self) -> list[str]:
        found = []
        if not self.has_sound_root:
            found.append("Its events don't give its root, so wallets will refuse to answer.")
        if self.crowd < LEAST_CROWD:
            found.append(f"By default, wallets refuse a crowd of under {LEAST_CROWD}.")
        return found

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


class Profiles:
    """Reads the contract each time, but an issuer's events only when its entry has changed."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._with_state = functools.lru_cache(_MOST_KEPT)(self._read)

    def count(self) -> int:
        return self._registry.count()

    def of(self, issuer: int) -> IssuerProfile:
        found = self._with_state(self._registry.state(issuer))
        if isinstance(found, VdpError):
            raise VdpError(found.code, found.message)
        return found

    def listed(self, issuers: Sequence[int]) -> list[IssuerProfile | UnusableIssuer]:
        """Anyone may register, so an entry that makes no sense mustn't hide the others."""
        found = map(self._with_state, self._registry.states(issuers))
        return [
            UnusableIssuer(issuer, each.message) if isinstance(each, VdpError) else each
            for issuer, each in zip(issuers, found, strict=True)
        ]

    def _read(self, state: IssuerState) -> IssuerProfile | VdpError:
        """A fault in the entry itself is returned, so that it is kept too."""
        registry = self._registry
        try:
            schema = registry.registration(state.id, state.key_hash).schema
        except VdpError as error:
            if error.code not in _FAULTS_OF_AN_ENTRY:
                raise
            return VdpError(error.code, error.message)
        status = registry.status_list(state.id, state.publications)
        return IssuerProfile(state, schema, status, registry.last_published(state))
