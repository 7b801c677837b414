"""Reads event logs in whatever ranges a provider allows.

A node's logs may be out of order, repeated, not the ones asked for, from a block that was reorged
away, or incomplete. This mends all but the last, which every caller must check against the
contracts' own counters.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from vdp_chain.chain.rpc.errors import NodeError, NodeRefusedError
from vdp_chain.chain.rpc.log_ranges import RangeSizer
from vdp_chain.chain.rpc.node import MALFORMED, Node
from vdp_chain.chain.rpc.provider_errors import means_too_many_logs

#: For each position, the topic wanted, or any of several.
Topics = Sequence[str | Sequence[str]]


class Log(NamedTuple):
    """One event log, and where the chain has it. Its hex fields are in lower case."""

    block: int
    position: int
    block_hash: str
    address: str
    topics: list[str]
    data: bytes
    transaction: str


class LogPage(NamedTuple):
    """The logs that one request gave, and the last block that it covered."""

    last_block: int
    logs: list[Log]
    #: The time of each block that has any of the logs.
    times: dict[int, int]


class LogReader:
    """Reads a node's logs in pages of the size that its provider allows."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self.ranges = RangeSizer()

    def read(
        self, addresses: Sequence[str], topics: Topics, first: int, last: int
    ) -> Iterator[Log]:
        """Yield the canonical logs of blocks `first` to `last`, in order."""
        while first <= last:
            page = self.page(addresses, topics, first, last)
            yield from page.logs
            first = page.last_block + 1

    def page(self, addresses: Sequence[str], topics: Topics, first: int, last: int) -> LogPage:
        """The canonical logs from `first` up to as near `last` as one request reaches, in order."""
        end, entries = self._fetch({"address": addresses, "topics": topics}, first, last)
        with self._node.parsing("eth_getLogs"):
            parsed = [parse_log(entry) for entry in entries if not entry.get("removed")]
            logs = [
                log for log in _matching(parsed, addresses, topics) if first <= log.block <= end
            ]
        numbers = sorted({log.block for log in logs})
        blocks = {block.number: block for block in self._node.blocks(numbers)}
        distinct = {log[:2]: log for log in logs if log.block_hash == blocks[log.block].hash}
        return LogPage(
            last_block=end,
            logs=[distinct[place] for place in sorted(distinct)],
            times={number: block.timestamp for number, block in blocks.items()},
        )

    def _fetch(self, wanted: dict[str, Any], first: int, last: int) -> tuple[int, list[Any]]:
        """Request logs from `first` on, asking for fewer blocks after each refusal."""
        span = last - first + 1
        while True:
            span = min(span, self.ranges.span)
            end = first + span - 1
            try:
                entries = self._node.request(
                    "eth_getLogs", wanted | {"fromBlock": hex(first), "toBlock": hex(end)}
                )
            except NodeRefusedError as refusal:
                if span == 1:
                    return end, self._instead_of_logs(first, refusal)
                self.ranges.refused(span, refusal.reason)
            else:
                if not isinstance(entries, list):
                    raise self._node.nonsense("eth_getLogs")
                if not self.ranges.may_be_cut_short(len(entries)):
                    self.ranges.served(span, len(entries))
                    return end, entries
                if span == 1:
                    return end, self._from_receipts(first) or entries
                self.ranges.refused(span, "")
            span -= 1

    def _instead_of_logs(self, block: int, refusal: NodeRefusedError) -> list[Any]:
        # Any other refusal would come for every block, and have the whole chain read by receipts.
        entries = self._from_receipts(block) if means_too_many_logs(refusal.reason) else None
        if entries is None:
            raise refusal
        return entries

    def _from_receipts(self, block: int) -> list[Any] | None:
        """Take a block's logs from its receipts, for when they are more than a provider will give."""
        try:
            receipts = self._node.request("eth_getBlockReceipts", hex(block))
            return [entry for receipt in receipts for entry in receipt["logs"]]
        except (NodeRefusedError, *MALFORMED):
            return None


def parse_log(entry: Any) -> Log:
    """Read a log from JSON-RPC. An entry of the wrong shape raises one of `MALFORMED`."""
    return Log(
        int(entry["blockNumber"], 16),
        int(entry["logIndex"], 16),
        entry["blockHash"].lower(),
        entry["address"].lower(),
        [topic.lower() for topic in entry["topics"]],
        bytes.fromhex(entry["data"][2:]),
        "0x" + bytes.fromhex(entry["transactionHash"][2:]).hex(),
    )


def _matching(logs: list[Log], addresses: Sequence[str], topics: Topics) -> list[Log]:
    emitters = {address.lower() for address in addresses}
    logs = [log for log in logs if log.address in emitters and len(log.topics) >= len(topics)]
    for place, wanted in enumerate(topics):
        allowed = {wanted} if isinstance(wanted, str) else set(wanted)
        logs = [log for log in logs if log.topics[place] in allowed]
    return logs


def number_topic(number: int) -> str:
    """Spell a number as an indexed argument's topic."""
    return f"0x{number:064x}"


def incomplete_logs(node: Node, what: str) -> NodeError:
    """Make the error for a node whose logs lack something that the contract records."""
    return NodeError(
        "incomplete-logs",
        f"The node at {node.name} didn't return {what}, though the contract records it. "
        "Try again. If that fails too, this node lacks the history; use another.",
    )
