"""Fetches trustees' cards from their sites.

A site's URL is the surveyor's text, so it mustn't be able to aim the wallet at the holder's own
machine or network, to make it wait, or to fill its memory.
"""

import contextlib
import ipaddress
import socket
import threading
import time
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter
from urllib3.exceptions import HTTPError

from vdp_chain.errors import VdpError
from vdp_chain.protocol.sealing.card import CARD_PATH, Card
from vdp_chain.protocol.sealing.spec import NamedTrustee
from vdp_chain.storage.files import KIB

#: For all the cards together, from looking up a name to the last byte.
_SECONDS = 5
_MOST_BYTES = 8 * KIB
#: A gateway passes these on to the IPv4 address in their last four bytes.
_NAT64 = ipaddress.IPv6Network("64:ff9b::/96")


def fetch_cards(
    trustees: Sequence[NamedTrustee], *, is_local: bool
) -> tuple[NamedTrustee | None, ...]:
    """Give the card at each trustee's site, or None where none came in time.

    Unless the chain `is_local`, it uses only https, and only addresses of the public internet.
    """
    cards: list[NamedTrustee | None] = [None] * len(trustees)

    def fetch(place: int, site: str) -> None:
        with contextlib.suppress(OSError, ValueError, HTTPError, VdpError):
            cards[place] = _card_at(site.rstrip("/") + CARD_PATH, is_local=is_local)

    # A socket's timeout doesn't bound a name's lookup, or a site that sends a byte now and then.
    # So each request has a thread that can be left behind.
    threads = [
        threading.Thread(target=fetch, args=(place, each.url), daemon=True)
        for place, each in enumerate(trustees)
        if each.url
    ]
    deadline = time.monotonic() + _SECONDS
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(max(deadline - time.monotonic(), 0))
    return tuple(cards)


def is_public_address(text: str) -> bool:
    """Tell whether an IP address is one host's on the internet, however IPv6 wraps it."""
    address = ipaddress.ip_address(text)
    if isinstance(address, ipaddress.IPv6Address):
        if address in _NAT64:
            return is_public_address(str(ipaddress.IPv4Address(address.packed[-4:])))
        if inner := address.ipv4_mapped or address.sixtofour:
            return is_public_address(str(inner))
        if address.is_site_local:
            return False
    return address.is_global and not (address.is_multicast or address.is_reserved)


class _PinnedAdapter(HTTPAdapter):
    """Connects to an address that was checked, since a second lookup could give another."""

    def __init__(self, address: str) -> None:
        super().__init__()
        self._address = address

    def build_connection_pool_key_attributes(self, *args: Any, **kwargs: Any) -> Any:
        """Put the address in the name's place. The certificate must still be the name's."""
        place, options = super().build_connection_pool_key_attributes(*args, **kwargs)
        name = {"server_hostname": place["host"]} if place["scheme"] == "https" else {}
        return {**place, "host": self._address}, {**options, **name}


def _card_at(url: str, *, is_local: bool) -> NamedTrustee | None:
    request = requests.Request("GET", url, headers={"Accept-Encoding": "identity"}).prepare()
    parts = urlsplit(str(request.url))
    if parts.scheme != "https" and not is_local:
        return None
    found = socket.getaddrinfo(parts.hostname, None, type=socket.SOCK_STREAM)
    addresses = [str(place[0]) for *_, place in found]
    if not (is_local or all(map(is_public_address, addresses))):
        return None
    request.headers["Host"] = parts.netloc
    for address in addresses:
        with contextlib.suppress(requests.ConnectionError):
            return _card_from(request, address)
    return None


def _card_from(request: requests.PreparedRequest, address: str) -> NamedTrustee | None:
    # The user's proxy and certificates apply. But an adapter, unlike a session, follows no
    # redirect, and sends no password from .netrc.
    with requests.Session() as session:
        settings: Any = session.merge_environment_settings(request.url, {}, True, None, None)
    with (
        contextlib.closing(_PinnedAdapter(address)) as adapter,
        adapter.send(request, timeout=_SECONDS, **settings) as reply,
    ):
        if reply.status_code != requests.codes.ok:
            return None
        content = reply.raw.read(_MOST_BYTES + 1)
    return Card.from_bytes(content).trustee if len(content) <= _MOST_BYTES else None
