"""The log of a command that runs until it is interrupted."""

import logging
import threading
import time
from typing import Annotated, Literal

import typer

_QUIET_SECONDS = 60


LogLevel = Annotated[
    Literal["debug", "info", "warning", "error"],
    typer.Option(
        envvar="VDP_LOG_LEVEL", case_sensitive=False, help="The least that goes into the log."
    ),
]


def start_logging(level: str) -> None:
    """Send the log to standard error, from this level up."""
    handler = logging.StreamHandler()
    handler.addFilter(WithoutRepeats())
    handler.setLevel(level.upper())
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", handlers=[handler])
    # The libraries stay at warnings: below that they log URLs, which may hold an API key.
    logging.getLogger("vdp_chain").setLevel(level.upper())


class WithoutRepeats(logging.Filter):
    """Lets the same warning or error through once a minute, since clients can cause any number."""

    def __init__(self) -> None:
        super().__init__()
        self._lock = threading.Lock()
        self._seen: set[tuple[str, object]] = set()
        self._forget_at = 0.0

    def filter(self, record: logging.LogRecord) -> bool:
        """Pass a record, unless it is a warning or an error that was seen this minute."""
        if record.levelno < logging.WARNING:
            return True
        key = record.getMessage(), record.exc_info and record.exc_info[0]
        with self._lock:
            if time.monotonic() >= self._forget_at:
                self._seen, self._forget_at = set(), time.monotonic() + _QUIET_SECONDS
            is_new = key not in self._seen
            self._seen.add(key)
        return is_new
