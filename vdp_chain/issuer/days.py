"""What day it is for an issuer, which counts every expiry in the chain's days."""

import time

from vdp_chain.chain.rpc.node import Node
from vdp_chain.protocol.values import day_of

_LONGEST_RENEWAL_NOTICE_DAYS = 30
_CLOCK_SECONDS = 60


class Days:
    """Reads today from the chain's clock, with the care that each use of it needs."""

    def __init__(self, node: Node) -> None:
        self._node = node
        #: The chain's day, and when it was read.
        self._last: tuple[int, float] | None = None

    def for_signing(self) -> int:
        """Today as read within the last minute, so that the node isn't asked for every credential."""
        last = self._last
        return last[0] if last and time.monotonic() - last[1] < _CLOCK_SECONDS else self._today()

    def for_expiring(self) -> int:
        """Today, but on a public chain no later than this machine's date.

        What has expired is revoked for good, so a node whose clock runs ahead mustn't decide that.
        """
        today = self._today()
        return today if self._node.is_local else min(today, day_of(int(time.time())))

    def renew_by(self, valid_days: int) -> int:
        """A credential that expires before this day is due for renewal."""
        return self._today() + min(_LONGEST_RENEWAL_NOTICE_DAYS, valid_days // 4)

    def _today(self) -> int:
        self._last = day_of(self._node.now()), time.monotonic()
        return self._last[0]
