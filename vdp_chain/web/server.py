"""Runs the application on uvicorn, with the loops that follow the chain beside it."""

import contextlib
import socket
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import uvicorn
from fastapi import FastAPI

from vdp_chain.errors import VdpError
from vdp_chain.web.app import create_app
from vdp_chain.web.services import Services

_SHUTDOWN_SECONDS = 5

#: Works until the event is set.
_Loop = Callable[[threading.Event], None]


@dataclass(frozen=True)
class Server:
    url: str
    _ended: threading.Event

    def wait(self) -> None:
        """Return when the server stops."""
        # Not by joining its thread: after an interrupted join, Python can take a running thread
        # for ended, and the socket would be closed under the requests in progress.
        while not self._ended.wait(1):
            pass


@contextlib.contextmanager
def serving(services: Services, host: str = "127.0.0.1", port: int = 0) -> Iterator[Server]:
    """Serve until the block ends. Port 0 is any free one."""
    loops: list[_Loop] = []
    for served in services.deployments:
        loops.append(partial(served.index.follow, confirmations=services.confirmations))
        if served.relayer is not None:
            loops.append(served.relayer.run)
    with running(create_app(services), host, port, loops) as server:
        yield server


@contextlib.contextmanager
def running(app: FastAPI, host: str, port: int, loops: Sequence[_Loop] = ()) -> Iterator[Server]:
    # Its access log and some of its warnings name the client.
    config = uvicorn.Config(
        app,
        access_log=False,
        log_config=None,
        log_level="error",
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    server, stop, ended = uvicorn.Server(config), threading.Event(), threading.Event()

    def run(listener: socket.socket) -> None:
        try:
            server.run([listener])
        finally:
            ended.set()

    with _listen(host, port) as listener:
        shown = f"[{host}]" if ":" in host else host
        url = f"http://{shown}:{listener.getsockname()[1]}"
        threads = [_start(lambda: run(listener))]
        threads += [_start(partial(loop, stop)) for loop in loops]
        try:
            yield Server(url, ended)
        finally:
            server.should_exit = True
            stop.set()
            # All that they do is safe to kill, so one that is stuck on a node isn't waited for.
            for thread in threads:
                thread.join(_SHUTDOWN_SECONDS)


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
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
