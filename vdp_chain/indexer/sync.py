"""Brings the index up to the chain's head.

Each step is one transaction, which commits only where the index agrees with the contract's own
counters. So a reader, or a restart after a kill, never sees a state that wasn't checked.
"""

import bisect
import time
from collections.abc import Callable
from typing import Any

import sqlalchemy as sa

from vdp_chain.chain.connection import Chain
from vdp_chain.chain.logs import Log, LogReader, incomplete_logs
from vdp_chain.chain.node import Block, NodeError, NodeRefusedError
from vdp_chain.chain.surveys import read_opening
from vdp_chain.errors import VdpError
from vdp_chain.indexer.counts import histogram
from vdp_chain.indexer.rows import state_of
from vdp_chain.indexer.tables import checkpoints, source, surveys
from vdp_chain.indexer.writer import EVENTS, Writer, undo_after
from vdp_chain.protocol.question_word import QuestionWord
from vdp_chain.storage.database import Database

_STEP_EVENTS = 50_000
_STEP_SECONDS = 20
_RETRY_WAITS = (0.1, 0.3, 1, 2)
# Checkpoints are kept for every recent step, and for older ones one to a stretch of blocks.
_RECENT_BLOCKS = 256
_STRETCH_BLOCKS = 1_000


class Synchroniser:
    def __init__(self, database: Database, chain: Chain) -> None:
        self._database = database
        self._chain = chain
        self._node = chain.node
        self._logs = LogReader(chain.node)
        self._topics = [[chain.surveys.abi.topic(event) for event in EVENTS]]

    def run(self, confirmations: int, on_step: Callable[[int, int], None] | None) -> None:
        """`on_step` hears the block reached and the block aimed for."""
        waits = iter(_RETRY_WAITS)
        while True:
            try:
                with self._database.writing() as connection:
                    reached, target = self._step(connection, confirmations)
            except NodeError as error:
                # A reorg under way, or a node that lags its own head, is soon over.
                wait = None if error.code == "node-rate-limit" else next(waits, None)
                if wait is None:
                    raise
                time.sleep(wait)
                continue
            if on_step is not None:
                on_step(reached, target)
            if reached >= target:
                return
            waits = iter(_RETRY_WAITS)

    def _step(self, connection: sa.Connection, confirmations: int) -> tuple[int, int]:
        head = self._node.block()
        start = self._last_canonical(connection, head)
        before_first = self._chain.deployment.first_block - 1
        reached: int = before_first if start is None else start.block
        target = head.number - confirmations
        if reached < target:
            reached = self._advance(connection, start, reached + 1, target)
        self._note_finality(connection, reached)
        return reached, target

    def _last_canonical(self, connection: sa.Connection, head: Block) -> sa.Row[Any] | None:
        """The newest checkpoint still on the chain. Whatever came after it is undone."""
        newest = connection.execute(
            checkpoints.select().order_by(checkpoints.c.block.desc()).limit(1)
        ).first()
        if newest is None or self._is_canonical(newest):
            return newest
        if (
            not self._node.is_local
            and head.number < connection.execute(source.select()).one().finalized_block
        ):
            raise NodeError(
                "node-behind",
                f"The node at {self._node.name} is at block {head.number}, behind what the index "
                "has seen finalized. Wait for it to catch up.",
            )
        known = connection.execute(checkpoints.select().order_by(checkpoints.c.block)).all()
        kept = bisect.bisect_left(known, True, key=lambda row: not self._is_canonical(row))
        undo_after(connection, known[kept - 1].block if kept else -1)
        return known[kept - 1] if kept else None

    def _is_canonical(self, checkpoint: sa.Row[Any]) -> bool:
        block = self._node.find_block(checkpoint.block)
        return block is not None and block.hash == checkpoint.hash

    def _advance(
        self, connection: sa.Connection, start: sa.Row[Any] | None, first: int, target: int
    ) -> int:
        goal = self._node.block(target)
        writer = Writer(connection, self._chain)
        due = (_STEP_EVENTS, time.monotonic() + _STEP_SECONDS)
        while True:
            page = self._logs.page([self._chain.surveys.address], self._topics, first, target)
            writer.apply(*self._canonical(page.logs))
            first = page.last_block + 1
            if page.last_block == target:
                break
            if writer.events >= due[0] or time.monotonic() >= due[1]:
                if self._has_state_at(page.last_block):
                    break
                due = (writer.events + _STEP_EVENTS, time.monotonic() + _STEP_SECONDS)
        writer.finish()

        end = self._node.block(page.last_block)
        events = writer.events + (start.events if start else 0)
        self._reconcile(connection, end, events, writer)
        # Unchanged at both ends, so all that was read in between is of one chain.
        if self._node.block(target) != goal or not (start is None or self._is_canonical(start)):
            raise NodeError("chain-moved", "The chain keeps reorganising. Try again.")
        _add_checkpoint(connection, end, events)
        return end.number

    def _canonical(self, logs: list[Log]) -> tuple[list[Log], dict[int, int]]:
        """The logs that belong to the chain's own blocks, and those blocks' times."""
        blocks = {number: self._node.block(number) for number in {log.block for log in logs}}
        kept = [log for log in logs if log.block_hash == blocks[log.block].hash]
        return kept, {number: block.timestamp for number, block in blocks.items()}

    def _has_state_at(self, block: int) -> bool:
        """Only an archive node can say what the counters were long ago."""
        try:
            self._chain.surveys.read("eventCount", block=block)
        except NodeRefusedError:
            return False
        except NodeError:
            raise
        except VdpError:
            return False
        return True

    def _reconcile(
        self, connection: sa.Connection, end: Block, events: int, writer: Writer
    ) -> None:
        contract = self._chain.surveys
        try:
            expected = contract.read("eventCount", block=end.number)
        except VdpError as error:
            # The deployment's first block is the registry's, a little before this contract's own.
            if error.code != "no-contract" or events:
                raise
            contract.count()
            expected = 0
        if events != expected:
            raise incomplete_logs(self._node, f"every event up to block {end.number}")

        for survey in writer.touched:
            row = connection.execute(surveys.select().where(surveys.c.id == survey)).one()
            opening = read_opening(survey, row.opening)
            agrees = state_of(row, opening, end.timestamp) == contract.state(survey, end.number)
            for slot, word in enumerate(filter(None, opening.terms.questions)):
                size = QuestionWord.unpack(word).mechanism.answer_count
                agrees &= histogram(connection, survey, slot, size) == contract.histogram(
                    survey, slot, end.number
                )
            if not agrees:
                raise incomplete_logs(self._node, f"the true events of survey {survey}")

    def _note_finality(self, connection: sa.Connection, reached: int) -> None:
        try:
            finalized = self._node.find_block("finalized")
        except NodeRefusedError:
            finalized = None
        if finalized is not None and finalized.number > reached:
            finalized = self._node.find_block(reached) if reached >= 0 else None
        number, timestamp = (finalized.number, finalized.timestamp) if finalized else (-1, 0)
        connection.execute(source.update().values(finalized_block=number, finalized_time=timestamp))


def _add_checkpoint(connection: sa.Connection, block: Block, events: int) -> None:
    connection.execute(
        checkpoints.insert().values(
            block=block.number, hash=block.hash, timestamp=block.timestamp, events=events
        )
    )
    number, inner = checkpoints.c.block, checkpoints.alias()
    stretch = inner.c.block // sa.literal_column(str(_STRETCH_BLOCKS), sa.BigInteger)
    firsts = sa.select(sa.func.min(inner.c.block)).group_by(stretch)
    old = number < block.number - _RECENT_BLOCKS
    connection.execute(checkpoints.delete().where(old, number.not_in(firsts)))
