"""What anyone can learn of an issuer: what can be asked, and of how many."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from vdp_chain.chain.contracts.registry import FAULTS_OF_AN_ENTRY, IssuerState, Registry
from vdp_chain.crypto.status_list import StatusList
from vdp_chain.errors import VdpError
from vdp_chain.protocol.defaults import LEAST_CROWD
from vdp_chain.protocol.identity.attributes import READING_KEYS
from vdp_chain.protocol.identity.schema import Schema

_MOST_KEPT = 256


@dataclass(frozen=True)
class IssuerProfile:
    """An issuer's registry entry, with the schema and status list that its events give."""

    state: IssuerState
    #: Its name is the issuer's own claim: anyone may register under any name.
    schema: Schema
    status: StatusList
    #: The time of the last publication's block.
    last_published: int | None

    @property
    def id(self) -> int:
        """The issuer's number in the registry."""
        return self.state.id

    @property
    def crowd(self) -> int:
        """How many credentials are valid, which is the most that can answer a survey opened now."""
        return len(self.status)

    @property
    def has_sound_root(self) -> bool:
        """Whether the issuer's events give its root. If not, wallets refuse its surveys."""
        return not self.state.publications or self.status.root == self.state.status_root

    @property
    def warnings(self) -> list[str]:
        """The reasons for which wallets would refuse this issuer's surveys."""
        found = []
        if not self.has_sound_root:
            found.append("Its events don't give its root, so wallets will refuse to answer.")
        if self.crowd < LEAST_CROWD:
            found.append(f"By default, wallets refuse a crowd of under {LEAST_CROWD}.")
        return found

    def to_json(self) -> dict[str, Any]:
        """Give the profile as commands and the API show it."""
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
    """A registry entry whose key or schema can't be used."""

    id: int
    reason: str

    def to_json(self) -> dict[str, Any]:
        """Give the entry as lists of issuers show it."""
        return {"issuer": self.id, "unusable": self.reason}


class Profiles:
    """Issuers' profiles. The contract is read each time, but events only if an entry has changed."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._with_state = functools.lru_cache(_MOST_KEPT)(self._read)

    def count(self) -> int:
        """Read how many issuers have registered."""
        return self._registry.count()

    def of(self, issuer: int) -> IssuerProfile:
        """Give one issuer's profile, or raise why its entry can't be used."""
        found = self._with_state(self._registry.state(issuer))
        if isinstance(found, VdpError):
            raise VdpError(found.code, found.message)
        return found

    def listed(self, issuers: Sequence[int]) -> list[IssuerProfile | UnusableIssuer]:
        """Give these issuers' profiles. Anyone may register, so a bad entry doesn't hide the others."""
        found = map(self._with_state, self._registry.states(issuers))
        return [
            UnusableIssuer(issuer, each.message) if isinstance(each, VdpError) else each
            for issuer, each in zip(issuers, found, strict=True)
        ]

    def _read(self, state: IssuerState) -> IssuerProfile | VdpError:
        """Build a profile. A fault in the entry itself is returned, so that it is cached too."""
        registry = self._registry
        try:
            schema = registry.registration(state.id, state.key_hash).schema
        except VdpError as error:
            if error.code not in FAULTS_OF_AN_ENTRY:
                raise
            return VdpError(error.code, error.message)
        status = registry.status_list(state.id, state.publications)
        return IssuerProfile(state, schema, status, registry.last_published(state))
