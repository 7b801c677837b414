"""Surveys: its state, its events, and the calls that change it."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from eth_abi import abi as eth_abi

from vdp_chain.chain.abi import packaged
from vdp_chain.chain.contract import Call, Contract
from vdp_chain.chain.deployment import Deployment
from vdp_chain.chain.rpc.logs import Log, incomplete_logs
from vdp_chain.chain.rpc.node import Node
from vdp_chain.chain.transactions import Receipt
from vdp_chain.protocol.response import Response
from vdp_chain.protocol.scope import Scope, unpack_eligibility
from vdp_chain.protocol.statement import SurveyInputs
from vdp_chain.protocol.survey import Opening, SurveyState, Terms
from vdp_chain.protocol.values import ZERO_ADDRESS, checksummed, keccak256

_ACCEPTED_BYTES = 13 * 32


class Accepted(NamedTuple):
    """A ResponseAccepted event. Its fields stay bytes, because millions may pass through."""

    survey: int
    position: int
    proof: bytes
    nullifier: bytes
    #: One for each question slot.
    answers: bytes
    recipient: bytes
    relayer: bytes


def read_accepted(log: Log) -> Accepted:
    """By slicing, which is thirty times as fast as a general decoder."""
    data = log.data
    if len(data) != _ACCEPTED_BYTES or len(log.topics) != 2:
        raise ValueError("expected a ResponseAccepted event")
    return Accepted(
        survey=int(log.topics[1], 16),
        position=int.from_bytes(data[:32]),
        proof=data[32:288],
        nullifier=data[288:320],
        answers=data[351:347:-1],
        recipient=data[364:384],
        relayer=data[396:416],
    )


def read_opening(survey: int, data: bytes) -> Opening:
    surveyor, (issuer, token, *terms), *rest = packaged("Surveys").decode_data("SurveyOpened", data)
    return Opening(survey, checksummed(surveyor), Terms(issuer, checksummed(token), *terms), *rest)


def response_argument(response: Response) -> tuple[Any, ...]:
    """ISurveys.Response."""
    return (
        response.proof.words(),
        response.nullifier,
        response.packed_answers,
        response.recipient,
        response.relayer,
    )


class Surveys(Contract):
    def __init__(self, node: Node, deployment: Deployment) -> None:
        super().__init__(node, packaged("Surveys"), deployment.surveys, deployment.first_block)

    def count(self, block: int | str = "latest") -> int:
        return int(self.read("surveyCount", block=block))

    def state(self, survey: int, block: int | str | None = None) -> SurveyState:
        stored = self.read("getSurvey", survey, block="latest" if block is None else block)
        key_hash, root, scope, questions, reward, fee, token, closes_at, *rest = stored
        max_responses, responses, refunded, surveyor = rest
        return SurveyState(
            id=survey,
            inputs=SurveyInputs(key_hash, root, scope, questions),
            surveyor=checksummed(surveyor),
            token=checksummed(token),
            reward=reward,
            relayer_fee=fee,
            max_responses=max_responses,
            responses=responses,
            closes_at=closes_at,
            refunded=refunded,
            now=self.node.now() if block is None else self.node.block(block).timestamp,
        )

    def opening(self, state: SurveyState) -> Opening:
        """The opening event, checked to be the one that gives the stored scope."""
        for log in self.logs("SurveyOpened", state.id, self.node.block().number):
            try:
                opening = read_opening(state.id, log.data)
            except ValueError:
                raise self.node.nonsense("eth_getLogs") from None
            if opening.inputs == state.inputs and self.gives_its_scope(opening):
                return opening
        raise incomplete_logs(self.node, f"the opening of survey {state.id}")

    def gives_its_scope(self, opening: Opening) -> bool:
        """Derives the scope again, as Surveys.sol does."""
        terms_type = self.abi.input_types("open")[0]
        place = (self.node.chain_id, self.address, opening.survey, opening.surveyor)
        frozen = (opening.issuer_key_hash, opening.status_root)
        encoded = eth_abi.encode(
            ["(uint256,address,uint256,address)", terms_type, "uint256[2]", "bytes32[2]"],
            [
                place,
                dataclasses.astuple(opening.terms),
                frozen,
                (keccak256(opening.wording), opening.entropy),
            ],
        )
        try:
            day = Scope.unpack(opening.scope).opening_day
            eligibility = unpack_eligibility(opening.terms.eligibility)
        except ValueError:
            return False
        return (
            Scope(int.from_bytes(keccak256(encoded)[:20]), day, eligibility).pack() == opening.scope
        )

    def accepted(self, survey: int) -> Iterator[tuple[Accepted, Log]]:
        """Every response to a survey, in order. It raises if the node leaves one out."""
        head = self.node.block().number
        expected, seen = self.read("responseCount", survey, block=head), 0
        for log in self.logs("ResponseAccepted", survey, head):
            try:
                event = read_accepted(log)
            except ValueError:
                raise self.node.nonsense("eth_getLogs") from None
            if event.position == seen:
                seen += 1
                yield event, log
        # While anvil mines a block, it answers for its head with that block's state. So ask again.
        if seen != expected and seen != self.read("responseCount", survey, block=head):
            raise incomplete_logs(self.node, f"every response to survey {survey}")

    def logs_in(self, receipt: Receipt, event: str) -> list[Log]:
        """Recipients run code inside the transaction, so only this contract's logs count."""
        wanted = (self.address.lower(), [self.abi.topic(event)])
        return [log for log in receipt.logs if (log.address, log.topics[:1]) == wanted]

    def spent(
        self, survey: int, nullifiers: Sequence[int], block: int | str = "latest"
    ) -> set[int]:
        """Those of these nullifiers that the survey has counted."""
        found = self.read_each("isSpent", [(survey, each) for each in nullifiers], block=block)
        return {each for each, is_spent in zip(nullifiers, found, strict=True) if is_spent}

    def histogram(self, survey: int, slot: int, block: int | str = "latest") -> tuple[int, ...]:
        return tuple(self.read("histogram", survey, slot, block=block))

    def credit(self, token: str, owner: str) -> int:
        return int(self.read("creditOf", token, owner))

    def open(self, terms: Terms, wording: bytes) -> Call:
        value = terms.escrow if terms.token == ZERO_ADDRESS else 0
        return self.call("open", dataclasses.astuple(terms), wording, value=value)

    def submit(self, responses: Sequence[Response]) -> Call:
        """Responses to one survey: one by `submit`, several by `submitBatch`."""
        if len(responses) == 1:
            return self.call("submit", responses[0].survey, response_argument(responses[0]))
        return self.submit_batch(responses)

    def submit_batch(self, responses: Sequence[Response]) -> Call:
        return self.call(
            "submitBatch", responses[0].survey, list(map(response_argument, responses))
        )
