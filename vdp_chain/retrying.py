"""Trying again: a few times for one request, or for good for a server's background work."""

import logging
import threading
import time
from collections.abc import Callable, Iterable
from typing import TypeVar

from vdp_chain.errors import VdpError

_log = logging.getLogger(__name__)

_Result = TypeVar("_Result")


def retried(
    attempt: Callable[[], _Result],
    waits: Iterable[float],
    pause_for: Callable[[VdpError, float], float | None],
) -> _Result:
    """Try once, and once more after each of `waits`.

    `pause_for` gets an error and the next wait. It gives the seconds to pause, or None if trying
    again wouldn't help.
    """
    for wait in waits:
        try:
            return attempt()
        except VdpError as error:
            if (pause := pause_for(error, wait)) is None:
                raise
        time.sleep(pause)
    return attempt()


class Routine:
    """Work that goes on through any failure of the node or the database."""

    def __init__(self, name: str, idle_seconds: float, longest_pause: float) -> None:
        self._name = name
        self._idle_seconds = idle_seconds
        self._longest_pause = longest_pause
        #: Why the last step failed, or None.
        self.setback: VdpError | None = None

    def run(self, step: Callable[[], bool | None], stop: threading.Event) -> None:
        """Repeat a step until `stop` is set.

        One that returns true is followed by the next at once.
        """
        pause = 0.0
        while not stop.wait(pause):
            try:
                has_more = step()
            except VdpError as error:
                if self.setback is None or error.code != self.setback.code:
                    _log.warning("%s is held up: %s", self._name, error)
                self.setback = error
            except Exception:
                _log.exception("%s failed, and will be tried again.", self._name)
                self.setback = VdpError("internal-error", f"{self._name} failed. See the log.")
            else:
                if self.setback is not None:
                    _log.info("%s has caught up again.", self._name)
                self.setback, pause = None, 0 if has_more else self._idle_seconds
                continue
            pause = min(max(2 * pause, self._idle_seconds), self._longest_pause)
