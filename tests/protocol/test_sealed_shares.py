"""From sealed responses to shares, and from shares to rows that anyone can check."""

import random
from collections import Counter

import pytest

from tests.support.checks import refused
from tests.support.sealed_offline import (
    CHAIN_ID,
    CONTRACT,
    HAPPY,
    TRUSTEES,
    choice,
    opening_of,
    read,
    staff_file,
)
from tools.sealed_bulk import unproved_response
from vdp_chain.crypto import babyjubjub as curve
from vdp_chain.crypto.commitment import commit
from vdp_chain.privacy.mechanisms import TWO_COINS
from vdp_chain.protocol.sealing.counters import counter_words, histograms_in
from vdp_chain.protocol.sealing.pads import pads_for
from vdp_chain.protocol.sealing.share import Ended, Share, Tables, check_tables, combine

#: Law, Physics and Music, of which only Physics can be opened alone.
DEPARTMENTS = [0] * 5 + [1] * 6 + [2] * 2


class Sealed:
    """An ended survey of two parts, with its true answers and both honest shares."""

    def __init__(self):
        questions = [*(choice(f"q{place}", 64) for place in range(5)), HAPPY]
        file = staff_file(
            questions=questions, sealed={"min_group": 5, "by": [{"attribute": "department"}]}
        )
        survey, source = read(opening_of(file, is_accepted=True)), random.Random(1)
        self.answers = [
            {slot: source.randrange(each.answer_count) for slot, each in survey.slots.items()}
            for _ in DEPARTMENTS
        ]
        # A test can so take a count from Physics's first counter, and give it to Other's.
        self.answers[5][4] = 1
        self.answers[0][4] = 0
        self.responses = [
            unproved_response(survey, [code], answers)
            for code, answers in zip(DEPARTMENTS, self.answers, strict=True)
        ]
        self.ended = Ended(CHAIN_ID, CONTRACT, survey, len(DEPARTMENTS), sums_of(self.responses))
        self.shares = [self.share(each, self.responses) for each in TRUSTEES]
        self.tables = combine(self.ended, self.shares)

    def share(self, trustee, responses):
        inputs = self.ended.survey.opening.inputs
        cells = trustee.cells(inputs, responses)
        return trustee.holder(inputs).share(self.ended, cells, trustee.signing_key)


def sums_of(responses):
    by_part = zip(*(parts for _, parts in responses), strict=True)
    return tuple(curve.sum_of(each.commitment for each in part) for part in by_part)


@pytest.fixture(scope="module")
def sealed():
    return Sealed()


def with_words_changed(tables, rows, part, amount):
    """Add to the first word of that part, in each of these rows."""
    file = tables.model_dump()
    for row in rows:
        totals = file["rows"][row]["parts"][part]
        totals["words"] = (totals["words"][0] + amount, *totals["words"][1:])
    return Tables(**file)


def test_the_rows_have_their_responses_true_counts(sealed):
    shares = [Share.from_bytes(each.to_bytes()) for each in reversed(sealed.shares)]
    rows = check_tables(sealed.ended, combine(sealed.ended, shares))
    inside = {"": {0, 1, 2}, "Physics": {1}, "Other": {0, 2}}
    assert [row.heading.name for row in rows] == list(inside)
    for row, codes in zip(rows, inside.values(), strict=True):
        theirs = [x for x, code in zip(sealed.answers, DEPARTMENTS, strict=True) if code in codes]
        assert row.histograms.keys() == theirs[0].keys()
        for slot, counts in row.histograms.items():
            assert Counter(dict(enumerate(counts))) == Counter(each[slot] for each in theirs)


def test_a_share_alone_has_no_counts(sealed):
    """Counts leave the top bits of a word clear, and a padded word does so once in 12,000."""
    for share in sealed.shares:
        words = [word for row in share.rows for part in row.parts for word in part.counters]
        assert sum(word < 2**240 for word in words) < len(words) / 10


def test_no_groups_commitment_is_the_sum_of_its_responses(sealed):
    """Or a search for that subset would find them. No two masks are alike, so none cancels."""
    physics, other = sealed.responses[5:11], sealed.responses[:5] + sealed.responses[11:]
    shifts = set()
    for row, responses in zip(sealed.tables.rows[1:], (physics, other), strict=True):
        for totals, plain in zip(row.parts, sums_of(responses), strict=True):
            negative = curve.multiply(plain, curve.SUBGROUP_ORDER - 1)
            shifts.add(curve.add(commit(totals.words, totals.blinding), negative))
    assert len(shifts - {curve.IDENTITY}) == 4


