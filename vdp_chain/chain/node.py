"""JSON-RPC to an Ethereum node. Its URL may hold an API key, so no error or log repeats it."""

import logging
import re
import time
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import unquote, urlsplit

import requests
from web3 import HTTPProvider
from web3.types import RPCEndpoint

from vdp_chain.errors import VdpError
from vdp_chain.text import printable

LOCAL_CHAIN_IDS = frozenset({1337, 31337})

_TIMEOUT_SECONDS = 30
_RATE_LIMIT_WAITS = (0.25, 0.5, 1, 2, 4, 8, 16)
# Providers reuse one error code for rate limits and for oversized queries, so go by the words.
_RATE_LIMITED = re.compile(
    r"rate.?limit|too many requests|request rate|request count|per second|compute units|throughput",
    re.IGNORECASE,
)

# These name the whole URL at the debug level, and urllib3 in some warnings too.
for _name in (
    "web3.providers.HTTPProvider",
    "web3._utils.http_session_manager.HTTPSessionManager",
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
        #: Safe to show.
        self.name = f"{parts.scheme}://{parts.hostname}{port}"
        private = f"{parts.username or ''}/{parts.password or ''}/{parts.path}/{parts.query}"
        self._private = {
            p for p in re.split(r"[/&=]", f"{private}/{unquote(private)}") if len(p) >= 6
        }
        self._provider = HTTPProvider(
            url, request_kwargs={"timeout": _TIMEOUT_SECONDS}, exception_retry_configuration=None
        )

    def request(self, method: str, *params: Any) -> Any:
        """The result, after waiting out a rate limit for up to half a minute."""
        for wait in _RATE_LIMIT_WAITS:
            try:
                return self._request_once(method, list(params))
            except NodeError as error:
                if error.code != "node-rate-limit":
                    raise
            time.sleep(wait)
        return self._request_once(method, list(params))

    def number(self, method: str, *params: Any) -> int:
        result = self.request(method, *params)
        try:
            return int(result, 16)
        except (TypeError, ValueError):
            raise self.nonsense(method) from None

    def data(self, method: str, *params: Any) -> bytes:
        result = self.request(method, *params)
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
        found = self.request("eth_getBlockByNumber", block_parameter(which), False)
        if found is None:
            return None
        try:
            base_fee = found.get("baseFeePerGas")
            return Block(
                number=int(found["number"], 16),
                hash=found["hash"],
                timestamp=int(found["timestamp"], 16),
                base_fee=None if base_fee is None else int(base_fee, 16),
            )
        except (AttributeError, KeyError, TypeError, ValueError):
            raise self.nonsense("eth_getBlockByNumber") from None

    def block(self, which: int | str = "latest") -> Block:
        found = self.find_block(which)
        if found is None:
            raise NodeError(
                "node-behind", f"The node at {self.name} has no block {which}. Try again."
            )
        return found

    def now(self) -> int:
        """The chain's time. A local chain makes no blocks while idle, so its head's time is old."""
        return self.block("pending" if self.is_local else "latest").timestamp

    def balance(self, address: str) -> int:
        return self.number("eth_getBalance", address, "latest")

    def code(self, address: str) -> bytes:
        return self.data("eth_getCode", address, "latest")

    def nonsense(self, method: str) -> NodeError:
        return NodeError(
            "node-error",
            f"What answers at {self.name} gave no proper reply to {method}. Check --rpc.",
        )

    def _request_once(self, method: str, params: list[Any]) -> Any:
        try:
            reply: Any = self._provider.make_request(RPCEndpoint(method), params)
        except requests.HTTPError as error:
            status, body = error.response.status_code, error.response.text
            raise self._refusal(
                method, f"HTTP {status} {body}", rate_limited=status == 429
            ) from None
        except requests.ReadTimeout:
            raise self._refusal(method, "it timed out") from None
        except requests.RequestException:
            raise NodeError(
                "node-unreachable",
                f"Can't reach a node at {self.name}. Start one with `vdp devnet`, or set --rpc.",
            ) from None
        except (ValueError, RecursionError):
            raise self.nonsense(method) from None

        if isinstance(reply, dict) and isinstance(failure := reply.get("error"), dict):
            raise self._refusal(method, str(failure.get("message")), _revert_data(failure))
        if not isinstance(reply, dict) or "result" not in reply:
            raise self.nonsense(method)
        return reply["result"]

    def _refusal(
        self, method: str, reason: str, revert: bytes | None = None, *, rate_limited: bool = False
    ) -> NodeError:
        for private in sorted(self._private, key=len, reverse=True):
            reason = reason.replace(private, "…")
        reason = printable(reason[:300]).strip().rstrip(".")
        message = f"The node at {self.name} refused {method}: {reason}."
        if revert is None and (rate_limited or _RATE_LIMITED.search(reason)):
            return NodeError("node-rate-limit", f"{message} Wait, or use another node.")
        return NodeRefusedError("node-error", message, reason, revert)


def block_parameter(which: int | str) -> str:
    return hex(which) if isinstance(which, int) else which


def _revert_data(failure: dict[str, Any]) -> bytes | None:
    data = failure.get("data")
    if isinstance(data, dict):
        data = data.get("data")
    if isinstance(data, str) and re.fullmatch(r"0x([0-9a-fA-F]{2})*", data):
        return bytes.fromhex(data[2:])
    return b"" if "revert" in str(failure.get("message")).lower() else None
