"""For each guard, a witness that only that guard refuses."""

import dataclasses

import pytest

from tests.support.circuits import R1cs, gadget
from tools.node_tools import ROOT, compile_circuit
from tools.statements import DAY, EXAMPLE_SURVEY, KEY, example_statement, holder, statement_for
from vdp_chain.crypto import eddsa
from vdp_chain.crypto.babyjubjub import SUBGROUP_ORDER
from vdp_chain.crypto.field import SCALAR_ORDER
from vdp_chain.crypto.status_list import CAPACITY, StatusList
from vdp_chain.protocol.attributes import MISSING
from vdp_chain.protocol.credential import signed_message
from vdp_chain.protocol.scope import Eligibility
from vdp_chain.proving.witness import UnsatisfiedError

AGE, DOLE = EXAMPLE_SURVEY.words[:2]


def fails(program, inputs, template):
    with pytest.raises(UnsatisfiedError, match=rf"template {template}_\d"):
        program.run(inputs)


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
    fails(circuit, changed(statement, **{signal: plus(-1, position)}), "ForceEqualIfEnabled")


def test_a_signature_above_the_subgroup_order(circuit):
    fails(circuit, changed(signature=plus(SUBGROUP_ORDER, 2)), "EdDSAPoseidonVerifier")


def test_a_credential_signed_by_another_key(circuit):
    statement, impostor = example_statement(), eddsa.SigningKey(bytes(32))
    signature = list(impostor.sign(statement.credential.message))
    inputs = statement.circuit_inputs() | {"signature": signature}
    fails(circuit, inputs, "ForceEqualIfEnabled")
    fails(circuit, inputs | {"issuerKey": list(impostor.public_key)}, "SignedCredential")


@pytest.mark.parametrize(("first", "second"), [(-1, 1), (2**32, 0)])
def test_an_attribute_of_minus_one_or_exactly_two_to_the_32(circuit, first, second):
    """They pack as the honest pair does, so the signature still holds."""
    honest = divmod(first + second * 2**32, 2**32)[::-1]
    inputs = statement_for(holder(codes=honest), [DOLE]).circuit_inputs()
    circuit.run(inputs)
    inputs["attributes"][:2] = [first, second]
    fails(circuit, inputs, "Num2Bits")


def test_expiry_is_inclusive(circuit):
    circuit.run(signed_with(expiry_day=DAY))
    fails(circuit, signed_with(expiry_day=DAY - 1), "AssertUnexpired")


@pytest.mark.parametrize(
    "values", [{"expiry_day": 2**24}, {"expiry_day": SCALAR_ORDER - 1}, {"serial": CAPACITY}]
)
def test_an_expiry_or_serial_out_of_range_even_if_signed(circuit, values):
    fails(circuit, signed_with(**values), "Num2Bits")


@pytest.mark.parametrize("status", [StatusList(300, {200}), StatusList(200), StatusList(0)])
def test_a_revoked_or_unpublished_serial(circuit, status):
    fails(
        circuit, statement_for(holder(200), [AGE], status=status).circuit_inputs(), "AssertListed"
    )


@pytest.mark.parametrize("levels", range(1, 9))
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


@pytest.mark.parametrize("slot", range(4))
def test_a_missing_value_with_no_bucket(circuit, slot):
    words = [AGE if each == slot else DOLE for each in range(4)]
    fails(circuit, statement_for(holder(codes=[MISSING, 1]), words).circuit_inputs(), "Answer")


@pytest.mark.parametrize(
    "change",
    [
        {"scope": plus(2**253)},
        {"questions": plus(2**249, 3)},
        {"payeesHash": lambda _: [2**220]},
        # It would add one to the first answer.
        {"payeesHash": plus(pow(2**32, -1, SCALAR_ORDER))},
    ],
)
def test_words_that_overflow_their_layout(circuit, change):
    fails(circuit, changed(**change), "Num2Bits")


@pytest.mark.parametrize(
    ("quotient", "remainder", "template"),
    [
        (13, 7, "AssertDivision"),  # the remainder equals the divisor
        (14, 3, "AssertDivision"),  # the sum is wrong
        (15, -7, "Num2Bits"),  # the remainder is negative
        (95 * pow(7, -1, SCALAR_ORDER), 3, "Num2Bits"),  # the product wraps round the field
    ],
)
def test_a_forged_quotient_and_remainder(quotient, remainder, template):
    program = gadget("divide", "AssertDivision(32)")
    honest = {"dividend": [98], "divisor": [7], "quotient": [14], "remainder": [0]}
    program.run(honest)
    fails(program, honest | {"quotient": [quotient], "remainder": [remainder]}, template)


def test_an_index_of_exactly_the_length():
    program = gadget("select", "Select(2)")
    assert [program.run({"in": [5, 6, 7, 8], "index": [i]})[1] for i in range(4)] == [5, 6, 7, 8]
    fails(program, {"in": [5, 6, 7, 8], "index": [4]}, "Num2Bits")


@pytest.fixture(scope="module")
def r1cs():
    return R1cs(compile_circuit(ROOT / "circuits/response.circom").r1cs)


def test_it_fits_the_domain(r1cs):
    # Groth16 adds a row for the constant and for each public signal.
    assert r1cs.public == 9
    assert len(r1cs.constraints) + r1cs.public + 1 <= 2**14


def test_the_constraints_bind_every_public_signal(circuit, r1cs):
    wires = list(circuit.run(example_statement().circuit_inputs()))
    assert r1cs.is_satisfied_by(wires)
    for wire, change in [*((wire, 1) for wire in range(1, 10)), (2, 1 << 24), (2, 1 << 32)]:
        assert not r1cs.is_satisfied_by(plus(change, wire)(wires))
