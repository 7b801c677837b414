"""Statements made without a wallet, a database or a chain, for benchmarks and tests."""

import functools
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from vdp_chain.crypto import eddsa
from vdp_chain.crypto.field import SCALAR_ORDER
from vdp_chain.crypto.status_list import StatusList
from vdp_chain.demo.run import EXAMPLE
from vdp_chain.privacy.mechanisms import COIN_SCALE, Window
from vdp_chain.protocol.encoding.codec import Payees
from vdp_chain.protocol.encoding.response import Proof, Response
from vdp_chain.protocol.encoding.scope import Eligibility, Scope, pack_scope
from vdp_chain.protocol.encoding.statement import SurveyInputs
from vdp_chain.protocol.encoding.v2.encoding import ENCODING_2
from vdp_chain.protocol.encoding.v2.statement import Statement
from vdp_chain.protocol.identity.attributes import MISSING
from vdp_chain.protocol.identity.credential import (
    Credential,
    IssuerRef,
    commitment_to,
    signed_message,
)
from vdp_chain.protocol.identity.schema import MAX_ATTRIBUTES, Schema
from vdp_chain.protocol.questions.asked import Asked
from vdp_chain.protocol.questions.slot import Slot
from vdp_chain.protocol.survey.compiler import compile_survey
from vdp_chain.protocol.survey.survey_file import SurveyFile
from vdp_chain.protocol.values import ZERO_ADDRESS, checksummed, keccak256

#: The key is seeded, and so is no secret: nothing made here may ever guard anything.
KEY = eddsa.SigningKey(bytes(range(32)))
DAY = 20_000
SCHEMA = Schema.from_toml(EXAMPLE / "schema.toml")
EXAMPLE_WORDING = SurveyFile.from_toml(EXAMPLE / "survey.toml").wording(date(2030, 1, 1))
EXAMPLE_SURVEY = compile_survey(EXAMPLE_WORDING, SCHEMA)
EXAMPLE_CODES = (36, 1, 2, 2, 7)

_YES_NO, _SCALE, _NUMBER = (
    Window(buckets, width, COIN_SCALE * 3 // 4) for buckets, width in ((2, 1), (5, 1), (25, 3))
)
#: Six scales, an optional tick-all of four, and a number: much as in the health example.
_SECTION = (*[Slot(_SCALE)] * 6, Slot(_YES_NO), *[Slot(_YES_NO, True)] * 4, Slot(_NUMBER))

#: The longest survey has the example's four signed questions, 48 self-reported slots and three ranges.
FULL_SURVEY = replace(
    EXAMPLE_SURVEY,
    ranges=(*EXAMPLE_SURVEY.ranges, Eligibility(0, 0, MISSING - 1), Eligibility(1, 0, 1)),
    reported=_SECTION * 4,
)

_ANY_PAYEES = Payees(ZERO_ADDRESS, ZERO_ADDRESS)


@dataclass(frozen=True)
class Holder:
    """A secret, and the credential that `KEY` signed for it."""

    secret: int
    credential: Credential

    def statement(
        self,
        survey: SurveyInputs,
        status: StatusList,
        payees: Payees,
        values: Sequence[int] | None = None,
    ) -> Statement:
        """Make the holder's statement. Their serial seeds the self-reported values by default."""
        serial = self.credential.serial
        if values is None:
            values = seeded_values(ENCODING_2.unpack(survey).reported, serial)
        return ENCODING_2.statements(
            survey,
            payees,
            issuer_key=KEY.public_key,
            secret=self.secret,
            credential=self.credential,
            status_path=status.path(serial),
            values=values,
        )[0]


def holder(
    serial: int = 0,
    codes: Sequence[int] = EXAMPLE_CODES,
    *,
    expiry_day: int = 2**24 - 1,
    seed: int = 0,
) -> Holder:
    """Make a holder whose first attributes are `codes`, and whose secret follows from the seed."""
    source = random.Random(f"{serial} {seed}")  # noqa: S311
    secret, salt = source.randrange(SCALAR_ORDER), source.randrange(SCALAR_ORDER)
    issuer = IssuerRef(chain_id=1, registry=ZERO_ADDRESS, id=1)
    return Holder(secret, signed_credential(issuer, secret, salt, serial, expiry_day, codes))


def signed_credential(
    issuer: IssuerRef, secret: int, salt: int, serial: int, expiry_day: int, codes: Sequence[int]
) -> Credential:
    """Sign a credential with `KEY`. The attributes after `codes` are missing."""
    attributes = (*codes, *[MISSING] * (MAX_ATTRIBUTES - len(codes)))
    commitment = commitment_to(secret)
    return Credential(
        issuer=issuer,
        commitment=commitment,
        salt=salt,
        serial=serial,
        expiry_day=expiry_day,
        attributes=attributes,
        signature=KEY.sign(signed_message(commitment, salt, serial, expiry_day, attributes)),
    )


@functools.cache
def varied_holder(serial: int) -> Holder:
    """Make a holder whose values differ with the serial, so that answers spread over a histogram."""
    return holder(serial, (18 + serial * 7 % 78, serial % 2, serial % 3, serial % 7))


def statement_for(
    who: Holder,
    asked: Asked,
    values: Sequence[int] | None = None,
    *,
    status: StatusList | None = None,
    challenge: int = 1,
    payees: Payees = _ANY_PAYEES,
) -> Statement:
    """Make a statement for a survey that no chain has. By default the holder is on its list."""
    if status is None:
        status = StatusList(who.credential.serial + 1)
    words = ENCODING_2.pack(asked)
    survey = SurveyInputs(
        eddsa.key_hash(KEY.public_key),
        status.root,
        pack_scope(Scope(challenge, DAY, asked.eligibility)),
        words.questions,
        words.further_ranges,
        words.slots,
    )
    return who.statement(survey, status, payees, values)


def full_statement() -> Statement:
    """Make the first holder's statement for the longest survey."""
    return statement_for(holder(), FULL_SURVEY)


def response_with(survey: int, payees: Payees, statement: Statement, proof: Proof) -> Response:
    """Put a statement's public signals and a proof together as a response."""
    return ENCODING_2.response(survey, payees, proof, statement.public_signals())


def answers_of(signals: Sequence[int]) -> bytes:
    """Read a byte for each slot from a proof's public signals, with none of the product's code."""
    _nullifier, payload, *reports = signals[:4]
    signed = (payload % 2**32).to_bytes(4, "little")
    return signed + b"".join(word.to_bytes(24, "little") for word in reports)


def address_named(name: object) -> str:
    """Give an address that follows from the name, and whose key nobody has."""
    return checksummed("0x" + keccak256(str(name).encode())[:20].hex())


def seeded_values(slots: Sequence[Slot], seed: int) -> tuple[int, ...]:
    """Draw a value for each self-reported slot, such that together they can be proved."""
    source = random.Random(seed)  # noqa: S311
    values: list[int] = []
    is_stated = True
    for slot in slots:
        value = source.randrange(slot.window.buckets)
        is_stated = is_stated if slot.is_dependent else value == 1
        values.append(slot.middle if slot.is_dependent and not is_stated else value)
    return tuple(values)
