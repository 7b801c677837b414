"""How a surveys contract lays out its state, events and arguments. Nothing here needs a node."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

from eth_abi import abi as eth_abi

from vdp_chain.artifacts.pinned import Pinned
from vdp_chain.chain.contracts.abi import packaged
from vdp_chain.chain.contracts.events import (
    Accepted,
    Collected,
    Extended,
    Owed,
    Posted,
    Refunded,
    Rescheduled,
    Revealed,
)
from vdp_chain.chain.rpc.logs import Log
from vdp_chain.protocol.encoding.codec import ResponseCodec
from vdp_chain.protocol.encoding.response import Response
from vdp_chain.protocol.encoding.scope import Scope, pack_scope, unpack_eligibility, unpack_scope
from vdp_chain.protocol.encoding.sealed_codec import SealedCodec
from vdp_chain.protocol.encoding.statement import SurveyInputs
from vdp_chain.protocol.survey.survey import Opening, SurveyState, Terms
from vdp_chain.protocol.values import checksummed, keccak256

_CHALLENGE_BYTES = 20
EVENT_NAMES: dict[type[Any], str] = {
    Opening: "SurveyOpened",
    Accepted: "ResponseAccepted",
    Rescheduled: "DeadlineMoved",
    Extended: "SurveyExtended",
    Refunded: "SurveyRefunded",
    Revealed: "SurveyRevealed",
    Posted: "TablesPosted",
    Owed: "Credited",
    Collected: "Withdrawn",
}


class Layout(ABC):
    """Converts between one protocol's contract structs and the package's own types."""

    CONTRACT: ClassVar[Pinned]
    CODEC: ClassVar[ResponseCodec | SealedCodec]

    # What each protocol does in its own way.

    @staticmethod
    @abstractmethod
    def terms_argument(terms: Terms) -> tuple[Any, ...]:
        """Give a survey's terms as the struct that `open` takes."""

    @staticmethod
    @abstractmethod
    def read_terms(argument: tuple[Any, ...]) -> Terms:
        """Read a survey's terms from the struct in its opening event."""

    @staticmethod
    @abstractmethod
    def response_argument(response: Response) -> tuple[Any, ...]:
        """Give a response as the struct that `submit` and `submitBatch` take."""

    @staticmethod
    @abstractmethod
    def _split_stored(stored: Any) -> tuple[SurveyInputs, Sequence[Any], str]:
        """Split `getSurvey`'s result into its inputs, fields `reward` to `refunded`, and surveyor."""

    # What they share.

    @classmethod
    def read_state(cls, survey: int, stored: Any, now: int) -> SurveyState:
        """Read a survey's state from `getSurvey`'s result. `now` is the chain's time."""
        inputs, shared, surveyor = cls._split_stored(stored)
        reward, fee, token, closes_at, max_responses, responses, refunded = shared
        return SurveyState(
            id=survey,
            inputs=inputs,
            surveyor=checksummed(surveyor),
            token=checksummed(token),
            reward=reward,
            relayer_fee=fee,
            max_responses=max_responses,
            responses=responses,
            closes_at=closes_at,
            refunded=refunded,
            now=now,
        )

    @classmethod
    def read_opening(cls, survey: int, data: bytes) -> Opening:
        """Read an opening from its log's data, which is also how an index keeps it."""
        surveyor, terms, *rest = packaged(cls.CONTRACT).decode_data(EVENT_NAMES[Opening], data)
        return Opening(survey, checksummed(surveyor), cls.read_terms(terms), *rest)

    @classmethod
    def read_accepted(cls, log: Log) -> Accepted:
        """Read a `ResponseAccepted` event, or raise ValueError if the log is no such event."""
        _signature, survey = log.topics
        return Accepted(int(survey, 16), *cls.CODEC.read_event(log.data))

    @classmethod
    def derive_scope(cls, chain_id: int, contract: str, opening: Opening) -> int:
        """Derive a scope as the contract does. Only the day is taken from the opening's own scope."""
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
