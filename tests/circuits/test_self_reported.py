"""The self-reported slots: where their noise comes from, and which values a holder may choose."""

import pytest

from tests.support.circuits import asking, assert_fails, signals_of
from tools.statements import address_named, answers_of
from vdp_chain.crypto.field import SCALAR_ORDER
from vdp_chain.crypto.poseidon import Tag, wide_poseidon
from vdp_chain.crypto.status_list import StatusList
from vdp_chain.privacy.mechanisms import COIN_SCALE, TWO_COINS, Window
from vdp_chain.protocol.encoding.codec import Payees
from vdp_chain.protocol.questions.slot import REPORTED_SLOTS, Slot

pytestmark = pytest.mark.slow

SCALE = Window(5, 1, COIN_SCALE // 2)
WIDEST = Window(128, 128, COIN_SCALE - 1)
#: Its answer is the value plus a draw from 0 to 127, so the answers show the noise.
TRANSPARENT = [WIDEST] * REPORTED_SLOTS


def reports(statement):
    """Give the self-reported answers that the circuit computes. The model isn't asked."""
    return answers_of(signals_of(statement.circuit_inputs()))[4:]


def test_slots_with_equal_parameters_share_no_noise():
    runs = [reports(asking(slots=TRANSPARENT, challenge=challenge)) for challenge in range(4)]
    assert len(set(zip(*runs, strict=True))) == REPORTED_SLOTS


def test_the_noise_comes_from_the_secret_the_message_and_the_scope():
    """Each of them, and under the slots' own tag."""
    statement = asking(slots=TRANSPARENT)
    seeds = wide_poseidon(
        Tag.SLOT_NOISE, statement.secret, statement.credential.message, statement.survey.scope
    )
    # The top seven bits of each slot's 56.
    draws = [seeds[slot // 4] >> (56 * (slot % 4) + 49) & 127 for slot in range(REPORTED_SLOTS)]
    assert list(reports(statement)) == draws


def test_nothing_else_that_the_holder_can_change_draws_it_again():
    first = reports(asking(slots=TRANSPARENT))
    values = [slot + 1 for slot in range(REPORTED_SLOTS)]
    payees = Payees(address_named("another"), address_named("relayer"))
    again = reports(asking(slots=TRANSPARENT, values=values, payees=payees, status=StatusList(7)))
    assert [answer - value for answer, value in zip(again, values, strict=True)] == list(first)


@pytest.mark.parametrize(
    ("slot", "value"),
    [(0, 5), (0, SCALAR_ORDER - 1), (1, 128), (1, 256), (2, 1), (47, 1)],
    ids=[
        "one too high",
        "minus one",
        "past the widest",
        "into the next byte",
        "unused",
        "the last",
    ],
)
def test_a_value_that_isnt_an_option(slot, value):
    inputs = asking(slots=[SCALE, WIDEST]).circuit_inputs()
    inputs["values"][slot] = value
    assert_fails(inputs, f"Report[{slot}]")


@pytest.mark.parametrize(
    ("start", "lies"),
    [(0, {1: 1}), (4, {1: 1, 2: 3, 3: 0}), (43, {3: 0})],
    ids=["first", "across two words", "last"],
)
def test_a_skipped_question_holds_its_middle_values(start, lies):
    question = [TWO_COINS, Slot(TWO_COINS, True), Slot(SCALE, True), Slot(WIDEST, True)]
    slots, before = [*[SCALE] * start, *question, SCALE], [0] * start
    for values in ([1, 1, 4, 0, 0], [0, 0, 2, 63, 4]):
        statement = asking(slots=slots, values=before + values)
        assert signals_of(statement.circuit_inputs()) == statement.public_signals()
    for place, value in lies.items():
        inputs = statement.circuit_inputs()
        inputs["values"][start + place] = value
        assert_fails(inputs, "AssertSkippedAreMiddle")


def test_an_unused_slot_answers_zero():
    assert reports(asking(slots=[WIDEST], values=[127]))[1:] == bytes(REPORTED_SLOTS - 1)
