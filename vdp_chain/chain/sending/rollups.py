"""What rollups charge for publishing a transaction on Ethereum, and for anything else.

The OP Stack and Scroll take their fees from the sender's balance, apart from the gas. Arbitrum
charges its fee as more gas, which a node's estimate includes and its cap on gas leaves out.
"""

import hashlib
from dataclasses import dataclass
from typing import Any, ClassVar

from vdp_chain.chain.contracts.abi import Abi
from vdp_chain.chain.contracts.contract import Call, Contract
from vdp_chain.chain.rpc.errors import is_outage
from vdp_chain.chain.rpc.node import Node
from vdp_chain.errors import VdpError
from vdp_chain.protocol.values import ZERO_ADDRESS

#: GasPriceOracle, which every chain of the OP Stack has here.
OP_ORACLE = "0x420000000000000000000000000000000000000F"
#: L1GasPriceOracle.
SCROLL_ORACLE = "0x5300000000000000000000000000000000000002"
#: Arbitrum's nodes answer calls to NodeInterface, but it has no code. The precompile ArbSys has.
ARBITRUM_ORACLE = "0x00000000000000000000000000000000000000C8"
ARBITRUM_SYSTEM = "0x0000000000000000000000000000000000000064"

_ORACLE_ABI = Abi.of_functions(
    getL1Fee=(["bytes"], "uint256"),
    getOperatorFee=(["uint256"], "uint256"),
    gasEstimateL1Component=(["address", "bool", "bytes"], "(uint64,uint256,uint256)"),
)
#: What an unsigned transaction takes beside its data, and what its signature adds.
_ENVELOPE_BYTES, _SIGNATURE_BYTES = 50, 68


@dataclass(frozen=True)
class Rollup:
    """A rollup's prices just now, as its oracle gives them. Amounts are in wei."""

    ORACLE: ClassVar[str]

    node: Node

    def data_fee(self, call: Call) -> int:
        """The price of publishing the call's transaction, however that is charged."""
        raise NotImplementedError

    def data_gas(self, call: Call) -> int:
        """The part of the call's gas that pays its data fee, where that is charged as gas."""
        return 0

    def operator_fee(self, gas: int) -> int:
        """What the chain's operator takes for a transaction with this much gas."""
        return 0

    def fee_beyond_gas(self, call: Call, gas: int) -> int:
        """What the sender must hold besides the price of `gas`."""
        return self.data_fee(call) + self.operator_fee(gas)

    def _read(self, function: str, *arguments: Any) -> Any:
        try:
            return Contract(self.node, _ORACLE_ABI, self.ORACLE).read(function, *arguments)
        except VdpError as error:
            if is_outage(error):
                raise
            raise UnknownFeeError(
                "unsupported-chain",
                f"The contract at {self.ORACLE} doesn't give this chain's data fee, as a rollup's "
                "does. To plan without that fee, use --schema and --gas-price.",
            ) from None


class UnknownFeeError(VdpError):
    """The chain looks like a rollup, but its oracle doesn't answer as one."""


class _OpStack(Rollup):
    ORACLE = OP_ORACLE

    def data_fee(self, call: Call) -> int:
        # This oracle adds a signature's bytes itself.
        return int(self._read("getL1Fee", noise("envelope", _ENVELOPE_BYTES) + call.data))

    def operator_fee(self, gas: int) -> int:
        try:
            return int(self._read("getOperatorFee", gas))
        except UnknownFeeError:
            # There was no such fee, or function, before the Isthmus upgrade.
            return 0


class _Scroll(Rollup):
    ORACLE = SCROLL_ORACLE

    def data_fee(self, call: Call) -> int:
        signed = noise("envelope", _ENVELOPE_BYTES + _SIGNATURE_BYTES) + call.data
        return int(self._read("getL1Fee", signed))


class _Arbitrum(Rollup):
    ORACLE = ARBITRUM_ORACLE

    def data_fee(self, call: Call) -> int:
        gas, base_fee = self._l1_component(call)
        return gas * base_fee

    def data_gas(self, call: Call) -> int:
        return self._l1_component(call)[0]

    def fee_beyond_gas(self, call: Call, gas: int) -> int:
        return 0

    def _l1_component(self, call: Call) -> tuple[int, int]:
        to, is_creation = call.to or ZERO_ADDRESS, call.to is None
        gas, base_fee, _ = self._read("gasEstimateL1Component", to, is_creation, call.data)
        return gas, base_fee


#: By an address that has code on that kind of chain alone.
_KINDS = {OP_ORACLE: _OpStack, SCROLL_ORACLE: _Scroll, ARBITRUM_SYSTEM: _Arbitrum}


def rollup_of(node: Node) -> Rollup | None:
    """The kind of rollup that the node serves, or None for a chain that charges only for gas."""
    codes = node.request_each("eth_getCode", [[address, "latest"] for address in _KINDS])
    for kind, code in zip(_KINDS.values(), codes, strict=True):
        if node.as_data("eth_getCode", code):
            return kind(node)
    return None


def noise(name: str, length: int) -> bytes:
    """Fixed bytes that don't compress, to stand for real ones when a fee goes by compressed size."""
    return hashlib.shake_128(name.encode()).digest(length)
