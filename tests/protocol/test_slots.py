"""The words of protocol 2's self-reported slots, and what its statement refuses."""

import random

import pytest

from tests.support.questions import random_window
from tools.statements import example_statement
from vdp_chain.privacy.mechanisms import Window
from vdp_chain.protocol.scope import Eligibility
from vdp_chain.protocol.v2.ranges import pack_further_ranges
from vdp_chain.protocol.v2.slots import SLOTS, pack_slots, unpack_slots
from vdp_chain.protocol.v2.statement import Statement

SCALE = Window(5, 2, 9)
(PACKED, *EMPTY) = pack_slots([SCALE])


def test_the_documented_layout():
    assert PACKED == 9 | 4 << 24 | 1 << 31
    assert pack_slots([SCALE] * 7)[1:3] == (PACKED, 0)
    assert pack_slots([SCALE] * 2)[0] == PACKED | PACKED << 38


@pytest.mark.parametrize("count", [0, 1, 6, 7, SLOTS])
def test_slots_come_back_as_they_went(count):
    source = random.Random(count)
    windows = tuple(random_window(source) for _ in range(count))
    assert unpack_slots(pack_slots(windows)) == windows


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([PACKED], "8 words"),
        ([PACKED << 38, *EMPTY], "after an unused"),
        ([*EMPTY, PACKED], "after an unused"),
        ([1 << 228, *EMPTY], "228 bits"),
        ([PACKED - 9, *EMPTY], "threshold"),
        ([9, *EMPTY], "buckets"),
        ([PACKED + (4 << 31), *EMPTY], "width"),
    ],
)
def test_words_that_no_survey_has(words, cause):
    with pytest.raises(ValueError, match=cause):
        unpack_slots(words)


def test_too_many():
    with pytest.raises(ValueError, match="at most 48 slots"):
        pack_slots([SCALE] * (SLOTS + 1))
    with pytest.raises(ValueError, match="at most 2 further"):
        pack_further_ranges([Eligibility(0, 1, 2)] * 3)


@pytest.mark.parametrize(
    ("values", "cause"), [((), "1 values"), ((77,), "4 in slot 0$"), ((-1,), "slot 0")]
)
def test_values_that_dont_fit_the_slots(values, cause):
    with pytest.raises(ValueError, match=cause):
        Statement(example_statement(), 0, (PACKED, *EMPTY), values)


def test_printing_a_statement_shows_no_value():
    statement = Statement(example_statement(), 0, (PACKED, *EMPTY), (3,))
    assert "values" not in repr(statement)
