"""What the constraints themselves leave to a prover, with no help from the witness program."""

import re

import pytest

from tests.support.circuits import (
    PUBLIC_SIGNALS,
    asking,
    assert_no_single_wire_is_loose,
    assert_the_inputs_fix_every_signal,
)
from tools.constraints.forger import forger_for
from tools.node_tools import QUESTIONNAIRE_CIRCUIT, ROOT, compile_unsimplified
from tools.primitives import PRIMITIVES
from tools.statements import full_statement, holder
from vdp_chain.privacy.mechanisms import COIN_SCALE, TWO_COINS, Laplace, Window
from vdp_chain.protocol.encoding.scope import Eligibility
from vdp_chain.protocol.identity.attributes import MISSING
from vdp_chain.protocol.questions.question_word import Bucketing, QuestionWord

pytestmark = pytest.mark.slow

# Between them: both mechanisms, a range, a missing value, `same-answer` and an unused slot.
OTHER_WORDS = [
    QuestionWord(Bucketing(0, 128, lower=7, step=3), Laplace((2**23,) * 7), same_answer=True),
    QuestionWord(Bucketing(1, 5, lower=0, step=1, missing_bucket=True), Window(5, 1, 2**22)),
    QuestionWord(Bucketing(0, 2, lower=50, step=9, is_range=True), TWO_COINS),
]
# It leaves slots and a range unused, where the full survey uses them all and skips questions.
OTHER_STATEMENT = asking(
    OTHER_WORDS,
    [Window(5, 1, COIN_SCALE // 2), Window(128, 128, COIN_SCALE - 1)] * 20,
    [4, 127] * 20,
    who=holder(70_000, [40, MISSING]),
    ranges=[Eligibility(0, 0, 99), Eligibility(0, 18, 65)],
)
CASES = {
    "questionnaire": (QUESTIONNAIRE_CIRCUIT, full_statement().circuit_inputs()),
    "questionnaire, other questions": (QUESTIONNAIRE_CIRCUIT, OTHER_STATEMENT.circuit_inputs()),
    **{each.name: (each.source, each.inputs(1, 7, 1)) for each in PRIMITIVES},
}
each_case = pytest.mark.parametrize(("source", "inputs"), CASES.values(), ids=CASES)
SOURCES = sorted(ROOT.glob("circuits/**/*.circom"))


@each_case
def test_the_inputs_fix_every_signal(source, inputs):
    """Given the divisions and the strict decompositions, which test_forgeries.py attacks."""
    assert_the_inputs_fix_every_signal(source, inputs)


@each_case
def test_no_single_wire_can_take_any_other_value(source, inputs):
    """The holder chooses the values. The two words are public, so the verifier supplies them."""
    assert_no_single_wire_is_loose(source, inputs, apart_from={"values", "furtherRanges", "slots"})


def test_a_wire_that_only_has_to_be_a_bit_is_found_loose():
    """The check above can fail."""
    forger = forger_for(PRIMITIVES[0].source)
    wires = forger.attempt(PRIMITIVES[0].inputs(1, 7, 1)).wires
    bit = forger.wire("Window.Unpack.Num2Bits.out[3]")
    sums = {at for at in forger.written.rows_of[bit] if forger.written.rows[at].wires != {bit}}
    assert bit not in forger.written.loose_wires(wires)
    assert bit in forger.written.without(sums).loose_wires(wires)


def test_the_only_hints_are_the_quotient_and_the_remainder():
    hints = [
        (source.name, signal)
        for source in SOURCES
        for signal in re.findall(r"(\w+)\S*\s*(?:<--|-->)", source.read_text())
    ]
    assert hints == [("divide.circom", "quotient"), ("divide.circom", "remainder")]


@pytest.mark.parametrize(
    "source",
    [QUESTIONNAIRE_CIRCUIT, *(each.source for each in PRIMITIVES)],
    ids=lambda path: path.stem,
)
def test_circom_inspect_has_no_remark_on_our_templates(source):
    remarks = compile_unsimplified(source).remarks
    templates = re.findall(r'In template "(\w+)', remarks)
    assert len(templates) == remarks.count("warning") > 0
    # circomlib's, each of which leaves outputs of a subcomponent unread.
    assert set(templates) <= {"CompConstant", "EscalarMulAny", "EscalarMulFix", "LessThan"}


def test_it_fits_the_domain():
    deployed = forger_for(QUESTIONNAIRE_CIRCUIT).deployed
    # Groth16 adds a row for the constant and for each public signal.
    assert deployed.public == PUBLIC_SIGNALS
    assert len(deployed.rows) + deployed.public + 1 <= 2**15
