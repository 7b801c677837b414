"""A Brownie deployment with one issuer, for the contracts' tests and the gas benchmark."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

from brownie import chain, project, web3

from tools.questionnaires import FULL_SURVEY, statement_of
from tools.statements import EXAMPLE_SURVEY, EXAMPLE_WORDING, KEY, SCHEMA, holder
from vdp_chain.chain.versions import VERSIONS
from vdp_chain.crypto import eddsa
from vdp_chain.crypto.status_list import StatusList
from vdp_chain.protocol.encoding.codec import CODEC_1, CODEC_2, Payees
from vdp_chain.protocol.encoding.response import Proof, Response
from vdp_chain.protocol.encoding.statement import Statement, SurveyInputs
from vdp_chain.protocol.questions.asked import Asked
from vdp_chain.protocol.survey.survey import Terms
from vdp_chain.protocol.values import ZERO_ADDRESS, checksummed, keccak256
from vdp_chain.proving.prover import Prover, usable_cores

REWARD, FEE = 10**15, 2 * 10**14
WEEK = 7 * 86_400
STATUS = StatusList(1000)

#: By protocol: the most that it can ask, and the fields of its contract's Response.
_LONGEST = {1: EXAMPLE_SURVEY, 2: FULL_SURVEY}
_RESPONSE_FIELDS = {
    1: ("proof", "nullifier", "answers", "recipient", "relayer"),
    2: ("proof", "nullifier", "answers", "reports", "recipient", "relayer"),
}


def address_named(name: object) -> str:
    return checksummed("0x" + keccak256(str(name).encode())[:20].hex())


def argument(response: Response, **changes: Any) -> tuple[Any, ...]:
    """The contract's Response, with any of its fields replaced."""
    values = VERSIONS[response.version].surveys.response_argument(response)
    fields = dict(zip(_RESPONSE_FIELDS[response.version], values, strict=True))
    return tuple((fields | changes).values())


@dataclass(frozen=True)
class Opened:
    id: int
    inputs: SurveyInputs
    transaction: Any


class Stage:
    def __init__(self, account: Any, prover: Prover, protocol: int) -> None:
        self.account = account
        self.prover = prover
        self.version = VERSIONS[protocol]
        self.asked = _LONGEST[protocol]
        self.key = prover.key_for(self.version.circuit)
        self.compiled = project.get_loaded_projects()[0]
        made: dict[str, Any] = {}
        for role, make in self.version.parts.items():
            creation = make(self.key.verifying_key, {each: made[each].address for each in made})
            container = self.compiled[creation.contract]
            made[role] = container.deploy(*creation.arguments, {"from": account})
        self.registry, self.verifier, self.batch_verifier, self.surveys = made.values()
        key, paying = KEY.public_key, {"from": account}
        self.registration = self.registry.register(
            key, eddsa.key_hash(key), SCHEMA.published(), paying
        )
        self.publication = self.registry.publish(1, 1, 0, STATUS.root, STATUS.issued, b"", paying)

    def terms(self, asked: Asked | None = None, **changes: Any) -> Terms:
        """For the protocol's longest survey unless `asked` is given, with these changes."""
        terms = Terms(
            issuer=1,
            token=ZERO_ADDRESS,
            reward=REWARD,
            relayer_fee=FEE,
            max_responses=200,
            closes_at=chain[-1].timestamp + WEEK,
            **self.version.encoding.pack(asked or self.asked)._asdict(),
        )
        return replace(terms, **changes)

    def spelled(self, terms: Terms) -> tuple[Any, ...]:
        """The contract's Terms."""
        return self.version.surveys.terms_argument(terms)

    def open(self, wording: bytes = EXAMPLE_WORDING.published(), **changes: Any) -> Opened:
        terms = self.terms(**changes)
        paying = {"from": self.account, "value": terms.escrow * (terms.token == ZERO_ADDRESS)}
        sent = self.surveys.open(self.spelled(terms), wording, paying)
        survey = int(sent.events["SurveyOpened"]["surveyId"])
        key_hash, root, scope = map(int, self.surveys.getSurvey(survey)[:3])
        words = (terms.questions, terms.further_ranges, terms.slots)
        return Opened(survey, SurveyInputs(key_hash, root, scope, *words), sent)

    def token(self, contract: str = "TestToken") -> Any:
        """A new token, of which the account has plenty for Surveys to take."""
        paying = {"from": self.account}
        token = self.compiled[contract].deploy(paying)
        token.mint(self.account, 10**30, paying)
        token.approve(self.surveys, 10**30, paying)
        return token

    def statement(
        self, survey: Opened, serial: int, payees: Payees, codes: Sequence[int] | None = None
    ) -> Statement:
        who = holder(serial) if codes is None else holder(serial, codes)
        return statement_of(who, self.version.encoding, survey.inputs, STATUS, payees)

    def respond(
        self,
        survey: Opened,
        recipients: Sequence[str],
        relayer: str = ZERO_ADDRESS,
        first_serial: int = 0,
        codes: Sequence[Sequence[int]] | None = None,
    ) -> list[Response]:
        """A real response for each recipient, from holders with consecutive serials."""

        def prove(place: int) -> Response:
            payees = Payees(str(recipients[place]), str(relayer))
            own_codes = None if codes is None else codes[place]
            statement = self.statement(survey, first_serial + place, payees, own_codes)
            proof = self.prover.prove(self.version.circuit, statement)
            return response_with(survey, payees, statement, proof)

        with ThreadPoolExecutor(usable_cores()) as pool:
            return list(pool.map(prove, range(len(recipients))))


def response_with(survey: Opened, payees: Payees, statement: Statement, proof: Proof) -> Response:
    return Response(
        protocol=2 if survey.inputs.slots else 1,
        survey=survey.id,
        recipient=payees.recipient,
        relayer=payees.relayer,
        proof=proof,
        publicSignals=statement.public_signals(),
    )


def answers_of(signals: Sequence[int]) -> bytes:
    """A byte for each slot, from either protocol's public signals."""
    reports = signals[2 : CODEC_2.own_signal_count] if len(signals) == CODEC_2.signal_count else ()
    signed = CODEC_1.read_signals(signals).answer_words[0].to_bytes(4, "little")
    return signed + b"".join(word.to_bytes(24, "little") for word in reports)


def mine_at(timestamp: int) -> None:
    """Brownie's own way of doing this doesn't work with anvil."""
    web3.provider.make_request("evm_mine", [int(timestamp)])


def plain(value: Any) -> Any:
    """Nested lists in place of Brownie's tuples, whose == fails in its compiled wheel."""
    return list(map(plain, value)) if isinstance(value, list | tuple) else value
