"""Lets browser wallets use the server's node, for what a wallet needs and without its URL."""

import json
import re
from collections.abc import Callable
from typing import Any

from vdp_chain.chain.connection import Chain
from vdp_chain.chain.rpc.errors import NodeRefusedError

_INVALID_REQUEST = -32600
_REFUSED = -32000

_HEX = re.compile(r"0x[0-9a-fA-F]*")
#: Far more than any of the wallet's calls needs, and far less than a node would allow.
_CALL_GAS = hex(2_000_000)

_Check = Callable[[Any], bool]


def _is_hex(value: Any) -> bool:
    return isinstance(value, str) and _HEX.fullmatch(value) is not None


def _is_block(value: Any) -> bool:
    return value in ("latest", "pending", "finalized") or _is_hex(value)


def _is_call(value: Any) -> bool:
    return (
        isinstance(value, dict)
        and {"to"} <= value.keys() <= {"to", "data", "from", "value"}
        and all(map(_is_hex, value.values()))
    )


class NodeWindow:
    def __init__(self, chain: Chain, *further: Chain) -> None:
        self._node = chain.node
        self._contracts = [
            chain.registry.address,
            *(each.surveys.address for each in (chain, *further)),
        ]
        self._methods: dict[str, tuple[_Check, ...]] = {
            "eth_chainId": (),
            "eth_getBlockByNumber": (_is_block, lambda in_full: in_full is False),
            "eth_getCode": (_is_hex, _is_block),
            "eth_call": (_is_call, _is_block),
            "eth_getLogs": (self._is_own_filter,),
            # The rest are for seeing a reward, and moving it with a key that the browser holds.
            "eth_getBalance": (_is_hex, _is_block),
            "eth_getTransactionCount": (_is_hex, _is_block),
            "eth_gasPrice": (),
            "eth_estimateGas": (_is_call,),
            "eth_sendRawTransaction": (_is_hex,),
            "eth_getTransactionReceipt": (_is_hex,),
        }

    def answer(self, body: bytes) -> dict[str, Any]:
        """The reply to one JSON-RPC request. Raises NodeError if the node is out of reach."""
        try:
            request = json.loads(body)
        except (ValueError, RecursionError):
            request = None
        if not isinstance(request, dict):
            request = {}
        number = request.get("id")
        outcome = self._outcome(request.get("method"), request.get("params", []))
        return {"jsonrpc": "2.0", "id": number if type(number) is int else None, **outcome}

    def _outcome(self, method: Any, params: Any) -> dict[str, Any]:
        if not self._allows(method, params):
            return _error(_INVALID_REQUEST, "This server passes on only what its wallet asks.")
        if method == "eth_call":
            params = [params[0] | {"gas": _CALL_GAS}, params[1]]
        try:
            return {"result": self._node.request(method, *params)}
        except NodeRefusedError:
            # Never the node's own words, which can name its host or its account.
            return _error(_REFUSED, "The node refused.")

    def _allows(self, method: Any, params: Any) -> bool:
        checks = self._methods.get(method) if isinstance(method, str) else None
        return (
            checks is not None
            and isinstance(params, list)
            and len(params) == len(checks)
            and all(check(param) for check, param in zip(checks, params, strict=True))
        )

    def _is_own_filter(self, value: Any) -> bool:
        return (
            isinstance(value, dict)
            and value.keys() == {"address", "topics", "fromBlock", "toBlock"}
            and value["address"] in self._contracts
            and isinstance(value["topics"], list)
            and len(value["topics"]) in (1, 2)
            and all(map(_is_hex, [*value["topics"], value["fromBlock"], value["toBlock"]]))
        )


def _error(code: int, message: str) -> dict[str, Any]:
    return {"error": {"code": code, "message": message}}
