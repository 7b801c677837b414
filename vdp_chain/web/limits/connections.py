"""Limits on what connections can hold. uvicorn alone times out only the pause between requests."""

import asyncio
import sys
import time
from functools import cache
from typing import cast

from uvicorn.protocols.http.h11_impl import H11Protocol

from vdp_chain.storage.files import KIB, MIB

_MOST_CONNECTIONS = 1_000
#: For a request's head to arrive.
_IDLE_SECONDS = 10
#: For a client to take more of a reply. The system's buffers hide a slow one's progress for a while.
_STALLED_SECONDS = 120
_CHECK_SECONDS = 1
#: For all the replies that clients haven't taken yet.
_MOST_UNSENT_BYTES = 64 * MIB
#: A file is sent a piece at a time, so it never has this much waiting.
_LARGE_REPLY_BYTES = 256 * KIB


class LimitedConnection(H11Protocol):
    """An HTTP connection that is dropped if it idles or stalls, or to make room for others."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        """Start watching this connection, and drop an idle one if there are too many."""
        super().connection_made(transport)
        self._active_at, self._unsent_before = time.monotonic(), 0
        self._timer = self.loop.call_later(_CHECK_SECONDS, self._check)
        if len(self.connections) > _most_connections():
            # The one idle for longest makes room. If all the others are at work, that is this one.
            idle = (each for each in self._all() if each._is_idle)
            min(idle, key=lambda each: each._active_at)._drop()

    def connection_lost(self, exc: Exception | None) -> None:
        """Stop watching this connection."""
        self._timer.cancel()
        super().connection_lost(exc)

    def on_response_complete(self) -> None:
        """Count the time that it is idle from the end of this reply."""
        self._active_at = time.monotonic()
        super().on_response_complete()

    def resume_writing(self) -> None:
        """Count it as active, since the client has taken more of its reply."""
        self._active_at = time.monotonic()
        super().resume_writing()

    def pause_writing(self) -> None:
        """Drop the largest other unsent replies, while all together hold too much memory."""
        super().pause_writing()
        if self._unsent < _LARGE_REPLY_BYTES:
            return
        others = (each for each in self._all() if each is not self)
        large = [each for each in others if each._unsent >= _LARGE_REPLY_BYTES]
        large.sort(key=lambda each: each._unsent)
        while large and sum(each._unsent for each in (self, *large)) > _MOST_UNSENT_BYTES:
            large.pop()._drop()

    @property
    def _unsent(self) -> int:
        return self.transport.get_write_buffer_size()

    @property
    def _is_idle(self) -> bool:
        return not self._unsent and (self.cycle is None or self.cycle.response_complete)

    def _all(self) -> "set[LimitedConnection]":
        return cast("set[LimitedConnection]", self.connections)

    def _check(self) -> None:
        unsent, now = self._unsent, time.monotonic()
        if unsent != self._unsent_before or not (unsent or self._is_idle):
            self._active_at, self._unsent_before = now, unsent
        if now - self._active_at >= (_STALLED_SECONDS if unsent else _IDLE_SECONDS):
            self._drop()
        else:
            self._timer = self.loop.call_later(_CHECK_SECONDS, self._check)

    def _drop(self) -> None:
        self.connections.discard(self)
        self.transport.abort()


@cache
def _most_connections() -> int:
    """Work out how many connections the limit on file descriptors allows.

    Each may have a file open too, and the databases and the node need some descriptors.
    """
    if sys.platform == "win32":
        return _MOST_CONNECTIONS
    import resource

    allowed, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return _MOST_CONNECTIONS if allowed < 0 else min(_MOST_CONNECTIONS, allowed * 2 // 5)
