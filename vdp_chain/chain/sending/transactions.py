"""A transaction's steps: simulating, pricing, signing, broadcasting, and finding its receipt."""

import contextlib
import statistics
from dataclasses import dataclass
from typing import Any

from eth_account.signers.local import LocalAccount

from vdp_chain.chain.contracts.contract import Call, explaining_reverts
from vdp_chain.chain.contracts.reverts import over_gas_cap
from vdp_chain.chain.rpc.errors import NodeRefusedError
from vdp_chain.chain.rpc.logs import Log, parse_log
from vdp_chain.chain.rpc.node import Block, Node
from vdp_chain.chain.rpc.provider_errors import means_out_of_gas
from vdp_chain.chain.sending.rollups import UnknownFeeError, rollup_of
from vdp_chain.errors import VdpError
from vdp_chain.protocol.amounts import ETHER, Currency
from vdp_chain.protocol.relaying.prices import GAS_CAP
from vdp_chain.protocol.values import checksummed

#: Whatever a node suggests. A false base fee costs nothing, but a tip is paid in full.
MAX_TIP = 100 * 10**9

GWEI = Currency(ETHER.address, "gwei", 9)

_FALLBACK_TIP = 10**9
_TIP_HISTORY_BLOCKS = 20


@dataclass(frozen=True)
class Fees:
    """EIP-1559 fees, in wei for each unit of gas."""

    most: int
    tip: int

    def at_least(self, other: "Fees") -> "Fees":
        """Raise each of the two fees to the other's, where that is higher."""
        return Fees(max(self.most, other.most), max(self.tip, other.tip))

    def is_priced_out(self, block: Block) -> bool:
        """Whether the block's base fee is more than these fees would pay."""
        return self.most < (block.base_fee or 0)


@dataclass(frozen=True)
class SignedTransaction:
    """A transaction that is ready to broadcast, with the fees that it offers."""

    hash: str
    raw: bytes
    fees: Fees


@dataclass(frozen=True)
class Receipt:
    """The outcome of a mined transaction."""

    transaction: str
    block: int
    #: Its place in the block.
    index: int
    block_hash: str
    succeeded: bool
    gas_used: int
    contract: str | None
    logs: tuple[Log, ...]


def market_fees(node: Node) -> Fees:
    """Choose fees that stay valid through five full blocks in a row."""
    base_fee = node.block().base_fee
    if base_fee is None:
        raise VdpError("unsupported-chain", f"Chain {node.chain_id} doesn't have EIP-1559 fees.")
    tip = min(_market_tip(node, base_fee), MAX_TIP)
    return Fees(2 * base_fee + tip, tip)


def _market_tip(node: Node, base_fee: int) -> int:
    """Ask the node for a tip. Some chains mine nothing below a least tip, so a guess comes last."""
    with contextlib.suppress(NodeRefusedError):
        return node.number("eth_maxPriorityFeePerGas")
    with contextlib.suppress(NodeRefusedError):
        if tips := _recent_tips(node):
            return statistics.median_high(tips)
    with contextlib.suppress(NodeRefusedError):
        if (tip := node.number("eth_gasPrice") - base_fee) > 0:
            return tip
    return _FALLBACK_TIP


def _recent_tips(node: Node) -> list[int]:
    """The median tip of each recent block. An empty block gives 0, and is left out."""
    history = node.request("eth_feeHistory", hex(_TIP_HISTORY_BLOCKS), "latest", [50])
    with node.parsing("eth_feeHistory"):
        tips = [int(block[0], 16) for block in history.get("reward") or () if block]
    return [tip for tip in tips if tip > 0]


