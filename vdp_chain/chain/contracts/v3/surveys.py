"""SealedSurveys.sol: how protocol 3 lays out a survey and a response, and what it adds."""

import bisect
import dataclasses
from collections.abc import Sequence
from typing import Any

from vdp_chain.artifacts import v3
from vdp_chain.chain.contracts.contract import Call
from vdp_chain.chain.contracts.events import Revealed
from vdp_chain.chain.contracts.v2.surveys import Surveys2
from vdp_chain.chain.rpc.logs import incomplete_logs
from vdp_chain.chain.rpc.node import Block
from vdp_chain.crypto import eddsa
from vdp_chain.crypto.babyjubjub import Point
from vdp_chain.crypto.field import SCALAR_ORDER
from vdp_chain.protocol.encoding.response import Response
from vdp_chain.protocol.encoding.sealed_codec import CODEC_3
from vdp_chain.protocol.encoding.statement import SurveyInputs
from vdp_chain.protocol.sealing.acceptance import TrusteeKey
from vdp_chain.protocol.sealing.share import Totals
from vdp_chain.protocol.survey.survey import SurveyState, Terms
from vdp_chain.protocol.values import checksummed


class Surveys3(Surveys2):
    """The contract of sealed surveys. It lists surveys and nullifiers as protocol 2's does."""

    CONTRACT = v3.SURVEYS
    BATCH_VERIFIER = v3.BATCH_VERIFIER
    CODEC = CODEC_3

    def states(self, surveys: Sequence[int], block: int | str | None = None) -> list[SurveyState]:
        """Read the surveys' states, and for each that has ended whether it has been revealed."""
        states = super().states(surveys, block)
        ended = [[each.id] for each in states if each.status != "open"]
        times = self.contract.read_each(
            "revealedAt", ended, block="latest" if block is None else block
        )
        revealed = {survey for (survey,), time in zip(ended, times, strict=True) if time}
        return [dataclasses.replace(each, revealed=each.id in revealed) for each in states]

    def reveal_block(self, survey: int, at: Block) -> int:
        """Find the first block that can hold the reveal of a survey that was revealed by `at`.

        The contract keeps only its time, since on some chains it sees another's block numbers.
        """
        time, first = (
            self.contract.read("revealedAt", survey, block=at.hash),
            self._deployment.first_block,
        )
        return first + bisect.bisect_left(
            range(first, at.number), time, key=lambda number: self.node.block(number).timestamp
        )

    def revealed_totals(self, survey: int, at: Block) -> Revealed:
        """Give the event of a survey that was revealed by `at`, or raise if the node leaves it out."""
        for event, _ in self.events(Revealed, survey, at.number, self.reveal_block(survey, at)):
            return event
        raise incomplete_logs(self.node, f"the reveal of survey {survey}")

    def is_revealed(self, survey: int, block: int | str = "latest") -> bool:
        """Tell whether the contract has checked and published a survey's overall totals."""
        return bool(self.contract.read("revealedAt", survey, block=block))

    def posting_count(self, survey: int, block: int | str = "latest") -> int:
        """Count the pieces of tables that anyone has posted for a survey."""
        return int(self.contract.read("postingCount", survey, block=block))

    def commitments(
        self, survey: int, parts: int, block: int | str = "latest"
    ) -> tuple[Point, ...]:
        """Give the contract's sum of the accepted responses' commitments, for each part."""
        calls = [(survey, part) for part in range(parts)]
        with self.node.parsing("eth_call"):
            return tuple(
                Point(*(each * pow(z, -1, SCALAR_ORDER) % SCALAR_ORDER for each in (x, y)))
                for x, y, z in self.contract.read_each("commitmentOf", calls, block=block)
            )

    def reveal(self, survey: int, totals: Sequence[Totals]) -> Call:
        """Make the call that publishes each part's overall totals."""
        return self.contract.call("reveal", survey, [(x.words, x.blinding) for x in totals])

    def post_tables(self, survey: int, piece: bytes) -> Call:
        """Make the call that logs one piece of a revealed survey's tables."""
        return self.contract.call("postTables", survey, piece)

    @staticmethod
    def _split_stored(stored: Any) -> tuple[SurveyInputs, Sequence[Any], str]:
        surveyor, _opened_block, _opened_at = stored[-3:]
        keys = (Point(*stored[6][:2]), Point(*stored[6][2:]))
        return (
            dataclasses.replace(SurveyInputs(*stored[:6]), trustee_keys=keys),
            stored[7:14],
            surveyor,
        )

    @staticmethod
    def terms_argument(terms: Terms) -> tuple[Any, ...]:
        """Give the terms as an `ISealedSurveys.Terms`."""
        acceptances = tuple(
            (each.trustee, each.key, each.knowledge, tuple(x.to_bytes(32) for x in each.signature))
            for each in terms.acceptances
        )
        return (*Surveys2.terms_argument(terms), acceptances)

    @staticmethod
    def read_terms(argument: tuple[Any, ...]) -> Terms:
        """Read an `ISealedSurveys.Terms`."""
        acceptances = tuple(
            TrusteeKey(
                checksummed(trustee),
                Point(*key),
                eddsa.Signature(*knowledge),
                (int.from_bytes(r), int.from_bytes(s)),
            )
            for trustee, key, knowledge, (r, s) in argument[-1]
        )
        return dataclasses.replace(Surveys2.read_terms(argument[:-1]), acceptances=acceptances)

    @staticmethod
    def response_argument(response: Response) -> tuple[Any, ...]:
        """Give a response as an `ISealedSurveys.Response`. It must have been made for its survey."""
        sent = [
            word
            for part in response.parts
            for word in (*part.proof.words(), *CODEC_3.read_signals(part.public_signals).words)
        ]
        return (response.nullifier, response.recipient, response.relayer, sent)
