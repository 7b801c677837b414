"""Honest inputs and a dishonest prover, who makes every other wire agree with the lie."""

from itertools import count

import pytest

from tests.support.circuits import asking, assert_refused, gadget_source
from tools.constraints.forger import forger_for
from tools.node_tools import QUESTIONNAIRE_CIRCUIT
from tools.statements import EXAMPLE_SURVEY, answers_of, holder
from vdp_chain.crypto.field import SCALAR_ORDER
from vdp_chain.crypto.poseidon import Tag, poseidon, wide_poseidon
from vdp_chain.privacy.mechanisms import COIN_SCALE, Window
from vdp_chain.protocol.questions.question_word import Bucketing, QuestionWord
from vdp_chain.protocol.questions.slot import REPORTED_SLOTS

pytestmark = pytest.mark.slow

IN_SEVENS = QuestionWord(Bucketing(0, 128, lower=0, step=7), Window(128, 1, 2**23))
HONEST = asking(slots=[Window(128, 128, COIN_SCALE - 1)] * REPORTED_SLOTS)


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

    inputs = asking([IN_SEVENS], who=holder(codes=[98])).circuit_inputs()
    assert_refused(QUESTIONNAIRE_CIRCUIT, inputs, by="Answer[0].Bucket", divide=divide)


def inputs_whose_seed_could_alias(seed_of):
    """The seed plus the field's order has 254 bits too, which sum to the same element."""
    for challenge in count():
        statement = asking(slots=[Window(2, 1, 1)] * REPORTED_SLOTS, challenge=challenge)
        seed = seed_of(statement.secret, statement.credential.message, statement.survey.scope)
        if seed + SCALAR_ORDER < 2**254:
            break
    return statement.circuit_inputs()


@pytest.mark.parametrize("slot", [0, 3])
def test_the_bits_of_a_signed_questions_seed_plus_the_fields_order(slot):
    """They would draw the noise a second time."""
    word = EXAMPLE_SURVEY.words[slot].pack()
    inputs = inputs_whose_seed_could_alias(lambda *parts: poseidon(Tag.NOISE, *parts, word))
    noise = f"Answer[{slot}].NoiseBits.Num2Bits_strict"
    assert_refused(QUESTIONNAIRE_CIRCUIT, inputs, by=f"{noise}.aliasCheck", aliased=noise)


@pytest.mark.parametrize("seed", [0, 11])
def test_the_bits_of_the_slots_seed_plus_the_fields_order(seed):
    inputs = inputs_whose_seed_could_alias(
        lambda *parts: wide_poseidon(Tag.SLOT_NOISE, *parts)[seed]
    )
    bits = f"Reports.SlotNoise.SplitSeed[{seed}].CanonicalBits"
    assert_refused(QUESTIONNAIRE_CIRCUIT, inputs, by=bits, aliased=bits)


def test_canonical_bits_at_every_place_where_a_number_can_pass_the_order():
    source = gadget_source("canonical_bits", "CanonicalBits()", "v2", public="in")
    forger, largest = forger_for(source), SCALAR_ORDER - 1
    for place in range(254):
        # It agrees with the largest element above this bit, differs there, and then leans back.
        above, is_set = largest >> (place + 1) << (place + 1), largest >> place & 1
        if is_set:
            assert not forger.refusals(forger.attempt({"in": [above + 2**place - 1]}))
        else:
            assert_refused(source, {"in": [above + 2**place - SCALAR_ORDER]}, by="main", aliased="")
    assert not forger.refusals(forger.attempt({"in": [largest]}))


def test_every_decomposition_that_could_alias_is_a_strict_one():
    forger = forger_for(QUESTIONNAIRE_CIRCUIT)
    assert {forger.names[each.number] for each in forger.wide_decompositions} == {
        *(f"Answer[{slot}].NoiseBits.Num2Bits_strict.n2b.in" for slot in range(4)),
        *(f"Reports.SlotNoise.SplitSeed[{seed}].CanonicalBits.Num2Bits.in" for seed in range(12)),
        "SignedCredential.EdDSAPoseidonVerifier.h2bits.n2b.in",
    }


@pytest.mark.parametrize("slot", [0, 3])
def test_another_answer(slot):
    lie = {f"answers[{slot}]": answers_of(HONEST.public_signals())[slot] ^ 1}
    assert_refused(QUESTIONNAIRE_CIRCUIT, HONEST.circuit_inputs(), by="main", lies=lie)


@pytest.mark.parametrize(
    "signal",
    [
        "nullifier",
        pytest.param("TaggedHash.in[0]", id="the nullifier of another secret"),
        pytest.param("TaggedHash.in[1]", id="the nullifier of another scope"),
        "payload",
        "Answer[0].NoiseBits.secret",
        "Answer[0].noiseScope",
        "Answer[0].value",
        "Answer[3].scope",
        "reports[1]",
        "Reports.Report[0].near",
        "Reports.answers[30]",
        "Reports.coins[0]",
        "Reports.draws[47]",
        "Reports.SlotNoise.secret",
        "Reports.SlotNoise.message",
        "Reports.SlotNoise.scope",
        "Reports.SlotNoise.PoseidonEx.inputs[11]",
    ],
)
def test_a_signal_that_the_prover_chose(signal):
    assert_refused(QUESTIONNAIRE_CIRCUIT, HONEST.circuit_inputs(), by="main", lies={signal: 2})
