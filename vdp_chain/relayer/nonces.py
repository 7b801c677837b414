"""Which of the relayer's nonces are in use, and which is next."""

import threading

from vdp_chain.chain.rpc.node import Node
from vdp_chain.relayer.clock import CLOCK
from vdp_chain.relayer.journal import Journal

_MOST_IN_FLIGHT = 4


class Nonces:
    """The nonces of one account. Relayers that pay from the same account share one of these."""

    def __init__(self, node: Node, address: str) -> None:
        self._node = node
        self._address = address
        self.journals: list[Journal] = []
        #: Held from choosing a nonce until it is written down.
        self.turn = threading.Lock()

    def next_free(self) -> int | None:
        """Give the next unused nonce, or None while too many transactions wait to be mined."""
        held, nonce = self._held(), self._node.nonce(self._address, "pending")
        while nonce in held:
            nonce += 1
        return None if len(held) >= _MOST_IN_FLIGHT and nonce > max(held) else nonce

    def gap(self, patience: float) -> int | None:
        """Find a free nonce below a held one. Nothing above it can be mined until it is used."""
        held = self._held()
        if not held or (nonce := self._node.nonce(self._address)) in held or nonce > max(held):
            return None
        # A higher pending count can mean that another program's transaction has this nonce, or that
        # the node counts ours beyond the gap. So then the gap is filled only after `patience`.
        is_free = self._node.nonce(self._address, "pending") == nonce
        return nonce if is_free or CLOCK.since(min(held.values())) > patience else None

    def _held(self) -> dict[int, float]:
        """Each nonce of this account that awaits mining, and when it was first signed for."""
        return {
            batch.nonce: batch.attempts[0].signed_at
            for journal in self.journals
            for batch in journal.unmined()
            if batch.sender == self._address
        }
