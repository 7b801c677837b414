"""For each guard, inputs that only that guard refuses: in the witness program, and in the R1CS."""

import dataclasses

import pytest

from tests.support.circuits import assert_refused, gadget
from tools.node_tools import RESPONSE_CIRCUIT
from tools.statements import (
    DAY,
    EXAMPLE_CODES,
    EXAMPLE_SURVEY,
    KEY,
    example_statement,
    holder,
    statement_for,
)
from vdp_chain.crypto import eddsa
from vdp_chain.crypto.babyjubjub import SUBGROUP_ORDER
from vdp_chain.crypto.field import SCALAR_ORDER
from vdp_chain.crypto.status_list import CAPACITY, StatusList
from vdp_chain.protocol.encoding.scope import Eligibility
from vdp_chain.protocol.identity.attributes import MISSING
from vdp_chain.protocol.identity.credential import signed_message
from vdp_chain.proving.witness import UnsatisfiedError

pytestmark = pytest.mark.slow

AGE, DOLE = EXAMPLE_SURVEY.words[:2]


def fails(program, inputs, component):
    with pytest.raises(UnsatisfiedError):
        program.run(inputs)
    assert_refused(RESPONSE_CIRCUIT, inputs, by=component)


def changed(statement=None, **signals):
    """The statement's inputs, with a function applied to each named signal's values."""
    inputs = (statement or example_statement()).circuit_inputs()
    return inputs | {name: change(inputs[name]) for name, change in signals.items()}


def plus(amount, position=0):
    return lambda values: [value + amount * (i == position) for i, value in enumerate(values)]


def signed_with(serial=0, expiry_day=DAY):
    """Inputs whose signature holds for values that no credential file could carry."""
    statement = example_statement()
    held = statement.credential
    message = signed_message(held.commitment, held.salt, serial, expiry_day, held.attributes)
    signed = {"serial": [serial], "expiryDay": [expiry_day], "signature": list(KEY.sign(message))}
    return statement.circuit_inputs() | signed


@pytest.mark.parametrize(
    ("signal", "position"),
    [
        *((signal, 0) for signal in ("secret", "salt", "serial", "expiryDay")),
        *(("attributes", position) for position in (0, 7, 15)),
        *(("signature", position) for position in range(3)),
    ],
)
def test_everything_signed_is_bound(circuit, signal, position):
    statement = statement_for(holder(5), EXAMPLE_SURVEY.words)
    fails(circuit, changed(statement, **{signal: plus(-1, position)}), "EdDSAPoseidonVerifier")


def test_a_signature_above_the_subgroup_order(circuit):
    fails(circuit, changed(signature=plus(SUBGROUP_ORDER, 2)), "EdDSAPoseidonVerifier")


def test_a_credential_signed_by_another_key(circuit):
    statement, impostor = example_statement(), eddsa.SigningKey(bytes(32))
    signature = list(impostor.sign(statement.credential.message))
    inputs = statement.circuit_inputs() | {"signature": signature}
    fails(circuit, inputs, "EdDSAPoseidonVerifier")
    fails(circuit, inputs | {"issuerKey": list(impostor.public_key)}, "SignedCredential")


@pytest.mark.parametrize(("first", "second"), [(-1, 1), (2**32, 0)])
def test_an_attribute_of_minus_one_or_exactly_two_to_the_32(circuit, first, second):
    """They pack as the honest pair does, so the signature still holds."""
    honest = divmod(first + second * 2**32, 2**32)[::-1]
    inputs = statement_for(holder(codes=[*EXAMPLE_CODES, *honest]), [DOLE]).circuit_inputs()
    circuit.run(inputs)
    # Two that no question reads, so that no comparator refuses them as well.
    inputs["attributes"][5:7] = [first, second]
    fails(circuit, inputs, "SignedCredential.AssertFits")


def test_expiry_is_inclusive(circuit):
    circuit.run(signed_with(expiry_day=DAY))
    fails(circuit, signed_with(expiry_day=DAY - 1), "AssertUnexpired")


@pytest.mark.parametrize("expiry_day", [2**24, SCALAR_ORDER - 1])
def test_an_expiry_out_of_range_even_if_signed(circuit, expiry_day):
    fails(circuit, signed_with(expiry_day=expiry_day), "AssertUnexpired")


def test_a_serial_out_of_range_even_if_signed(circuit):
    fails(circuit, signed_with(serial=CAPACITY), "AssertListed.Unpack")


@pytest.mark.parametrize("status", [StatusList(300, {200}), StatusList(200), StatusList(0)])
def test_a_revoked_or_unpublished_serial(circuit, status):
    fails(
        circuit, statement_for(holder(200), [AGE], status=status).circuit_inputs(), "AssertListed"
    )


@pytest.mark.parametrize("levels", [1, 4, 7, 8])
def test_a_path_spliced_from_the_list_before_the_revocation(circuit, levels):
    statement = statement_for(holder(200), [AGE], status=StatusList(300, {200}))
    path = StatusList(300).path(200)[:levels] + statement.status_path[levels:]
    fails(
        circuit, dataclasses.replace(statement, status_path=path).circuit_inputs(), "AssertListed"
    )


@pytest.mark.parametrize(("inside", "outside"), [(18, 17), (65, 66), (40, MISSING)])
def test_eligibility_is_inclusive(circuit, inside, outside):
    def inputs(code):
        return statement_for(
            holder(codes=[code, 1]), [DOLE], eligibility=Eligibility(0, 18, 65)
        ).circuit_inputs()

    circuit.run(inputs(inside))
    fails(circuit, inputs(outside), "AssertEligible")


def test_missing_is_never_eligible_even_in_a_range_that_holds_its_code(circuit):
    statement = statement_for(
        holder(codes=[MISSING, 1]), [DOLE], eligibility=Eligibility(0, 0, MISSING - 1)
    )
    fails(circuit, changed(statement, scope=plus(1 << 37)), "AssertEligible")


@pytest.mark.parametrize("slot", [0, 3])
def test_a_missing_value_with_no_bucket(circuit, slot):
    words = [AGE if each == slot else DOLE for each in range(4)]
    fails(circuit, statement_for(holder(codes=[MISSING, 1]), words).circuit_inputs(), "Answer")


@pytest.mark.parametrize(
    ("change", "component"),
    [
        ({"scope": plus(2**253)}, "survey.Unpack"),
        ({"questions": plus(2**249, 3)}, "question.Unpack"),
        ({"payeesHash": lambda _: [2**220]}, "Payload.AssertFits"),
        # It would add one to the first answer.
        ({"payeesHash": plus(pow(2**32, -1, SCALAR_ORDER))}, "Payload.AssertFits"),
    ],
)
def test_words_that_overflow_their_layout(circuit, change, component):
    fails(circuit, changed(**change), component)


def test_an_index_of_exactly_the_length():
    program = gadget("select", "Select(2)")
    assert [program.run({"in": [5, 6, 7, 8], "index": [i]})[1] for i in range(4)] == [5, 6, 7, 8]
    with pytest.raises(UnsatisfiedError, match="Num2Bits"):
        program.run({"in": [5, 6, 7, 8], "index": [4]})


def test_a_quotient_that_wraps_round_the_field():
    """In the gadget alone, for in the response circuit a comparator refuses it too."""
    program = gadget("divide", "AssertDivision(32)")
    honest = {"dividend": [98], "divisor": [7], "quotient": [14], "remainder": [0]}
    program.run(honest)
    with pytest.raises(UnsatisfiedError, match="Num2Bits"):
        program.run(honest | {"quotient": [95 * pow(7, -1, SCALAR_ORDER)], "remainder": [3]})
