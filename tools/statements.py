"""Statements made without a wallet, a database or a chain, for benchmarks and circuit tests."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from vdp_chain.crypto import eddsa
from vdp_chain.crypto.field import SCALAR_ORDER
from vdp_chain.crypto.status_list import StatusList
from vdp_chain.demo.run import EXAMPLE
from vdp_chain.protocol.encoding.codec import Payees
from vdp_chain.protocol.encoding.response import Response
from vdp_chain.protocol.encoding.scope import Eligibility, Scope, pack_scope
from vdp_chain.protocol.encoding.signed_statement import SignedStatement as Statement
from vdp_chain.protocol.encoding.statement import SurveyInputs
from vdp_chain.protocol.encoding.v1.encoding import ENCODING_1
from vdp_chain.protocol.identity.attributes import MISSING
from vdp_chain.protocol.identity.credential import (
    Credential,
    IssuerRef,
    commitment_to,
    signed_message,
)
from vdp_chain.protocol.identity.schema import MAX_ATTRIBUTES, Schema
from vdp_chain.protocol.questions.question_word import QuestionWord
from vdp_chain.protocol.survey.compiler import compile_survey
from vdp_chain.protocol.survey.survey_file import SurveyFile
from vdp_chain.protocol.values import ZERO_ADDRESS
from vdp_chain.proving.circuits import CIRCUIT_1
from vdp_chain.proving.prover import Prover

#: Seeded, and so no secret: nothing made here may ever guard anything.
KEY = eddsa.SigningKey(bytes(range(32)))
DAY = 20_000
SCHEMA = Schema.from_toml(EXAMPLE / "schema.toml")
EXAMPLE_WORDING = SurveyFile.from_toml(EXAMPLE / "survey.toml").wording(date(2030, 1, 1))
EXAMPLE_SURVEY = compile_survey(EXAMPLE_WORDING, SCHEMA)
EXAMPLE_CODES = (36, 1, 2, 2, 7)


@dataclass(frozen=True)
class Holder:
    secret: int
    credential: Credential

    def statement(self, survey: SurveyInputs, status: StatusList, payees: int) -> Statement:
        path = status.path(self.credential.serial)
        return Statement(survey, KEY.public_key, payees, self.secret, self.credential, path)

    def respond(
        self,
        prover: Prover,
        survey: int,
        inputs: SurveyInputs,
        status: StatusList,
        recipient: str,
        relayer: str = ZERO_ADDRESS,
    ) -> Response:
        statement = self.statement(inputs, status, Payees(recipient, relayer).hash)
        return Response(
            protocol=1,
            survey=survey,
            recipient=recipient,
            relayer=relayer,
            proof=prover.prove(CIRCUIT_1, statement),
            publicSignals=statement.public_signals(),
        )


def holder(
    serial: int = 0,
    codes: Sequence[int] = EXAMPLE_CODES,
    *,
    expiry_day: int = 2**24 - 1,
    seed: int = 0,
) -> Holder:
    source = random.Random(f"{serial} {seed}")  # noqa: S311
    secret, salt = source.randrange(SCALAR_ORDER), source.randrange(SCALAR_ORDER)
    attributes = (*codes, *[MISSING] * (MAX_ATTRIBUTES - len(codes)))
    commitment = commitment_to(secret)
    credential = Credential(
        issuer=IssuerRef(chain_id=1, registry=ZERO_ADDRESS, id=1),
        commitment=commitment,
        salt=salt,
        serial=serial,
        expiry_day=expiry_day,
        attributes=attributes,
        signature=KEY.sign(signed_message(commitment, salt, serial, expiry_day, attributes)),
    )
    return Holder(secret, credential)


def statement_for(
    who: Holder,
    words: Sequence[QuestionWord],
    *,
    eligibility: Eligibility | None = None,
    status: StatusList | None = None,
    challenge: int = 1,
    payees: int = 1,
) -> Statement:
    if status is None:
        status = StatusList(who.credential.serial + 1)
    scope = pack_scope(Scope(challenge, DAY, eligibility))
    inputs = SurveyInputs(
        eddsa.key_hash(KEY.public_key), status.root, scope, ENCODING_1.pack_questions(words)
    )
    return who.statement(inputs, status, payees)


def example_statement() -> Statement:
    return statement_for(holder(), EXAMPLE_SURVEY.words, eligibility=EXAMPLE_SURVEY.eligibility)
