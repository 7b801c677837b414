"""Makes anvil and a proxy in front of it behave as a rollup does.

Stand-ins at the oracles' addresses give the prices. Anvil charges none of them, so the proxy refuses
each transaction that the rollup's own node would.
"""

import rlp
from eth_account import Account
from eth_utils import function_signature_to_4byte_selector

from tests.support.proxy import Failure
from vdp_chain.chain.sending.rollups import (
    ARBITRUM_ORACLE,
    ARBITRUM_SYSTEM,
    OP_ORACLE,
    SCROLL_ORACLE,
)

GWEI = 10**9
#: In wei. They are high, so that no slack in the price of gas could cover them.
BYTE_FEE, OPERATOR_FEE_A_GAS = 1_000 * GWEI, 10 * GWEI
#: What Arbitrum's stand-in adds to the length of a call's data, and the base fee that it reports.
ENVELOPE_BYTES, BASE_FEE = 140, GWEI


def _oracle(**functions):
    """Code in which each function returns (a word of its input + `more`) × `rate`, 10⁹, and 0."""
    code = b""
    for signature, (offset, more, rate) in functions.items():
        body = bytes.fromhex(
            f"5b60{offset:02x}3561{more:04x}0167{rate:016x}025f5263{BASE_FEE:08x}60205260605ff3"
        )
        selector = function_signature_to_4byte_selector(signature).hex()
        after = len(code) + 15 + len(body)
        code += bytes.fromhex(f"5f3560e01c63{selector}1861{after:04x}57") + body + b"\x5b"
    return "0x" + code.hex() + "5f5ffd"


class _Rollup:
    def __init__(self, node, proxy):
        self.node = node
        proxy.fault = self._fault

    def refusal(self, raw, gas, data, spare):
        """`spare` is what the sender holds beyond the transaction's value and gas."""
        raise NotImplementedError

    def _fault(self, method, params, forward):
        if method != "eth_sendRawTransaction":
            return forward()
        raw = bytes.fromhex(params[0][2:])
        fields = rlp.decode(raw[1:])[3:8] if raw[0] == 2 else rlp.decode(raw)[1:6]
        price, gas, _, value = map(int.from_bytes, fields[:4])
        spare = self.node.balance(Account.recover_transaction(raw)) - value - gas * price
        refusal = self.refusal(raw, gas, fields[4], spare)
        return Failure(refusal) if refusal else forward()


class Scroll(_Rollup):
    def __init__(self, node, proxy):
        super().__init__(node, proxy)
        code = _oracle(**{"getL1Fee(bytes)": (36, 0, BYTE_FEE)})
        node.request("anvil_setCode", SCROLL_ORACLE, code)

    def refusal(self, raw, gas, data, spare):
        return spare < len(raw) * BYTE_FEE and "insufficient funds for l1fee + gas * price + value"


class OpStack(_Rollup):
    """With an operator fee, or as before the Isthmus upgrade."""

    def __init__(self, node, proxy, operator_fee=OPERATOR_FEE_A_GAS):
        super().__init__(node, proxy)
        self._operator_fee = operator_fee
        functions = {
            "getL1Fee(bytes)": (36, 68, BYTE_FEE),
            "getL1FeeUpperBound(uint256)": (4, 68, BYTE_FEE),
        }
        if operator_fee:
            functions["getOperatorFee(uint256)"] = (4, 0, operator_fee)
        node.request("anvil_setCode", OP_ORACLE, _oracle(**functions))

    def refusal(self, raw, gas, data, spare):
        fee = len(raw) * BYTE_FEE + gas * self._operator_fee
        return spare < fee and "insufficient funds for gas * price + value"


class Arbitrum(_Rollup):
    """A gas limit above Ethereum's cap needs an anvil that was started without that cap."""

    def __init__(self, node, proxy, gas_a_byte=100):
        super().__init__(node, proxy)
        node.request("anvil_setCode", ARBITRUM_SYSTEM, "0xfe")
        self.charge(gas_a_byte)

    def charge(self, gas_a_byte):
        self._gas_a_byte = gas_a_byte
        function = {"gasEstimateL1Component(address,bool,bytes)": (100, ENVELOPE_BYTES, gas_a_byte)}
        self.node.request("anvil_setCode", ARBITRUM_ORACLE, _oracle(**function))

    def data_gas(self, length):
        return (length + ENVELOPE_BYTES) * self._gas_a_byte

    def refusal(self, raw, gas, data, spare):
        return gas < self.data_gas(len(data)) + 21_000 and "intrinsic gas too low"

    def _fault(self, method, params, forward):
        found = super()._fault(method, params, forward)
        if method != "eth_estimateGas" or isinstance(found, Failure):
            return found
        estimate = int(found, 16) + self.data_gas(len(params[0].get("data", "0x")) // 2 - 1)
        if "gas" in params[0] and estimate > int(params[0]["gas"], 16):
            return Failure("gas required exceeds allowance")
        return hex(estimate)
