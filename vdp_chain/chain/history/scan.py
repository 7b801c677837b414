"""One pass over both contracts' logs, which serves every issuer and survey.

It goes back from the head only until it has what is wanted, so it ends where those surveys start.
Later calls carry on from either end of what has been read.
"""

import itertools
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from vdp_chain.chain.history.cache import Cache
from vdp_chain.chain.history.feeds import BULKY, Feed, Kind, Row
from vdp_chain.chain.history.rows import Rows, Scanned
from vdp_chain.chain.rpc.logs import LogReader, number_topic
from vdp_chain.chain.rpc.node import Block, Node

#: Hears how many blocks have been read, and how many the deployment has.
Progress = Callable[[int, int], None]

#: After a reorg, this many blocks are read again. A deeper one shows in the last block with a log.
_REORG_DEPTH = 256
#: A provider's logs can be a moment behind its head.
LAG_SECONDS = 1.5
_ANCHOR = "scan"


class Scan:
    """Reads the node's logs into the cache, for every registered feed at once."""

    def __init__(self, node: Node, cache: Cache, first_block: int, progress: Progress) -> None:
        self.feeds: dict[Kind, Feed] = {}
        self.rows = Rows(cache)
        #: Whether each pass takes in the responses too, which saves a second pass for them.
        self.expects_responses = False
        self._node = node
        self._cache = cache
        self._first_block = first_block
        self._progress = progress
        self._logs = LogReader(node)

    def head(self) -> Block:
        """Give the node's newest block, after dropping cached rows that a reorg may have undone."""
        head, anchor = self._node.block(), self._cache.anchor(_ANCHOR)
        if anchor == (head.number, head.hash):
            return head
        if anchor is not None and not self._node.is_canonical(*anchor):
            self.rows.cut(min(anchor[0], head.number) - _REORG_DEPTH)
            if (newest := self.rows.newest()) and not self._node.is_canonical(*newest):
                self.rows.cut(-1)
        self._cache.set_anchor(_ANCHOR, head.number, head.hash)
        return head

    def find(self, kind: Kind, is_found: Callable[[], bool]) -> bool:
        """Read logs until `is_found`. Return False if even a second reading doesn't satisfy it."""
        is_bulky, head = kind in BULKY, self.head()
        if is_found() or _until(is_found, self._unread(is_bulky, head)):
            return True
        time.sleep(LAG_SECONDS)
        self._logs.ranges.logs_were_missing()
        head = self.head()
        if _until(is_found, itertools.chain(self._unread(is_bulky, head), self._again(is_bulky))):
            return True
        self._logs.ranges.forget_suspicion()
        return False

    def complete(self) -> None:
        """Read every block, for all kinds but the bulky ones."""
        for _ in self._unread(False, self.head()):
            pass

    def complete_up_to(self) -> int | None:
        """Give how far `complete` has got, or None during its first pass. It makes no request."""
        scanned = self.rows.scanned(is_bulky=False)
        return scanned.high if scanned and scanned.low <= self._first_block else None

    def in_blocks(
        self, kind: Kind, blocks: Iterable[int], subject: int | None = None
    ) -> Iterator[list[Row]]:
        """Yield the rows of at least these blocks, a page at a time. It caches nothing."""
        topic, pending = self.feeds[kind].topic, sorted(set(blocks), reverse=True)
        feeds = [feed for feed in self.feeds.values() if feed.topic == topic]
        while pending:
            last, rows = self._page(feeds, pending[-1], pending[0], subject)
            yield rows
            while pending and pending[-1] <= last:
                pending.pop()

    def _unread(self, is_bulky: bool, head: Block) -> Iterator[bool]:
        """Read the newer unread blocks and then the older, yielding whether each step had logs."""
        for each in self._groups(is_bulky):
            self.rows.start(head.number, is_bulky=each)
        while (scanned := self._scanned(is_bulky, head)).high < head.number:
            first = scanned.high + 1
            last = min(first + self._logs.ranges.span - 1, head.number)
            yield self._step(is_bulky, first, last, head)
        while (scanned := self._scanned(is_bulky, head)).low > self._first_block:
            last = scanned.low - 1
            first = max(last - self._logs.ranges.span + 1, self._first_block)
            yield self._step(is_bulky, first, last, head)

    def _again(self, is_bulky: bool) -> Iterator[bool]:
        """Reread the scanned blocks, newest first, where a gap is likeliest. It is safe to stop."""
        scanned = self.rows.scanned(is_bulky=is_bulky)
        last = top = scanned.high if scanned else -1
        while last >= self._first_block:
            first = max(last - self._logs.ranges.span + 1, self._first_block)
            yield self._read([is_bulky], first, last)
            self._progress(top - first + 1, top - self._first_block + 1)
            last = first - 1

    def _groups(self, is_bulky: bool) -> set[bool]:
        return {False, True} if self.expects_responses else {is_bulky}

    def _adjoining(self, is_bulky: bool, first: int, last: int) -> list[bool]:
        """The groups whose own reading these blocks would carry on."""
        return [
            each
            for each in self._groups(is_bulky)
            if (scanned := self.rows.scanned(is_bulky=each))
            and (first < scanned.low <= last + 1 or first - 1 <= scanned.high < last)
        ]

    def _scanned(self, is_bulky: bool, head: Block) -> Scanned:
        while (scanned := self.rows.scanned(is_bulky=is_bulky)) is None:
            self.rows.start(head.number, is_bulky=is_bulky)
        return scanned

    def _step(self, is_bulky: bool, first: int, last: int, head: Block) -> bool:
        has_logs = self._read(self._adjoining(is_bulky, first, last), first, last)
        low, high = self._scanned(is_bulky, head)
        self._progress(high - low + 1, max(high, head.number) - self._first_block + 1)
        return has_logs

    def _read(self, groups: Collection[bool], first: int, last: int) -> bool:
        feeds = [feed for feed in self.feeds.values() if (feed.kind in BULKY) in groups]
        start, has_any = first, False
        while feeds and start <= last:
            end, rows = self._page(feeds, start, last)
            self.rows.replace([feed.kind for feed in feeds], start, end, rows)
            start, has_any = end + 1, has_any or bool(rows)
        for each in groups:
            self.rows.extend(first, last, is_bulky=each)
        return has_any

    def _page(
        self, feeds: Sequence[Feed], first: int, last: int, subject: int | None = None
    ) -> tuple[int, list[Row]]:
        addresses = sorted({feed.address for feed in feeds})
        events = sorted({feed.topic for feed in feeds})
        subjects = [] if subject is None else [number_topic(subject)]
        page = self._logs.page(addresses, [events, *subjects], first, last)
        try:
            rows = [feed.row(log) for log in page.logs for feed in feeds if feed.is_source(log)]
        except (ValueError, IndexError):
            raise self._node.nonsense("eth_getLogs") from None
        return page.last_block, rows


def _until(is_found: Callable[[], bool], steps: Iterable[bool]) -> bool:
    # Once more at the end, since another thread or process may have read some of it.
    return any(is_found() for has_logs in steps if has_logs) or is_found()
