"""Whether an index's figures are live, as far as the process that follows the chain knows."""

import time
from typing import Literal, NamedTuple

from vdp_chain.text import moment

#: Some rollups make blocks only when they are used.
OLDEST_HEAD_SECONDS = 15 * 60
#: A node that hangs gives no error for minutes, so silence counts as a failure too.
_LONGEST_SILENCE_SECONDS = 15


class Notice(NamedTuple):
    """Why the figures aren't live."""

    code: Literal["catching-up", "stale"]
    #: The Unix time that they are from. None if nothing has been indexed.
    updated_at: int | None

    @property
    def message(self) -> str:
        """The notice in words, with the time of the figures if there are any."""
        cause = (
            "Catching up with the chain."
            if self.code == "catching-up"
            else "The server can't follow the chain just now."
        )
        if self.updated_at is None:
            return cause
        return f"{cause} The figures were last updated {moment(self.updated_at)}."

    def to_json(self) -> dict[str, str | int | None]:
        """Give the notice as the API shows it."""
        return {"code": self.code, "message": self.message, "updated_at": self.updated_at}


class _Step(NamedTuple):
    updated_at: int | None
    #: By the monotonic clock. None if it left the index short of the head.
    caught_up: float | None = None
    is_stalled: bool = False


class Freshness:
    """Tracks whether the index is live. One thread notes each step, and any may ask."""

    def __init__(self, *, is_local: bool) -> None:
        self._is_local = is_local
        self._last = _Step(None)

    def note_behind(self, block_time: int | None) -> None:
        """Note a step that left the index short of the head, at a block of this time."""
        self._last = _Step(block_time)

    def note_caught_up(self, head_time: int) -> None:
        """Note that the index reached the head. A public chain's old head counts as stalled."""
        now = int(time.time())
        # A local chain makes no blocks while idle.
        is_stalled = not self._is_local and now - head_time > OLDEST_HEAD_SECONDS
        self._last = _Step(head_time if is_stalled else now, time.monotonic(), is_stalled)

    def notice(self, *, is_failing: bool) -> Notice | None:
        """Say why the figures aren't live, or give None if they are."""
        updated_at, caught_up, is_stalled = self._last
        if is_failing or is_stalled:
            return Notice("stale", updated_at)
        if caught_up is None:
            return Notice("catching-up", updated_at)
        if time.monotonic() - caught_up > _LONGEST_SILENCE_SECONDS:
            return Notice("stale", updated_at)
        return None
