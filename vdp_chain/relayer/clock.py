"""The clock by which a relayer measures waits. Setting the system's clock doesn't move it."""

import threading
import time


class _SteadyClock:
    """A monotonic clock that starts at the system's time, so that its times can be stored."""

    def __init__(self) -> None:
        self._offset = time.time() - time.monotonic()
        self._adjusting = threading.Lock()

    def now(self) -> float:
        return time.monotonic() + self._offset

    def since(self, stored: float) -> float:
        """Give the seconds since a time that `now` gave, in this process or another.

        It can lie in the future, if it is from another instance or from before the system's clock
        was put back. This clock then jumps forward to it, so that no wait is prolonged.
        """
        with self._adjusting:
            self._offset = max(self._offset, stored - time.monotonic())
        return max(0, self.now() - stored)


CLOCK = _SteadyClock()
