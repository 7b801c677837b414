"""The sealed circuit's new gadgets, against a prover who is bound only by their constraints."""

import pytest

from tests.support.circuits import (
    assert_no_single_wire_is_loose,
    assert_refused,
    assert_the_inputs_fix_every_signal,
    gadget_source,
)
from vdp_chain.protocol.encoding.v3.signed_word import SignedWord
from vdp_chain.protocol.identity.attributes import MISSING
from vdp_chain.protocol.questions.question_word import Bucketing

pytestmark = pytest.mark.slow

COUNTERS = gadget_source("counters", "Counters(5)", "v3", public="answers, lastAnswers")
ANSWERS = {"answers": [0, 63, 1, 7, 0], "lastAnswers": [4, 63, 1, 9, 0]}

WORDS = gadget_source(
    "signed_words", "SignedWords(4)", "v3", public="words, attributes, values, lastValues"
)
#: A question, a word that is both, a group whose value is missing, and an unused word.
SIGNED = {
    "words": [
        SignedWord(Bucketing(0, 8, 0, 10), is_question=True, is_group=False).pack(),
        SignedWord(Bucketing(1, 2, 1, 1, is_range=True), is_question=True, is_group=True).pack(),
        SignedWord(Bucketing(2, 5, 0, 1, False, True), is_question=False, is_group=True).pack(),
        0,
    ],
    "attributes": [36, 1, *[MISSING] * 14],
    "values": [3, 1, 2, 0],
    "lastValues": [7, 1, 4, 0],
}


@pytest.mark.parametrize(
    ("source", "inputs"), [(COUNTERS, ANSWERS), (WORDS, SIGNED)], ids=["counters", "words"]
)
def test_the_inputs_fix_every_signal(source, inputs):
    assert_the_inputs_fix_every_signal(source, inputs)
    assert_no_single_wire_is_loose(source, inputs, apart_from=inputs)


@pytest.mark.parametrize(
    "lies",
    [
        pytest.param({"bits[0]": 1}, id="a second counter set"),
        pytest.param({"bits[66]": 0}, id="a counter cleared"),
        pytest.param({"bits[66]": 1000}, id="a counter that counts a thousand"),
        pytest.param({"isZero[0]": 0}, id="half a counter"),
        pytest.param({"start[3]": 1}, id="counted in another slot"),
        pytest.param({"isWordUsed[6]": 0}, id="a word left out"),
        pytest.param({"isWordUsed[7]": 1}, id="an unused word sent"),
    ],
)
def test_counters_that_the_prover_chose(lies):
    assert_refused(COUNTERS, ANSWERS, by="main", lies=lies)


@pytest.mark.parametrize(
    ("last_answers", "by"), [([63, 63, 63, 63, 1], "AssertFits"), ([64, 0, 0, 0, 0], "PowerOfTwo")]
)
def test_too_many_counters_or_answers(last_answers, by):
    assert_refused(COUNTERS, {"answers": [0] * 5, "lastAnswers": last_answers}, by=by)


@pytest.mark.parametrize(
    "lies",
    [
        {"labels": 0},
        {"hasLabels": 0},
        {"label[0]": 3},
        {"signed[2].bucket": 0},
        {"signed[0].isQuestion": 0},
    ],
    ids=str,
)
def test_labels_that_the_prover_chose(lies):
    assert_refused(WORDS, SIGNED, by="main", lies=lies)


@pytest.mark.parametrize(
    "change", [{"values": [4, 1, 2, 0]}, {"lastValues": [6, 1, 4, 0]}], ids=str
)
def test_a_signed_slot_with_another_value_or_other_buckets(change):
    assert_refused(WORDS, SIGNED | change, by="main")