def test_a_trustee_shares_only_over_all_the_accepted_responses(sealed):
    for responses in (sealed.responses[1:], [sealed.responses[1], *sealed.responses[1:]]):
        with refused("incomplete-responses"):
            sealed.share(TRUSTEES[0], responses)


def test_a_word_plus_the_groups_order_opens_the_commitment_but_is_refused(sealed):
    forged = with_words_changed(sealed.tables, [0, 1], 0, curve.SUBGROUP_ORDER)
    totals = forged.rows[0].parts[0]
    assert commit(totals.words, totals.blinding) == sealed.ended.commitments[0]
    with refused("invalid-share", "can't be counts"):
        check_tables(sealed.ended, forged)


@pytest.mark.parametrize(
    ("rows", "amount", "cause"),
    [
        ([0, 1], 14, "can't be counts"),
        ([1], -1, "don't add up to the whole"),
        ([0, 1], -1, "aren't those of the responses that the contract accepted"),
    ],
)
def test_changed_totals(sealed, rows, amount, cause):
    with refused("invalid-share", cause):
        check_tables(sealed.ended, with_words_changed(sealed.tables, rows, 0, amount))


def test_an_answer_moved_between_rows_lacks_the_signatures(sealed):
    moved = with_words_changed(with_words_changed(sealed.tables, [1], 0, -1), [2], 0, 1)
    with refused("invalid-share", "didn't sign these rows"):
        check_tables(sealed.ended, moved)


def test_each_part_has_its_own_commitment(sealed):
    swapped = sealed.ended._replace(commitments=sealed.ended.commitments[::-1])
    with refused("invalid-share", "that the contract accepted"):
        check_tables(swapped, sealed.tables)


@pytest.mark.parametrize(
    ("row", "change", "cause"),
    [
        (0, {"size": 12}, "isn't that of all 13"),
        (1, {"size": 4}, "fewer responses than the survey's min_group"),
        (1, {"size": 7}, "don't divide the responses"),
        (1, {"name": "Law"}, "don't divide the responses"),
        (1, {"table": "gender"}, "doesn't declare"),
        (2, {"folded": ("Law",)}, "didn't sign these rows"),
        (2, {"parts": ()}, "can't be counts"),
    ],
)
def test_a_changed_heading(sealed, row, change, cause):
    rows = list(sealed.tables.rows)
    rows[row] = rows[row].model_copy(update=change)
    with refused("invalid-share", cause):
        check_tables(sealed.ended, sealed.tables.model_copy(update={"rows": tuple(rows)}))


def test_shares_that_open_nothing(sealed):
    first, second = sealed.shares
    file = second.model_dump()
    file["rows"][1]["parts"][1]["blinding"] = (1, 1)
    for other, cause in (
        (first, "two shares: one from each"),
        (first.model_copy(update={"place": 1}), "isn't its own"),
        (second.model_copy(update={"scope": 1}), "not for survey 1 as it stands here"),
        (Share(**file), 'don\'t open row "Physics"'),
    ):
        with refused("invalid-share", cause):
            combine(sealed.ended, [first, other])


def test_the_most_responses_fill_a_counter_without_spilling():
    slots, most = dict.fromkeys(range(13), TWO_COINS), 2**20 - 1
    answers = [1, 0] * 5 + [1, 1, 1]
    words = [word * most for word in counter_words(slots.values(), answers)]
    counts = histograms_in(slots, words, most)
    assert list(counts.values()) == [(0, most) if answer else (most, 0) for answer in answers]
    with pytest.raises(ValueError, match="beyond the last slot's"):
        histograms_in(slots, [words[0], 2**20], most)


def test_each_of_a_pads_five_inputs_changes_every_pad():
    inputs = [[1 + (at == changed) for at in range(5)] for changed in range(6)]
    every = [pads_for(*each, words=21) for each in inputs]
    assert len({pad for x in every for pad in (*x.blinding, x.labels, *x.counters)}) == 6 * 24
