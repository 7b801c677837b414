"""Whether a sealed survey's trustees are who its wording says.

A surveyor could name two trustees and hold both keys itself. Only a card at a trustee's own site
speaks against that, and not one at the server that enrolled the wallet, which is the issuer's.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from urllib3.exceptions import LocationParseError
from urllib3.util import parse_url

from vdp_chain.errors import VdpError
from vdp_chain.protocol.sealing.spec import NamedTrustee
from vdp_chain.text import printable, quoted

#: "issuers-site" is a card that agrees, but at a host that enrolled this wallet.
CardStatus = Literal["confirmed", "issuers-site", "unconfirmed", "contradicted"]

_THIS_MACHINE = {"localhost", "127.0.0.1", "[::1]"}
_FINDINGS: dict[CardStatus, str] = {
    "confirmed": "The site {site} confirms that, so check that the site is really theirs.",
    "issuers-site": "Only {site} confirms that, and that is where you enrolled.",
    "unconfirmed": "The wallet couldn't confirm that at {site}.",
    "contradicted": "The site {site} says otherwise.",
}


@dataclass(frozen=True)
class TrusteeCheck:
    """One trustee that a survey names, and what its site says."""

    trustee: NamedTrustee
    #: What its site gave, if that was a card.
    card: NamedTrustee | None
    status: CardStatus
    #: False for a survey that has ended or was answered, whose trustees' sites are left alone.
    was_asked: bool = True

    @property
    def site(self) -> str | None:
        """Its URL in plain ASCII, in which no letter can pass for another."""
        try:
            return None if self.trustee.url is None else printable(parse_url(self.trustee.url).url)
        except LocationParseError:
            return None

    @property
    def sentence(self) -> str:
        """Who it is said to be, and how far that is confirmed."""
        named = f"One trustee is named as {quoted(self.trustee.name)}."
        if self.site is None:
            return f"{named} It has no site that could confirm that."
        return (
            f"{named} {_FINDINGS[self.status].format(site=self.site)}" if self.was_asked else named
        )


def check_trustees(
    named: Sequence[NamedTrustee], cards: Sequence[NamedTrustee | None], servers: Iterable[str]
) -> tuple[TrusteeCheck, ...]:
    """Compare each trustee with its card, if any was fetched. `servers` enrolled the wallet."""
    enrolling = set(map(_host_of, servers))

    def status(trustee: NamedTrustee, card: NamedTrustee | None) -> CardStatus:
        if card is None or trustee.url is None:
            return "unconfirmed"
        if (card.address, card.name) != (trustee.address, trustee.name):
            return "contradicted"
        return "issuers-site" if _host_of(trustee.url) in enrolling else "confirmed"

    pairs = zip(named, cards or [None] * len(named), strict=True)
    return tuple(
        TrusteeCheck(trustee, card, status(trustee, card), bool(cards)) for trustee, card in pairs
    )


def check_not_contradicted(survey: int, checks: Iterable[TrusteeCheck]) -> None:
    """Raise `wrong-trustee` if a trustee's own site gives another name or key than the survey."""
    for check in checks:
        if check.status == "contradicted":
            raise VdpError(
                "wrong-trustee",
                f"Survey {survey} names {quoted(check.trustee.name)} as a trustee, but the card at "
                f"{check.site} has another name or key. Someone may be posing as it. Don't answer it.",
            )


def _host_of(url: str) -> str:
    """Give a URL's host. On this machine, where only a local chain's parties are, its port too."""
    try:
        parts = parse_url(url)
    except LocationParseError:
        return url
    host = (parts.host or "").rstrip(".")
    return f"localhost:{parts.port}" if host in _THIS_MACHINE else host
