"""Honest inputs and a dishonest prover, who makes every other wire agree with the lie."""

from itertools import count

import pytest

from tests.support.circuits import assert_refused
from tests.support.questions import unpack_answers
from tools.constraints.forger import forger_for
from tools.node_tools import RESPONSE_CIRCUIT
from tools.statements import EXAMPLE_SURVEY, example_statement, holder, statement_for
from vdp_chain.crypto.field import SCALAR_ORDER
from vdp_chain.crypto.poseidon import Tag, poseidon
from vdp_chain.privacy.mechanisms import Window
from vdp_chain.protocol.encoding.codec import CODEC_1
from vdp_chain.protocol.questions.question_word import Bucketing, QuestionWord

pytestmark = pytest.mark.slow

IN_SEVENS = QuestionWord(Bucketing(0, 128, lower=0, step=7), Window(128, 1, 2**23))


@pytest.mark.parametrize(
    ("quotient", "remainder"),
    [
        pytest.param(13, 7, id="the remainder equals the divisor"),
        pytest.param(13, 0, id="only the quotient is wrong"),
        pytest.param(14, 3, id="only the remainder is wrong"),
        pytest.param(15, -7, id="the remainder is negative"),
        pytest.param(95 * pow(7, -1, SCALAR_ORDER), 3, id="the product wraps round the field"),
    ],
)
def test_another_quotient_and_remainder(quotient, remainder):
    def divide(dividend, divisor):
        return (
            (quotient, remainder) if (dividend, divisor) == (98, 7) else divmod(dividend, divisor)
        )

    inputs = statement_for(holder(codes=[98]), [IN_SEVENS]).circuit_inputs()
    assert_refused(RESPONSE_CIRCUIT, inputs, by="Answer[0].Bucket", divide=divide)


@pytest.mark.parametrize("slot", [0, 3])
def test_the_bits_of_the_seed_plus_the_fields_order(slot):
    """They sum to the same element, and would draw the noise a second time."""
    who, word = holder(), EXAMPLE_SURVEY.words[slot].pack()
    for challenge in count():
        statement = statement_for(who, EXAMPLE_SURVEY.words, challenge=challenge)
        seed = poseidon(Tag.NOISE, who.secret, who.credential.message, statement.survey.scope, word)
        if seed + SCALAR_ORDER < 2**254:
            break
    noise = f"Answer[{slot}].NoiseBits.Num2Bits_strict"
    assert_refused(
        RESPONSE_CIRCUIT, statement.circuit_inputs(), f"{noise}.aliasCheck", aliased=noise
    )


def test_every_decomposition_that_could_alias_is_a_strict_one():
    forger = forger_for(RESPONSE_CIRCUIT)
    assert sorted(forger.names[each.number] for each in forger.wide_decompositions) == [
        *(f"Answer[{slot}].NoiseBits.Num2Bits_strict.n2b.in" for slot in range(4)),
        "SignedCredential.EdDSAPoseidonVerifier.h2bits.n2b.in",
    ]


@pytest.mark.parametrize("slot", range(4))
def test_another_answer(slot):
    statement = example_statement()
    honest = unpack_answers(CODEC_1.read_signals(statement.public_signals()).answer_words[0])[slot]
    lie = {f"answers[{slot}]": honest ^ 1}
    assert_refused(RESPONSE_CIRCUIT, statement.circuit_inputs(), by="main", lies=lie)


@pytest.mark.parametrize(
    "lie",
    [
        pytest.param({"nullifier": 1}, id="another nullifier"),
        pytest.param({"TaggedHash.in[0]": 1}, id="the nullifier of another secret"),
        pytest.param({"TaggedHash.in[1]": 1}, id="the nullifier of another scope"),
        pytest.param({"payload": 1}, id="another payload"),
        pytest.param({"Answer[0].NoiseBits.secret": 1}, id="the noise of another secret"),
        pytest.param({"Answer[0].noiseScope": 1}, id="the noise of another scope"),
        pytest.param({"Answer[0].value": 80}, id="another value"),
    ],
)
def test_a_signal_that_the_prover_chose(lie):
    assert_refused(RESPONSE_CIRCUIT, example_statement().circuit_inputs(), by="main", lies=lie)
