"""How protocol 1's `Surveys` contract lays out a survey's state, its opening and a response."""

import dataclasses
import json
from collections.abc import Sequence
from typing import Any

from vdp_chain.artifacts import v1 as released
from vdp_chain.chain.contracts.abi import packaged
from vdp_chain.chain.contracts.contract import Contract
from vdp_chain.chain.contracts.listing import Listed, Progress
from vdp_chain.chain.contracts.surveys import Surveys, every_response
from vdp_chain.chain.history.feeds import Wanted
from vdp_chain.chain.history.history import Test
from vdp_chain.chain.rpc.node import Block
from vdp_chain.protocol.encoding.codec import CODEC_1
from vdp_chain.protocol.encoding.response import Response
from vdp_chain.protocol.encoding.statement import SurveyInputs
from vdp_chain.protocol.survey.survey import SurveyState, Terms
from vdp_chain.protocol.values import checksummed

_TERMS_FIELDS = 8


class Surveys1(Surveys):
    """Protocol 1's `Surveys` contract, which keeps no digests of its surveys or nullifiers."""

    CONTRACT = released.SURVEYS
    BATCH_VERIFIER = released.BATCH_VERIFIER
    SMALLEST_BATCH = 2
    CODEC = CODEC_1

    @staticmethod
    def _split_stored(stored: Any) -> tuple[SurveyInputs, Sequence[Any], str]:
        return SurveyInputs(*stored[:4]), stored[4:11], stored[11]

    def listed(self, issuer: int, head: Block) -> list[Listed]:
        """Find an issuer's surveys by reading them all: the contract knows an issuer only by its key."""
        registry = Contract(
            self.node, packaged(released.ISSUER_REGISTRY), self._deployment.registry
        )
        if issuer > registry.read("issuerCount", block=head.number):
            return []
        key_hash = registry.read("getIssuer", issuer, block=head.number)[0]
        return [
            Listed(survey, inputs.scope, inputs)
            for survey, inputs in enumerate(self._all_inputs(head), 1)
            if inputs.issuer_key_hash == key_hash
        ]

    def nullifier_tags(self, wanted: Wanted, lead_to_digest: Test) -> dict[int, list[bytes]]:
        """Read the tags from the node's own logs, since no digest could vouch for a server's."""
        self._history.logged("nullifiers", wanted, every_response)
        rows = self._history.scan.rows
        return {
            survey: [row.data for row in rows.of("nullifiers", survey, places)]
            for survey, places in wanted.items()
        }

    def _read_progress(self, surveys: Sequence[int], block: int) -> list[Progress]:
        return list(map(_progress_of, self._states_at(surveys, block)))

    def _states_at(self, surveys: Sequence[int], block: int) -> list[SurveyState]:
        stored = self._stored(surveys, block)
        return [self.read_state(*each, 0) for each in zip(surveys, stored, strict=True)]

    def _all_inputs(self, head: Block) -> list[SurveyInputs]:
        """Every survey's inputs, in order. Only those that the cache lacks are read.

        A scope is derived from the hash of the block before its opening. So if the last cached
        survey is unchanged, no reorg has touched the earlier ones either.
        """
        cache, count = self._history.cache, self.count(head.number)
        with cache.transaction() as kept:
            found = kept.execute(
                "SELECT words FROM inputs WHERE survey <= ? ORDER BY survey", [count]
            )
            known = [_inputs_in(words) for (words,) in found]
        states = self._states_at(range(max(len(known), 1), count + 1), head.number)
        if known and states[0].inputs != known[-1]:
            states = self._states_at(range(1, count + 1), head.number)
        with cache.transaction() as kept:
            kept.execute("DELETE FROM inputs WHERE survey > ?", [count])
            kept.executemany("REPLACE INTO inputs VALUES (?, ?)", map(_row_of, states))
        self._remember(head, {each.id: _progress_of(each) for each in states})
        return known[: count - len(states)] + [each.inputs for each in states]

    @staticmethod
    def terms_argument(terms: Terms) -> tuple[Any, ...]:
        """Give the terms as `ISurveys.Terms`, which has no further ranges or slots."""
        return dataclasses.astuple(terms)[:_TERMS_FIELDS]

    @staticmethod
    def read_terms(argument: tuple[Any, ...]) -> Terms:
        """Read the terms from an `ISurveys.Terms`."""
        issuer, token, *others = argument
        return Terms(issuer, checksummed(token), *others)

    @staticmethod
    def response_argument(response: Response) -> tuple[Any, ...]:
        """Give a response as `ISurveys.Response`."""
        return (
            response.proof.words(),
            response.nullifier,
            *response.answer_words,
            response.recipient,
            response.relayer,
        )


def _progress_of(state: SurveyState) -> Progress:
    return Progress(state.responses, state.max_responses, state.closes_at)


def _row_of(state: SurveyState) -> tuple[int, str]:
    key_hash, root, scope, questions, *_ = dataclasses.astuple(state.inputs)
    return state.id, json.dumps([key_hash, root, scope, *questions])


def _inputs_in(row: str) -> SurveyInputs:
    key_hash, root, scope, *questions = json.loads(row)
    return SurveyInputs(key_hash, root, scope, tuple(questions))
