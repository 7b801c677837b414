"""What the constraints themselves leave to a prover, with no help from the witness program."""

import re

import pytest

from tests.support.circuits import (
    assert_no_single_wire_is_loose,
    assert_the_inputs_fix_every_signal,
)
from tools.constraints.forger import forger_for
from tools.node_tools import RESPONSE_CIRCUIT, ROOT, compile_unsimplified
from tools.primitives import PRIMITIVES
from tools.statements import example_statement, holder, statement_for
from vdp_chain.privacy.mechanisms import TWO_COINS, Laplace, Window
from vdp_chain.protocol.identity.attributes import MISSING
from vdp_chain.protocol.questions.question_word import Bucketing, QuestionWord

pytestmark = pytest.mark.slow

# Between them: both mechanisms, a range, a missing value, `same-answer` and an unused slot.
OTHER_WORDS = [
    QuestionWord(Bucketing(0, 128, lower=7, step=3), Laplace((2**23,) * 7), same_answer=True),
    QuestionWord(Bucketing(1, 5, lower=0, step=1, missing_bucket=True), Window(5, 1, 2**22)),
    QuestionWord(Bucketing(0, 2, lower=50, step=9, is_range=True), TWO_COINS),
]
CASES = {
    "response": (RESPONSE_CIRCUIT, example_statement().circuit_inputs()),
    "response, other questions": (
        RESPONSE_CIRCUIT,
        statement_for(holder(70_000, [40, MISSING]), OTHER_WORDS).circuit_inputs(),
    ),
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
    assert_no_single_wire_is_loose(source, inputs)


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
    "source", [RESPONSE_CIRCUIT, *(each.source for each in PRIMITIVES)], ids=lambda path: path.stem
)
def test_circom_inspect_has_no_remark_on_our_templates(source):
    remarks = compile_unsimplified(source).remarks
    templates = re.findall(r'In template "(\w+)', remarks)
    assert len(templates) == remarks.count("warning") > 0
    # circomlib's, each of which leaves outputs of a subcomponent unread.
    assert set(templates) <= {"CompConstant", "EscalarMulAny", "EscalarMulFix", "LessThan"}


def test_it_fits_the_domain():
    deployed = forger_for(RESPONSE_CIRCUIT).deployed
    # Groth16 adds a row for the constant and for each public signal.
    assert deployed.public == 9
    assert len(deployed.rows) + deployed.public + 1 <= 2**14
