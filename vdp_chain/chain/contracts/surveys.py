"""A surveys contract of any protocol: its state, its events, and the calls that change it.

What the protocols' contracts have in common is here. A version's subclass has the rest.
"""

from abc import abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, TypeVar, cast, get_args

from vdp_chain.artifacts.pinned import Pinned
from vdp_chain.chain.contracts.abi import packaged
from vdp_chain.chain.contracts.contract import Call, Contract
from vdp_chain.chain.contracts.events import (
    Accepted,
    Event,
    Extended,
    Owed,
    Refunded,
    SurveyEvent,
)
from vdp_chain.chain.contracts.layout import EVENT_NAMES, Layout
from vdp_chain.chain.contracts.listing import Listed, Progress
from vdp_chain.chain.deployment.deployment import Deployment
from vdp_chain.chain.history.feeds import (
    TAG_BYTES,
    Feed,
    Kind,
    Record,
    Row,
    Wanted,
    subject_of,
    whole_data,
)
from vdp_chain.chain.history.history import History, Test
from vdp_chain.chain.rpc.logs import Log, number_topic
from vdp_chain.chain.rpc.node import Block, Node
from vdp_chain.chain.sending.transactions import Receipt
from vdp_chain.protocol.encoding.response import Response
from vdp_chain.protocol.survey.survey import Opening, SurveyState, Terms
from vdp_chain.protocol.values import ZERO_ADDRESS, checksummed
from vdp_chain.proving.groth16 import VerifyingKey

_Event = TypeVar("_Event", bound=Event)


