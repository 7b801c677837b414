"""What became of the transactions signed with one nonce, going by the chain and by no error.

Commands and the relayer both ask here. The relayer acts on `status_of`, since it undoes what a
reorg takes back. A command can't, so it waits for `confirmed_status_of`.
"""

import bisect
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from vdp_chain.chain.rpc.errors import MissingHistoryError, NodeRefusedError
from vdp_chain.chain.rpc.node import Node
from vdp_chain.chain.sending.transactions import Receipt, find_receipt, is_known

#: Nodes that prune keep the state of at least this many blocks.
_RECENT_BLOCKS = 64
_MOST_BLOCKS_SEARCHED = 1_000
#: A failure is believed only under this many blocks. If a reorg undid it after the call had been
#: sent again, both transactions could succeed.
_SAFE_DEPTH = 6


class Attempts(NamedTuple):
    """The transactions that one account signed with one nonce. At most one can be mined."""

    sender: str
    nonce: int
    #: The newest is first.
    hashes: Sequence[str]


class Status(Enum):
    """Where some attempts stand, while there is no receipt to act on."""

    #: The nonce is free, and the node has none of them. Another node may.
    UNSEEN = auto()
    #: The node holds the newest, and hasn't mined it.
    PENDING = auto()
    #: The node lacks the newest, but holds another transaction with the nonce.
    OTHER_PENDING = auto()
    #: The nonce is used, but it isn't certain yet by what, or with what outcome.
    CONFIRMING = auto()
    #: Another transaction used the nonce, so none of them can ever be mined.
    DISPLACED = auto()
    #: The nonce was used long ago, and this node can't show a receipt or another transaction.
    UNTRACEABLE = auto()


class MinedWithoutReceipt(NamedTuple):
    """An attempt that is in an old block, whose receipts this node has dropped."""

    transaction: str
    block: int


def status_of(node: Node, attempts: Attempts) -> Receipt | Status:
    """Give the receipt of the attempt that is in the chain just now, or else where they stand."""
    # The nonce is read before the receipts. Otherwise, if an attempt were mined between the two
    # reads, its nonce would seem to have been taken by another transaction.
    is_used = node.nonce(attempts.sender) > attempts.nonce
    for transaction in attempts.hashes:
        receipt = find_receipt(node, transaction)
        # A node may still give a receipt that was reorged away.
        if receipt is not None and node.is_canonical(receipt.block, receipt.block_hash):
            return receipt
    if is_used:
        return Status.CONFIRMING
    newest, *earlier = attempts.hashes
    if is_known(node, newest):
        return Status.PENDING
    return Status.OTHER_PENDING if any(is_known(node, each) for each in earlier) else Status.UNSEEN


def confirmed_status_of(
    node: Node, attempts: Attempts, since: int
) -> Receipt | MinedWithoutReceipt | Status:
    """Like `status_of`, but it reports a failure or a displacement only once that is safe to act on.

    `since` is the newest block when the first attempt was signed.
    """
    status = status_of(node, attempts)
    if isinstance(status, Receipt):
        return status if status.succeeded or _is_deep(node, status.block) else Status.CONFIRMING
    if status is Status.CONFIRMING:
        return _trace_nonce(node, attempts, since)
    if status is Status.UNSEEN and node.nonce(attempts.sender, "pending") > attempts.nonce:
        return Status.OTHER_PENDING
    return status


def is_displaced(node: Node, attempts: Attempts) -> bool:
    """Whether the node can show that another transaction has used the nonce for good."""
    try:
        return _trace_nonce(node, attempts, since=None) is Status.DISPLACED
    except NodeRefusedError:
        return False


def _trace_nonce(node: Node, attempts: Attempts, since: int | None) -> MinedWithoutReceipt | Status:
    """Find the transaction that used the nonce.

    A node may be late with a receipt, or have dropped it. So only the sight of another transaction
    with the nonce shows that none of the attempts was mined.
    """
    sender, nonce, hashes = attempts

    def is_used_by(block: int) -> bool:
        return node.nonce(sender, block) > nonce

    def first_use(blocks: range) -> range:
        place = bisect.bisect_left(blocks, True, key=is_used_by)
        return blocks[place : place + 1]

    head = node.block().number
    oldest_recent = max(0, head - _RECENT_BLOCKS)
    is_old = is_used_by(oldest_recent)
    try:
        suspects = first_use(range(oldest_recent + 1) if is_old else range(oldest_recent, head + 1))
    except NodeRefusedError:
        if not is_old or since is None:
            raise
        # Only an archive node knows an old nonce. A transaction is usually mined soon after signing.
        suspects = range(since, oldest_recent + 1)[:_MOST_BLOCKS_SEARCHED]

    for block in suspects:
        try:
            user = _transactions_in(node, block).get((sender.lower(), nonce))
        except MissingHistoryError:
            break
        if user:
            if user in hashes:
                return MinedWithoutReceipt(user, block) if is_old else Status.CONFIRMING
            return Status.DISPLACED if _is_deep(node, block) else Status.CONFIRMING
    return Status.UNTRACEABLE if is_old else Status.CONFIRMING


def _is_deep(node: Node, block: int) -> bool:
    if node.is_local or node.block().number - block >= _SAFE_DEPTH:
        return True
    # Some rollups make blocks only when they are used.
    finalized = node.finalized()
    return finalized is not None and finalized.number >= block


def _transactions_in(node: Node, number: int) -> dict[tuple[str, int], str]:
    """Give each hash in a block, by its sender and nonce. A rollup's own transactions may have no nonce."""
    block = node.request("eth_getBlockByNumber", hex(number), True)
    if block is None:
        raise MissingHistoryError(node.name, f"block {number}")
    with node.parsing("eth_getBlockByNumber"):
        return {
            (each["from"].lower(), int(each.get("nonce") or "-1", 16)): each["hash"].lower()
            for each in block["transactions"]
        }
