"""Running counts of answers, alone and in pairs, so that results never read the responses."""

import itertools
from collections import Counter
from collections.abc import Sequence

import numpy as np
import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from vdp_chain.indexer.tables import counts


class Tally:
    """Changes to the counts, gathered in memory and written together."""

    def __init__(self) -> None:
        self._changes: Counter[tuple[int, int, int, int]] = Counter()

    def add(self, survey: int, answers: Sequence[bytes], weight: int = 1) -> None:
        slots = len(answers[0])
        table = np.frombuffer(b"".join(answers), np.uint8).reshape(-1, slots).astype(np.int64)
        for slot, other_slot in itertools.combinations_with_replacement(range(slots), 2):
            cells, totals = np.unique(
                table[:, slot] << 8 | table[:, other_slot], return_counts=True
            )
            for cell, total in zip(cells.tolist(), totals.tolist(), strict=True):
                self._changes[survey, slot, other_slot, cell] += weight * total

    def write(self, connection: sa.Connection) -> None:
        rows = [
            {
                "survey": survey,
                "slot": slot,
                "other_slot": other_slot,
                "answer": cell >> 8,
                "other_answer": cell & 0xFF,
                "total": change,
            }
            for (survey, slot, other_slot, cell), change in self._changes.items()
        ]
        if not rows:
            return
        insert = (sqlite.insert if connection.dialect.name == "sqlite" else postgresql.insert)(
            counts
        )
        upsert = insert.on_conflict_do_update(
            index_elements=list(counts.primary_key),
            set_={"total": counts.c.total + insert.excluded.total},
        )
        connection.execute(upsert, rows)
        for survey in {key[0] for key, change in self._changes.items() if change < 0}:
            connection.execute(
                counts.delete().where(counts.c.survey == survey, counts.c.total == 0)
            )
        self._changes.clear()


def pair_counts(
    connection: sa.Connection, survey: int, slot: int, other_slot: int
) -> dict[tuple[int, int], int]:
    """How often each (answer in `slot`, answer in `other_slot`) was given."""
    rows = connection.execute(
        sa.select(counts.c.answer, counts.c.other_answer, counts.c.total).where(
            counts.c.survey == survey,
            counts.c.slot == min(slot, other_slot),
            counts.c.other_slot == max(slot, other_slot),
        )
    )
    if slot <= other_slot:
        return {(first, second): total for first, second, total in rows}
    return {(second, first): total for first, second, total in rows}


def histogram(
    connection: sa.Connection, survey: int, slot: int, answer_count: int
) -> tuple[int, ...]:
    found = pair_counts(connection, survey, slot, slot)
    return tuple(found.get((answer, answer), 0) for answer in range(answer_count))