class Surveys(Layout):
    """Reads a surveys contract's state and events, and builds its calls without sending them."""

    BATCH_VERIFIER: ClassVar[Pinned]
    #: From this many responses on, `submitBatch` costs less gas than `submit`.
    SMALLEST_BATCH: ClassVar[int]

    def __init__(self, node: Node, deployment: Deployment, history: History) -> None:
        self.node = node
        self.address = deployment.surveys
        #: Its functions and events by their ABI names. Only for use inside `chain`.
        self.contract = Contract(
            node, packaged(self.CONTRACT), self.address, deployment.first_block
        )
        abi = self.contract.abi
        self._kinds = {abi.topic(name): kind for kind, name in EVENT_NAMES.items() if name in abi}
        #: The topics of the events that `event_count` counts and `read_survey_event` reads.
        self.survey_topics = [
            topic for topic, kind in self._kinds.items() if kind in get_args(SurveyEvent)
        ]
        self._deployment = deployment
        self._history = history
        #: By the hash of the block at which it was read. Only the last two are remembered.
        self._progress: dict[str, dict[int, Progress]] = {}
        history.register(*self._feeds())

    # What each protocol does in its own way.

    @abstractmethod
    def listed(self, issuer: int, head: Block) -> list[Listed]:
        """List all of an issuer's surveys at `head`, as the contract vouches for them."""

    @abstractmethod
    def nullifier_tags(self, wanted: Wanted, lead_to_digest: Test) -> dict[int, list[bytes]]:
        """Give the low bytes of the wanted nullifiers, by survey.

        If the contract keeps a digest of them, each survey's must pass `lead_to_digest`.
        """

    @abstractmethod
    def _read_progress(self, surveys: Sequence[int], block: int) -> list[Progress]: ...

    # State.

    def state(self, survey: int, block: int | str | None = None) -> SurveyState:
        """Read a survey's state at `block`, or by default as it is now."""
        return self.states([survey], block)[0]

    def states(self, surveys: Sequence[int], block: int | str | None = None) -> list[SurveyState]:
        """Read several surveys' states together, at `block` or by default as they are now."""
        stored = self._stored(surveys, "latest" if block is None else block)
        now = self.node.now() if block is None else self.node.block(block).timestamp
        return [self.read_state(*each, now) for each in zip(surveys, stored, strict=True)]

    def progress(self, surveys: Sequence[int], block: Block) -> dict[int, Progress]:
        """Give each survey's count, places and deadline at a block. Repeats make no request."""
        known = self._progress.get(block.hash, {})
        unknown = [each for each in surveys if each not in known]
        known = known | dict(zip(unknown, self._read_progress(unknown, block.number), strict=True))
        self._remember(block, known)
        return {each: known[each] for each in surveys}

    def verifying_key(self) -> VerifyingKey:
        """Read the verifying key that the contract's batch verifier holds."""
        address = self.contract.read("batchVerifier")
        verifier = Contract(self.node, packaged(self.BATCH_VERIFIER), address)
        return VerifyingKey(verifier.read("verifyingKey"))

    def count(self, block: int | str = "latest") -> int:
        """Read how many surveys have been opened. Their ids start at 1."""
        return int(self.contract.read("surveyCount", block=block))

    def response_count(self, survey: int) -> int:
        """Read how many responses a survey has counted."""
        return int(self.contract.read("responseCount", survey))

    def event_count(self, block: int | str) -> int:
        """Read how many events have changed any survey, to tell whether logs are complete."""
        return int(self.contract.read("eventCount", block=block))

    def spent(
        self, survey: int, nullifiers: Sequence[int], block: int | str = "latest"
    ) -> set[int]:
        """Give those of these nullifiers that the survey has counted."""
        calls = [(survey, each) for each in nullifiers]
        found = self.contract.read_each("isSpent", calls, block=block)
        return {each for each, is_spent in zip(nullifiers, found, strict=True) if is_spent}

    def histograms(
        self, survey: int, slots: Collection[int], block: int | str = "latest"
    ) -> dict[int, tuple[int, ...]]:
        """Read the contract's count of each noisy answer, by slot."""
        calls = [(survey, slot) for slot in slots]
        found = self.contract.read_each("histogram", calls, block=block)
        return dict(zip(slots, map(tuple, found), strict=True))

    def credit(self, token: str, owner: str) -> int:
        """Read what the contract owes an address whose payments in this token were refused."""
        return self.credits(token, [owner])[owner]

    def credits(
        self, token: str, owners: Sequence[str], block: int | str = "latest"
    ) -> dict[str, int]:
        """Read several addresses' credits in one token together, by address."""
        owed = self.contract.read_each("creditOf", [(token, each) for each in owners], block=block)
        return dict(zip(owners, owed, strict=True))

    # Events.

    def gives_its_scope(self, opening: Opening) -> bool:
        """Whether deriving the scope again from the opening gives the one that it states."""
        try:
            return self.derive_scope(self.node.chain_id, self.address, opening) == opening.scope
        except ValueError:
            return False

    def read_survey_event(self, log: Log) -> SurveyEvent:
        """Decode a log that has one of `survey_topics`."""
        return cast(SurveyEvent, self._read(log))

    def events(
        self, kind: type[_Event], subject: int, last_block: int, since: int = 0
    ) -> Iterator[tuple[_Event, Log]]:
        """Yield one survey's events of a kind, straight from the node. It is for a few recent blocks."""
        for log in self.contract.logs(EVENT_NAMES[kind], subject, last_block, since):
            yield cast(_Event, self._read(log)), log

    def events_in(self, receipt: Receipt, kind: type[_Event]) -> list[_Event]:
        """Give the events of a kind that this contract logged in a transaction."""
        logs = self.contract.logs_in(receipt.logs, EVENT_NAMES[kind])
        return [cast(_Event, self._read(log)) for log in logs]

    def opening(self, state: SurveyState) -> Opening:
        """Give the event that opened a survey, checked against the scope in its state."""
        return self.openings({state.id: state.inputs.scope})[state.id]

    def openings(self, scopes: Mapping[int, int]) -> dict[int, Opening]:
        """Give the surveys' openings by id, each checked to be the one that gives its scope."""
        found: dict[int, Opening] = {}

        def gives_the_scope(survey: int, records: list[bytes]) -> bool:
            opening = found[survey] = self.read_opening(survey, records[0])
            return opening.scope == scopes[survey] and self.gives_its_scope(opening)

        self._history.checked(
            "openings", dict.fromkeys(scopes, range(1)), gives_the_scope, _opening
        )
        return found

    def has_opening(self, survey: int) -> bool:
        """Whether its opening is cached, so that reading it makes no request."""
        return self._history.has_kept("openings", survey)

    def openings_together(self, scopes: Mapping[int, int]) -> dict[int, Opening]:
        """Give openings as `openings` does, but ask a server for all, or for none if all are cached.

        Asking only for the missing ones would show it which surveys were looked at before.
        """
        if not all(map(self.has_opening, scopes)):
            for survey in scopes:
                self._history.forget_served("openings", survey)
        return self.openings(scopes)

    def check_logged(self, opening: Opening) -> None:
        """Raise if an opening that a server gave differs from the node's own log of it.

        The scope vouches for all of an opening but its publication number, which a server could alter.
        """
        if self._history.server is not None:
            self._history.forget_served("openings", opening.survey)
            (row,) = self._history.unkept("openings", opening.survey, range(1), _opening)
            if self.read_opening(opening.survey, row.data) != opening:
                raise self._history.lacks(_opening(opening.survey))

    def read_all(self) -> None:
        """Make sure that the history has every opening."""
        surveys = range(1, self.count() + 1)
        self._history.logged("openings", dict.fromkeys(surveys, range(1)), _opening)

    def accepted(self, survey: int, count: int | None = None) -> Iterator[tuple[Accepted, Log]]:
        """Give a survey's first `count` responses in order, or all. Raise if the node leaves one out."""
        places = range(self.response_count(survey) if count is None else count)
        self._history.logged("responses", {survey: places}, every_response)
        return map(self._accepted_in, self._history.scan.rows.of("responses", survey, places))

    def accepted_at(self, survey: int, places: range) -> list[tuple[Accepted, Log]]:
        """Fetch only these responses. With a server, that shows it and the node which ones matter."""
        rows = self._history.unkept("responses", survey, places, every_response)
        return list(map(self._accepted_in, rows))

    def kept_accepted(self, survey: int, position: int) -> Accepted | None:
        """Give a response if an earlier pass over the logs cached it. It makes no request."""
        rows = self._history.scan.rows.of("responses", survey, range(position, position + 1))
        return next((self._accepted_in(row)[0] for row in rows), None)

    def extensions(self, survey: int, last_block: int) -> list[Extended]:
        """Give a survey's extensions up to that block, oldest first."""
        rows = self._history.every("extensions", survey, last_block)
        return [cast(Extended, self._read(self._log_of(row))) for row in rows]

    def refunds(self, survey: int, last_block: int) -> list[Refunded]:
        """Give a survey's refunds up to that block, oldest first."""
        rows = self._history.every("refunds", survey, last_block)
        return [cast(Refunded, self._read(self._log_of(row))) for row in rows]

    def creditors(self, token: str, last_block: int) -> list[str]:
        """List every address that was ever given a credit in this token, for refusing a payment."""
        return _owners_in(self._history.every("credits", int(token, 16), last_block))

    def credits_given_in(self, token: str, blocks: Collection[int]) -> dict[str, int]:
        """Read what is still owed to each address that was given a credit in any of these blocks.

        No server can leave one out, since the logs are the node's. It is then asked about every such address alike.
        """
        rows = self._history.from_blocks("credits", int(token, 16), blocks)
        return self.credits(token, _owners_in(rows))

    # Calls.

    def open(self, terms: Terms, wording: bytes) -> Call:
        """Build the call that opens a survey, with the escrow as its value if that is in ether."""
        value = terms.escrow if terms.token == ZERO_ADDRESS else 0
        return self.contract.call("open", self.terms_argument(terms), wording, value=value)

    def submit(self, responses: Sequence[Response]) -> Call:
        """Build the call that submits responses to one survey, by the cheaper function for that many."""
        if len(responses) >= self.SMALLEST_BATCH:
            return self.submit_batch(responses)
        (only,) = responses
        return self.contract.call("submit", only.survey, self.response_argument(only))

    def submit_batch(self, responses: Sequence[Response]) -> Call:
        """Build a `submitBatch` call. Unlike `submit`, it skips a response that is spent or has no room."""
        arguments = list(map(self.response_argument, responses))
        return self.contract.call("submitBatch", responses[0].survey, arguments)

    def extend(self, state: SurveyState, closes_at: int, max_responses: int) -> Call:
        """Make the call that sets these new terms, with the price of the new places if it is ether."""
        value = state.escrow_to_reach(max_responses) if state.token == ZERO_ADDRESS else 0
        return self.contract.call("extend", state.id, closes_at, max_responses, value=value)

    def close(self, survey: int) -> Call:
        """Build the call that brings a survey's deadline forward, with an hour's notice."""
        return self.contract.call("close", survey)

    def refund(self, survey: int) -> Call:
        """Build the call that returns an ended survey's unspent escrow to its surveyor."""
        return self.contract.call("refund", survey)

    def withdraw(self, token: str, owner: str) -> Call:
        """Build the call that pays a credit to its owner. Anyone may send it."""
        return self.contract.call("withdraw", token, owner)

    def _stored(self, surveys: Sequence[int], block: int | str) -> list[Any]:
        return self.contract.read_each("getSurvey", [[each] for each in surveys], block=block)

    def _remember(self, block: Block, progress: dict[int, Progress]) -> None:
        others = [each for each in self._progress.items() if each[0] != block.hash]
        self._progress = dict([*others[-1:], (block.hash, progress)])

    def _feeds(self) -> Iterator[Feed]:
        def listing(log: Log) -> Record:
            opening = self.read_opening(subject_of(log), log.data)
            return Record(
                opening.terms.issuer, None, Listed(opening.survey, opening.scope).to_record()
            )

        def nullifier(log: Log) -> Record:
            event = self.read_accepted(log)
            return Record(event.survey, event.position, event.nullifier[-TAG_BYTES:])

        def response(log: Log) -> Record:
            return nullifier(log)._replace(data=log.data)

        def creditor(log: Log) -> Record:
            return Record(subject_of(log), None, bytes.fromhex(log.topics[2][-40:]))

        sources: list[tuple[Kind, type[Any], Callable[[Log], Record]]] = [
            ("openings", Opening, whole_data(0)),
            ("listings", Opening, listing),
            ("nullifiers", Accepted, nullifier),
            ("responses", Accepted, response),
            ("extensions", Extended, whole_data(None)),
            ("refunds", Refunded, whole_data(None)),
            ("credits", Owed, creditor),
        ]
        for kind, event, read in sources:
            if event in self._kinds.values():
                yield Feed(kind, self.address, self.contract.abi.topic(EVENT_NAMES[event]), read)

    def _log_of(self, row: Row) -> Log:
        topics = [self._history.scan.feeds[row.kind].topic, number_topic(row.subject)]
        place = (row.block, row.position, row.block_hash, self.address.lower())
        return Log(*place, topics, row.data, row.transaction)

    def _accepted_in(self, row: Row) -> tuple[Accepted, Log]:
        log = self._log_of(row)
        return cast(Accepted, self._read(log)), log

    def _read(self, log: Log) -> Event:
        kind = self._kinds[log.topics[0]]
        try:
            if kind is Accepted:
                return self.read_accepted(log)
            if kind is Opening:
                return self.read_opening(int(log.topics[1], 16), log.data)
            return cast(Event, kind(*self.contract.abi.decode_event(EVENT_NAMES[kind], log)))
        except (ValueError, IndexError):
            raise self.node.nonsense("eth_getLogs") from None


def every_response(survey: int) -> str:
    """Name all of a survey's responses, for a message that says some are missing."""
    return f"every response to survey {survey}"


def _owners_in(credits: Iterable[Row]) -> list[str]:
    return sorted({checksummed("0x" + row.data.hex()) for row in credits})


def _opening(survey: int) -> str:
    return f"the opening of survey {survey}"
