"""An Ethereum node: requests, one at a time or in batches, and its blocks."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from vdp_chain.chain.rpc.errors import NodeError, NodeRefusedError, RateLimitedError
from vdp_chain.chain.rpc.transport import Transport
from vdp_chain.errors import VdpError
from vdp_chain.retrying import retried

LOCAL_CHAIN_IDS = frozenset({1337, 31337})

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_REQUESTS_AT_ONCE = 4
# Providers allow batches of different sizes, or none.
_BATCH_SIZES = (100, 10, 1)
_HASH_LENGTH = 66
_RATE_LIMIT_WAITS = (0.25, 0.5, 1, 2, 4, 8, 16)


@dataclass(frozen=True)
class Block:
    """A pending block has an empty hash, and on some nodes the number -1."""

    number: int
    hash: str
    timestamp: int
    base_fee: int | None


class Node:
    def __init__(self, url: str | Transport) -> None:
        self._transport = url if isinstance(url, Transport) else Transport.over_http(url)
        #: Safe to show: the rest of the URL may hold an API key.
        self.name = self._transport.name
        self._batch_size = _BATCH_SIZES[0]

    def request(self, method: str, *params: Any) -> Any:
        """The result, after waiting out a rate limit for half a minute or as the node asks."""
        return retried(
            lambda: self._transport.request(method, list(params)),
            _RATE_LIMIT_WAITS,
            _pause_for_a_rate_limit,
        )

    def request_each(self, method: str, calls: Sequence[list[Any]]) -> list[Any]:
        """A result for each list of parameters. In batches, where the node takes them."""
        found: list[Any] = []
        size = self._batch_size
        while len(calls) - len(found) > 1 and size > 1:
            wanted = calls[len(found) : len(found) + size]
            if (batch := self._transport.try_batch(method, wanted)) is None:
                size = max(each for each in _BATCH_SIZES if each < len(wanted))
            found += batch or ()
        found += ask_each(lambda params: self.request(method, *params), calls[len(found) :])
        # Only now is it known that the batches were at fault, and not the node.
        self._batch_size = min(self._batch_size, size)
        return found

    def number(self, method: str, *params: Any) -> int:
        result = self.request(method, *params)
        try:
            return int(result, 16)
        except (TypeError, ValueError):
            raise self.nonsense(method) from None

    def data(self, method: str, *params: Any) -> bytes:
        return self.as_data(method, self.request(method, *params))

    def as_data(self, method: str, result: Any) -> bytes:
        try:
            return bytes.fromhex(result[2:])
        except (TypeError, ValueError, KeyError):
            raise self.nonsense(method) from None

    @cached_property
    def chain_id(self) -> int:
        return self.number("eth_chainId")

    @property
    def is_local(self) -> bool:
        return self.chain_id in LOCAL_CHAIN_IDS

    def find_block(self, which: int | str) -> Block | None:
        """By number, hash or tag. A block found by its hash may be one that was reorged away."""
        if _is_hash(which):
            found = self.request("eth_getBlockByHash", which, False)
        else:
            found = self.request("eth_getBlockByNumber", block_parameter(which), False)
        if found is None:
            return None
        return self._parse_block(found, which)

    def block(self, which: int | str = "latest") -> Block:
        found = self.find_block(which)
        if found is None:
            raise NodeError(
                "node-behind", f"The node at {self.name} has no block {which}. Try again."
            )
        return found

    def blocks(self, numbers: Sequence[int | str]) -> list[Block]:
        """By number or tag."""
        calls = [[block_parameter(each), False] for each in numbers]
        found = self.request_each("eth_getBlockByNumber", calls)
        return [
            self.block(number) if block is None else self._parse_block(block, number)
            for number, block in zip(numbers, found, strict=True)
        ]

    def finalized(self) -> Block | None:
        """None if the node can't say."""
        try:
            return self.find_block("finalized")
        except NodeRefusedError:
            return None

    def is_canonical(self, number: int, block_hash: str) -> bool:
        block = self.find_block(number)
        return block is not None and block.hash == block_hash

    def now(self) -> int:
        """The chain's time. A local chain makes no blocks while idle, so its head's time is old."""
        return self.block("pending" if self.is_local else "latest").timestamp

    def balance(self, address: str, block: int | str = "latest") -> int:
        return self.number("eth_getBalance", address, block_parameter(block))

    def code(self, address: str) -> bytes:
        return self.data("eth_getCode", address, "latest")

    def nonce(self, address: str, block: int | str = "latest") -> int:
        """How many transactions the account has sent, which is also its next one's nonce."""
        return self.number("eth_getTransactionCount", address, block_parameter(block))

    def nonsense(self, method: str) -> NodeError:
        return self._transport.nonsense(method)

    def _parse_block(self, found: Any, which: int | str) -> Block:
        try:
            base_fee = found.get("baseFeePerGas")
            is_unnumbered = which == "pending" and found.get("number") is None
            block = Block(
                number=-1 if is_unnumbered else int(found["number"], 16),
                hash=(found.get("hash") or "").lower(),
                timestamp=int(found["timestamp"], 16),
                base_fee=None if base_fee is None else int(base_fee, 16),
            )
        except (AttributeError, KeyError, TypeError, ValueError):
            raise self.nonsense("eth_getBlockByNumber") from None
        if isinstance(which, int) and block.number != which:
            raise self.nonsense("eth_getBlockByNumber")
        return block


def block_parameter(which: int | str) -> str | dict[str, str]:
    """A hash pins a call to one fork (EIP-1898), whichever server behind the URL answers it."""
    if isinstance(which, int):
        return hex(which)
    return {"blockHash": which} if _is_hash(which) else which


def ask_each(ask: Callable[[_Item], _Result], items: Sequence[_Item]) -> list[_Result]:
    """Several requests at a time where there are many, since most of each is spent waiting."""
    if len(items) < 4 * _REQUESTS_AT_ONCE:
        return list(map(ask, items))
    with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
        return list(pool.map(ask, items))


def _is_hash(which: int | str) -> bool:
    return isinstance(which, str) and len(which) == _HASH_LENGTH


def _pause_for_a_rate_limit(error: VdpError, wait: float) -> float | None:
    if not isinstance(error, RateLimitedError):
        return None
    return min(max(wait, error.retry_after), _RATE_LIMIT_WAITS[-1])
