"""A surveys contract of any protocol: its state, its events, and the calls that change it.

What the protocols' contracts have in common is here. A version's subclass has the rest.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from typing import Any, ClassVar, TypeVar, cast, get_args

from eth_abi import abi as eth_abi

from vdp_chain.artifacts.pinned import Pinned
from vdp_chain.chain.abi import packaged
from vdp_chain.chain.contract import Call, Contract
from vdp_chain.chain.deployment import Deployment
from vdp_chain.chain.events import (
    Accepted,
    Collected,
    Event,
    Extended,
    Owed,
    Refunded,
    Rescheduled,
    SurveyEvent,
)
from vdp_chain.chain.rpc.logs import Log, incomplete_logs
from vdp_chain.chain.rpc.node import Node
from vdp_chain.chain.transactions import Receipt
from vdp_chain.protocol.response import Response
from vdp_chain.protocol.scope import Scope
from vdp_chain.protocol.survey import Opening, SurveyState, Terms
from vdp_chain.protocol.v1.scope import pack_scope, unpack_eligibility, unpack_scope
from vdp_chain.protocol.values import ZERO_ADDRESS, checksummed, keccak256
from vdp_chain.proving.groth16 import VerifyingKey

_Event = TypeVar("_Event", bound=Event)

_CHALLENGE_BYTES = 20
_ABI_NAMES: dict[type[Any], str] = {
    Opening: "SurveyOpened",
    Accepted: "ResponseAccepted",
    Rescheduled: "DeadlineMoved",
    Extended: "SurveyExtended",
    Refunded: "SurveyRefunded",
    Owed: "Credited",
    Collected: "Withdrawn",
}


class Surveys(ABC):
    CONTRACT: ClassVar[Pinned]
    BATCH_VERIFIER: ClassVar[Pinned]
    #: From this many responses on, `submitBatch` costs less gas than `submit`.
    SMALLEST_BATCH: ClassVar[int]

    def __init__(self, node: Node, deployment: Deployment) -> None:
        self.node = node
        self.address = deployment.surveys
        #: Its functions and events by their ABI names. Only for use inside `chain`.
        self.contract = Contract(
            node, packaged(self.CONTRACT), self.address, deployment.first_block
        )
        abi = self.contract.abi
        self._kinds = {abi.topic(name): kind for kind, name in _ABI_NAMES.items() if name in abi}
        #: The topics of the events that `event_count` counts and `read_survey_event` reads.
        self.survey_topics = [
            topic for topic, kind in self._kinds.items() if kind in get_args(SurveyEvent)
        ]

    # What each protocol does in its own way.

    @abstractmethod
    def state(self, survey: int, block: int | str | None = None) -> SurveyState: ...

    @abstractmethod
    def extend(self, state: SurveyState, closes_at: int, max_responses: int) -> Call:
        """With the new terms. Raises VdpError if this protocol has no extension."""

    @staticmethod
    @abstractmethod
    def terms_argument(terms: Terms) -> tuple[Any, ...]: ...

    @staticmethod
    @abstractmethod
    def read_terms(argument: tuple[Any, ...]) -> Terms: ...

    @staticmethod
    @abstractmethod
    def read_accepted(log: Log) -> Accepted: ...

    @staticmethod
    @abstractmethod
    def response_argument(response: Response) -> tuple[Any, ...]: ...

    # State.

    def verifying_key(self) -> VerifyingKey:
        address = self.contract.read("batchVerifier")
        verifier = Contract(self.node, packaged(self.BATCH_VERIFIER), address)
        return VerifyingKey(verifier.read("verifyingKey"))

    def count(self, block: int | str = "latest") -> int:
        return int(self.contract.read("surveyCount", block=block))

    def event_count(self, block: int | str) -> int:
        return int(self.contract.read("eventCount", block=block))

    def spent(
        self, survey: int, nullifiers: Sequence[int], block: int | str = "latest"
    ) -> set[int]:
        """Those of these nullifiers that the survey has counted."""
        calls = [(survey, each) for each in nullifiers]
        found = self.contract.read_each("isSpent", calls, block=block)
        return {each for each, is_spent in zip(nullifiers, found, strict=True) if is_spent}

    def histogram(self, survey: int, slot: int, block: int | str = "latest") -> tuple[int, ...]:
        return tuple(self.contract.read("histogram", survey, slot, block=block))

    def histograms(
        self, survey: int, slots: Collection[int], block: int | str = "latest"
    ) -> dict[int, tuple[int, ...]]:
        calls = [(survey, slot) for slot in slots]
        found = self.contract.read_each("histogram", calls, block=block)
        return dict(zip(slots, map(tuple, found), strict=True))

    def credit(self, token: str, owner: str, block: int | str = "latest") -> int:
        return int(self.contract.read("creditOf", token, owner, block=block))

    # Events.

    @classmethod
    def read_opening(cls, survey: int, data: bytes) -> Opening:
        """From its log's data, which is also how an index keeps it."""
        surveyor, terms, *rest = packaged(cls.CONTRACT).decode_data(_ABI_NAMES[Opening], data)
        return Opening(survey, checksummed(surveyor), cls.read_terms(terms), *rest)

    @classmethod
    def derive_scope(cls, chain_id: int, contract: str, opening: Opening) -> int:
        """As the contract does. Only the opening day is taken from the opening's own scope."""
        terms_type = packaged(cls.CONTRACT).input_types("open")[0]
        encoded = eth_abi.encode(
            ["(uint256,address,uint256,address)", terms_type, "uint256[2]", "bytes32[2]"],
            [
                (chain_id, contract, opening.survey, opening.surveyor),
                cls.terms_argument(opening.terms),
                (opening.issuer_key_hash, opening.status_root),
                (keccak256(opening.wording), opening.entropy),
            ],
        )
        challenge = int.from_bytes(keccak256(encoded)[:_CHALLENGE_BYTES])
        day = unpack_scope(opening.scope).opening_day
        return pack_scope(Scope(challenge, day, unpack_eligibility(opening.terms.eligibility)))

    def gives_its_scope(self, opening: Opening) -> bool:
        """Whether deriving the scope again from the opening gives the one that it states."""
        try:
            return self.derive_scope(self.node.chain_id, self.address, opening) == opening.scope
        except ValueError:
            return False

    def read_survey_event(self, log: Log) -> SurveyEvent:
        """For a log with one of `survey_topics`."""
        return cast(SurveyEvent, self._read(log))

    def events(
        self, kind: type[_Event], subject: int, last_block: int, since: int = 0
    ) -> Iterator[tuple[_Event, Log]]:
        """About one survey; or, for credits, about the token with this address as a number."""
        if kind not in self._kinds.values():
            return
        for log in self.contract.logs(_ABI_NAMES[kind], subject, last_block, since):
            yield cast(_Event, self._read(log)), log

    def events_in(self, receipt: Receipt, kind: type[_Event]) -> list[_Event]:
        logs = self.contract.logs_in(receipt.logs, _ABI_NAMES[kind])
        return [cast(_Event, self._read(log)) for log in logs]

    def opening(self, state: SurveyState) -> Opening:
        """The opening event, checked to be the one that gives the stored scope."""
        for opening, _ in self.events(Opening, state.id, self.node.block().number):
            if opening.inputs == state.inputs and self.gives_its_scope(opening):
                return opening
        raise incomplete_logs(self.node, f"the opening of survey {state.id}")

    def accepted(self, survey: int) -> Iterator[tuple[Accepted, Log]]:
        """Every response to a survey, in order. It raises if the node leaves one out."""
        head = self.node.block().number
        expected, seen = self._response_count(survey, head), 0
        for event, log in self.events(Accepted, survey, head):
            if event.position == seen:
                seen += 1
                yield event, log
        # While anvil mines a block, it answers for its head with that block's state. So ask again.
        if seen != expected and seen != self._response_count(survey, head):
            raise incomplete_logs(self.node, f"every response to survey {survey}")

    # Calls.

    def open(self, terms: Terms, wording: bytes) -> Call:
        value = terms.escrow if terms.token == ZERO_ADDRESS else 0
        return self.contract.call("open", self.terms_argument(terms), wording, value=value)

    def submit(self, responses: Sequence[Response]) -> Call:
        """Responses to one survey, by whichever function is cheaper for that many."""
        if len(responses) >= self.SMALLEST_BATCH:
            return self.submit_batch(responses)
        (only,) = responses
        return self.contract.call("submit", only.survey, self.response_argument(only))

    def submit_batch(self, responses: Sequence[Response]) -> Call:
        """Unlike a single submission, it skips a response that is spent or has no room."""
        arguments = list(map(self.response_argument, responses))
        return self.contract.call("submitBatch", responses[0].survey, arguments)

    def close(self, survey: int) -> Call:
        return self.contract.call("close", survey)

    def refund(self, survey: int) -> Call:
        return self.contract.call("refund", survey)

    def withdraw(self, token: str, owner: str) -> Call:
        return self.contract.call("withdraw", token, owner)

    def _stored(self, survey: int, block: int | str | None) -> tuple[Any, int]:
        """The contract's record of a survey, and that block's time."""
        stored = self.contract.read("getSurvey", survey, block="latest" if block is None else block)
        return stored, self.node.now() if block is None else self.node.block(block).timestamp

    def _response_count(self, survey: int, block: int) -> int:
        return int(self.contract.read("responseCount", survey, block=block))

    def _read(self, log: Log) -> Event:
        kind = self._kinds[log.topics[0]]
        try:
            if kind is Accepted:
                return self.read_accepted(log)
            if kind is Opening:
                return self.read_opening(int(log.topics[1], 16), log.data)
            return cast(Event, kind(*self.contract.abi.decode_event(_ABI_NAMES[kind], log)))
        except (ValueError, IndexError):
            raise self.node.nonsense("eth_getLogs") from None
