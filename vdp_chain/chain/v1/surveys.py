"""Surveys.sol: how protocol 1 lays out a survey's state, its opening and a response."""

import dataclasses
from typing import Any

from vdp_chain.artifacts import v1 as released
from vdp_chain.chain.contract import Call
from vdp_chain.chain.events import Accepted
from vdp_chain.chain.rpc.logs import Log
from vdp_chain.chain.surveys import Surveys
from vdp_chain.errors import VdpError
from vdp_chain.protocol.response import Response
from vdp_chain.protocol.statement import SurveyInputs
from vdp_chain.protocol.survey import SurveyState, Terms
from vdp_chain.protocol.values import checksummed

_ACCEPTED_BYTES = 13 * 32
_TERMS_FIELDS = 8


class Surveys1(Surveys):
    CONTRACT = released.SURVEYS
    BATCH_VERIFIER = released.BATCH_VERIFIER
    SMALLEST_BATCH = 2

    def state(self, survey: int, block: int | str | None = None) -> SurveyState:
        stored, now = self._stored(survey, block)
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
            now=now,
        )

    def extend(self, state: SurveyState, closes_at: int, max_responses: int) -> Call:
        raise VdpError(
            "needs-protocol-2",
            f"Survey {state.id} is on a protocol 1 deployment, whose surveys can't be extended.",
        )

    @staticmethod
    def terms_argument(terms: Terms) -> tuple[Any, ...]:
        return dataclasses.astuple(terms)[:_TERMS_FIELDS]

    @staticmethod
    def read_terms(argument: tuple[Any, ...]) -> Terms:
        issuer, token, *others = argument
        return Terms(issuer, checksummed(token), *others)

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
