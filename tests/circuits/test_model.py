"""The circuit and its Python model give the same public signals."""

import dataclasses
import random

import pytest

from tests.support.circuits import asking, gadget, signals_of
from tests.support.questions import between, code_near, random_window, random_word
from tools.statements import DAY, KEY, address_named, answers_of, full_statement, holder
from vdp_chain.crypto import babyjubjub as curve
from vdp_chain.crypto.poseidon import Tag, poseidon
from vdp_chain.crypto.status_list import CAPACITY, StatusList
from vdp_chain.privacy.mechanisms import COIN_SCALE, NOISE_BITS, TWO_COINS, Laplace, Window
from vdp_chain.protocol.encoding.codec import Payees
from vdp_chain.protocol.encoding.scope import Eligibility
from vdp_chain.protocol.identity.attributes import MISSING
from vdp_chain.protocol.questions.question_word import Bucketing, QuestionWord
from vdp_chain.protocol.questions.slot import REPORTED_SLOTS

pytestmark = pytest.mark.slow


def signals(statement):
    found = signals_of(statement.circuit_inputs())
    assert found == statement.public_signals()
    return found


def answers(statement):
    """Give the signed answers."""
    return list(answers_of(signals(statement))[:4])


def truthful(bucketing):
    """So little noise that the answer is the bucket."""
    return QuestionWord(bucketing, Window(bucketing.buckets, 1, COIN_SCALE - 1))


@pytest.mark.parametrize("seed", range(40))
def test_random_statements(seed):
    source = random.Random(seed)
    words = [random_word(source) for _ in range(source.choice([0, 1, 2, 3, 4, 4, 4]))]
    codes = [source.choice([MISSING, source.randrange(MISSING)]) for _ in range(16)]
    for word in sorted(words, key=lambda word: not word.bucketing.missing_bucket):
        may_be_missing = word.bucketing.missing_bucket and source.random() < 0.4
        codes[word.bucketing.attribute] = (
            MISSING if may_be_missing else code_near(source, word.bucketing)
        )

    ranges = [
        Eligibility(attribute, between(source, 0, code), between(source, code, MISSING - 1))
        for attribute, code in source.sample(list(enumerate(codes)), 3)
        if code != MISSING
    ]
    slots = REPORTED_SLOTS if seed % 2 else between(source, 0, REPORTED_SLOTS)
    windows = [random_window(source) for _ in range(slots)]
    serial = between(source, 0, CAPACITY - 1)
    status = StatusList(
        between(source, serial + 1, CAPACITY), {serial - 1, serial + 1, serial + 128}
    )
    who = holder(serial, codes, expiry_day=between(source, DAY, 2**24 - 1), seed=seed)
    statement = asking(
        words,
        windows,
        [between(source, 0, each.buckets - 1) for each in windows],
        who=who,
        ranges=ranges,
        status=status,
        challenge=between(source, 0, 2**160 - 1),
    )
    statement = dataclasses.replace(statement, payees=between(source, 0, 2**220 - 1))
    assert answers(statement)[len(words) :] == [0] * (4 - len(words))


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (0, [0, 0, 0, 0]),
        (9, [0, 0, 0, 0]),
        (10, [0, 1, 0, 1]),
        (14, [0, 1, 0, 1]),
        (15, [1, 0, 1, 0]),
        (24, [2, 0, 2, 0]),
        (25, [3, 0, 2, 0]),
        (MISSING - 1, [3, 0, 2, 0]),
    ],
)
def test_bucket_edges(code, expected):
    words = [
        truthful(Bucketing(0, 4, lower=10, step=5)),
        truthful(Bucketing(0, 2, lower=10, step=5, is_range=True)),
        truthful(Bucketing(0, 4, lower=10, step=5, missing_bucket=True)),
        truthful(Bucketing(0, 3, lower=10, step=5, is_range=True, missing_bucket=True)),
    ]
    assert answers(asking(words, who=holder(codes=[code]))) == expected


def test_a_missing_value_takes_the_last_bucket_and_unused_slots_ignore_it():
    words = [
        truthful(Bucketing(0, 5, lower=0, step=1, missing_bucket=True)),
        truthful(Bucketing(0, 3, lower=0, step=MISSING, is_range=True, missing_bucket=True)),
    ]
    assert answers(asking(words, who=holder(codes=[MISSING]))) == [4, 2, 0, 0]


