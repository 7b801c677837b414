"""Lets browser wallets use the server's node, for what a wallet needs and without its URL.

The proxy for reading passes on nothing that names an account, a nullifier or a transaction. Those
pass only through the proxy for payouts, which a server that enrols doesn't offer.
"""

import json
import re
from collections.abc import Callable
from typing import Any

from vdp_chain.chain.connection import Chain
from vdp_chain.chain.rpc.errors import MissingHistoryError, NodeRefusedError
from vdp_chain.chain.rpc.transport import OVERSIZED, replies_up_to
from vdp_chain.storage.files import MIB

_INVALID_REQUEST = -32600
_REFUSED = -32000

_HEX = re.compile(r"0x[0-9a-fA-F]*")
#: Far more than any of the wallet's calls needs, and far less than a node would allow.
_CALL_GAS = hex(2_000_000)
_MOST_ALTERNATIVES = 16
#: A selector, and words below 2**64. Those can be a survey's number, but no address or nullifier.
_CALL_WITH_NUMBERS = re.compile(r"0x[0-9a-fA-F]{8}(0{48}[0-9a-fA-F]{16})*")
_NUMBER_TOPIC = re.compile(r"0x0{48}[0-9a-fA-F]{16}")
#: A rollup keeps its own contracts, such as its fee oracle, where no key could lead.
_SYSTEM_ADDRESS = re.compile(r"0x[0-9a-fA-F]{2}0{34}[0-9a-fA-F]{4}")
#: A fee oracle's getL1Fee(bytes), which prices a made-up transfer.
_L1_FEE_SELECTOR = "0x49948e0e"

#: A reply takes several times its size in memory. Past this, a wallet asks for fewer blocks.
_MOST_REPLY_BYTES = MIB
#: A wallet can't ask for less than one block, so one block's logs get far more room.
_MOST_BYTES_OF_ONE_BLOCK = 16 * MIB

_Check = Callable[[Any], bool]


def _is_hex(value: Any) -> bool:
    return isinstance(value, str) and _HEX.fullmatch(value) is not None


def _is_block(value: Any) -> bool:
    return value in ("latest", "pending", "finalized") or _is_hex(value)


def _is_some(value: Any, check: _Check) -> bool:
    """One, or a few. To a node, an empty list would mean any at all."""
    items = value if isinstance(value, list) else [value]
    return 0 < len(items) <= _MOST_ALTERNATIVES and all(map(check, items))


def _is_call(value: Any) -> bool:
    return (
        isinstance(value, dict)
        and {"to"} <= value.keys() <= {"to", "data", "from", "value"}
        and all(map(_is_hex, value.values()))
    )


def _is_nameless_call(value: Any) -> bool:
    if not (_is_call(value) and value.keys() == {"to", "data"}):
        return False
    is_fee = _SYSTEM_ADDRESS.fullmatch(value["to"]) and value["data"].startswith(_L1_FEE_SELECTOR)
    return bool(is_fee or _CALL_WITH_NUMBERS.fullmatch(value["data"]))


class RpcProxy:
    """Passes on to the node only the requests that a wallet makes."""

    def __init__(self, chain: Chain, *further: Chain, for_payouts: bool = False) -> None:
        self._node = chain.node
        self._contracts = [
            chain.registry.address,
            *(each.surveys.address for each in (chain, *further)),
        ]
        self._pinned = {
            address for each in (chain, *further) for address in each.deployment.addresses.values()
        }
        reading: dict[str, tuple[_Check, ...]] = {
            "eth_getCode": (self._is_known_contract, _is_block),
            "eth_call": (_is_nameless_call, _is_block),
            "eth_getLogs": (self._is_own_filter,),
        }
        # These see a reward, and move it with a key that the browser holds.
        payouts: dict[str, tuple[_Check, ...]] = {
            "eth_getCode": (_is_hex, _is_block),
            "eth_call": (_is_call, _is_block),
            "eth_getBalance": (_is_hex, _is_block),
            "eth_getTransactionCount": (_is_hex, _is_block),
            "eth_estimateGas": (_is_call,),
            "eth_sendRawTransaction": (_is_hex,),
            "eth_getTransactionByHash": (_is_hex,),
            "eth_getTransactionReceipt": (_is_hex,),
        }
        self._methods: dict[str, tuple[_Check, ...]] = {
            "eth_chainId": (),
            "eth_getBlockByNumber": (_is_block, lambda in_full: in_full is False),
            "eth_gasPrice": (),
            **(payouts if for_payouts else reading),
        }

    def answer(self, body: bytes) -> dict[str, Any]:
        """Give the reply to one JSON-RPC request. Raises NodeError if the node is out of reach."""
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
        is_one_block = method == "eth_getLogs" and params[0]["fromBlock"] == params[0]["toBlock"]
        try:
            with replies_up_to(_MOST_BYTES_OF_ONE_BLOCK if is_one_block else _MOST_REPLY_BYTES):
                return {"result": self._node.request(method, *params)}
        except MissingHistoryError:
            return _error(_REFUSED, "The node has pruned that history.")
        except NodeRefusedError as refusal:
            if refusal.reason == OVERSIZED:
                return _error(_REFUSED, "The reply is too large.")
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

    def _is_known_contract(self, value: Any) -> bool:
        return _is_hex(value) and bool(value in self._pinned or _SYSTEM_ADDRESS.fullmatch(value))

    def _is_own_filter(self, value: Any) -> bool:
        return (
            isinstance(value, dict)
            and value.keys() == {"address", "topics", "fromBlock", "toBlock"}
            and _is_some(value["address"], self._contracts.__contains__)
            and isinstance(topics := value["topics"], list)
            and len(topics) in (1, 2)
            and _is_some(topics[0], _is_hex)
            and all(map(_is_hex, [*topics[1:], value["fromBlock"], value["toBlock"]]))
            and all(map(_NUMBER_TOPIC.fullmatch, topics[1:]))
        )


def _error(code: int, message: str) -> dict[str, Any]:
    return {"error": {"code": code, "message": message}}
