"""Limits on how much, and how often, one client may send."""

import asyncio
import hashlib
import ipaddress
import secrets
import time

from fastapi import Request
from starlette.requests import ClientDisconnect

from vdp_chain.errors import VdpError
from vdp_chain.storage.files import KIB

MAX_BODY_BYTES = 16 * KIB

_BODY_SECONDS = 10
_SLOTS = 2**16


class RateLimiter:
    """Token buckets that hold no address.

    A client is counted in one of a fixed set of slots, picked by a hash whose key exists only in
    this process. Tens of thousands of addresses share each slot.
    """

    def __init__(self, per_second: float, burst: float) -> None:
        self._per_second = per_second
        self._burst = burst
        self._key = secrets.token_bytes(32)
        self._slots: dict[int, tuple[float, float]] = {}

    async def __call__(self, request: Request) -> None:
        """A FastAPI dependency. It runs on the event loop, so it needs no lock."""
        self.spend(request.client.host if request.client else "")

    def spend(self, client: str) -> None:
        slot, now = self._slot(client), time.monotonic()
        tokens, since = self._slots.get(slot, (self._burst, now))
        tokens = min(self._burst, tokens + (now - since) * self._per_second)
        if tokens < 1:
            raise VdpError("rate-limited", "Too many requests. Wait a moment, and try again.")
        self._slots[slot] = (tokens - 1, now)

    def _slot(self, client: str) -> int:
        digest = hashlib.blake2b(_network_of(client), key=self._key, digest_size=8).digest()
        return int.from_bytes(digest) % _SLOTS


def _network_of(client: str) -> bytes:
    try:
        address = ipaddress.ip_address(client)
    except ValueError:
        return client.encode(errors="replace")
    if isinstance(address, ipaddress.IPv6Address):
        # One subscriber has a whole /64.
        return address.ipv4_mapped.packed if address.ipv4_mapped else address.packed[:8]
    return address.packed


async def limited_body(request: Request) -> bytes:
    """A FastAPI dependency: the body, refused as soon as it is too large or too slow."""
    too_large = VdpError(
        "body-too-large", f"A request's body is at most {MAX_BODY_BYTES // KIB} KiB."
    )
    stated = request.headers.get("content-length", "")
    if stated.isdecimal() and (len(stated) > 12 or int(stated) > MAX_BODY_BYTES):
        raise too_large
    body = b""
    try:
        async with asyncio.timeout(_BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_BODY_BYTES:
                    raise too_large
    except (TimeoutError, ClientDisconnect):
        raise VdpError("body-too-slow", "The request's body didn't arrive in time.") from None
    return body