def test_same_answer_repeats_across_surveys_and_nothing_else_does():
    noisy = Window(128, 128, 1)
    bucketing = Bucketing(0, 128, lower=0, step=1)
    words = [QuestionWord(bucketing, noisy, same_answer=True), QuestionWord(bucketing, noisy)]
    statements = [asking(words, challenge=challenge) for challenge in range(4)]
    found = [answers(statement) for statement in statements]
    assert len({each[0] for each in found}) == 1
    assert len({each[1] for each in found}) > 1
    assert len({statement.public_signals()[0] for statement in statements}) == 4


def test_another_valid_signature_gives_the_same_answers():
    """In the paper's circuit, each signature nonce draws the noise again."""
    statement = full_statement()
    credential = statement.credential
    for nonce in (1, 2, 3):
        r = curve.multiply_base(nonce)
        challenge = poseidon(Tag.SIGNATURE, *r, *KEY.public_key, credential.message)
        s = (nonce + 8 * challenge * KEY.scalar) % curve.SUBGROUP_ORDER
        resigned = credential.model_copy(update={"signature": (*r, s)})
        assert (
            signals(dataclasses.replace(statement, credential=resigned))
            == statement.public_signals()
        )


def test_payees_change_neither_answers_nor_nullifier():
    first, second = (
        asking(payees=Payees(address_named(each), address_named(0))) for each in (5, 6)
    )
    assert answers(first) == answers(second)
    assert first.public_signals()[0] == second.public_signals()[0]


def bits_of(noise):
    return [noise >> bit & 1 for bit in range(NOISE_BITS)]


@pytest.mark.parametrize("window", [TWO_COINS, Window(128, 128, 1), Window(78, 26, COIN_SCALE - 1)])
def test_window_at_the_edges_of_its_draws(window):
    program = gadget("window", "Window()")
    shape = {"buckets": [window.buckets], "threshold": [window.threshold], "width": [window.width]}
    for coin in (0, window.threshold - 1, window.threshold, COIN_SCALE - 1):
        for uniform in (0, 2**31 - 1, 2**31, 2**32 - 1):
            for bucket in (0, window.buckets - 1):
                noise = uniform << 24 | coin
                found = program.run({"bucket": [bucket], "bits": bits_of(noise), **shape})[1]
                assert found == window.answer(bucket, noise) < window.answer_count


@pytest.mark.parametrize(
    "window", [TWO_COINS, Window(128, 128, COIN_SCALE - 1), Window(128, 128, 1), Window(78, 26, 9)]
)
def test_a_slot_at_the_edges_of_its_draws(window):
    report = gadget("report", "Report()", "v2")
    shape = {
        "threshold": [window.threshold],
        "last": [window.buckets - 1],
        "spread": [window.width - 1],
    }
    for coin in (0, window.threshold - 1, window.threshold, COIN_SCALE - 1):
        for draw in (0, 2**31 - 1, 2**31, 2**32 - 1):
            for value in (0, window.buckets - 1):
                found = report.run({"value": [value], "coin": [coin], "draw": [draw], **shape})[1]
                assert found == window.answer(value, draw << 24 | coin) < window.answer_count


@pytest.mark.parametrize("bits", [1, 3, 7])
def test_laplace_wraps_round_both_ends_and_redraws_minus_zero(bits):
    program, size = gadget("laplace", "Laplace()"), 2**bits
    laplace = Laplace((1000,) * bits)
    shape = {"buckets": [size], "thresholds": [1000] * bits + [0] * (7 - bits)}
    for magnitude in (0, 1, size - 1):
        # A draw one below the threshold sets the bit, and one at it doesn't.
        coins = sum((1000 - (magnitude >> k & 1)) << 24 * k for k in range(7))
        for positive in (0, 1):
            for bucket in (0, size - 1):
                noise = 0b1010101 << 169 | positive << 168 | coins
                expected = (bucket + (magnitude if positive else -magnitude)) % size
                if magnitude == 0 and not positive:
                    expected = 0b1010101 % size
                found = program.run({"bucket": [bucket], "bits": bits_of(noise), **shape})[1]
                assert found == laplace.answer(bucket, noise) == expected
