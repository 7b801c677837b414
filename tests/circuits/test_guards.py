"""For each guard, inputs that only that guard refuses: in the witness program, and in the R1CS."""

import pytest

from tests.support.circuits import asking, assert_fails, gadget, signals_of
from tools.statements import DAY, EXAMPLE_CODES, EXAMPLE_SURVEY, KEY, full_statement, holder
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


def changed(statement=None, **signals):
    """The statement's inputs, with a function applied to each named signal's values."""
    inputs = (statement or full_statement()).circuit_inputs()
    return inputs | {name: change(inputs[name]) for name, change in signals.items()}


def plus(amount, position=0):
    return lambda values: [value + amount * (i == position) for i, value in enumerate(values)]


def signed_with(serial=0, expiry_day=DAY):
    """Inputs whose signature holds for values that no credential file could carry."""
    statement = full_statement()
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
def test_everything_signed_is_bound(signal, position):
    statement = asking(who=holder(5))
    assert_fails(changed(statement, **{signal: plus(-1, position)}), "EdDSAPoseidonVerifier")


@pytest.mark.parametrize(
    ("signal", "component"), [("issuerKeyHash", "SignedCredential"), ("statusRoot", "AssertListed")]
)
def test_the_surveys_issuer_and_list_are_bound(signal, component):
    assert_fails(changed(**{signal: plus(1)}), component)


def test_a_signature_above_the_subgroup_order():
    assert_fails(changed(signature=plus(SUBGROUP_ORDER, 2)), "EdDSAPoseidonVerifier")


def test_a_credential_signed_by_another_key():
    statement, impostor = full_statement(), eddsa.SigningKey(bytes(32))
    signature = list(impostor.sign(statement.credential.message))
    inputs = statement.circuit_inputs() | {"signature": signature}
    assert_fails(inputs, "EdDSAPoseidonVerifier")
    assert_fails(inputs | {"issuerKey": list(impostor.public_key)}, "SignedCredential")


@pytest.mark.parametrize(("first", "second"), [(-1, 1), (2**32, 0)])
def test_an_attribute_of_minus_one_or_exactly_two_to_the_32(first, second):
    """They pack as the honest pair does, so the signature still holds."""
    honest = divmod(first + second * 2**32, 2**32)[::-1]
    inputs = asking([DOLE], who=holder(codes=[*EXAMPLE_CODES, *honest])).circuit_inputs()
    signals_of(inputs)
    # Two that no question reads, so that no comparator refuses them as well.
    inputs["attributes"][5:7] = [first, second]
    assert_fails(inputs, "SignedCredential.AssertFits")


def test_expiry_is_inclusive():
    signals_of(signed_with(expiry_day=DAY))
    assert_fails(signed_with(expiry_day=DAY - 1), "AssertUnexpired")


@pytest.mark.parametrize("expiry_day", [2**24, SCALAR_ORDER - 1])
def test_an_expiry_out_of_range_even_if_signed(expiry_day):
    assert_fails(signed_with(expiry_day=expiry_day), "AssertUnexpired")


def test_a_serial_out_of_range_even_if_signed():
    assert_fails(signed_with(serial=CAPACITY), "AssertListed.Unpack")


@pytest.mark.parametrize("status", [StatusList(300, {200}), StatusList(200), StatusList(0)])
def test_a_revoked_or_unpublished_serial(status):
    assert_fails(asking([AGE], who=holder(200), status=status).circuit_inputs(), "AssertListed")


@pytest.mark.parametrize("levels", [1, 7, 8])
def test_a_path_spliced_from_the_list_before_the_revocation(levels):
    statement = asking([AGE], who=holder(200), status=StatusList(300, {200}))
    path = StatusList(300).path(200)[:levels] + statement.status_path[levels:]
    spliced = {"statusPath": [node for children in path for node in children]}
    assert_fails(statement.circuit_inputs() | spliced, "AssertListed")


@pytest.mark.parametrize(("place", "outside"), [(0, (17, 66, MISSING)), (1, (17, 66)), (2, (66,))])
def test_each_of_the_three_ranges_must_hold_and_is_inclusive(place, outside):
    def inputs(code):
        who = holder(codes=[code if each == place else 20 for each in range(3)])
        ranges = [Eligibility(each, 18, 65) for each in range(3)]
        return asking([], who=who, ranges=ranges).circuit_inputs()

    for code in (18, 65):
        signals_of(inputs(code))
    for code in outside:
        assert_fails(inputs(code), "AssertEligible")


def test_missing_is_never_eligible_even_in_a_range_that_holds_its_code():
    statement = asking(
        [DOLE], who=holder(codes=[MISSING, 1]), ranges=[Eligibility(0, 0, MISSING - 1)]
    )
    assert_fails(changed(statement, scope=plus(1 << 37)), "AssertEligible")


@pytest.mark.parametrize("slot", [0, 3])
def test_a_missing_value_with_no_bucket(slot):
    words = [AGE if each == slot else DOLE for each in range(4)]
    assert_fails(asking(words, who=holder(codes=[MISSING, 1])).circuit_inputs(), "Answer")


@pytest.mark.parametrize(
    ("change", "component"),
    [
        ({"scope": plus(2**253)}, "survey.Unpack"),
        ({"questions": plus(2**249, 3)}, "question.Unpack"),
        ({"furtherRanges": plus(2**138)}, "AssertInFurtherRanges.UnpackQuickly"),
        ({"slots": plus(2**234)}, "Reports.UnpackQuickly"),
        ({"payeesHash": lambda _: [2**220]}, "Payload.AssertFits"),
        # It would add one to the first answer.
        ({"payeesHash": plus(pow(2**32, -1, SCALAR_ORDER))}, "Payload.AssertFits"),
    ],
)
def test_words_that_overflow_their_layout(change, component):
    assert_fails(changed(**change), component)


def test_an_index_of_exactly_the_length():
    program = gadget("select", "Select(2)")
    assert [program.run({"in": [5, 6, 7, 8], "index": [i]})[1] for i in range(4)] == [5, 6, 7, 8]
    with pytest.raises(UnsatisfiedError, match="Num2Bits"):
        program.run({"in": [5, 6, 7, 8], "index": [4]})


def test_a_quotient_that_wraps_round_the_field():
    """In the gadget alone, for in the whole circuit a comparator refuses it too."""
    program = gadget("divide", "AssertDivision(32)")
    honest = {"dividend": [98], "divisor": [7], "quotient": [14], "remainder": [0]}
    program.run(honest)
    with pytest.raises(UnsatisfiedError, match="Num2Bits"):
        program.run(honest | {"quotient": [95 * pow(7, -1, SCALAR_ORDER)], "remainder": [3]})
