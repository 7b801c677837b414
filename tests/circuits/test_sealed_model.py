"""The sealed circuit and its Python model give the same signals, which open to the true answers."""

import random
from dataclasses import replace

import pytest

from tests.support.questions import between, code_near, random_word
from tests.support.sealed_circuit import exact, one_hot, one_part, opened, sealed_asked, signals_of
from tools.sealed_statements import FULL_PART, full_part, part_statements
from tools.statements import DAY, holder
from vdp_chain.crypto import babyjubjub as curve
from vdp_chain.crypto.babyjubjub import SUBGROUP_ORDER
from vdp_chain.crypto.poseidon import Tag, wide_poseidon
from vdp_chain.crypto.status_list import CAPACITY, StatusList
from vdp_chain.privacy.mechanisms import COIN_SCALE, TWO_COINS, Window
from vdp_chain.protocol.encoding.scope import Eligibility
from vdp_chain.protocol.encoding.sealed_codec import CODEC_3
from vdp_chain.protocol.encoding.v3.encoding import ENCODING_3
from vdp_chain.protocol.identity.attributes import MISSING
from vdp_chain.protocol.questions.question_word import Bucketing
from vdp_chain.protocol.questions.slot import Slot

pytestmark = pytest.mark.slow

GROUP = Bucketing(0, 5, lower=10, step=5, missing_bucket=True)
#: Its answer is the value plus a draw from 0 to 31, so the answers show the noise.
TRANSPARENT = Window(32, 32, COIN_SCALE - 1)


def signals(statement):
    found = signals_of(statement.circuit_inputs())
    assert found == statement.public_signals()
    return found


def sealed(statement):
    return CODEC_3.read_signals(signals(statement))


def assert_opens(statements, answers, labels=(0, 0, 0, 0)):
    """The circuit's own signals open to each part's answers, and to these labels."""
    survey = statements[0].survey
    parts = zip(ENCODING_3.unpack(survey).parts, answers, strict=True)
    words = [one_hot(slots.values(), each) for slots, each in parts]
    assert opened(survey, list(map(signals, statements))) == (list(labels), words)


