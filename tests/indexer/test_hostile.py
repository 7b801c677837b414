"""Anyone may open a survey, make a token or register an issuer. None may stop the others."""

import dataclasses
import json
import random
from collections import Counter

import pytest

from tests.support import hostile
from tests.support.checks import refused
from tests.support.proxy import Failure
from vdp_chain.privacy.mechanisms import COIN_SCALE, Laplace, Window
from vdp_chain.protocol.attributes import MISSING
from vdp_chain.protocol.live_survey import UnreadableSurvey
from vdp_chain.protocol.question_word import Bucketing, QuestionWord
from vdp_chain.protocol.scope import Eligibility, pack_eligibility
from vdp_chain.results.pages import list_page, report_html
from vdp_chain.results.spreadsheet import results_csv


def open_raw(world, wording=None, **terms):
    draft = world.draft(reward="1 wei", relayer_fee="0")
    changed = dataclasses.replace(draft.terms, **terms)
    wording = draft.wording.published() if wording is None else wording
    assert world.send_quickly(world.chain.surveys.open(changed, wording))
    return world.chain.surveys.count()


def show_everything(index):
    """As the API, the pages and the exports would. Returns each survey's status."""
    listed = index.surveys()
    list_page(listed, 1, 1, "./").encode()
    json.dumps([found.to_json() for found in listed], allow_nan=False)
    for found in listed:
        if isinstance(found, UnreadableSurvey):
            with refused("unreadable-survey"):
                index.report(found.id)
            continue
        report = index.report(found.survey.id)
        json.dumps(report.to_json(), allow_nan=False)
        assert "nan" not in report_html(report).encode().decode().split('"')
        results_csv(report)
    return [found.to_json()["status"] for found in listed]


def test_wording_that_is_no_wording(world, open_index, database_url):
    surrogate = world.draft().wording.published().replace(b"How old", rb"\ud800\u0000")
    for wording in (b"", b"\xff\xfe\x00", b"[" * 8000, b'{"version": 99}', surrogate):
        world.flood(open_raw(world, wording, closes_at=2**40 - 1), 2)
    index = open_index(database_url)
    index.catch_up()
    assert show_everything(index) == ["open"] * 5
    assert "doesn't match what this question really asks" in report_html(index.report(1))


def test_issuers_whose_schemas_are_unusable(world, open_index, database_url):
    def number(**bounds):
        attributes = {"n": {"type": "number", **bounds}}
        return json.dumps({"version": 1, "name": "n", "attributes": attributes}).encode()

    for schema in (
        b"\x00\xff",
        b'{"version": 2}',
        number(min=0, max=1),
        number(min="1e999999999", max="2e999999999"),
        number(min="NaN", max="Infinity"),
    ):
        world.flood(open_raw(world, issuer=hostile.register(world, schema)), 2)
    world.flood(world.open_survey(), 3)
    index = open_index(database_url)
    assert index.catch_up().responses == 13
    assert show_everything(index) == ["unreadable"] * 5 + ["open"]


@pytest.mark.parametrize(
    "code",
    [
        "0x",
        "0xfe",
        "0x5b5f56",
        "0x5f5ffd",
        "0x5f195f5260205ff3",
        "0x60ff5f5260205ff3",
        "0x620800005ff3",
    ],
    ids=["none", "invalid", "loops", "reverts", "all ones", "255 decimals", "half a megabyte"],
)
def test_a_token_that_turns_hostile(world, open_index, code):
    token = world.deploy_built("TestToken")
    survey = world.open_survey(token=token.address, reward="0", relayer_fee="0")
    world.node.request("anvil_setCode", token.address, code)
    world.flood(survey, 2)
    index = open_index()
    index.catch_up()
    assert show_everything(index) == ["open"]


@pytest.mark.parametrize(("failures", "symbol"), [(1, "TUSD"), (99, "base units")])
def test_a_token_call_that_fails_in_unknown_words(world, proxy, open_index, failures, symbol):
    token = world.deploy_built("TestToken")
    survey = world.open_survey(token=token.address, reward="0", relayer_fee="0")
    left = [Failure("a way to fail that nobody has listed")] * failures
    proxy.fault = lambda _, params, forward: (
        left.pop() if left and token.address in repr(params) else forward()
    )
    index = open_index()
    index.catch_up()
    assert index.survey(survey).currency.symbol == symbol


def random_word(rng):
    """Valid for the contract, and as odd as it allows."""
    edges = (0, 1, 2, 100, 19_700_101, 99_991_231, 2**31, MISSING - 1)
    while True:
        buckets = rng.choice((2, 2, 3, 4, 8, 17, 128))
        coins = (0, 1, COIN_SCALE // 4, COIN_SCALE // 2)
        try:
            mechanism = (
                Laplace(tuple(rng.choices(coins, k=min(buckets, 8).bit_length() - 1)))
                if rng.random() < 0.25
                else Window(
                    buckets,
                    rng.choice((1, 1, 2, buckets)),
                    rng.choice((1, COIN_SCALE // 2, COIN_SCALE - 1)),
                )
            )
            step = rng.choice((1, 10_000, *edges))
            flags = (rng.random() < 0.3, rng.random() < 0.3)
            bucketing = Bucketing(rng.randrange(5), buckets, rng.choice(edges), step, *flags)
            return QuestionWord(bucketing, mechanism, rng.random() < 0.2).pack()
        except ValueError:
            continue


def test_any_valid_question_words_can_be_shown_or_are_set_aside(world, open_index):
    attributes = {
        "number": {"type": "number", "min": -5, "max": 5, "decimals": 3},
        "large": {"type": "number", "min": 10**12, "max": 10**12 + 1},
        "date": {"type": "date"},
        "choice": {"type": "choice", "options": ["a", "b"]},
        "flag": {"type": "yes-no"},
    }
    schema = json.dumps({"version": 1, "name": "Odd", "attributes": attributes}).encode()
    issuer, rng = hostile.register(world, schema), random.Random(1)
    for _ in range(24):
        bounds = sorted(rng.choices((0, 5, 20_000_230, MISSING - 1), k=2))
        survey = open_raw(
            world,
            issuer=issuer,
            questions=tuple(random_word(rng) for _ in range(4)),
            eligibility=pack_eligibility(Eligibility(rng.randrange(5), *bounds)),
        )
        world.flood(survey, rng.choice((0, 1, 30)))
    index = open_index()
    index.catch_up()
    assert Counter(show_everything(index))["open"] >= 12
