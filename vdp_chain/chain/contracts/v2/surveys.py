"""Questionnaires.sol: how protocol 2 lays out a survey's state, its opening and a response."""

from collections.abc import Sequence
from typing import Any, ClassVar

from vdp_chain.artifacts import v2 as released
from vdp_chain.chain.contracts.listing import NO_DIGEST, Listed, Progress, folded
from vdp_chain.chain.contracts.surveys import Surveys, every_response
from vdp_chain.chain.history.feeds import Wanted
from vdp_chain.chain.history.history import Test
from vdp_chain.chain.rpc.node import Block
from vdp_chain.protocol.encoding.codec import CODEC_2, ResponseCodec
from vdp_chain.protocol.encoding.further_ranges import join_further_ranges, split_further_ranges
from vdp_chain.protocol.encoding.response import Response
from vdp_chain.protocol.encoding.sealed_codec import SealedCodec
from vdp_chain.protocol.encoding.statement import SurveyInputs
from vdp_chain.protocol.survey.survey import Terms
from vdp_chain.protocol.values import checksummed

#: Few enough for the gas that any provider gives a call.
_SURVEYS_A_CALL = 200


class Surveys2(Surveys):
    """Protocol 2's `Questionnaires` contract, whose digests let a server's lists be checked."""

    CONTRACT = released.SURVEYS
    BATCH_VERIFIER = released.BATCH_VERIFIER
    SMALLEST_BATCH = 1
    CODEC: ClassVar[ResponseCodec | SealedCodec] = CODEC_2

    @staticmethod
    def _split_stored(stored: Any) -> tuple[SurveyInputs, Sequence[Any], str]:
        surveyor, _opened_block, _opened_at = stored[-3:]
        return SurveyInputs(*stored[:6]), stored[6:13], surveyor

    def listed(self, issuer: int, head: Block) -> list[Listed]:
        """List an issuer's surveys, checked against the contract's digest of its openings."""
        count, digest = self.contract.read("openingsOf", issuer, block=head.number)

        def lead_to_digest(_: int, records: list[bytes]) -> bool:
            return bool(folded(NO_DIGEST, (each.rjust(64, b"\0") for each in records)) == digest)

        found = self._history.checked(
            "listings",
            {issuer: range(count)},
            lead_to_digest,
            lambda _: f"issuer {issuer}'s surveys",
        )
        return list(map(Listed.from_record, found[issuer]))

    def nullifier_tags(self, wanted: Wanted, lead_to_digest: Test) -> dict[int, list[bytes]]:
        """Take the tags from the cache, a server or the node, if they lead to the contract's digest."""
        return self._history.checked("nullifiers", wanted, lead_to_digest, every_response)

    def _read_progress(self, surveys: Sequence[int], block: int) -> list[Progress]:
        starts = range(0, len(surveys), _SURVEYS_A_CALL)
        calls = [[surveys[start : start + _SURVEYS_A_CALL]] for start in starts]
        found = self.contract.read_each("progressOf", calls, block=block)
        progress = [Progress(*each) for some in found for each in some]
        # On some chains, such as Arbitrum, a contract sees another chain's block numbers.
        return [
            each
            if self._deployment.first_block <= (each.last_block or 0) <= block
            else each._replace(last_block=None)
            for each in progress
        ]

    @staticmethod
    def terms_argument(terms: Terms) -> tuple[Any, ...]:
        """Give the terms as `IQuestionnaires.Terms`, with all eligibility ranges in one array."""
        return (
            terms.issuer,
            terms.token,
            terms.reward,
            terms.relayer_fee,
            terms.max_responses,
            terms.closes_at,
            (terms.eligibility, *split_further_ranges(terms.further_ranges)),
            terms.questions,
            terms.slots,
        )

    @staticmethod
    def read_terms(argument: tuple[Any, ...]) -> Terms:
        """Read the terms from an `IQuestionnaires.Terms`."""
        issuer, token, reward, fee, max_responses, closes_at, ranges, questions, slots = argument
        return Terms(
            issuer=issuer,
            token=checksummed(token),
            reward=reward,
            relayer_fee=fee,
            max_responses=max_responses,
            closes_at=closes_at,
            eligibility=ranges[0],
            questions=questions,
            further_ranges=join_further_ranges(ranges[1:]),
            slots=slots,
        )

    @staticmethod
    def response_argument(response: Response) -> tuple[Any, ...]:
        """Give a response as `IQuestionnaires.Response`."""
        signed, *reports = response.answer_words
        return (
            response.proof.words(),
            response.nullifier,
            signed,
            reports,
            response.recipient,
            response.relayer,
        )
