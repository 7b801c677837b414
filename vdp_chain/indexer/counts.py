"""Running histograms of answers, so that results never read the responses."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from vdp_chain.indexer.tables import counts
from vdp_chain.privacy.mechanisms import Mechanism

#: By slot.
Histograms = dict[int, tuple[int, ...]]


class CountChanges:
    """Changes to the counts, gathered in memory and written together."""

    def __init__(self) -> None:
        #: By survey and cell. A cell is `slot << 8 | answer`, so one `bincount` counts all slots.
        self._changes: Counter[tuple[int, int]] = Counter()

    def add(self, survey: int, answers: Sequence[bytes], weight: int = 1) -> None:
        """Count responses' answers, each a byte to a slot. A `weight` of -1 takes them back."""
        table = np.frombuffer(b"".join(answers), np.uint8).reshape(len(answers), -1)
        totals = np.bincount((np.arange(table.shape[1]) << 8 | table).ravel())
        (cells,) = totals.nonzero()
        for cell, total in zip(cells.tolist(), totals[cells].tolist(), strict=True):
            self._changes[survey, cell] += weight * total

    def add_histograms(self, survey: int, totals: Histograms) -> None:
        """Count the answers of all a sealed survey's responses at once, as its reveal gives them."""
        for slot, histogram in totals.items():
            for answer, total in enumerate(histogram):
                if total:
                    self._changes[survey, slot << 8 | answer] += total

    def write(self, connection: sa.Connection) -> None:
        """Add the gathered changes to the stored counts, and start afresh."""
        rows = [
            {"survey": survey, "slot": cell >> 8, "answer": cell & 0xFF, "total": change}
            for (survey, cell), change in self._changes.items()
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


def histograms(
    connection: sa.Connection, survey: int, slots: Mapping[int, Mechanism]
) -> Histograms:
    """Read a survey's count of each answer in these slots, with zeros for those never given."""
    rows = connection.execute(
        sa.select(counts.c.slot, counts.c.answer, counts.c.total).where(counts.c.survey == survey)
    )
    found = {(slot, answer): total for slot, answer, total in rows}
    return {
        slot: tuple(found.get((slot, answer), 0) for answer in range(mechanism.answer_count))
        for slot, mechanism in slots.items()
    }
