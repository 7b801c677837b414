"""The histograms and digests, over more responses than tests could prove."""

import random

import pytest
from brownie import web3
from eth_abi import abi

from tests.support.questions import random_window, random_word
from tests.support.unproved import send_unproved
from tools.flooding import unproved
from tools.stage import plain
from vdp_chain.privacy.mechanisms import TWO_COINS, Window
from vdp_chain.protocol.questions.asked import Asked
from vdp_chain.protocol.questions.question_word import Bucketing, QuestionWord
from vdp_chain.protocol.questions.slot import Slot
from vdp_chain.protocol.values import keccak256

WIDEST = Window(128, 128, 1)


def seeded(signed, reported):
    source = random.Random(reported)
    windows = (source.choice([TWO_COINS, random_window(source)]) for _ in range(reported))
    words = tuple(random_word(source) for _ in range(signed))
    return Asked((), words, tuple(map(Slot, windows)))


def check_counts(stage, asked, choose):
    """Sends one response alone and two batches, with answers that `choose` picks by the size."""
    survey, paying = stage.open(asked=asked), {"from": stage.account}
    sizes = {slot: mechanism.answer_count for slot, mechanism in asked.slots.items()}
    answers = [bytes(choose(sizes.get(slot, 1)) for slot in range(52)) for _ in range(7)]
    responses = [unproved(*each) for each in enumerate(answers)]
    stage.surveys.submit(survey.id, responses[0], paying)
    for batch in (responses[1:3], responses[3:]):
        stage.surveys.submitBatch(survey.id, batch, paying)
    for slot, size in sizes.items():
        given = [each[slot] for each in answers]
        data = stage.surveys.histogram.encode_input(survey.id, slot)
        # Brownie takes far longer to decode a long array.
        returned = web3.eth.call({"to": stage.surveys.address, "data": data})
        assert abi.decode(["uint32[]"], returned)[0] == tuple(map(given.count, range(size)))


@pytest.mark.parametrize(
    ("signed", "reported"), [(4, 0), (0, 1), (2, 23), (0, 24), (1, 25), (4, 48)]
)
def test_each_answer_is_counted_in_its_own_histogram(credulous, signed, reported):
    source = random.Random(signed)
    check_counts(
        credulous,
        seeded(signed, reported),
        lambda size: source.choice([0, size - 1, source.randrange(size)]),
    )


def test_the_last_counters_of_the_largest_survey(credulous):
    word = QuestionWord(Bucketing(0, 128, 0, 1), WIDEST)
    check_counts(credulous, Asked((), (word,) * 4, (Slot(WIDEST),) * 48), lambda size: size - 1)


def test_a_counter_carries_past_a_byte_and_surveys_share_none(credulous):
    asked = Asked((), (), (Slot(TWO_COINS),) * 2)
    survey, other = (credulous.open(asked=asked, max_responses=300, reward=0) for _ in range(2))
    send_unproved(credulous, survey, range(257))
    for slot in (4, 5):
        assert plain(credulous.surveys.histogram(survey.id, slot)) == [257, 0]
        assert plain(credulous.surveys.histogram(other.id, slot)) == [0, 0]


def test_an_unused_slot_has_no_histogram(stage, reverts):
    survey = stage.open(asked=seeded(2, 7))
    for slot in (2, 3, 11, 51, 52, 2**256 - 1):
        reverts("UnknownQuestion", stage.surveys.histogram, survey.id, slot)
    reverts("UnknownSurvey", stage.surveys.histogram, survey.id + 1, 0)


def test_progress_has_a_digest_of_the_nullifiers_that_were_counted(credulous, reverts):
    surveys, closes_at = credulous.surveys, credulous.terms().closes_at
    survey, idle = (credulous.open(max_responses=4, closes_at=closes_at) for _ in range(2))
    surveys.submit(survey.id, unproved(0), {"from": credulous.account})
    last = send_unproved(credulous, survey, [1, 0, 2, 1, 3, 4])
    send_unproved(credulous, survey, [0])

    digest = bytes(24)
    for number in range(4):
        digest = keccak256(digest + unproved(number)[1].to_bytes(32)[16:])[:24]
    found = surveys.progressOf([survey.id, idle.id])
    assert [[*plain(each[:4]), bytes(each[4])] for each in found] == [
        [4, 4, closes_at, last.block_number, digest],
        [0, 4, closes_at, 0, bytes(24)],
    ]
    reverts("UnknownSurvey", surveys.progressOf, [survey.id, idle.id + 1])