def random_windows(source, slots, counters):
    windows = []
    while len(windows) < slots and counters:
        answers = 1 + min(counters, source.choice([1, 1, 2, 4, 4, 6, 11, between(source, 1, 63)]))
        buckets = between(source, answers // 2 + 1, answers)
        windows.append(Window(buckets, answers + 1 - buckets, between(source, 1, COIN_SCALE - 1)))
        counters -= answers - 1
    return windows


@pytest.mark.parametrize("seed", range(5))
def test_random_responses(seed):
    source, codes = random.Random(seed), [MISSING] * 16
    questions, groups = [], {}
    for place, attribute in enumerate(source.sample(range(16), source.randint(seed, 4))):
        each = replace(random_word(source).bucketing, attribute=attribute)
        if place < seed:
            questions.append(each := replace(each, buckets=min(each.buckets, 40)))
        else:
            each = replace(each, buckets=each.value_buckets + 1, missing_bucket=True)
        if place >= seed or source.random() < 0.5:
            groups[place] = each
        if not each.missing_bucket or source.random() < 0.7:
            codes[attribute] = code_near(source, each)
    counters = 252 - sum(each.buckets - 1 for each in questions)
    parts = [random_windows(source, 48 - seed, counters)]
    parts += [random_windows(source, between(source, 1, 48), 252) for _ in range(seed % 4)]
    windows = [window for part in parts for window in part]
    ranges = [
        Eligibility(attribute, between(source, 0, code), between(source, code, MISSING - 1))
        for attribute, code in enumerate(codes)
        if code != MISSING
    ]
    sizes = (seed + len(parts[0]), *map(len, parts[1:]))
    serial = between(source, 0, CAPACITY - 1)
    statements = part_statements(
        holder(serial, codes, expiry_day=between(source, DAY, 2**24 - 1), seed=seed),
        sealed_asked(windows, questions=questions, groups=groups, sizes=sizes, ranges=ranges[:3]),
        [between(source, 0, each.buckets - 1) for each in windows],
        status=StatusList(between(source, serial + 1, CAPACITY), {serial - 1, serial + 1}),
        challenge=between(source, 0, 2**160 - 1),
    )
    statements = [
        replace(each, ephemeral=source.getrandbits(251), blinding=source.getrandbits(251))
        for each in statements
    ]
    labels = [
        groups[at].bucket_of(codes[groups[at].attribute]) if at in groups else 0 for at in range(4)
    ]
    assert_opens(statements, [each.answers() for each in statements], labels)


@pytest.mark.parametrize(
    ("counts", "values"),
    [
        pytest.param([2], [1], id="one counter"),
        pytest.param([13], [12], id="one full word"),
        pytest.param([13, 2], [0, 1], id="one counter in the second word"),
        pytest.param([64] * 4, [0] * 4, id="252 counters, none set"),
        pytest.param([64] * 4, [63] * 4, id="252 counters, each slot's last set"),
        pytest.param([2] * 48, [1] * 48, id="48 counters, all set"),
    ],
)
def test_the_edges_of_the_counters(counts, values):
    statement = one_part(map(exact, counts), values)
    assert_opens([statement], [values])
    # Without groups, the labels are 0. So are the words that no counter is in, and no others.
    words = -(-sum(count - 1 for count in counts) // 12)
    is_sent = [bool(word) for word in statement.public_signals()[7:30]]
    assert is_sent == [False] * 2 + [True] * words + [False] * (21 - words)


@pytest.mark.parametrize(
    ("code", "answers", "labels"),
    [
        (9, [0, 0], [0, 0, 0, 9]),
        (10, [0, 1], [0, 1, 0, 10]),
        (15, [1, 0], [0, 0, 1, 15]),
        (MISSING - 1, [3, 0], [0, 0, 3, 253]),
        (MISSING, [4, 2], [0, 2, 4, 254]),
    ],
)
def test_a_question_a_word_that_is_both_and_two_groups(code, answers, labels):
    both = Bucketing(0, 3, lower=10, step=5, is_range=True, missing_bucket=True)
    groups = {1: both, 2: GROUP, 3: Bucketing(0, 255, lower=0, step=1, missing_bucket=True)}
    statement = one_part(questions=[GROUP, both], groups=groups, who=holder(codes=[code]))
    assert_opens([statement], [answers], labels)


def test_a_skipped_question_holds_its_middle_values():
    slots = [exact(2), Slot(exact(2), True), Slot(exact(5), True), exact(5)]
    assert_opens([one_part(slots, [0, 0, 2, 4])], [[0, 0, 2, 4]])


@pytest.mark.parametrize(
    "scalar",
    [0, 1, SUBGROUP_ORDER - 1, SUBGROUP_ORDER, SUBGROUP_ORDER + 1, 2**251 - 1],
    ids=["0", "1", "order - 1", "order", "order + 1", "2^251 - 1"],
)
def test_a_response_opens_whatever_scalars_its_holder_chose(scalar):
    statement = one_part([exact(5)], [3], groups={0: GROUP})
    assert_opens([replace(statement, ephemeral=scalar, blinding=scalar)], [[3]], [3, 0, 0, 0])


def test_the_parts_number_enters_the_noise_and_the_pads():
    asked = sealed_asked([TRANSPARENT] * 8, sizes=(4, 4))
    first, second = (
        replace(each, ephemeral=7, blinding=9) for each in part_statements(holder(), asked, [0] * 8)
    )
    answers = []
    for part in (0, 1):
        context = (first.secret, first.credential.message, first.survey.scope, part)
        # These are the top five bits of each slot's 56.
        seed = wide_poseidon(Tag.PART_NOISE, *context)[0]
        answers.append([seed >> (56 * slot + 51) & 31 for slot in range(4)])
    assert answers[0] != answers[1]
    assert_opens([first, second], answers)
    assert not set(first.sealed.blinding) & set(second.sealed.blinding)


def test_the_trustees_place_enters_the_pads():
    statement = one_part([TWO_COINS], groups={0: GROUP})
    one_key = replace(statement.survey, trustee_keys=statement.survey.trustee_keys[:1] * 2)
    assert len(set(sealed(replace(statement, survey=one_key)).labels)) == 2


def test_no_two_words_share_a_pad():
    statement = replace(one_part([exact(64)] * 4, [0] * 4, groups={0: GROUP}), blinding=0)
    part = sealed(statement)
    assert len({*part.blinding, *part.labels, *part.counters}) == 25


def test_r_makes_only_the_pads_and_s_only_the_blinding_and_neither_draws_the_noise_again():
    first = full_part()
    new_r, new_s = replace(first, ephemeral=11), replace(first, blinding=2**200 + 1)
    before, with_r, with_s = first.sealed, sealed(new_r), sealed(new_s)
    assert with_r.ephemeral_y == curve.multiply(curve.BASE, 11).y
    assert set(with_r.words) & set(before.words) == set(before.commitment)
    assert set(before.words) - set(with_s.words) == {*before.commitment, *before.blinding}


def test_every_proof_has_scalars_of_its_own():
    asked = sealed_asked([TWO_COINS] * 4, sizes=(1, 1, 1, 1))
    parts = [each for _ in range(2) for each in part_statements(holder(), asked)]
    scalars = {scalar for each in parts for scalar in (each.ephemeral, each.blinding)}
    assert len(scalars) == 16
    assert all(2**200 < scalar < SUBGROUP_ORDER for scalar in scalars)
    assert not any(str(scalar) in repr(parts) for scalar in scalars)


def test_the_benchmarks_part_is_the_fullest():
    assert len(FULL_PART.slots) == 48
    assert sum(each.answer_count - 1 for each in FULL_PART.slots.values()) == 252
