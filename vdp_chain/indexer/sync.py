"""Brings the index up to the chain's head.

Each step is one transaction. It either goes back to the last checkpoint that is still on the chain,
or goes forward to a block at which the index agrees with the contract's own counters. So a reader,
or a restart after a kill, never sees a state that wasn't checked.
"""

import bisect
import logging
import time
from collections.abc import Callable

import sqlalchemy as sa

from vdp_chain.chain.connection import Chain
from vdp_chain.chain.rpc.errors import NodeError, NodeRefusedError, chain_moved
from vdp_chain.chain.rpc.logs import LogReader, incomplete_logs
from vdp_chain.chain.rpc.node import Block
from vdp_chain.errors import VdpError
from vdp_chain.indexer.progress import (
    Checkpoint,
    Finality,
    Progress,
    add_checkpoint,
    all_checkpoints,
    read_progress,
    set_finality,
)
from vdp_chain.indexer.reconcile import check_surveys, event_count
from vdp_chain.indexer.undo import undo_after
from vdp_chain.indexer.writer import Writer
from vdp_chain.retrying import retried
from vdp_chain.storage.database import Database

_log = logging.getLogger(__name__)

_STEP_EVENTS = 50_000
_STEP_SECONDS = 20
_RETRY_WAITS = (0.1, 0.3, 1, 2)
_MOST_REWINDS = 10
_MOST_CHASES = 3


class Synchroniser:
    """Moves the index along the chain in checked steps, and back after a reorg."""

    def __init__(self, database: Database, chain: Chain) -> None:
        self._database = database
        self._chain = chain
        self._node = chain.node
        self._logs = LogReader(chain.node)
        self._topics = [chain.surveys.survey_topics]
        #: How many times this process has undone a reorg.
        self.reorgs = 0
        #: The time of the node's newest block, at the last step.
        self.head_time = 0

    def run(self, confirmations: int, on_step: Callable[[int, int], None]) -> None:
        """Take steps until the index is `confirmations` blocks below the head.

        After each, `on_step` hears the block reached and the block aimed for.
        """
        self._logs.ranges.forget_suspicion()
        most_reorgs = self.reorgs + _MOST_REWINDS
        while self.reorgs <= most_reorgs:
            reached, target = retried(
                lambda: self._step(confirmations), _RETRY_WAITS, self._pause_for
            )
            on_step(reached, target)
            if reached >= target:
                return
        raise chain_moved()

    def _pause_for(self, error: VdpError, wait: float) -> float | None:
        """How long to wait before trying again, or None to give up.

        Most of a node's errors soon pass, such as a reorg under way or logs that lag the head.
        """
        if error.code == "incomplete-logs":
            self._logs.ranges.logs_were_missing()
        return wait if isinstance(error, NodeError) and error.code != "node-rate-limit" else None

    def _step(self, confirmations: int) -> tuple[int, int]:
        # The finalized block is read first. A checkpoint that then proves canonical is on its chain.
        finalized = self._node.finalized()
        head = self._node.block()
        target, self.head_time = head.number - confirmations, head.timestamp
        with self._database.reading() as connection:
            at, finality = progress = read_progress(connection, self._chain.deployment)
        # Most polls find nothing to do, and shouldn't take the lock from other writers.
        is_current = self._reached(at) >= target and finality == _finality(progress, finalized)
        if is_current and self._is_canonical(at):
            return self._reached(at), target

        with self._database.writing() as connection:
            at, finality = read_progress(connection, self._chain.deployment)
            if not self._is_canonical(at):
                return self._reached(self._rewind(connection, finality)), target
            if self._reached(at) < target:
                at = self._advance(connection, at, self._node.block(target), confirmations)
            set_finality(connection, _finality(Progress(at, finality), finalized))
            return self._reached(at), target

    def _reached(self, at: Checkpoint | None) -> int:
        return self._chain.deployment.first_block - 1 if at is None else at.block

    def _is_canonical(self, at: Checkpoint | None) -> bool:
        return at is None or self._node.is_canonical(at.block, at.hash)

    def _rewind(self, connection: sa.Connection, finality: Finality) -> Checkpoint | None:
        head = self._node.block().number
        if head < finality.block and not self._node.is_local:
            raise NodeError(
                "node-behind",
                f"The node at {self._node.name} is at block {head:,}, behind what the index has "
                "seen finalized. Wait for it to catch up, or run `vdp index --rebuild`.",
            )
        known = all_checkpoints(connection)
        kept = bisect.bisect_left(known, True, key=lambda at: not self._is_canonical(at))
        at = known[kept - 1] if kept else None
        undo_after(connection, -1 if at is None else at.block)
        set_finality(connection, _finality(Progress(at, finality), None))
        self.reorgs += 1
        _log.info("The chain was reorganised. Indexing again from block %d.", self._reached(at) + 1)
        return at

    def _advance(
        self, connection: sa.Connection, start: Checkpoint | None, goal: Block, confirmations: int
    ) -> Checkpoint:
        writer, reached, chases = Writer(connection, self._chain), self._reached(start), 0
        while True:
            reached = self._read_a_while(writer, reached + 1, goal.number)
            end = goal if reached == goal.number else self._node.block(reached)
            try:
                expected = event_count(self._chain.surveys, end)
                break
            except NodeRefusedError:
                # Only an archive node knows what the counters were long ago. With any other, the
                # step goes on to the head, which may itself have moved on meanwhile.
                if end == goal:
                    newer = self._node.block(self._node.block().number - confirmations)
                    if newer.number <= goal.number or chases == _MOST_CHASES:
                        raise
                    self._check_unmoved(start, goal)
                    goal, chases = newer, chases + 1
        writer.finish()

        events = writer.events + (start.events if start else 0)
        if events != expected:
            raise incomplete_logs(self._node, f"every event up to block {end.number:,}")
        check_surveys(connection, self._chain, writer.touched, end)
        self._check_unmoved(start, goal)
        _log.debug("Indexed %d events, up to block %d.", writer.events, end.number)
        return add_checkpoint(connection, end, events)

    def _read_a_while(self, writer: Writer, first: int, last: int) -> int:
        """Apply logs until `last`, or until a step's events or time run out. Give the block reached."""
        enough, deadline = writer.events + _STEP_EVENTS, time.monotonic() + _STEP_SECONDS
        while True:
            page = self._logs.page([self._chain.surveys.address], self._topics, first, last)
            writer.apply(page.logs, page.times)
            if page.last_block == last or writer.events >= enough or time.monotonic() >= deadline:
                return page.last_block
            first = page.last_block + 1

    def _check_unmoved(self, start: Checkpoint | None, goal: Block) -> None:
        """Raises unless both blocks are still canonical, and so all read between is of one chain."""
        if not (self._node.is_canonical(goal.number, goal.hash) and self._is_canonical(start)):
            raise chain_moved()


def _finality(progress: Progress, finalized: Block | None) -> Finality:
    """The node's finalized block, or else the stored one; but never beyond what is indexed."""
    at, stored = progress
    if at is None:
        return Finality()
    stated = stored if finalized is None else Finality(finalized.number, finalized.timestamp)
    return min(stated, Finality(at.block, at.timestamp))
