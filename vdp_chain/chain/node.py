"""JSON-RPC to an Ethereum node. Its URL may hold an API key, so no error or log repeats it."""

import io
import logging
import re
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar
from urllib.parse import SplitResult, unquote, urlsplit

import requests
import urllib3.exceptions
from web3 import HTTPProvider
from web3.types import RPCEndpoint

from vdp_chain.errors import VdpError
from vdp_chain.text import printable

LOCAL_CHAIN_IDS = frozenset({1337, 31337})

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_TIMEOUT_SECONDS = 30
_LARGEST_REPLY_BYTES = 32 * 2**20
_REQUESTS_AT_ONCE = 4
# Providers allow batches of different sizes, or none.
_BATCH_SIZES = (100, 10, 1)
_HASH_LENGTH = 66
_RATE_LIMIT_WAITS = (0.25, 0.5, 1, 2, 4, 8, 16)
# Providers reuse one error code for rate limits and for oversized queries, so go by the words.
_RATE_LIMITED = re.compile(
    r"rate.?limit|too many requests|request (rate|count|limit)|(per |/)second|compute units"
    r"|throughput",
    re.IGNORECASE,
)
# A few providers put the key in the host's name.
_KEY_IN_HOST = re.compile(r"[0-9a-z]{24,}")

# These name the whole URL at the debug level, and urllib3 in some warnings too.
for _name in (
    "web3.providers.HTTPProvider",
    "web3._utils.http_session_manager.HTTPSessionManager",
    "urllib3.connection",
    "urllib3.connectionpool",
):
    logging.getLogger(_name).disabled = True


class NodeError(VdpError):
    """The node couldn't be reached, or didn't give what was asked."""


class NodeRefusedError(NodeError):
    """The node answered with an error, or took too long. A smaller request might succeed."""

    def __init__(self, code: str, message: str, reason: str, revert: bytes | None = None) -> None:
        super().__init__(code, message)
        self.reason = reason
        #: What the contract reverted with, if that was the cause.
        self.revert = revert


class _RateLimitedError(NodeError):
    def __init__(self, message: str, retry_after: int) -> None:
        super().__init__("node-rate-limit", message)
        self.retry_after = retry_after


class _OversizedReplyError(Exception):
    pass


@dataclass(frozen=True)
class Block:
    number: int
    hash: str
    timestamp: int
    base_fee: int | None


