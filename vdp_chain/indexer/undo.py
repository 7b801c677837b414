"""Takes a reorged stretch of blocks back out of the index."""

from collections import defaultdict

import sqlalchemy as sa

from vdp_chain.indexer.counts import CountChanges
from vdp_chain.indexer.tables import (
    amendments,
    checkpoints,
    counts,
    postings,
    responses,
    reveals,
    runs,
    surveys,
)

_UNDO_ROWS = 10_000


def undo_after(connection: sa.Connection, block: int) -> None:
    """Leave the index as it stood at `block`."""
    changes, later = CountChanges(), responses.c.block > block
    removed: dict[int, int] = defaultdict(int)
    rows = connection.execute(
        sa.select(responses.c.survey, responses.c.answers).where(later),
        execution_options={"yield_per": _UNDO_ROWS},
    )
    for partition in rows.partitions(_UNDO_ROWS):
        by_survey: dict[int, list[bytes]] = defaultdict(list)
        for survey, answers in partition:
            by_survey[survey].append(answers)
        for survey, given in by_survey.items():
            changes.add(survey, given, weight=-1)
            removed[survey] += len(given)
    changes.write(connection)
    for survey, count in removed.items():
        fewer = surveys.c.responses - count
        connection.execute(surveys.update().where(surveys.c.id == survey).values(responses=fewer))

    refunded = surveys.c.refund_block > block
    connection.execute(surveys.update().where(refunded).values(refund_block=None))
    sealed_again = sa.select(reveals.c.survey).where(reveals.c.block > block)
    connection.execute(counts.delete().where(counts.c.survey.in_(sealed_again)))
    for table in (responses, runs, amendments, reveals, postings, surveys, checkpoints):
        connection.execute(table.delete().where(table.c.block > block))
