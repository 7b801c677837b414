"""The words of protocol 2's self-reported slots, and what its statement refuses."""

import random
from dataclasses import replace

import pytest

from tests.support.questions import random_window
from tools.statements import full_statement
from vdp_chain.privacy.mechanisms import Window
from vdp_chain.protocol.encoding.further_ranges import pack_further_ranges
from vdp_chain.protocol.encoding.scope import Eligibility
from vdp_chain.protocol.encoding.slot_words import pack_slots, unpack_slots
from vdp_chain.protocol.questions.slot import REPORTED_SLOTS, Slot

SCALE = Slot(Window(5, 2, 9))
YES_NO, DEPENDENT = Slot(Window(2, 1, 9)), Slot(SCALE.window, is_dependent=True)
(PACKED, *EMPTY) = pack_slots([SCALE])


def test_the_documented_layout():
    assert PACKED == 9 | 4 << 24 | 1 << 31
    assert pack_slots([SCALE] * 7)[1:3] == (PACKED, 0)
    assert pack_slots([SCALE] * 2)[0] == PACKED | PACKED << 39
    assert pack_slots([YES_NO, DEPENDENT])[0] >> 39 == PACKED | 1 << 38


@pytest.mark.parametrize("count", [0, 1, 6, 7, REPORTED_SLOTS])
def test_slots_come_back_as_they_went(count):
    source = random.Random(count)
    windows = tuple(Slot(random_window(source)) for _ in range(count))
    assert unpack_slots(pack_slots(windows)) == windows


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([PACKED], "8 words"),
        ([PACKED << 39, *EMPTY], "after an unused"),
        ([*EMPTY, PACKED], "after an unused"),
        ([1 << 234, *EMPTY], "234 bits"),
        ([PACKED - 9, *EMPTY], "threshold"),
        ([9, *EMPTY], "buckets"),
        ([PACKED + (4 << 31), *EMPTY], "width"),
        (pack_slots([DEPENDENT]), "before dependent slot 0"),
        (pack_slots([YES_NO, DEPENDENT, SCALE, DEPENDENT]), "before dependent slot 3"),
    ],
)
def test_words_that_no_survey_has(words, cause):
    with pytest.raises(ValueError, match=cause):
        unpack_slots(words)


def test_too_many():
    with pytest.raises(ValueError, match="at most 48 slots"):
        pack_slots([SCALE] * (REPORTED_SLOTS + 1))
    with pytest.raises(ValueError, match="at most 2 further"):
        pack_further_ranges([Eligibility(0, 1, 2)] * 3)


def statement_with(slots, values):
    full = full_statement()
    return replace(full, survey=replace(full.survey, slots=slots), values=values)


@pytest.mark.parametrize(
    ("values", "cause"), [((), "1 values"), ((77,), "4 in slot 0$"), ((-1,), "slot 0")]
)
def test_values_that_dont_fit_the_slots(values, cause):
    with pytest.raises(ValueError, match=cause):
        statement_with((PACKED, *EMPTY), values)


def test_a_skipped_question_with_a_value():
    slots = pack_slots([YES_NO, DEPENDENT, DEPENDENT])
    with pytest.raises(ValueError, match="middle value in slot 2"):
        statement_with(slots, (0, 2, 3))


def test_printing_a_statement_shows_no_value():
    statement = statement_with((PACKED, *EMPTY), (3,))
    assert "values" not in repr(statement)
