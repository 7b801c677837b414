"""Each survey's nullifiers, kept whole, so that a wallet can look for its own without asking."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from vdp_chain.chain.contracts.listing import NO_DIGEST, Listed, Progress
from vdp_chain.chain.contracts.surveys import Surveys
from vdp_chain.chain.history.feeds import TAG_BYTES
from vdp_chain.chain.history.history import History
from vdp_chain.chain.rpc.errors import NodeError, is_outage
from vdp_chain.chain.rpc.node import Block
from vdp_chain.errors import VdpError

#: A request starts at a multiple of this, so that it doesn't show when its sender last asked.
_ALIGNMENT = 64
_HEAD, _FINALIZED = "nullifiers", "finished nullifiers"


@dataclass(frozen=True)
class Counted:
    """The responses that one survey has counted."""

    survey: Listed
    #: The low bytes of each nullifier, in order. Zeros stand for any that were skipped.
    tags: bytes = b""
    digest: bytes | None = NO_DIGEST
    #: The era of the wallet that skipped some. Any other reader must fetch the list again.
    skipped_for: str | None = None
    is_open: bool = False
    #: Its deadline at this reading. None if the chain wasn't asked.
    closes_at: int | None = None
    #: Whether it has ended beyond the reach of a reorg, so that it needn't be asked about again.
    is_finished: bool = False
    #: How many of them are known to be in finalized blocks.
    final: int = 0

    @property
    def count(self) -> int:
        """How many responses the list covers, with any that were skipped."""
        return len(self.tags) // TAG_BYTES

    def position_of(self, nullifier: int) -> int | None:
        """Give the place of the response with this nullifier, or None if the list lacks it."""
        tag, start = nullifier.to_bytes(32)[-TAG_BYTES:], 0
        while (start := self.tags.find(tag, start)) >= 0 and start % TAG_BYTES:
            start += 1
        return None if start < 0 else start // TAG_BYTES


class Nullifiers:
    """Keeps surveys' lists of nullifiers up to date in the cache, through reorgs."""

    def __init__(self, surveys: Surveys, history: History) -> None:
        self._node = surveys.node
        self._surveys = surveys
        self._history = history
        self._cache = history.cache

    def of_issuers(
        self, issuers: Iterable[int], era: str | None, *, skip: bool = False
    ) -> tuple[list[Counted], int]:
        """Give the nullifiers of all their surveys, oldest first, and the chain's time.

        With `skip` and a server, those so far are left unread. Only a wallet that knows that none
        is its own may ask for that. `era` is the name under which its skipping is cached.
        """
        self._history.scan.expects_responses = True
        head, finalized = self._node.block(), self._node.finalized()
        if finalized is not None and finalized.number > head.number:
            # The head is older than the finalized block. A survey that had ended by that block
            # would be cached as finished, without its last responses.
            finalized = None
        now = self._now(head)
        listed = sorted({each for issuer in issuers for each in self._surveys.listed(issuer, head)})
        return self._read(listed, era, head, now, finalized, skip=skip), now

    def of_survey(self, survey: Listed, era: str | None) -> Counted:
        """Bring one survey's list up to the chain's head, and give it."""
        head = self._node.block()
        return self._read([survey], era, head, self._now(head), None)[0]

    def kept(self, survey: Listed, era: str | None) -> Counted:
        """Give a survey's list as it was last read. It makes no request."""
        with self._cache.transaction() as kept:
            found = kept.execute(
                "SELECT tags, digest, skipped_for, is_finished FROM nullifiers "
                "WHERE scope = ? AND (skipped_for IS NULL OR skipped_for = ?)",
                [str(survey.scope), era],
            ).fetchone()
        if found is None:
            return Counted(survey)
        tags, digest, skipped_for, is_finished = found
        counted = Counted(survey, tags, digest, skipped_for, is_finished=bool(is_finished))
        return replace(counted, final=counted.count) if counted.is_finished else counted

    def _now(self, head: Block) -> int:
        return self._node.now() if self._node.is_local else head.timestamp

    def _read(
        self,
        listed: list[Listed],
        era: str | None,
        head: Block,
        now: int,
        finalized: Block | None,
        *,
        skip: bool = False,
    ) -> list[Counted]:
        self._forget_reorged(head)
        before = {each.id: self.kept(each, era) for each in listed}
        unfinished = [number for number, each in before.items() if not each.is_finished]
        progress = self._surveys.progress(unfinished, head)
        final = self._final_counts(progress, finalized)
        lists = {
            number: replace(
                before[number]
                if _leads_to(before[number], latest)
                else Counted(before[number].survey),
                is_open=latest.is_open(now),
                closes_at=latest.closes_at,
                is_finished=_is_finished(latest, final[number], finalized),
                final=final[number],
            )
            for number, latest in progress.items()
        }
        if skip and self._history.server is not None and era is not None:
            lists = {
                number: _skipped(each, progress[number], era) for number, each in lists.items()
            }
        lists |= self._caught_up(lists, progress)

        self._keep(each for number, each in lists.items() if _differs(each, before[number]))
        if finalized is not None:
            self._cache.set_anchor(_FINALIZED, finalized.number, finalized.hash)
        return list((before | lists).values())

    def _forget_reorged(self, head: Block) -> None:
        anchor = self._cache.anchor(_HEAD)
        if anchor == (head.number, head.hash):
            return
        if anchor is not None and not self._node.is_canonical(*anchor):
            # A local chain can also lose blocks that it called final.
            finalized = self._cache.anchor(_FINALIZED)
            is_deep = finalized is None or not self._node.is_canonical(*finalized)
            with self._cache.transaction() as kept:
                kept.execute("DELETE FROM nullifiers WHERE ? OR NOT is_finished", [is_deep])
        self._cache.set_anchor(_HEAD, head.number, head.hash)

    def _final_counts(
        self, progress: dict[int, Progress], finalized: Block | None
    ) -> dict[int, int]:
        counts = dict.fromkeys(progress, 0)
        if finalized is None:
            return counts
        recent = []
        for number, each in progress.items():
            if each.last_block is not None and each.last_block <= finalized.number:
                counts[number] = each.responses
            elif each.responses and each.digest is not None:
                recent.append(number)
        try:
            opened = self._surveys.count(finalized.number) if recent else 0
            then = self._surveys.progress([each for each in recent if each <= opened], finalized)
        except VdpError as error:
            if is_outage(error):
                raise
            # The node has pruned that state, or the contract is newer than that block.
            return counts
        return counts | {number: each.responses for number, each in then.items()}

    def _caught_up(
        self, lists: dict[int, Counted], progress: dict[int, Progress]
    ) -> dict[int, Counted]:
        wanted = {
            number: range(each.count - each.count % _ALIGNMENT, progress[number].responses)
            for number, each in lists.items()
            if each.count < progress[number].responses
        }

        def new_in(number: int, tags: list[bytes]) -> list[bytes]:
            return tags[lists[number].count - wanted[number].start :]

        def follow(number: int, tags: list[bytes]) -> bool:
            return progress[number].is_reached(lists[number].digest, new_in(number, tags))

        try:
            found = self._surveys.nullifier_tags(wanted, follow) if wanted else {}
        except NodeError as error:
            # The cached lists may be what is wrong, so the next reading starts them afresh.
            if error.code in {"server-unsound", "incomplete-logs"}:
                self._keep(Counted(lists[number].survey) for number in wanted)
            raise
        return {
            number: replace(
                lists[number],
                tags=b"".join([lists[number].tags, *new_in(number, tags)]),
                digest=progress[number].digest,
            )
            for number, tags in found.items()
        }

    def _keep(self, lists: Iterable[Counted]) -> None:
        rows = [
            (str(each.survey.scope), each.digest, each.skipped_for, each.is_finished, each.tags)
            for each in lists
        ]
        with self._cache.transaction() as kept:
            kept.executemany("REPLACE INTO nullifiers VALUES (?, ?, ?, ?, ?)", rows)


def _leads_to(kept: Counted, now: Progress) -> bool:
    """Whether the cached list could be the start of the contract's, or all of it."""
    return kept.count < now.responses or (kept.count, kept.digest) == (now.responses, now.digest)


def _is_finished(progress: Progress, final: int, finalized: Block | None) -> bool:
    return finalized is not None and (
        progress.closes_at <= finalized.timestamp or final == progress.max_responses
    )


def _differs(one: Counted, other: Counted) -> bool:
    return (one.tags, one.is_finished) != (other.tags, other.is_finished)


def _skipped(counted: Counted, now: Progress, era: str) -> Counted:
    """Fill the list up with zeros. It takes the contract's digest, to check later nullifiers by."""
    if counted.count == now.responses:
        return counted
    tags = counted.tags.ljust(now.responses * TAG_BYTES, b"\0")
    return replace(counted, tags=tags, digest=now.digest, skipped_for=era)
