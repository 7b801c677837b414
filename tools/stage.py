"""A Brownie deployment with one issuer, for the contracts' tests and the gas benchmark."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple, dataclass, replace
from typing import Any

from brownie import chain, project, web3

from tools.statements import EXAMPLE_SURVEY, EXAMPLE_WORDING, KEY, SCHEMA, holder
from vdp_chain.chain.v1.parts import PARTS_1
from vdp_chain.chain.v1.surveys import Surveys1
from vdp_chain.crypto import eddsa
from vdp_chain.crypto.status_list import StatusList
from vdp_chain.protocol.response import Response
from vdp_chain.protocol.statement import SurveyInputs
from vdp_chain.protocol.survey import Terms
from vdp_chain.protocol.v1.encoding import ENCODING_1
from vdp_chain.protocol.v1.scope import pack_eligibility
from vdp_chain.protocol.values import ZERO_ADDRESS, checksummed, keccak256
from vdp_chain.proving.circuits import CIRCUIT_1
from vdp_chain.proving.prover import Prover, usable_cores

REWARD, FEE = 10**15, 2 * 10**14
WEEK = 7 * 86_400
STATUS = StatusList(1000)


def address_named(name: object) -> str:
    return checksummed("0x" + keccak256(str(name).encode())[:20].hex())


def argument(response: Response, **changes: Any) -> tuple[Any, ...]:
    """ISurveys.Response, with any of its fields replaced."""
    names = ("proof", "nullifier", "answers", "recipient", "relayer")
    return tuple(
        (dict(zip(names, Surveys1.response_argument(response), strict=True)) | changes).values()
    )


@dataclass(frozen=True)
class Opened:
    id: int
    inputs: SurveyInputs
    transaction: Any


class Stage:
    def __init__(self, account: Any, prover: Prover) -> None:
        self.account = account
        self.prover = prover
        self.compiled = compiled = project.get_loaded_projects()[0]
        addresses: dict[str, str] = {}
        for role, make in PARTS_1.items():
            creation = make(prover.key_for(CIRCUIT_1).verifying_key, addresses)
            made = compiled[creation.contract].deploy(*creation.arguments, {"from": account})
            addresses[role] = made.address
        self.registry = compiled["IssuerRegistry"].at(addresses["registry"])
        self.verifier = compiled["Groth16Verifier"].at(addresses["verifier"])
        self.batch_verifier = compiled["BatchVerifier"].at(addresses["batch_verifier"])
        self.surveys = compiled["Surveys"].at(addresses["surveys"])
        key, paying = KEY.public_key, {"from": account}
        self.registration = self.registry.register(
            key, eddsa.key_hash(key), SCHEMA.published(), paying
        )
        self.publication = self.registry.publish(1, 1, 0, STATUS.root, STATUS.issued, b"", paying)

    def terms(self, **changes: Any) -> Terms:
        """The example survey's, with these changes."""
        terms = Terms(
            issuer=1,
            token=ZERO_ADDRESS,
            reward=REWARD,
            relayer_fee=FEE,
            max_responses=200,
            closes_at=chain[-1].timestamp + WEEK,
            eligibility=pack_eligibility(EXAMPLE_SURVEY.eligibility),
            questions=ENCODING_1.pack_questions(EXAMPLE_SURVEY.words),
        )
        return replace(terms, **changes)

    def open(self, wording: bytes = EXAMPLE_WORDING.published(), **changes: Any) -> Opened:
        terms = self.terms(**changes)
        value = terms.escrow if terms.token == ZERO_ADDRESS else 0
        sent = self.surveys.open(astuple(terms), wording, {"from": self.account, "value": value})
        survey = int(sent.events["SurveyOpened"]["surveyId"])
        key_hash, root, scope, words = self.surveys.getSurvey(survey)[:4]
        return Opened(
            survey, SurveyInputs(int(key_hash), int(root), int(scope), tuple(map(int, words))), sent
        )

    def token(self, contract: str = "TestToken") -> Any:
        """A new token, of which the account has plenty for Surveys to take."""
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
        codes: Sequence[Sequence[int]] | None = None,
    ) -> list[Response]:
        """A real response for each recipient, from holders with consecutive serials."""

        def prove(place: int) -> Response:
            serial = first_serial + place
            who = holder(serial) if codes is None else holder(serial, codes[place])
            return who.respond(
                self.prover, survey.id, survey.inputs, STATUS, str(recipients[place]), str(relayer)
            )

        with ThreadPoolExecutor(usable_cores()) as pool:
            return list(pool.map(prove, range(len(recipients))))


def mine_at(timestamp: int) -> None:
    """Brownie's own way of doing this doesn't work with anvil."""
    web3.provider.make_request("evm_mine", [int(timestamp)])


def plain(value: Any) -> Any:
    """Nested lists in place of Brownie's tuples, whose == fails in its compiled wheel."""
    return list(map(plain, value)) if isinstance(value, list | tuple) else value
