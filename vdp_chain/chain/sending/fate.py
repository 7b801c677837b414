"""What became of the transactions signed with one nonce, going by the chain and by no error."""

from enum import Enum, auto

from vdp_chain.chain.rpc.node import Node
from vdp_chain.chain.sending.journal import Step
from vdp_chain.chain.transactions import Receipt, find_receipt, is_known, mined_receipt

#: Nodes that prune keep the state of at least this many blocks.
_RECENT_BLOCKS = 64
_MOST_EMPTY_BLOCKS = 1_000
_MALFORMED = (AttributeError, KeyError, TypeError, ValueError)


class Fate(Enum):
    #: The node has one of them, or something else with their nonce, and the chain hasn't decided.
    WAITING = auto()
    #: The nonce is free, and the node has none of them. Another node may.
    UNSEEN = auto()
    #: Another transaction used the nonce, so none of them can ever be mined.
    DISPLACED = auto()
    #: The nonce was used long ago, and this node can't say by what.
    UNTRACEABLE = auto()


def fate_of(node: Node, sender: str, step: Step) -> Receipt | Fate:
    if receipt := mined_receipt(node, step.hashes):
        return receipt
    if node.nonce(sender) > step.nonce:
        return _fate_of_a_used_nonce(node, sender, step)
    if node.nonce(sender, "pending") > step.nonce or any(is_known(node, h) for h in step.hashes):
        return Fate.WAITING
    return Fate.UNSEEN


def _fate_of_a_used_nonce(node: Node, sender: str, step: Step) -> Receipt | Fate:
    """A node can count a nonce before it has the receipt, so a missing receipt proves nothing."""
    head = node.block().number
    oldest = max(step.since, head - _RECENT_BLOCKS)
    for number in range(head, oldest - 1, -1):
        if user := _transactions_in(node, number).get((sender.lower(), step.nonce)):
            return Fate.WAITING if user in step.hashes else Fate.DISPLACED
    if oldest == step.since or node.nonce(sender, oldest) <= step.nonce:
        # The servers behind one URL disagree on the newest block.
        return Fate.WAITING
    if not _has_receipts_since(node, step.since, oldest):
        return Fate.UNTRACEABLE
    return mined_receipt(node, step.hashes) or Fate.DISPLACED


def _has_receipts_since(node: Node, first: int, last: int) -> bool:
    """Nodes drop their oldest receipts first, so the first transaction from then on tells."""
    for number in range(first, min(last, first + _MOST_EMPTY_BLOCKS) + 1):
        for transaction in _transactions_in(node, number).values():
            return find_receipt(node, transaction) is not None
    return False


def _transactions_in(node: Node, number: int) -> dict[tuple[str, int], str]:
    """Each hash, by its sender and nonce. A rollup's own transactions may have no nonce."""
    block = node.request("eth_getBlockByNumber", hex(number), True)
    try:
        return {
            (each["from"].lower(), int(each.get("nonce") or "-1", 16)): each["hash"].lower()
            for each in block["transactions"]
        }
    except _MALFORMED:
        raise node.nonsense("eth_getBlockByNumber") from None
