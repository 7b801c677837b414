"""Fetches a proving key by its hash, from a server that needn't be trusted."""

import hashlib
import time
from urllib.parse import urlsplit

import requests

from vdp_chain.errors import VdpError
from vdp_chain.proving.zkey import MAX_KEY_BYTES, KeyFile, parse_key
from vdp_chain.storage.files import KIB
from vdp_chain.text import printable

_SILENCE_SECONDS = 30
_TOTAL_SECONDS = 1800


def key_address(url: str, sha256: str) -> str:
    """Give the URL of a key's file.

    One that isn't a .zkey's is a vdp server's, with keys by hash.
    """
    try:
        parts = urlsplit(url)
        if parts.scheme not in {"http", "https"} or not parts.hostname:
            raise ValueError
    except ValueError:
        raise VdpError("invalid-url", "A key's URL must start with http:// or https://.") from None
    return url if parts.path.endswith(".zkey") else f"{url.rstrip('/')}/keys/{sha256}.zkey"


def download_key(url: str, sha256: str) -> KeyFile:
    """Fetch a key, and refuse it unless it has this SHA-256. It is neither stored nor trusted."""
    address = key_address(url, sha256)
    host = printable(urlsplit(address).netloc.rpartition("@")[2])

    def failed(cause: str) -> VdpError:
        return VdpError(
            "download-failed", f"The server at {host} {cause}. Get the key's file another way."
        )

    content, deadline = bytearray(), time.monotonic() + _TOTAL_SECONDS
    try:
        # No redirects: the server mustn't be able to aim this machine at another address.
        with requests.get(
            address, timeout=_SILENCE_SECONDS, allow_redirects=False, stream=True
        ) as reply:
            if reply.status_code != requests.codes.ok:
                raise failed(f"didn't give the key (HTTP {reply.status_code})")
            for chunk in reply.iter_content(64 * KIB):
                content += chunk
                if len(content) > MAX_KEY_BYTES or time.monotonic() > deadline:
                    raise failed("sent too much, or too slowly")
    except requests.RequestException:
        raise failed("can't be reached") from None
    if hashlib.sha256(content).hexdigest() != sha256:
        raise VdpError(
            "wrong-key", f"What {host} sent doesn't have the key's hash, so it was discarded."
        )
    return parse_key(bytes(content), f"The key from {host}")
