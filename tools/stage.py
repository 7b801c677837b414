"""A Brownie deployment with one issuer, for the contracts' tests and the gas benchmark."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

from brownie import chain, project, web3

from tools.statements import EXAMPLE_WORDING, FULL_SURVEY, KEY, SCHEMA, holder, response_with
from vdp_chain.chain.versions import PUBLIC, Version
from vdp_chain.crypto import eddsa
from vdp_chain.crypto.status_list import StatusList
from vdp_chain.protocol.encoding.codec import Payees
from vdp_chain.protocol.encoding.response import Response
from vdp_chain.protocol.encoding.statement import SurveyInputs
from vdp_chain.protocol.questions.asked import Asked
from vdp_chain.protocol.survey.survey import Terms
from vdp_chain.protocol.values import ZERO_ADDRESS
from vdp_chain.proving.prover import Prover, usable_cores

REWARD, FEE = 10**15, 2 * 10**14
WEEK = 7 * 86_400
STATUS = StatusList(1000)

_RESPONSE_FIELDS = ("proof", "nullifier", "answers", "reports", "recipient", "relayer")


def argument(response: Response, **changes: Any) -> tuple[Any, ...]:
    """The contract's Response, with any of its fields replaced."""
    values = PUBLIC.surveys.response_argument(response)
    fields = dict(zip(_RESPONSE_FIELDS, values, strict=True))
    return tuple((fields | changes).values())


@dataclass(frozen=True)
class Opened:
    """A survey that a `Stage` opened, with Brownie's receipt."""

    id: int
    inputs: SurveyInputs
    transaction: Any


class Stage:
    """Deploys the compiled contracts, registers `KEY` as issuer 1, and publishes `STATUS`.

    Its `open` and `respond` are for public surveys. `SealedStage` has those for sealed ones.
    """

    def __init__(self, account: Any, prover: Prover, version: Version = PUBLIC) -> None:
        self.version = version
        self.account = account
        self.prover = prover
        self.key = prover.key_for(self.version.circuit)
        self.compiled = project.get_loaded_projects()[0]
        made: dict[str, Any] = {}
        for role, make in self.version.parts.items():
            creation = make(self.key.verifying_key, {each: made[each].address for each in made})
            container = self.compiled[creation.contract]
            made[role] = container.deploy(*creation.arguments, {"from": account})
        #: By their keys in a deployment's file.
        self.contracts = made
        self.registry, self.verifier, self.batch_verifier, *_, self.surveys = made.values()
        key, paying = KEY.public_key, {"from": account}
        self.registration = self.registry.register(
            key, eddsa.key_hash(key), SCHEMA.published(), paying
        )
        self.publication = self.registry.publish(1, 1, 0, STATUS.root, STATUS.issued, b"", paying)

    def terms(self, asked: Asked = FULL_SURVEY, **changes: Any) -> Terms:
        """Make terms that the contract accepts, and then apply these changes."""
        terms = Terms(
            issuer=1,
            token=ZERO_ADDRESS,
            reward=REWARD,
            relayer_fee=FEE,
            max_responses=200,
            closes_at=chain[-1].timestamp + WEEK,
            **self.version.check_writable().pack(asked)._asdict(),
        )
        return replace(terms, **changes)

    def spelled(self, terms: Terms) -> tuple[Any, ...]:
        """The contract's Terms."""
        return self.version.surveys.terms_argument(terms)

    def open(self, wording: bytes = EXAMPLE_WORDING.published(), **changes: Any) -> Opened:
        """Open a survey with these changes to the usual terms, and escrow its rewards."""
        terms = self.terms(**changes)
        paying = {"from": self.account, "value": terms.escrow * (terms.token == ZERO_ADDRESS)}
        sent = self.surveys.open(self.spelled(terms), wording, paying)
        survey = int(sent.events["SurveyOpened"]["surveyId"])
        key_hash, root, scope = map(int, self.surveys.getSurvey(survey)[:3])
        words = (terms.questions, terms.further_ranges, terms.slots)
        return Opened(survey, SurveyInputs(key_hash, root, scope, *words), sent)

    def token(self, contract: str = "TestToken") -> Any:
        """A new token, of which the account has plenty for the contract to take."""
        paying = {"from": self.account}
        token = self.compiled[contract].deploy(paying)
        token.mint(self.account, 10**30, paying)
        token.approve(self.surveys, 10**30, paying)
        return token

    def respond(
        self,
        survey: Opened,
        recipients: Sequence[str],
        relayer: str = ZERO_ADDRESS,
        first_serial: int = 0,
    ) -> list[Response]:
        """Prove a response for each recipient, from holders with consecutive serials."""

        def prove(place: int) -> Response:
            payees = Payees(str(recipients[place]), str(relayer))
            statement = holder(first_serial + place).statement(survey.inputs, STATUS, payees)
            proof = self.prover.prove(PUBLIC.circuit, statement)
            return response_with(survey.id, payees, statement, proof)

        with ThreadPoolExecutor(usable_cores()) as pool:
            return list(pool.map(prove, range(len(recipients))))


def mine_at(timestamp: int) -> None:
    """Mine a block at this time. Brownie's own way of doing that doesn't work with anvil."""
    web3.provider.make_request("evm_mine", [int(timestamp)])


def plain(value: Any) -> Any:
    """Nested lists in place of Brownie's tuples, whose == fails in its compiled wheel."""
    return list(map(plain, value)) if isinstance(value, list | tuple) else value
