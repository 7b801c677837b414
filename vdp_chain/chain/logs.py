"""Reads event logs in whatever ranges a provider allows.

A node's logs may be out of order, repeated, incomplete or from a block that was reorged away. This
mends the first two. Every caller must check the rest against the contracts' own state.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from vdp_chain.chain.node import Node, NodeError, NodeRefusedError

#: For each position, the topic wanted, or any of several.
Topics = Sequence[str | Sequence[str]]

_FIRST_SPAN = 2_000
_COMFORTABLE_LOGS = 5_000
_REQUESTS_BEFORE_TRYING_WIDER = 16
_STATED_RANGE = re.compile(
    r"(?:limit of|up to a|limited to a|max(?:imum)?(?: block)? range:?(?: is)?) ([\d,]+)(k?)",
    re.IGNORECASE,
)


class Log(NamedTuple):
    block: int
    position: int
    block_hash: str
    address: str
    topics: list[str]
    data: bytes
    transaction: str


class LogPage(NamedTuple):
    last_block: int
    logs: list[Log]


class LogReader:
    """Remembers how wide a range its node has put up with."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._span = _FIRST_SPAN
        self._hold = 0

    def read(
        self, addresses: Sequence[str], topics: Topics, first: int, last: int
    ) -> Iterator[Log]:
        while first <= last:
            page = self.page(addresses, topics, first, last)
            yield from page.logs
            first = page.last_block + 1

    def page(self, addresses: Sequence[str], topics: Topics, first: int, last: int) -> LogPage:
        """The logs from `first` up to as near `last` as one request reaches, in order."""
        while True:
            end = min(last, first + self._span - 1)
            query = {
                "address": addresses,
                "topics": topics,
                "fromBlock": hex(first),
                "toBlock": hex(end),
            }
            try:
                entries = self._node.request("eth_getLogs", query)
            except NodeRefusedError as refusal:
                # Providers word "too large" in too many ways to list. Each retry is smaller, so
                # any other failure also ends, at a single block.
                if end == first:
                    raise
                self._narrow(end - first + 1, refusal.reason)
                continue
            logs = self._parse(entries, addresses, first, end)
            self._adapt(end - first + 1, len(logs))
            return LogPage(end, logs)

    def _narrow(self, refused: int, reason: str) -> None:
        match = _STATED_RANGE.search(reason)
        digits = match[1].replace(",", "") if match else ""
        stated = int(digits) * (1000 if match and match[2] else 1) if digits else 0
        self._span = stated if 0 < stated < refused else refused // 2
        self._hold = _REQUESTS_BEFORE_TRYING_WIDER

    def _adapt(self, span: int, found: int) -> None:
        if found > _COMFORTABLE_LOGS:
            self._span = max(1, span * _COMFORTABLE_LOGS // found)
        elif self._hold:
            self._hold -= 1
        elif span == self._span and found < _COMFORTABLE_LOGS // 2:
            self._span *= 2

    def _parse(self, entries: Any, addresses: Sequence[str], first: int, last: int) -> list[Log]:
        wanted = {address.lower() for address in addresses}
        try:
            logs = [parse_log(entry) for entry in entries if not entry.get("removed")]
        except (AttributeError, KeyError, TypeError, ValueError):
            raise self._node.nonsense("eth_getLogs") from None
        distinct = {
            (log.block, log.position, log.block_hash): log
            for log in logs
            if first <= log.block <= last and log.address in wanted and log.topics
        }
        return [distinct[place] for place in sorted(distinct)]


def parse_log(entry: Any) -> Log:
    return Log(
        int(entry["blockNumber"], 16),
        int(entry["logIndex"], 16),
        entry["blockHash"],
        entry["address"].lower(),
        entry["topics"],
        bytes.fromhex(entry["data"][2:]),
        entry["transactionHash"],
    )


def number_topic(number: int) -> str:
    return f"0x{number:064x}"


def incomplete_logs(node: Node, what: str) -> NodeError:
    return NodeError(
        "incomplete-logs",
        f"The node at {node.name} didn't return {what}, though the contract records it. "
        "Try again, or use another node.",
    )
