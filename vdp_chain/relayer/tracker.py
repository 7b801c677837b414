"""Follows what was sent until it is final: receipts, reorgs, and transactions that stall."""

import dataclasses
import logging

from eth_account.signers.local import LocalAccount

from vdp_chain.chain.connection import Chain
from vdp_chain.chain.contracts.events import Accepted
from vdp_chain.chain.rpc.errors import NodeRefusedError
from vdp_chain.chain.rpc.node import Block
from vdp_chain.chain.sending.transaction_status import Attempts, Status, is_displaced, status_of
from vdp_chain.chain.sending.transactions import (
    Receipt,
    awaited,
    broadcast,
    data_gas,
    market_fees,
    outbidding,
    sign,
)
from vdp_chain.errors import VdpError
from vdp_chain.relayer.clock import CLOCK
from vdp_chain.relayer.fees import replacement_fees
from vdp_chain.relayer.journal import Attempt, Batch, Journal
from vdp_chain.relayer.policy import RelayPolicy

_log = logging.getLogger(__name__)

_REFUSALS_BEFORE_GIVING_UP = 3
_REPLACEMENTS_BEFORE_REPORTING = 3
# Without a "finalized" block to go by, this depth stands in for it.
_ASSUMED_FINAL_DEPTH = 1_000


class Tracker:
    """Keeps the journal true to the chain, and replaces transactions that are stuck."""

    def __init__(
        self, chain: Chain, journal: Journal, account: LocalAccount, policy: RelayPolicy
    ) -> None:
        self._chain = chain
        self._node = chain.node
        self._journal = journal
        self._account = account
        self._policy = policy
        self._checked_head: Block | None = None
        #: The most responses in a batch. It is halved when the node keeps refusing one, as a node
        #: may have its own limit on size or gas, and grows by one with each batch that is mined.
        self.batch_limit = policy.batch_size
        #: Why the node refused the last broadcast, if it did.
        self.refusal: NodeRefusedError | None = None
        #: Describes the first stuck transaction whose fees can't be raised, or were raised in vain.
        self.stall: VdpError | None = None

    def run(self) -> None:
        """Undo what reorgs took back, follow each unmined batch, and note the first that is stuck."""
        self.refusal = None
        self._check_anchors()
        stall = None
        if unmined := self._journal.unmined():
            head = self._node.block()
            for batch in unmined:
                self._follow(batch, head)
            stalls = (self._stall_of(batch, head) for batch in self._journal.unmined())
            stall = next(filter(None, stalls), None)
        if stall and str(stall) != str(self.stall):
            _log.warning("%s", stall)
        self.stall = stall

    def push(self, batch: Batch) -> None:
        """Broadcast the batch's newest transaction. If that fails, a later run tries again."""
        try:
            broadcast(self._node, batch.newest)
        except NodeRefusedError as refusal:
            self.refusal = refusal
            self._journal.note_refusal(batch)

    def _check_anchors(self) -> None:
        """Undo outcomes whose blocks were reorged away, and stop watching those that are final."""
        anchors = self._journal.anchors()
        if not anchors:
            return
        head, earlier = self._node.block(), self._checked_head
        unchanged = earlier is not None and self._node.is_canonical(earlier.number, earlier.hash)
        trusted = earlier.number if earlier is not None and unchanged else -1
        block, final = self._node.finalized(), []
        finalized = head.number - _ASSUMED_FINAL_DEPTH if block is None else block.number
        for number, block_hash in anchors:
            # If the last head checked is still canonical, so is every block below it. Even so,
            # each block is checked once more when it becomes final.
            if finalized < number <= trusted:
                continue
            if not self._node.is_canonical(number, block_hash):
                _log.warning(
                    "Block %d was reorged away, so its responses are pending again.", number
                )
                self._journal.undo(block_hash)
            elif number <= finalized:
                final.append(block_hash)
        if final:
            self._journal.settle(final)
        self._checked_head = head

    def _follow(self, batch: Batch, head: Block) -> None:
        hashes = [attempt.transaction.hash for attempt in reversed(batch.attempts)]
        attempts = Attempts(batch.sender, batch.nonce, hashes)
        status = status_of(self._node, attempts)
        if isinstance(status, Receipt):
            self._record(batch, status)
        elif status is Status.CONFIRMING:
            # The node may only be late with the receipt. But the responses have a deadline, and
            # the contract skips one that is sent twice, so the wait for certainty has an end.
            if self._is_overdue(batch) or is_displaced(self._node, attempts):
                _log.warning("Nonce %d was taken by another transaction.", batch.nonce)
                self._journal.abandon(batch)
        elif status is Status.UNSEEN and batch.refusals >= _REFUSALS_BEFORE_GIVING_UP:
            # Abandoning the batch frees its nonce, and its responses are simulated and priced afresh.
            if released := self._journal.abandon(batch):
                self.batch_limit = max(1, released // 2)
        else:
            # Another instance's transaction can be broadcast again from here, but not signed again.
            is_own = batch.sender == self._account.address
            is_replaced = is_own and self._is_stuck(batch, head) and self._replace(batch)
            if not is_replaced and status is not Status.PENDING:
                self.push(batch)

    def _record(self, batch: Batch, receipt: Receipt) -> None:
        events = self._chain.surveys.events_in(receipt, Accepted)
        accepted = [int.from_bytes(event.nullifier) for event in events]
        self._journal.record_mined(batch, receipt, accepted)
        self.batch_limit = min(self.batch_limit + 1, self._policy.batch_size)
        _log.info(
            "Nonce %d was mined in block %d, with %d counted.",
            batch.nonce,
            receipt.block,
            len(accepted),
        )

    def _is_overdue(self, batch: Batch) -> bool:
        return CLOCK.since(batch.attempts[-1].signed_at) > self._policy.stuck_after

    def _is_stuck(self, batch: Batch, head: Block) -> bool:
        return batch.newest.fees.is_priced_out(head) or self._is_overdue(batch)

    def _stall_of(self, batch: Batch, head: Block) -> VdpError | None:
        newest, is_stuck = batch.newest, self._is_stuck(batch, head)
        if is_stuck and outbidding(newest.fees).most > self._policy.max_gas_price:
            remedy = " Only a higher --max-gas-price would let it be replaced."
        elif is_stuck and batch.sender != self._account.address:
            remedy = f" Only an instance that pays from {batch.sender} can replace it."
        elif len(batch.attempts) > _REPLACEMENTS_BEFORE_REPORTING:
            remedy = ""
        else:
            return None
        cause = awaited(self._node, batch.sender, batch.nonce, newest.fees)
        stuck = f"Transaction {newest.hash} is stuck, and waits for {cause}."
        return VdpError("transaction-stuck", stuck + remedy)

    def _replace(self, batch: Batch) -> bool:
        fees = replacement_fees(
            batch.newest.fees, market_fees(self._node), self._policy.max_gas_price
        )
        if fees is None:
            return False
        # On Arbitrum it may be stuck because its data takes more gas than when it was priced.
        gas = batch.gas + data_gas(self._node, batch.call)
        signed = sign(self._account, self._node.chain_id, batch.call, batch.nonce, gas, fees)
        attempt = Attempt(signed)
        self._journal.replace(batch, attempt)
        _log.warning("Nonce %d is stuck, and is sent again with higher fees.", batch.nonce)
        self.push(dataclasses.replace(batch, attempts=(*batch.attempts, attempt)))
        return True
