"""Limits on how much work goes on at once, so that one slow route can't hold up the others."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from typing import Annotated, Any

from fastapi import Depends, Request

from vdp_chain.errors import VdpError
from vdp_chain.web.limits.rates import limited_body

#: More than the turns of all the routes that can be waiting for a node or a database.
THREADS = 256

_READS_AT_ONCE = 8
# The relayer checks and stores together the responses that arrive together.
_POSTS_AT_ONCE = 32
_MOST_WAITING = 1_000
# Less than the 30 seconds for which a wallet waits.
_PATIENCE_SECONDS = 20


class Turns:
    """A request that waits for one holds no thread."""

    def __init__(self, at_once: int) -> None:
        self._free = asyncio.Semaphore(at_once)
        self._waiting = 0

    @contextlib.asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        self._waiting += 1
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS if self._waiting <= _MOST_WAITING else 0):
                await self._free.acquire()
        except TimeoutError:
            # Wallets take these words for a rate limit, and ask again.
            raise VdpError("busy", "Too many requests are waiting. Try again soon.") from None
        finally:
            self._waiting -= 1
        try:
            yield
        finally:
            self._free.release()


def turns_for_each_route() -> Any:
    """A FastAPI dependency. A turn starts when the body has arrived and ends before the reply is
    sent, so a slow client holds none."""
    by_route: dict[object, Turns] = {}

    async def take(
        request: Request, _: Annotated[bytes, Depends(limited_body)]
    ) -> AsyncIterator[None]:
        route = request.scope["endpoint"]
        if route not in by_route:
            by_route[route] = Turns(_POSTS_AT_ONCE if request.method == "POST" else _READS_AT_ONCE)
        async with by_route[route].turn():
            yield

    return Depends(take, scope="function")
