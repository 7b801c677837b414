"""Only the true totals of an ended survey are revealed. Its sums here are written into storage."""

import random
from dataclasses import replace

import numpy as np
import pytest

from tests.support.estimates import pythons, pythons_share, scaled
from tools.sealed_samples import HEALTH, Opening, choices, fullest, openings_for
from tools.stage import mine_at
from vdp_chain.crypto.babyjubjub import SUBGROUP_ORDER
from vdp_chain.privacy.estimate import transition_matrix
from vdp_chain.protocol.sealing.limits import MAX_SEALED_RESPONSES

PEOPLE = 30
#: Its two parts ask the same, and each has a slot whose counters lie in both of its words.
TWINS = choices([2, 13, 3], [2, 13, 3])


def counted(asked, people, seed=1):
    """Give the noisy counts of seeded people, and what opens them."""
    source, scalars = np.random.default_rng(seed), random.Random(seed)
    histograms = {}
    for slot, window in asked.slots.items():
        chances = source.dirichlet(np.ones(window.buckets)) @ transition_matrix(window)
        histograms[slot] = source.multinomial(people, chances).tolist()
    blindings = [scalars.randrange(SUBGROUP_ORDER) for _ in asked.parts]
    return histograms, openings_for(asked, histograms, blindings)


def suppose(sealed, survey, people, openings):
    sealed.suppose(survey, people, [each.commitment for each in openings])


HISTOGRAMS, OPENINGS = counted(TWINS.asked, PEOPLE)


@pytest.fixture(scope="module")
def survey(sealed):
    """It is full, and so has ended."""
    opened = sealed.open(TWINS, max_responses=PEOPLE)
    suppose(sealed, opened, PEOPLE, OPENINGS)
    return opened


def shifted(opening, word, by):
    words = tuple(each + by * (at == word) for at, each in enumerate(opening.words))
    return replace(opening, words=words)


def test_anyone_can_reveal_but_only_once(sealed, survey, accounts, chain):
    call = sealed.revealing(survey, OPENINGS)
    assert sealed.surveys.read("revealedAt", survey.id) == 0
    sent = sealed.send(call, accounts[1].address)
    totals = tuple((each.words, each.blinding) for each in OPENINGS)
    assert sealed.events(sent, "SurveyRevealed") == [(survey.id, totals)]
    assert sealed.surveys.read("revealedAt", survey.id) == chain[-1].timestamp
    assert sealed.surveys.read("eventCount") == 2
    assert sealed.refusal(call) == ("AlreadyRevealed", survey.id)


def test_nothing_is_revealed_before_the_end(sealed):
    survey = sealed.open(TWINS, max_responses=PEOPLE + 1)
    suppose(sealed, survey, PEOPLE, OPENINGS)
    call, closes_at = sealed.revealing(survey, OPENINGS), survey.terms.closes_at
    mine_at(closes_at - 1)
    assert sealed.refusal(call) == ("SurveyStillOpen", survey.id, closes_at)
    mine_at(closes_at)
    assert sealed.refusal(call) is None


def test_a_survey_that_nobody_answered_has_nothing_to_reveal(sealed):
    survey = sealed.open(choices([2]))
    mine_at(survey.terms.closes_at)
    call = sealed.revealing(survey, [Opening((0,), 0)])
    assert sealed.refusal(call) == ("NoResponses", survey.id)


def test_results_and_tables_wait_for_the_reveal(sealed, survey):
    asks = {"histogram": [4], "shareOf": [4, 1], "meanOf": [4], "postTables": [b"rows"]}
    for function, arguments in asks.items():
        call = sealed.surveys.call
        assert sealed.refusal(call(function, survey.id, *arguments)) == ("NotRevealed", survey.id)
        assert sealed.refusal(call(function, 9, *arguments)) == ("UnknownSurvey", 9)
    for function, arguments in {"reveal": [[]], "revealedAt": [], "commitmentOf": [0]}.items():
        assert sealed.refusal(call(function, 9, *arguments)) == ("UnknownSurvey", 9)


@pytest.mark.parametrize("part", [0, 1])
def test_other_totals_are_refused(sealed, survey, part):
    good = OPENINGS[part]
    for bad in (
        shifted(good, 0, -1),
        shifted(good, 1, 1 << 220),
        replace(good, blinding=good.blinding + 1),
        # Each of these four gives the very same commitment.
        replace(good, blinding=good.blinding + SUBGROUP_ORDER),
        replace(good, words=(*good.words, 0)),
        shifted(good, 0, SUBGROUP_ORDER),
        shifted(good, 1, SUBGROUP_ORDER),
        replace(good, words=good.words[:1]),
    ):
        openings = [bad if at == part else each for at, each in enumerate(OPENINGS)]
        assert sealed.refusal(sealed.revealing(survey, openings)) == ("InvalidTotals", part)


