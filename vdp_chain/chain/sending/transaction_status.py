"""What became of the transactions signed with one nonce, going by the chain and by no error."""

import bisect
from enum import Enum, auto
from typing import NamedTuple

from vdp_chain.chain.rpc.errors import MissingHistoryError, NodeRefusedError
from vdp_chain.chain.rpc.node import Node
from vdp_chain.chain.sending.journal import Step
from vdp_chain.chain.sending.transactions import Receipt, is_known, mined_receipt

#: Nodes that prune keep the state of at least this many blocks.
_RECENT_BLOCKS = 64
_MOST_BLOCKS_SEARCHED = 1_000
#: A failure is believed only under this many blocks. If a reorg undid it after the call had been
#: sent again, both transactions could succeed.
_SAFE_DEPTH = 6
_MALFORMED = (AttributeError, KeyError, TypeError, ValueError)


class Fate(Enum):
    #: The chain hasn't decided, or not for long enough.
    WAITING = auto()
    #: The nonce is free, and the node has none of them. Another node may.
    UNSEEN = auto()
    #: Another transaction used the nonce, so none of them can ever be mined.
    DISPLACED = auto()
    #: The nonce was used long ago, and this node can't show a receipt or another transaction.
    UNTRACEABLE = auto()


class Sighting(NamedTuple):
    """One of them is in an old block, whose receipts this node has dropped."""

    transaction: str
    block: int


def fate_of(node: Node, sender: str, step: Step) -> Receipt | Sighting | Fate:
    if receipt := mined_receipt(node, step.hashes):
        return receipt if receipt.succeeded or _is_deep(node, receipt.block) else Fate.WAITING
    if node.nonce(sender) > step.nonce:
        return _fate_of_a_used_nonce(node, sender, step)
    if node.nonce(sender, "pending") > step.nonce or any(is_known(node, h) for h in step.hashes):
        return Fate.WAITING
    return Fate.UNSEEN


def _fate_of_a_used_nonce(node: Node, sender: str, step: Step) -> Sighting | Fate:
    """A node may be late with a receipt, or have dropped it. So only the sight of another
    transaction with the nonce shows that none of these was mined."""

    def is_used_by(block: int) -> bool:
        return node.nonce(sender, block) > step.nonce

    def first_use(blocks: range) -> range:
        place = bisect.bisect_left(blocks, True, key=is_used_by)
        return blocks[place : place + 1]

    head = node.block().number
    oldest_recent = max(0, head - _RECENT_BLOCKS)
    is_old = is_used_by(oldest_recent)
    try:
        suspects = first_use(range(oldest_recent + 1) if is_old else range(oldest_recent, head + 1))
    except NodeRefusedError:
        if not is_old:
            raise
        # Only an archive node knows an old nonce. A transaction is usually mined soon after signing.
        suspects = range(step.since, oldest_recent + 1)[:_MOST_BLOCKS_SEARCHED]

    for block in suspects:
        try:
            user = _transactions_in(node, block).get((sender.lower(), step.nonce))
        except MissingHistoryError:
            break
        if user:
            if user in step.hashes:
                return Sighting(user, block) if is_old else Fate.WAITING
            return Fate.DISPLACED if _is_deep(node, block) else Fate.WAITING
    return Fate.UNTRACEABLE if is_old else Fate.WAITING


def _is_deep(node: Node, block: int) -> bool:
    if node.is_local or node.block().number - block >= _SAFE_DEPTH:
        return True
    # Some rollups make blocks only when they are used.
    finalized = node.finalized()
    return finalized is not None and finalized.number >= block


def _transactions_in(node: Node, number: int) -> dict[tuple[str, int], str]:
    """Each hash, by its sender and nonce. A rollup's own transactions may have no nonce."""
    block = node.request("eth_getBlockByNumber", hex(number), True)
    if block is None:
        raise MissingHistoryError(node.name, f"block {number}")
    try:
        return {
            (each["from"].lower(), int(each.get("nonce") or "-1", 16)): each["hash"].lower()
            for each in block["transactions"]
        }
    except _MALFORMED:
        raise node.nonsense("eth_getBlockByNumber") from None
