"""Runs the application on uvicorn, with the loops that follow the chain beside it."""

import contextlib
import socket
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import anyio.to_thread
import uvicorn
from starlette.types import ASGIApp, Receive, Scope, Send

from vdp_chain.chain.offline import OfflineChain
from vdp_chain.errors import VdpError
from vdp_chain.indexer.records import keep_scanning
from vdp_chain.web.app import create_app
from vdp_chain.web.limits.connections import LimitedConnection
from vdp_chain.web.services import Services

_SHUTDOWN_SECONDS = 5
_BACKLOG = 2048
_ACCEPTS_AT_ONCE = 16
#: This is more than the places of all the routes that can be waiting for a node or a database.
_THREADS = 256

#: Works until the event is set.
_Loop = Callable[[threading.Event], None]


class _Work:
    """The application and the loops beside it, which can be changed while the server runs."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._stop = threading.Event()
        self._threads: list[threading.Thread] = []

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._app(scope, receive, send)

    def start(self, app: ASGIApp, loops: Sequence[_Loop]) -> None:
        self.stop()
        self._app, self._stop = app, threading.Event()
        self._threads = [_start(partial(loop, self._stop)) for loop in loops]

    def stop(self) -> None:
        self._stop.set()
        # All that they do is safe to kill, so one that is stuck on a node isn't waited for.
        for thread in self._threads:
            thread.join(_SHUTDOWN_SECONDS)


@dataclass(frozen=True)
class Server:
    """A server that is running, at `url`."""

    url: str
    _ended: threading.Event
    _work: _Work

    def replace(self, services: Services) -> None:
        """Serve these from now on, with no connection lost."""
        self._work.start(create_app(services), _loops_of(services))

    def wait(self) -> None:
        """Return when the server stops."""
        # Not by joining its thread: after an interrupted join, Python can take a running thread
        # for ended, and the socket would be closed under the requests in progress.
        while not self._ended.wait(1):
            pass


@contextlib.contextmanager
def serving(services: Services, host: str = "127.0.0.1", port: int = 0) -> Iterator[Server]:
    """Serve until the block ends. Port 0 is any free one."""
    with running(create_app(services), host, port, _loops_of(services)) as server:
        yield server


@contextlib.contextmanager
def running(app: ASGIApp, host: str, port: int, loops: Sequence[_Loop] = ()) -> Iterator[Server]:
    """Run an application and its background loops, each in a thread, until the block ends."""
    work, ended = _Work(app), threading.Event()
    # Its access log and some of its warnings name the client.
    config = uvicorn.Config(
        work,
        http=LimitedConnection,
        backlog=_ACCEPTS_AT_ONCE,
        lifespan="off",
        access_log=False,
        log_config=None,
        log_level="error",
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    server = _Uvicorn(config)

    def run(listener: socket.socket) -> None:
        try:
            server.run([listener])
        finally:
            ended.set()

    with _listen(host, port) as listener:
        shown = f"[{host}]" if ":" in host else host
        url = f"http://{shown}:{listener.getsockname()[1]}"
        thread = _start(lambda: run(listener))
        try:
            work.start(app, loops)
            yield Server(url, ended, work)
        finally:
            server.should_exit = True
            work.stop()
            thread.join(_SHUTDOWN_SECONDS)


class _Uvicorn(uvicorn.Server):
    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        anyio.to_thread.current_default_thread_limiter().total_tokens = _THREADS
        await super().startup(sockets)
        # asyncio accepts a whole backlog before any connection can be counted, which could use up
        # every file descriptor. So it is given a short one, and the system's is set again here.
        for listener in sockets or ():
            listener.listen(_BACKLOG)


def _loops_of(services: Services) -> list[_Loop]:
    loops: list[_Loop] = []
    for served in services.deployments:
        if isinstance(served.chain, OfflineChain):
            continue
        loops.append(partial(served.index.follow, confirmations=services.confirmations))
        loops.append(partial(keep_scanning, served.chain))
        if served.relayer is not None:
            loops.append(served.relayer.run)
    return loops


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except OSError as error:
        raise VdpError(
            "port-in-use", f"Can't listen on {host}, port {port}: {error.strerror}."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _start(work: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    return thread
