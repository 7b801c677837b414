"""A trustee's card, which says who it is and which key signs for it."""

from typing import ClassVar

from vdp_chain.protocol.sealing.spec import NamedTrustee
from vdp_chain.storage.documents import Document

#: Where a trustee publishes its card, below its `url`.
CARD_PATH = "/.well-known/vdp-trustee.json"


class Card(NamedTrustee, Document):
    """A trustee's name, site and signing key. It is public."""

    KIND: ClassVar[str] = "trustee card"

    @property
    def published_at(self) -> str | None:
        """The URL at which wallets look for it, if it names a site."""
        return self.url and self.url.rstrip("/") + CARD_PATH

    @property
    def trustee(self) -> NamedTrustee:
        """The same, as a survey's wording has it."""
        return NamedTrustee(**dict(self))
