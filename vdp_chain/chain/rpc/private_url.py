"""A node's URL may hold an API key. This keeps it out of errors and logs."""

import contextlib
import logging
import re
from collections.abc import Iterator
from contextvars import ContextVar
from urllib.parse import unquote, urlsplit

# A few providers put the key in the host's name.
_KEY_IN_HOST = re.compile(r"[0-9a-z]{24,}")
_SHORTEST_KEY = 6

#: These name the whole URL at the debug level, and urllib3 in some warnings too.
_TELLING_LOGGERS = (
    "web3.providers.HTTPProvider",
    "web3._utils.http_session_manager.HTTPSessionManager",
    "urllib3.connection",
    "urllib3.connectionpool",
)
_is_unlogged = ContextVar("is_unlogged", default=False)


class PrivateUrl:
    """A URL's safe name, and its parts that may be keys. One that can't be parsed is a ValueError."""

    def __init__(self, url: str) -> None:
        parts = urlsplit(url)
        hostname, port = parts.hostname or "", f":{parts.port}" if parts.port else ""
        host = f"[{hostname}]" if ":" in hostname else hostname
        #: Safe to show.
        self.name = f"{parts.scheme}://{_KEY_IN_HOST.sub('…', host)}{port}"

        written = f"{parts.username or ''}/{parts.path}/{parts.query}"
        pieces = re.split(r"[/&=]", f"{written}/{unquote(written)}")
        keys = {piece for piece in pieces if len(piece) >= _SHORTEST_KEY}
        keys.update(_KEY_IN_HOST.findall(hostname))
        if parts.password:
            keys |= {parts.password, unquote(parts.password)}
        # Longest first, since one may contain another.
        self._keys = sorted(keys, key=len, reverse=True)

    def redacted(self, text: str) -> str:
        """Blank out of a node's own words whatever in its URL could be a key."""
        for key in self._keys:
            text = re.sub(re.escape(key), "…", text, flags=re.IGNORECASE)
        return text


@contextlib.contextmanager
def unlogged() -> Iterator[None]:
    """Drop what the HTTP libraries log inside the block. The program's other requests still log."""
    for name in _TELLING_LOGGERS:
        logging.getLogger(name).addFilter(_may_log)
    token = _is_unlogged.set(True)
    try:
        yield
    finally:
        _is_unlogged.reset(token)


def _may_log(_: logging.LogRecord) -> bool:
    return not _is_unlogged.get()
