"""A Brownie deployment of protocol 3, for the contracts' tests and the gas benchmark."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass, replace
from typing import Any, NamedTuple

from brownie import chain, web3

from tools.sealed_samples import (
    HEALTH,
    Opening,
    Questionnaire,
    acceptances,
    sent_words,
    statements_of,
)
from tools.stage import STATUS, Stage
from tools.statements import address_named
from vdp_chain.chain.contracts.abi import Abi
from vdp_chain.chain.contracts.contract import Call, Contract
from vdp_chain.chain.rpc.errors import NodeRefusedError
from vdp_chain.chain.rpc.node import Node
from vdp_chain.chain.sending.transactions import Receipt, find_receipt
from vdp_chain.chain.versions import SEALED
from vdp_chain.crypto.babyjubjub import Point
from vdp_chain.protocol.encoding.codec import Payees
from vdp_chain.protocol.encoding.response import Proof
from vdp_chain.protocol.encoding.sealed_codec import CODEC_3
from vdp_chain.protocol.encoding.statement import Statement, SurveyInputs
from vdp_chain.protocol.encoding.v3.statement import PartStatement
from vdp_chain.protocol.questions.asked import Asked
from vdp_chain.protocol.relaying.prices import GAS_CAP
from vdp_chain.protocol.sealing.acceptance import Proposed
from vdp_chain.protocol.survey.survey import Terms
from vdp_chain.protocol.values import ZERO_ADDRESS, keccak256
from vdp_chain.proving.prover import Prover

# Each of these is a place in SealedSurveys's storage: a mapping's slot, and an offset in its struct.
_SCOPE, _PROGRESS, _COMBINED, _COMMITMENTS = (2, 2), (2, 45), (3, 1), (3, 9)
_RESPONSES_OFFSET, _RESPONSES_MASK = 224, 2**24 - 1


class Sent(NamedTuple):
    """An `ISealedSurveys.Response`."""

    nullifier: int
    recipient: str
    relayer: str
    parts: Sequence[int]


@dataclass(frozen=True)
class SealedSurvey:
    """A survey that a `SealedStage` opened."""

    id: int
    asked: Asked
    terms: Terms
    inputs: SurveyInputs
    receipt: Receipt


class SealedStage:
    """Protocol 3's compiled contracts, with `Stage`'s issuer and two trustees whose keys are at hand.

    It calls them through the package's own `Contract`, since Brownie is slow with long arrays.
    """

    def __init__(self, account: Any, prover: Prover) -> None:
        self.deployed = Stage(account, prover, SEALED)
        self.account: str = account.address
        self.node = Node(web3.provider.endpoint_uri)
        _, self.verifier, self.batch_verifier, self.rules, self.surveys = (
            Contract(self.node, Abi(each.abi), each.address)
            for each in self.deployed.contracts.values()
        )
        self._seeds = itertools.count()

    def terms(self, questionnaire: Questionnaire = HEALTH, **changes: Any) -> Terms:
        """Make the usual terms with these changes, and have both trustees accept them."""
        terms = self.deployed.terms(questionnaire.asked, **changes)
        return self.accepted(terms, questionnaire.wording)

    def accepted(
        self, terms: Terms, wording: bytes = HEALTH.wording, seed: object = None, **changes: Any
    ) -> Terms:
        """Add acceptances of the terms' proposal with these changes. A seed repeats their keys."""
        proposal = self.proposal(terms, wording).model_copy(update=changes)
        signed = acceptances(proposal, next(self._seeds) if seed is None else seed)
        return replace(terms, acceptances=signed)

    def proposal(self, terms: Terms, wording: bytes = HEALTH.wording) -> Proposed:
        """Give what the trustees must accept for the stage's account to open these terms."""
        parties = (self.surveys.address, self.account, terms.issuer)
        return Proposed.of(chain.id, *parties, terms.words, wording)

    def opening(self, terms: Terms, wording: bytes = HEALTH.wording) -> Call:
        """Make the call that opens a survey, with its escrow if that is in ether."""
        value = terms.escrow * (terms.token == ZERO_ADDRESS)
        return self.surveys.call("open", self.deployed.spelled(terms), wording, value=value)

    def open(self, questionnaire: Questionnaire = HEALTH, **changes: Any) -> SealedSurvey:
        """Open a survey with these changes to the usual terms."""
        terms = self.terms(questionnaire, **changes)
        receipt = self.send(self.opening(terms, questionnaire.wording))
        survey = self.surveys.read("surveyCount")
        key_hash, root, scope = self.surveys.read("getSurvey", survey)[:3]
        words = (terms.questions, terms.further_ranges, terms.slots)
        keys = tuple(each.key for each in terms.acceptances)
        inputs = SurveyInputs(key_hash, root, scope, *words, keys)
        return SealedSurvey(survey, questionnaire.asked, terms, inputs, receipt)

    def respond(
        self,
        survey: SealedSurvey,
        serial: int,
        prove: Callable[[Statement], Proof],
        relayer: str = ZERO_ADDRESS,
    ) -> tuple[Sent, list[PartStatement]]:
        """Make one holder's response, and give its statements too. The serial names its recipient."""
        payees = Payees(address_named(serial), relayer)
        parts = statements_of(serial, survey.inputs, STATUS, payees)
        nullifier = parts[0].public_signals()[0]
        return Sent(nullifier, payees.recipient, relayer, sent_words(parts, prove)), parts

    def batch(self, survey: SealedSurvey, responses: Sequence[Sent]) -> Call:
        """Make the call that submits these responses together."""
        return self.surveys.call("submitBatch", survey.id, responses)

    def revealing(self, survey: SealedSurvey, openings: Sequence[Opening]) -> Call:
        """Make the call that reveals these totals."""
        return self.surveys.call("reveal", survey.id, list(map(astuple, openings)))

    def send(self, call: Call, sender: str | None = None) -> Receipt:
        """Send a call that must succeed, with all the gas that one transaction may have."""
        fields = {"from": sender or self.account, "gas": hex(GAS_CAP), "gasPrice": "0x0"}
        # Brownie's connection waits until the transaction is mined.
        sent = web3.manager.request_blocking("eth_sendTransaction", [call.to_rpc() | fields])
        receipt = find_receipt(self.node, sent)
        if receipt is None or not receipt.succeeded:
            raise RuntimeError(f"the transaction to {call.to} was refused")
        return receipt

    def refusal(self, call: Call, sender: str | None = None) -> tuple[Any, ...] | None:
        """Give the name and arguments of the error that a call would revert with, if it would."""
        fields = {"from": sender or self.account, "gas": hex(GAS_CAP)}
        try:
            self.node.request("eth_call", call.to_rpc() | fields, "latest")
        except NodeRefusedError as refused:
            error = self.surveys.abi.decode_error(refused.revert or b"")
            if error is None:
                raise
            return (error[0], *error[1])
        return None

    def events(self, receipt: Receipt, name: str) -> list[tuple[Any, ...]]:
        """Give the arguments of each event of that name that the surveys contract logged."""
        logs = self.surveys.logs_in(receipt.logs, name)
        return [self.surveys.abi.decode_event(name, log) for log in logs]

    def with_scope(self, survey: SealedSurvey, scope: int) -> SealedSurvey:
        """Overwrite a survey's scope in storage, and the points that were worked out from it."""
        inputs = replace(survey.inputs, scope=scope)
        shared = [[each] for each in CODEC_3.shared_signals(inputs)]
        points = self.batch_verifier.read_each("combine", shared)
        self._store(survey, _SCOPE, [scope])
        self._store(survey, _COMBINED, [word for point in points for word in point])
        return replace(survey, inputs=inputs)

    def suppose(self, survey: SealedSurvey, responses: int, sums: Sequence[Point]) -> None:
        """Overwrite storage, as if a survey had so many responses with these sums of commitments."""
        self._store(survey, _COMMITMENTS, [word for point in sums for word in (*point, 1)])
        place = hex(_place(survey, _PROGRESS))
        stored = self.node.number("eth_getStorageAt", self.surveys.address, place, "latest")
        others = stored & ~(_RESPONSES_MASK << _RESPONSES_OFFSET)
        self._store(survey, _PROGRESS, [others | responses << _RESPONSES_OFFSET])

    def _store(self, survey: SealedSurvey, field: tuple[int, int], words: Sequence[int]) -> None:
        for place, word in enumerate(words, _place(survey, field)):
            address = self.surveys.address
            self.node.request("hardhat_setStorageAt", address, hex(place), f"0x{word:064x}")


def _place(survey: SealedSurvey, field: tuple[int, int]) -> int:
    mapping, offset = field
    return int.from_bytes(keccak256(survey.id.to_bytes(32) + mapping.to_bytes(32))) + offset
