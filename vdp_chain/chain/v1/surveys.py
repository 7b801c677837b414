"""Surveys.sol: how protocol 1 lays out a survey's state, its opening and a response."""

import dataclasses
from typing import Any

from eth_abi import abi as eth_abi

from vdp_chain.artifacts import v1 as released
from vdp_chain.chain.abi import packaged
from vdp_chain.chain.contract import Call
from vdp_chain.chain.events import Accepted
from vdp_chain.chain.rpc.logs import Log
from vdp_chain.chain.surveys import Surveys
from vdp_chain.protocol.response import Response
from vdp_chain.protocol.scope import Scope
from vdp_chain.protocol.statement import SurveyInputs
from vdp_chain.protocol.survey import Opening, SurveyState, Terms
from vdp_chain.protocol.v1.scope import pack_scope, unpack_eligibility, unpack_scope
from vdp_chain.protocol.values import ZERO_ADDRESS, checksummed, keccak256

_ACCEPTED_BYTES = 13 * 32
_CHALLENGE_BYTES = 20


class Surveys1(Surveys):
    CONTRACT = released.SURVEYS
    BATCH_VERIFIER = released.BATCH_VERIFIER

    def state(self, survey: int, block: int | str | None = None) -> SurveyState:
        stored = self.contract.read("getSurvey", survey, block="latest" if block is None else block)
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

    def gives_its_scope(self, opening: Opening) -> bool:
        try:
            return derive_scope(self.node.chain_id, self.address, opening) == opening.scope
        except ValueError:
            return False

    def open(self, terms: Terms, wording: bytes) -> Call:
        value = terms.escrow if terms.token == ZERO_ADDRESS else 0
        return self.contract.call("open", dataclasses.astuple(terms), wording, value=value)

    @classmethod
    def read_opening(cls, survey: int, data: bytes) -> Opening:
        surveyor, (issuer, token, *others), *rest = packaged(cls.CONTRACT).decode_data(
            "SurveyOpened", data
        )
        terms = Terms(issuer, checksummed(token), *others)
        return Opening(survey, checksummed(surveyor), terms, *rest)

    @staticmethod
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

    @staticmethod
    def response_argument(response: Response) -> tuple[Any, ...]:
        """ISurveys.Response."""
        return (
            response.proof.words(),
            response.nullifier,
            response.packed_answers,
            response.recipient,
            response.relayer,
        )


def derive_scope(chain_id: int, contract: str, opening: Opening) -> int:
    """As Surveys.sol does. Only the opening day is taken from the opening's own scope."""
    terms_type = packaged(released.SURVEYS).input_types("open")[0]
    encoded = eth_abi.encode(
        ["(uint256,address,uint256,address)", terms_type, "uint256[2]", "bytes32[2]"],
        [
            (chain_id, contract, opening.survey, opening.surveyor),
            dataclasses.astuple(opening.terms),
            (opening.issuer_key_hash, opening.status_root),
            (keccak256(opening.wording), opening.entropy),
        ],
    )
    challenge = int.from_bytes(keccak256(encoded)[:_CHALLENGE_BYTES])
    day = unpack_scope(opening.scope).opening_day
    return pack_scope(Scope(challenge, day, unpack_eligibility(opening.terms.eligibility)))