def outbidding(old: Fees) -> Fees:
    """Give the least fees that replace `old`. Nodes want both to rise by a tenth."""
    return Fees(old.most + old.most // 8 + 1, old.tip + old.tip // 8 + 1)


def estimate_gas(node: Node, sender: str, call: Call) -> int:
    """A gas limit with room for the state to change before the transaction is mined.

    Only a creation may go past `gas_cap`. A call runs recipients' and tokens' code, which could
    spend the whole reserve for new state, whatever gas the contract passes on to it.
    """
    fields = {"from": sender, **call.to_rpc()}
    estimate = _estimate(node, fields)
    if (with_room := estimate * 6 // 5) <= GAS_CAP:
        return with_room
    cap = gas_cap(node, call)
    if estimate > cap and call.to is not None:
        # It may be only such code that used the excess.
        estimate = _estimate(node, fields | {"gas": hex(cap)})
        if estimate > cap:
            raise over_gas_cap()
    return max(estimate, min(estimate * 6 // 5, cap))


def gas_cap(node: Node, call: Call) -> int:
    """The highest gas limit for the call: `GAS_CAP`, and room for its data's gas to double."""
    return GAS_CAP + 2 * data_gas(node, call)


def data_gas(node: Node, call: Call) -> int:
    """The gas that pays to publish the call on Ethereum. Only Arbitrum charges any."""
    with contextlib.suppress(UnknownFeeError):
        if rollup := rollup_of(node):
            return rollup.data_gas(call)
    return 0


def funds_needed(node: Node, call: Call, gas: int, fees: Fees) -> int:
    """What the sender must hold: the call's value, its gas, and a rollup's other fees."""
    needed = call.value + gas * fees.most
    # An oracle that makes no sense mustn't stop all sending. The node has the last word anyway.
    with contextlib.suppress(UnknownFeeError):
        if rollup := rollup_of(node):
            # A transaction can't cap these fees, so this allows for them to rise by a quarter.
            needed += rollup.fee_beyond_gas(call, gas) * 5 // 4
    return needed


def _estimate(node: Node, fields: dict[str, str]) -> int:
    try:
        with explaining_reverts():
            return node.number("eth_estimateGas", fields)
    except NodeRefusedError as refusal:
        if not means_out_of_gas(refusal.reason):
            raise
        raise over_gas_cap() from None


def sign(
    account: LocalAccount, chain_id: int, call: Call, nonce: int, gas: int, fees: Fees
) -> SignedTransaction:
    """Sign a call as an EIP-1559 transaction."""
    fields: Any = call.to_rpc() | {"chainId": chain_id, "nonce": nonce, "gas": gas}
    fields |= {"maxFeePerGas": fees.most, "maxPriorityFeePerGas": fees.tip}
    signed = account.sign_transaction(fields)
    return SignedTransaction("0x" + bytes(signed.hash).hex(), bytes(signed.raw_transaction), fees)


def broadcast(node: Node, transaction: SignedTransaction) -> None:
    """Hand a transaction to the node. It is no error if the node has it already."""
    try:
        node.request("eth_sendRawTransaction", "0x" + transaction.raw.hex())
    except NodeRefusedError:
        # Nodes also refuse a transaction because they already have it, each in its own words.
        if not is_known(node, transaction.hash):
            raise


def find_receipt(node: Node, transaction: str) -> Receipt | None:
    """Fetch a transaction's receipt, or give None if the node knows of none."""
    found = node.request("eth_getTransactionReceipt", transaction)
    with node.parsing("eth_getTransactionReceipt"):
        if found is None or found["blockNumber"] is None:
            return None
        return Receipt(
            transaction=transaction,
            block=int(found["blockNumber"], 16),
            index=int(found["transactionIndex"], 16),
            block_hash=found["blockHash"].lower(),
            succeeded=int(found["status"], 16) == 1,
            gas_used=int(found["gasUsed"], 16),
            contract=checksummed(found["contractAddress"])
            if found.get("contractAddress")
            else None,
            logs=tuple(map(parse_log, found["logs"])),
        )


def is_known(node: Node, transaction: str) -> bool:
    """Whether the node has the transaction, waiting or mined."""
    return node.request("eth_getTransactionByHash", transaction) is not None


def awaited(node: Node, sender: str, nonce: int, fees: Fees) -> str:
    """What keeps a transaction from being mined, in words that follow "It waits for"."""
    if (next_nonce := node.nonce(sender)) < nonce:
        return f"an earlier transaction of {sender}, with nonce {next_nonce}"
    if next_nonce > nonce:
        return "the chain to confirm what used its nonce"
    if fees.is_priced_out(node.block()):
        return f"the base fee to fall to the {GWEI.format(fees.most)} that it offers"
    return f"a block to take it, with its tip of {GWEI.format(fees.tip)}"


def check_funds(node: Node, address: str, needed: int) -> None:
    """Refuse an account that holds fewer than `needed` wei."""
    if (balance := node.balance(address)) < needed:
        raise VdpError(
            "insufficient-funds",
            f"{address} holds {ETHER.format(balance)}, and this needs {ETHER.format(needed)}. "
            "Fund it, or use another account.",
        )
