"""The packaged contracts' ABIs and bytecode: encoding calls, decoding results, events and errors."""

import json
from collections.abc import Sequence
from functools import cache
from typing import Any

from eth_abi import abi as eth_abi
from eth_abi.exceptions import DecodingError
from eth_utils.abi import abi_to_signature, collapse_if_tuple

from vdp_chain import artifacts
from vdp_chain.artifacts.pinned import Pinned
from vdp_chain.chain.rpc.logs import Log
from vdp_chain.protocol.values import keccak256

_SELECTOR_BYTES = 4


class Abi:
    def __init__(self, entries: Sequence[Any], bytecode: bytes = b"") -> None:
        self._entries = {entry.get("name", entry["type"]): entry for entry in entries}
        self._hashes = {
            entry["name"]: keccak256(abi_to_signature(entry).encode())
            for entry in entries
            if "name" in entry
        }
        self._bytecode = bytecode

    def __contains__(self, name: str) -> bool:
        return name in self._entries

    def creation_code(self, arguments: Sequence[Any]) -> bytes:
        inputs = self._entries["constructor"]["inputs"] if arguments else ()
        return self._bytecode + eth_abi.encode(_types(inputs), arguments)

    def encode_call(self, function: str, *arguments: Any) -> bytes:
        encoded = eth_abi.encode(self.input_types(function), arguments)
        return self._hashes[function][:_SELECTOR_BYTES] + encoded

    def input_types(self, function: str) -> list[str]:
        return _types(self._entries[function]["inputs"])

    def decode_result(self, function: str, data: bytes) -> Any:
        """Raises ValueError if the data isn't what the function returns."""
        return _decode(self._entries[function]["outputs"], data)[0]

    def topic(self, event: str) -> str:
        return "0x" + self._hashes[event].hex()

    def decode_event(self, event: str, log: Log) -> tuple[Any, ...]:
        """The arguments in order. In these contracts the indexed ones come first."""
        indexed = b"".join(bytes.fromhex(topic[2:]) for topic in log.topics[1:])
        arguments = [argument for argument in self._entries[event]["inputs"] if argument["indexed"]]
        return _decode(arguments, indexed) + self.decode_data(event, log.data)

    def decode_data(self, event: str, data: bytes) -> tuple[Any, ...]:
        """The arguments that aren't indexed."""
        inputs = self._entries[event]["inputs"]
        return _decode([argument for argument in inputs if not argument["indexed"]], data)

    def decode_error(self, data: bytes) -> tuple[str, tuple[Any, ...]] | None:
        for name, digest in self._hashes.items():
            entry = self._entries[name]
            if entry["type"] == "error" and digest[:_SELECTOR_BYTES] == data[:_SELECTOR_BYTES]:
                try:
                    return name, _decode(entry["inputs"], data[_SELECTOR_BYTES:])
                except ValueError:
                    return None
        return None


@cache
def packaged(contract: Pinned) -> Abi:
    fields = json.loads(contract.read())
    return Abi(fields["abi"], bytes.fromhex(fields["bytecode"]))


@cache
def every_abi() -> tuple[Abi, ...]:
    """Of every protocol's contracts. One contract's error can come out through another."""
    return tuple(Abi(json.loads(path.read_bytes())["abi"]) for path in artifacts.CONTRACT_FILES)


def _types(parameters: Sequence[Any]) -> list[str]:
    return [collapse_if_tuple(parameter) for parameter in parameters]


def _decode(parameters: Sequence[Any], data: bytes) -> tuple[Any, ...]:
    try:
        return eth_abi.decode(_types(parameters), data)
    except (DecodingError, OverflowError) as error:
        raise ValueError(str(error)) from None
