"""Reads what a local chain's transactions cost, under its own gas rules or under another chain's."""

import contextlib
from collections.abc import Iterator
from typing import Any

from tools.local_chain import undoing
from vdp_chain.chain.rpc.node import Node
from vdp_chain.chain.sending.transactions import Receipt, find_receipt

#: Under Amsterdam's rules, it logs each transfer of ether (EIP-7708).
_SYSTEM_ADDRESS = "0x" + "f" * 39 + "e"


class Meter:
    """Reads gas from one node's receipts."""

    def __init__(self, node: Node) -> None:
        self._node = node

    def gas_of(self, transaction: str) -> int:
        """Give the gas that a mined transaction used."""
        return _receipt(self._node, transaction).gas_used

    def edit(self, method: str, *params: Any) -> None:
        """Change the state with no transaction."""
        self._node.request(method, *params)

    def undoing(self) -> contextlib.AbstractContextManager[None]:
        """Take back, after the block, whatever was sent within it."""
        return undoing(self._node)


class Replay(Meter):
    """Repeats everything on `copy`, from the first block, and gives the gas that it took there.

    The copy must take unsigned transactions, and mine them at once.
    """

    def __init__(self, node: Node, copy: Node) -> None:
        super().__init__(node)
        self._copy = copy
        self._last_block = 0
        #: By the original transaction's hash.
        self._gas: dict[str, int] = {}

    def gas_of(self, transaction: str) -> int:
        """Give the gas that the transaction used when it was repeated on the copy."""
        self._catch_up()
        return self._gas[transaction]

    def edit(self, method: str, *params: Any) -> None:
        """Change the state of both chains, at the same point in their histories."""
        self._catch_up()
        super().edit(method, *params)
        self._copy.request(method, *params)

    @contextlib.contextmanager
    def undoing(self) -> Iterator[None]:
        """Take back on both chains whatever was sent within the block."""
        self._catch_up()
        start = self._last_block
        with super().undoing(), undoing(self._copy):
            yield
        self._last_block = start

    def _catch_up(self) -> None:
        head = self._node.block().number
        for number in range(self._last_block + 1, head + 1):
            block = self._node.request("eth_getBlockByNumber", hex(number), True)
            for transaction in block["transactions"]:
                self._repeat(transaction)
        self._last_block = head

    def _repeat(self, transaction: dict[str, Any]) -> None:
        call = {key: transaction[key] for key in ("from", "to", "value")}
        sent = self._copy.request("eth_sendTransaction", call | {"data": transaction["input"]})
        original, copy = _receipt(self._node, transaction["hash"]), _receipt(self._copy, sent)
        if _effect(original) != _effect(copy):
            raise RuntimeError(f"transaction {original.transaction} went otherwise when repeated")
        self._gas[original.transaction] = copy.gas_used


def _receipt(node: Node, transaction: str) -> Receipt:
    if (receipt := find_receipt(node, transaction)) is None:
        raise RuntimeError(f"transaction {transaction} isn't mined")
    return receipt


def _effect(receipt: Receipt) -> object:
    events = [(log.address, log.topics) for log in receipt.logs if log.address != _SYSTEM_ADDRESS]
    return receipt.succeeded, receipt.contract, events
