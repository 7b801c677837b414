import pytest

from tests.support.circuits import assert_refused
from tools.constraints.r1cs import R1cs
from tools.primitives import EXPONENTIAL_NOISE, PRIMITIVES, RANDOMIZED_RESPONSE
from vdp_chain.crypto.field import SCALAR_ORDER
from vdp_chain.crypto.poseidon import Tag, poseidon

each_primitive = pytest.mark.parametrize("primitive", PRIMITIVES, ids=lambda each: each.name)


def test_the_noise_circuit_is_within_2000_constraints():
    assert len(R1cs.read(EXPONENTIAL_NOISE.circuit.r1cs).rows) <= 2_000


@each_primitive
def test_the_answer_is_the_mechanisms(primitive):
    last = primitive.mechanism.buckets - 1
    for challenge, value in enumerate([0, last, last // 2] * 10):
        inputs = primitive.inputs(value, 7, challenge)
        (word,) = inputs.get("thresholds", [2**168])
        noise = poseidon(Tag.NOISE, 7, *inputs["commitment"], challenge, word)
        assert primitive.program.run(inputs)[1] == primitive.mechanism.answer(value, noise)


@each_primitive
def test_the_value_and_the_secret_are_those_committed_to(primitive):
    inputs = primitive.inputs(value=1, secret=7, challenge=1)
    for change in ({"value": [0]}, {"secret": [8]}):
        assert_refused(primitive.source, inputs | change, by="main")


@pytest.mark.parametrize(
    ("primitive", "value"),
    [(RANDOMIZED_RESPONSE, 2), (EXPONENTIAL_NOISE, 128), (EXPONENTIAL_NOISE, SCALAR_ORDER - 1)],
)
def test_a_committed_value_outside_the_range_has_no_witness(primitive, value):
    assert_refused(primitive.source, primitive.inputs(value, 7, 1), by="AssertFits")


def test_thresholds_beyond_their_word_have_no_witness():
    inputs = EXPONENTIAL_NOISE.inputs(value=1, secret=7, challenge=1)
    assert_refused(EXPONENTIAL_NOISE.source, inputs | {"thresholds": [2**168]}, by="Unpack")