class Node:
    def __init__(self, url: str) -> None:
        try:
            parts = urlsplit(url)
            if parts.scheme not in {"http", "https"} or not parts.hostname:
                raise ValueError
            port = f":{parts.port}" if parts.port else ""
        except ValueError:
            raise VdpError(
                "invalid-rpc-url", "The node's URL must look like http://HOST:PORT or https://HOST."
            ) from None
        host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
        #: Safe to show.
        self.name = f"{parts.scheme}://{_KEY_IN_HOST.sub('…', host)}{port}"
        self._private = _private_parts(parts)
        self._provider = HTTPProvider(
            url,
            request_kwargs={"timeout": _TIMEOUT_SECONDS, "hooks": {"response": _read_bounded}},
            session=_session_for(url),
            exception_retry_configuration=None,
        )
        self._batch_size = _BATCH_SIZES[0]

    def request(self, method: str, *params: Any) -> Any:
        """The result, after waiting out a rate limit for half a minute or as the node asks."""
        for wait in _RATE_LIMIT_WAITS:
            try:
                return self._request_once(method, list(params))
            except _RateLimitedError as error:
                time.sleep(min(max(wait, error.retry_after), _RATE_LIMIT_WAITS[-1]))
        return self._request_once(method, list(params))

    def request_each(self, method: str, calls: Sequence[list[Any]]) -> list[Any]:
        """A result for each list of parameters. In batches, where the node takes them."""
        found: list[Any] = []
        size = self._batch_size
        while len(calls) - len(found) > 1 and size > 1:
            wanted = calls[len(found) : len(found) + size]
            if (batch := self._try_batch(method, wanted)) is None:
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

    def nonsense(self, method: str) -> NodeError:
        return NodeError(
            "node-error",
            f"What answers at {self.name} gave no proper reply to {method}. Check --rpc.",
        )

    def _parse_block(self, found: Any, which: int | str) -> Block:
        try:
            base_fee = found.get("baseFeePerGas")
            block = Block(
                number=int(found["number"], 16),
                # A pending block has none yet.
                hash=(found["hash"] or "").lower(),
                timestamp=int(found["timestamp"], 16),
                base_fee=None if base_fee is None else int(base_fee, 16),
            )
        except (AttributeError, KeyError, TypeError, ValueError):
            raise self.nonsense("eth_getBlockByNumber") from None
        if isinstance(which, int) and block.number != which:
            raise self.nonsense("eth_getBlockByNumber")
        return block

    def _try_batch(self, method: str, calls: Sequence[list[Any]]) -> list[Any] | None:
        """None on any failure. Asking singly then says what is wrong, if anything."""
        try:
            replies: Any = self._provider.make_batch_request(
                [(RPCEndpoint(method), each) for each in calls]
            )
            return [reply["result"] for reply, _ in zip(replies, calls, strict=True)]
        except Exception:
            return None

    def _request_once(self, method: str, params: list[Any]) -> Any:
        try:
            reply: Any = self._provider.make_request(RPCEndpoint(method), params)
        except requests.HTTPError as error:
            raise self._http_refusal(method, error.response) from None
        except (requests.ReadTimeout, urllib3.exceptions.ReadTimeoutError):
            raise self._refusal(method, "it timed out") from None
        except _OversizedReplyError:
            raise self._refusal(method, "the reply is too large to read") from None
        except (requests.RequestException, urllib3.exceptions.HTTPError):
            raise NodeError(
                "node-unreachable",
                f"Can't reach a node at {self.name}. Start one with `vdp devnet`, or set --rpc.",
            ) from None
        except (ValueError, RecursionError):
            raise self.nonsense(method) from None

        if isinstance(reply, dict) and isinstance(failure := reply.get("error"), dict):
            raise self._refusal(method, str(failure.get("message")), _revert_data(failure))
        if isinstance(reply, dict) and isinstance(reply.get("error"), str):
            raise self._refusal(method, reply["error"])
        if not isinstance(reply, dict) or "result" not in reply:
            raise self.nonsense(method)
        return reply["result"]

    def _http_refusal(self, method: str, response: Any) -> NodeError:
        reason = f"HTTP {response.status_code} {response.text}"
        if response.status_code != 429:
            return self._refusal(method, reason)
        stated = re.fullmatch(r"[0-9]{1,6}", response.headers.get("Retry-After", ""))
        return self._refusal(method, reason, retry_after=int(stated[0]) if stated else 0)

    def _refusal(
        self,
        method: str,
        reason: str,
        revert: bytes | None = None,
        *,
        retry_after: int | None = None,
    ) -> NodeError:
        for private in self._private:
            reason = re.sub(re.escape(private), "…", reason, flags=re.IGNORECASE)
        reason = printable(reason[:1000]).strip().rstrip(".")
        message = f"The node at {self.name} refused {method}: {reason[:300]}."
        if revert is None and (retry_after is not None or _RATE_LIMITED.search(reason)):
            return _RateLimitedError(f"{message} Wait, or use another node.", retry_after or 0)
        return NodeRefusedError("node-error", message, reason, revert)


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


def chain_moved() -> NodeError:
    return NodeError("chain-moved", "The chain was reorganised while it was being read. Try again.")


def _is_hash(which: int | str) -> bool:
    return isinstance(which, str) and len(which) == _HASH_LENGTH


def _private_parts(url: SplitResult) -> list[str]:
    """Whatever in a URL could be a key, longest first. A node's errors may quote it."""
    written = f"{url.username or ''}/{url.path}/{url.query}"
    parts = {part for part in re.split(r"[/&=]", f"{written}/{unquote(written)}") if len(part) >= 6}
    parts.update(_KEY_IN_HOST.findall(url.hostname or ""))
    if url.password:
        parts |= {url.password, unquote(url.password)}
    return sorted(parts, key=len, reverse=True)


def _session_for(url: str) -> requests.Session:
    """Reads the environment's proxies and certificates once: that is half the cost of a request."""
    session = requests.Session()
    settings = session.merge_environment_settings(url, {}, None, None, None)
    session.proxies, session.verify = dict(settings["proxies"]), settings["verify"]
    session.trust_env = False
    return session


def _read_bounded(response: requests.Response, **_: Any) -> None:
    """A node with no limits of its own would send a million logs in one reply."""
    body = response.raw.read(_LARGEST_REPLY_BYTES + 1, decode_content=True)
    if len(body) > _LARGEST_REPLY_BYTES:
        response.close()
        raise _OversizedReplyError
    response.raw.drain_conn()
    response.raw = io.BytesIO(body)


def _revert_data(failure: dict[str, Any]) -> bytes | None:
    data = failure.get("data")
    if isinstance(data, dict):
        data = data.get("data")
    if isinstance(data, str) and re.fullmatch(r"0x([0-9a-fA-F]{2})*", data):
        return bytes.fromhex(data[2:])
    return b"" if "revert" in str(failure.get("message")).lower() else None
