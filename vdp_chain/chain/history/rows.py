"""The records that came from a node's logs, and which blocks have been read for them."""

import itertools
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from vdp_chain.chain.history.cache import Cache
from vdp_chain.chain.history.feeds import UNNUMBERED, Kind, Row

_ROWS_AT_ONCE = 4096
_OF_SUBJECT = "FROM logged WHERE kind = :kind AND subject = :subject"
_NUMBERED = "AND ordinal >= :start AND ordinal < :stop ORDER BY ordinal"
_IN_ORDER = "AND ordinal IS NULL ORDER BY block, position LIMIT :stop - :start OFFSET :start"


class Scanned(NamedTuple):
    """A range of blocks, from `low` to `high`, whose logs have all been read."""

    low: int
    high: int


class Rows:
    """The cache's tables of logged records and scanned blocks."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache

    def of(self, kind: Kind, subject: int, places: range) -> Iterator[Row]:
        """Yield the cached rows in these places, in order. They may be too many to hold at once."""
        for start in range(places.start, places.stop, _ROWS_AT_ONCE):
            some = range(start, min(start + _ROWS_AT_ONCE, places.stop))
            with self._cache.transaction() as kept:
                found = kept.execute(*_query("*", kind, subject, some)).fetchall()
            yield from (Row(kind, subject, *row[2:]) for row in found)
            if len(found) < len(some):
                return

    def has(self, kind: Kind, subject: int, places: range) -> bool:
        """Whether every row in these places is cached."""
        # The ends first, because counting them all after each page of a long scan would be slow.
        parts = (places[:1], places[-1:], places)
        return all(self._count(kind, subject, part) == len(part) for part in parts if part)

    def lacking(self, kind: Kind, subject: int, places: range) -> range:
        """Give the rest of `places`, starting at the first whose row isn't cached."""
        rows = self.of(kind, subject, places)
        pairs = itertools.takewhile(
            lambda each: each[0] == each[1].ordinal, zip(places, rows, strict=False)
        )
        return places[sum(1 for _ in pairs) :]

    def total(self, kind: Kind, subject: int, up_to: int) -> int:
        """Count a subject's cached rows in blocks up to `up_to`."""
        with self._cache.transaction() as kept:
            query = f"SELECT count(*) {_OF_SUBJECT} AND block <= :block"
            found = kept.execute(query, {"kind": kind, "subject": str(subject), "block": up_to})
            return int(found.fetchone()[0])

    def newest(self) -> tuple[int, str] | None:
        """The number and hash of the last block that has a row."""
        with self._cache.transaction() as kept:
            found = kept.execute("SELECT block, block_hash FROM logged ORDER BY block DESC LIMIT 1")
            return next(found, None)

    def add(self, rows: Iterable[Row]) -> None:
        """Cache rows, in place of any from the same logs."""
        with self._cache.transaction() as kept:
            values = ((row.kind, str(row.subject), *row[2:]) for row in rows)
            kept.executemany("REPLACE INTO logged VALUES (?, ?, ?, ?, ?, ?, ?, ?)", values)

    def replace(self, kinds: Collection[Kind], first: int, last: int, rows: Iterable[Row]) -> None:
        """Make `rows` the only cached ones of those kinds, in blocks `first` to `last`."""
        with self._cache.transaction() as kept:
            kept.executemany(
                # With a plus sign, SQLite searches by block and not by kind.
                "DELETE FROM logged WHERE block BETWEEN ? AND ? AND +kind = ?",
                [(first, last, kind) for kind in kinds],
            )
            self.add(rows)

    def scanned(self, *, is_bulky: bool) -> Scanned | None:
        """Give the blocks that have been read for the bulky kinds, or for the others, if any."""
        with self._cache.transaction() as kept:
            found = kept.execute("SELECT low, high FROM scanned WHERE is_bulky = ?", [is_bulky])
            return next((Scanned(*each) for each in found), None)

    def start(self, head: int, *, is_bulky: bool) -> None:
        """Note an empty scanned range just above the head, unless reading has begun already."""
        with self._cache.transaction() as kept:
            kept.execute(
                "INSERT OR IGNORE INTO scanned VALUES (?, ?, ?)", [is_bulky, head + 1, head]
            )

    def extend(self, first: int, last: int, *, is_bulky: bool) -> None:
        """Mark blocks as read, if they adjoin those read: another process may have cut them back."""
        with self._cache.transaction() as kept:
            kept.execute(
                "UPDATE scanned SET low = min(low, :first), high = max(high, :last) "
                "WHERE is_bulky = :is_bulky AND low <= :last + 1 AND high >= :first - 1",
                {"first": first, "last": last, "is_bulky": is_bulky},
            )

    def cut(self, last: int) -> None:
        """Forget all that came after that block."""
        with self._cache.transaction() as kept:
            kept.execute("DELETE FROM logged WHERE block > ?", [last])
            kept.execute("DELETE FROM scanned WHERE low > ?", [last])
            kept.execute("UPDATE scanned SET high = min(high, ?)", [last])

    def _count(self, kind: Kind, subject: int, places: range) -> int:
        query, values = _query("1", kind, subject, places)
        with self._cache.transaction() as kept:
            return int(kept.execute(f"SELECT count(*) FROM ({query})", values).fetchone()[0])  # noqa: S608 - all of it is written here


def _query(
    columns: str, kind: Kind, subject: int, places: range
) -> tuple[str, dict[str, str | int]]:
    return (
        f"SELECT {columns} {_OF_SUBJECT} {_IN_ORDER if kind in UNNUMBERED else _NUMBERED}",
        {"kind": kind, "subject": str(subject), "start": places.start, "stop": places.stop},
    )
