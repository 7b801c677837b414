"""Sends transactions. Each is simulated first, so one that would fail costs nothing."""

import re
import threading
import time
from dataclasses import dataclass
from typing import Any

from eth_account.signers.local import LocalAccount

from vdp_chain.chain.contract import Call, explaining_reverts
from vdp_chain.chain.reverts import over_gas_cap
from vdp_chain.chain.rpc.errors import NodeRefusedError
from vdp_chain.chain.rpc.logs import Log, parse_log
from vdp_chain.chain.rpc.node import Node
from vdp_chain.chain.rpc.quirks import means_out_of_gas
from vdp_chain.errors import VdpError
from vdp_chain.protocol.amounts import ETHER
from vdp_chain.protocol.values import checksummed

#: The most gas that one transaction may ask for (EIP-7825).
GAS_CAP = 2**24

#: Whatever a node suggests. A false base fee costs nothing, but a tip is paid in full.
MAX_TIP = 100 * 10**9

_FALLBACK_TIP = 10**9
_RECEIPT_SECONDS = 600
_NONCE_ATTEMPTS = 30
_NONCE_PAUSE_SECONDS = 0.05
_NONCE_TAKEN = re.compile(r"nonce too low|nonce has already|replacement", re.IGNORECASE)
_ALREADY_KNOWN = re.compile(r"already (known|imported)|known transaction", re.IGNORECASE)

_choosing_a_nonce = threading.Lock()


@dataclass(frozen=True)
class Fees:
    """EIP-1559 fees, in wei for each unit of gas."""

    most: int
    tip: int


@dataclass(frozen=True)
class SignedTransaction:
    hash: str
    raw: bytes


@dataclass(frozen=True)
class Receipt:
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
    """Enough to stay valid through five full blocks in a row."""
    base_fee = node.block().base_fee
    if base_fee is None:
        raise VdpError("unsupported-chain", f"Chain {node.chain_id} doesn't have EIP-1559 fees.")
    try:
        tip = min(node.number("eth_maxPriorityFeePerGas"), MAX_TIP)
    except NodeRefusedError:
        tip = _FALLBACK_TIP
    return Fees(2 * base_fee + tip, tip)


def estimate_gas(node: Node, sender: str, call: Call) -> int:
    """A gas limit with room for the state to change before the transaction is mined."""
    try:
        with explaining_reverts():
            estimate = node.number("eth_estimateGas", {"from": sender, **call.to_rpc()})
    except NodeRefusedError as refusal:
        if not means_out_of_gas(refusal.reason):
            raise
        raise over_gas_cap() from None
    if estimate > GAS_CAP:
        raise over_gas_cap()
    return min(estimate * 6 // 5, GAS_CAP)


def sign(
    account: LocalAccount, chain_id: int, call: Call, nonce: int, gas: int, fees: Fees
) -> SignedTransaction:
    fields: Any = call.to_rpc() | {"chainId": chain_id, "nonce": nonce, "gas": gas}
    fields |= {"maxFeePerGas": fees.most, "maxPriorityFeePerGas": fees.tip}
    signed = account.sign_transaction(fields)
    return SignedTransaction("0x" + bytes(signed.hash).hex(), bytes(signed.raw_transaction))


def broadcast(node: Node, transaction: SignedTransaction) -> None:
    try:
        node.request("eth_sendRawTransaction", "0x" + transaction.raw.hex())
    except NodeRefusedError as refusal:
        if not _ALREADY_KNOWN.search(refusal.reason):
            raise


def find_receipt(node: Node, transaction: str) -> Receipt | None:
    found = node.request("eth_getTransactionReceipt", transaction)
    try:
        if found is None or found["blockNumber"] is None:
            return None
        return Receipt(
            transaction=transaction,
            block=int(found["blockNumber"], 16),
            index=int(found["transactionIndex"], 16),
            block_hash=found["blockHash"],
            succeeded=int(found["status"], 16) == 1,
            gas_used=int(found["gasUsed"], 16),
            contract=checksummed(found["contractAddress"])
            if found.get("contractAddress")
            else None,
            logs=tuple(map(parse_log, found["logs"])),
        )
    except (AttributeError, KeyError, TypeError, ValueError):
        raise node.nonsense("eth_getTransactionReceipt") from None


def send(node: Node, account: LocalAccount, call: Call) -> Receipt:
    """Send one transaction and wait until it is mined.

    If another program with the same account takes its nonce, it is sent again with the next.
    """
    for _ in range(_NONCE_ATTEMPTS):
        receipt = _send_once(node, account, call)
        if receipt is None:
            continue
        if not receipt.succeeded:
            # Something changed after the simulation. Simulating again usually says what.
            estimate_gas(node, account.address, call)
            raise VdpError("reverted", f"Transaction {receipt.transaction} was mined, but failed.")
        return receipt
    raise VdpError(
        "account-busy",
        f"Other transactions from {account.address} keep taking the nonce. Try again.",
    )


def check_funds(node: Node, address: str, needed: int) -> None:
    if (balance := node.balance(address)) < needed:
        raise VdpError(
            "insufficient-funds",
            f"{address} holds {ETHER.format(balance)}, and this needs {ETHER.format(needed)}. "
            "Fund it, or use another account.",
        )


def _send_once(node: Node, account: LocalAccount, call: Call) -> Receipt | None:
    """None only if the transaction can never be mined, so that sending again can't double it."""
    with _choosing_a_nonce:
        check_funds(node, account.address, call.value)
        gas, fees = estimate_gas(node, account.address, call), market_fees(node)
        check_funds(node, account.address, call.value + gas * fees.most)
        since = node.block().number
        nonce = node.number("eth_getTransactionCount", account.address, "pending")
        transaction = sign(account, node.chain_id, call, nonce, gas, fees)
        try:
            broadcast(node, transaction)
        except NodeRefusedError as refusal:
            if not _NONCE_TAKEN.search(refusal.reason):
                raise
            time.sleep(_NONCE_PAUSE_SECONDS)
            return find_receipt(node, transaction.hash)

    deadline, pause = time.monotonic() + _RECEIPT_SECONDS, 0.005
    while (receipt := find_receipt(node, transaction.hash)) is None:
        if node.number("eth_getTransactionCount", account.address, "latest") > nonce:
            # A node can count the nonce before it has the receipt, so that alone proves nothing.
            taker = _mined_with_nonce(node, account.address, nonce, since)
            if taker not in (None, transaction.hash):
                return None
        if time.monotonic() > deadline:
            raise VdpError(
                "transaction-pending",
                f"Transaction {transaction.hash} was sent, but isn't mined yet. It may still be: "
                "look it up before you try again.",
            )
        time.sleep(pause)
        pause = min(2 * pause, 2)
    return receipt


def _mined_with_nonce(node: Node, sender: str, nonce: int, since: int) -> str | None:
    """The hash of the transaction that used the nonce, if a block from `since` on has it."""
    try:
        for number in range(since, node.block().number + 1):
            block = node.request("eth_getBlockByNumber", hex(number), True)
            for mined in block["transactions"] if block else ():
                if (mined["from"].lower(), int(mined["nonce"], 16)) == (sender.lower(), nonce):
                    return str(mined["hash"])
    except (AttributeError, KeyError, TypeError, ValueError):
        raise node.nonsense("eth_getBlockByNumber") from None
    return None