def test_a_word_plus_the_groups_order_is_refused_even_if_its_counts_are_possible(sealed):
    most = MAX_SEALED_RESPONSES
    survey = sealed.open(choices([2]), max_responses=most, reward=1, relayer_fee=0)
    true = Opening((5,), 7)
    suppose(sealed, survey, most, [true])
    forged = shifted(true, 0, SUBGROUP_ORDER)
    assert forged.commitment == true.commitment
    assert sealed.refusal(sealed.revealing(survey, [forged])) == ("InvalidTotals", 0)
    assert sealed.refusal(sealed.revealing(survey, [true])) is None


def test_totals_cant_move_between_parts_or_leave_one_out(sealed, survey):
    first, second = OPENINGS
    moved = [shifted(first, 0, -1), shifted(second, 0, 1)]
    for openings, part in (
        (moved, 0),
        ([second, first], 0),
        ([first, first], 1),
        ([first], 2),
        ([], 2),
        ([first, second, Opening((), 0)], 2),
    ):
        assert sealed.refusal(sealed.revealing(survey, openings)) == ("InvalidTotals", part)


@pytest.mark.parametrize("slot", [4, 5, 9])
@pytest.mark.parametrize("excess", [0, 1])
def test_a_slots_counts_cant_exceed_the_responses(sealed, survey, slot, excess):
    """Only forged proofs could give such sums."""
    counts = [0] * len(HISTOGRAMS[slot])
    counts[1] = PEOPLE - 1
    counts[-1] += 1 + excess
    openings = openings_for(TWINS.asked, HISTOGRAMS | {slot: counts}, [1, 2])
    suppose(sealed, survey, PEOPLE, openings)
    error = ("InvalidTotals", int(slot == 9)) if excess else None
    assert sealed.refusal(sealed.revealing(survey, openings)) == error


@pytest.mark.parametrize(
    ("questionnaire", "step"), [(HEALTH, 1), (fullest(4), 7)], ids=["health", "fullest"]
)
def test_the_results_are_pythons(sealed, questionnaire, step):
    most, asked, read = MAX_SEALED_RESPONSES, questionnaire.asked, sealed.surveys.read
    survey = sealed.open(questionnaire, max_responses=most, reward=1, relayer_fee=0)
    histograms, openings = counted(asked, most)
    suppose(sealed, survey, most, openings)
    sealed.send(sealed.revealing(survey, openings))

    for slot in list(asked.slots)[::-step]:
        window, counts = asked.slots[slot], histograms[slot]
        assert list(read("histogram", survey.id, slot)) == counts
        expected = pythons(window, counts, range(window.buckets)).expected
        mean, margin = scaled(read("meanOf", survey.id, slot))
        assert mean == pytest.approx(expected[0], rel=1e-5, abs=1e-7)
        # With a wide window the two estimate the variance differently, and agree only on average.
        assert margin == pytest.approx(expected[1], rel=1e-4 if window.width == 1 else 0.05)
        if window.width == 1:
            assert scaled(read("shareOf", survey.id, slot, 1)) == pythons_share(window, counts, 1)
        else:
            share = sealed.surveys.call("shareOf", survey.id, slot, 1)
            assert sealed.refusal(share) == ("NoEstimator", slot)


def test_only_slots_and_answers_in_use_have_results(sealed, survey):
    sealed.send(sealed.revealing(survey, OPENINGS))
    call = sealed.surveys.call
    assert sealed.refusal(call("shareOf", survey.id, 4, 2)) == ("UnknownBucket", 2)
    for slot in (0, 3, 10):
        assert sealed.refusal(call("meanOf", survey.id, slot)) == ("UnknownQuestion", slot)


def test_anyone_can_post_tables_again_and_that_changes_no_result(sealed, survey, accounts):
    sealed.send(sealed.revealing(survey, OPENINGS))
    for position, tables in enumerate((b"junk", b"rows", b"rows")):
        poster = accounts[position].address
        sent = sealed.send(sealed.surveys.call("postTables", survey.id, tables), poster)
        assert sealed.events(sent, "TablesPosted") == [
            (survey.id, position, poster.lower(), tables)
        ]
    read = sealed.surveys.read
    assert (read("postingCount", survey.id), read("eventCount")) == (3, 2)
    assert list(read("histogram", survey.id, 8)) == HISTOGRAMS[8]
