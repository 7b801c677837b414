"""The contracts' records, from a server where there is one, and otherwise from the node's logs.

A server is never believed. What a contract's state can vouch for is taken from it, and checked by
the caller's test. For the rest it only names blocks, and the node gives their logs.
"""

import hashlib
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path

from vdp_chain.chain.deployment.deployment import Deployment
from vdp_chain.chain.history import scan
from vdp_chain.chain.history.cache import Cache
from vdp_chain.chain.history.feeds import BULKY, MOST_SMALL_RECORDS, Feed, Kind, Page, Row, Wanted
from vdp_chain.chain.history.scan import Progress, Scan
from vdp_chain.chain.history.server import RecordServer
from vdp_chain.chain.rpc.errors import NodeError
from vdp_chain.chain.rpc.logs import incomplete_logs
from vdp_chain.chain.rpc.node import Node
from vdp_chain.storage.files import PathLike

#: Whether these are the very records that the contract vouches for, of that subject.
Test = Callable[[int, list[bytes]], bool]
#: Names a subject's records in a message, such as "the opening of survey 3".
Name = Callable[[int], str]

#: What a server lacks is read from the node, but for no more blocks than this.
_MOST_BLOCKS_BEHIND = 1000


class History:
    """Fetches one deployment's records, and keeps them in a cache in `home`."""

    def __init__(
        self,
        node: Node,
        deployment: Deployment,
        server: str | None = None,
        home: PathLike | None = None,
        progress: Progress | None = None,
    ) -> None:
        # Apart for each node, so that changing nodes leaves a false history behind.
        source = f"{node.name} {deployment.chain_id} {deployment.registry} {deployment.surveys}"
        name = hashlib.sha256(source.encode()).hexdigest()[:16]
        self.cache = Cache(None if home is None else Path(home, "history", f"{name}.db"))
        self.scan = Scan(node, self.cache, deployment.first_block, progress or (lambda *_: None))
        self.server = None if server is None else RecordServer(server, deployment.surveys)
        self.home, self.progress = home, progress
        self._node = node
        self._first_block = deployment.first_block

    def register(self, *feeds: Feed) -> None:
        """Add kinds of record for passes over the logs to collect."""
        self.scan.feeds.update({feed.kind: feed for feed in feeds})

    def checked(self, kind: Kind, wanted: Wanted, test: Test, name: Name) -> dict[int, list[bytes]]:
        """Give records that pass the test, which must tie them to the contract's state."""
        found: dict[int, list[bytes]] = {}

        def passes(subject: int, records: list[bytes]) -> bool:
            if len(records) == len(wanted[subject]) and _is_passed(test, subject, records):
                found[subject] = records
            return subject in found

        def is_kept(subject: int) -> bool:
            places = wanted[subject]
            return self.scan.rows.has(kind, subject, places) and passes(
                subject, [row.data for row in self.scan.rows.of(kind, subject, places)]
            )

        pending = [subject for subject in wanted if not is_kept(subject)]
        if pending and self.server is not None:
            asked = {subject: wanted[subject] for subject in pending}
            self._take_served(self.server, kind, asked, passes, name)
        elif pending and not self.scan.find(kind, lambda: _settle(pending, is_kept)):
            raise incomplete_logs(self._node, name(pending[-1]))
        return found

    def logged(self, kind: Kind, wanted: Wanted, name: Name) -> None:
        """Make sure that `scan.rows` has the wanted records, as the node gave them."""
        pending = list(wanted)

        def is_whole() -> bool:
            return _settle(pending, lambda each: self.scan.rows.has(kind, each, wanted[each]))

        if self.server is None:
            if not self.scan.find(kind, is_whole):
                raise incomplete_logs(self._node, name(pending[-1]))
            return
        for pause in (0, scan.LAG_SECONDS):
            time.sleep(pause)
            head = self.scan.head().number
            lacking = {each: self.scan.rows.lacking(kind, each, wanted[each]) for each in pending}
            for rows in self._named(self.server, kind, lacking, head):
                self.scan.rows.add(rows)
            if is_whole():
                return
        raise self.server.unsound(name(pending[-1]))

    def unkept(self, kind: Kind, subject: int, places: range, name: Name) -> list[Row]:
        """Give rows from the node's logs, without leaving on disk which ones were wanted."""
        if self.server is None:
            self.logged(kind, {subject: places}, name)
            return list(self.scan.rows.of(kind, subject, places))
        pages = self._named(self.server, kind, {subject: places}, self._node.block().number)
        found = {row.ordinal: row for rows in pages for row in rows if row.kind == kind}
        if not all(place in found for place in places):
            raise self.server.unsound(name(subject))
        return [found[place] for place in places]

    def every(self, kind: Kind, subject: int, last_block: int) -> list[Row]:
        """Give all of a subject's rows of an uncounted kind. One that is left out may go unnoticed."""
        if kind not in self.scan.feeds:
            return []
        if self.server is None:
            self.scan.complete()
            total = self.scan.rows.total(kind, subject, last_block)
            return list(self.scan.rows.of(kind, subject, range(total)))
        pages = self._named(self.server, kind, {subject: range(MOST_SMALL_RECORDS)}, last_block)
        return [row for rows in pages for row in rows]

    def from_blocks(self, kind: Kind, subject: int, blocks: Collection[int]) -> list[Row]:
        """Give an unnumbered kind's rows in these blocks, from the node's logs and never a server."""
        rows, head = self.scan.rows, self.scan.head().number
        scanned = rows.scanned(is_bulky=kind in BULKY)
        unread = [each for each in blocks if not (scanned and scanned.low <= each <= scanned.high)]
        kept = rows.of(kind, subject, range(rows.total(kind, subject, head)))
        fresh = (row for page in self.scan.in_blocks(kind, unread, subject) for row in page)
        return [row for row in (*kept, *fresh) if row.block in blocks]

    def has_kept(self, kind: Kind, subject: int) -> bool:
        """Whether the subject's first record is on disk, from a server or from the node."""
        first = range(1)
        return self.scan.rows.has(kind, subject, first) or bool(
            self._served_before(kind, subject, first)
        )

    def forget_served(self, kind: Kind, subject: int) -> None:
        """Drop what a server gave for this subject, so that it is fetched again."""
        with self.cache.transaction() as kept:
            kept.execute("DELETE FROM served WHERE kind = ? AND subject = ?", [kind, str(subject)])

    def lacks(self, what: str) -> NodeError:
        """Make the error for missing or false records. It blames the server, or else the node."""
        return self.server.unsound(what) if self.server else incomplete_logs(self._node, what)

    def _take_served(
        self, server: RecordServer, kind: Kind, wanted: Wanted, passes: Test, name: Name
    ) -> None:
        earlier = {each: self._served_before(kind, each, wanted[each]) for each in wanted}
        pending = [each for each in wanted if not passes(each, earlier[each])]
        # A reorg can spoil what was kept, or what the server has for a moment. So it has two tries.
        for pause in (0, scan.LAG_SECONDS):
            time.sleep(pause if pending else 0)
            fresh = self._served(
                server, kind, {each: wanted[each][len(earlier[each]) :] for each in pending}
            )
            for each in list(pending):
                if passes(each, records := earlier[each] + fresh.get(each, [])):
                    self._keep_served(kind, each, wanted[each], records)
                    pending.remove(each)
                earlier[each] = []
        if pending:
            raise server.unsound(name(pending[0]))

    def _served(self, server: RecordServer, kind: Kind, wanted: Wanted) -> dict[int, list[bytes]]:
        """The server's records, and then the node's from the blocks that the server hasn't read."""
        pages = server.pages(kind, wanted)
        found = {subject: page.records for subject, page in pages.items()}
        short = {each: page for each, page in pages.items() if len(found[each]) < len(wanted[each])}
        if not short:
            return found
        blocks = self._unindexed(server, short.values(), self._node.block().number)
        newer = [row for rows in self.scan.in_blocks(kind, blocks) for row in rows]
        for subject, page in short.items():
            own = [
                row.data
                for row in newer
                if (row.kind, row.subject) == (kind, subject) and row.block > page.block
            ]
            places = wanted[subject][len(page.records) :]
            found[subject] += own[max(places.start - page.total, 0) :][: len(places)]
        return found

    def _named(
        self, server: RecordServer, kind: Kind, wanted: Wanted, head: int
    ) -> Iterator[list[Row]]:
        """The node's logs in the blocks that the server names, and in those that it hasn't read."""
        pages = server.pages(kind, wanted, as_blocks=True)
        named = {int.from_bytes(block) for page in pages.values() for block in page.records}
        short = [page for each, page in pages.items() if len(page.records) < len(wanted[each])]
        blocks = {each for each in named if self._first_block <= each <= head}
        only = next(iter(pages)) if len(pages) == 1 else None
        return self.scan.in_blocks(kind, {*blocks, *self._unindexed(server, short, head)}, only)

    def _unindexed(self, server: RecordServer, short: Iterable[Page], head: int) -> range:
        indexed = min((page.block for page in short), default=head)
        blocks = range(min(max(indexed + 1, self._first_block), head + 1), head + 1)
        if len(blocks) > _MOST_BLOCKS_BEHIND:
            raise server.behind(len(blocks))
        return blocks

    def _served_before(self, kind: Kind, subject: int, places: range) -> list[bytes]:
        with self.cache.transaction() as kept:
            found = kept.execute(
                "SELECT data FROM served WHERE kind = ? AND subject = ? AND ordinal >= ? "
                "AND ordinal < ? ORDER BY ordinal",
                [kind, str(subject), places.start, places.stop],
            )
            return [data for (data,) in found]

    def _keep_served(self, kind: Kind, subject: int, places: range, records: list[bytes]) -> None:
        # Nullifiers are kept more compactly, by their reader.
        if kind not in BULKY:
            rows = [(kind, str(subject), *each) for each in zip(places, records, strict=True)]
            with self.cache.transaction() as kept:
                kept.executemany("REPLACE INTO served VALUES (?, ?, ?, ?)", rows)


def _settle(pending: list[int], is_found: Callable[[int], bool]) -> bool:
    """Stops at the first that isn't found, so that it is cheap to repeat after each page."""
    while pending and is_found(pending[-1]):
        pending.pop()
    return not pending


def _is_passed(test: Test, subject: int, records: list[bytes]) -> bool:
    try:
        return test(subject, records)
    except ValueError:
        return False
