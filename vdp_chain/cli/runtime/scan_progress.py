"""Says how a long pass over the node's logs is going."""

import time

from vdp_chain.cli.runtime.terminal import Terminal

_QUIET_SECONDS = 3.0


class ScanNotes:
    """Reports a scan in a line every few seconds, which suits a log too. A short one gets none."""

    def __init__(self, terminal: Terminal) -> None:
        self._terminal = terminal
        self._since: float | None = None
        self._last = 0.0
        self._has_advised = False

    def __call__(self, done: int, total: int) -> None:
        """Take the scan's progress in blocks, and print it if a line is due."""
        now, before = time.monotonic(), self._last
        self._last = now
        if self._since is None or done >= total or now - before > 10 * _QUIET_SECONDS:
            self._since = now
        if now - self._since < _QUIET_SECONDS:
            return
        self._since = now
        if not self._has_advised:
            self._has_advised = True
            self._terminal.note(
                "Reading the chain's history from the node. It is kept, so you can stop and carry "
                "on later. With --server URL it is much quicker."
            )
        self._terminal.note(f"Read {done:,} of at most {total:,} blocks.")
