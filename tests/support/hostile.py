"""Hostile issuers and surveys, and every way of showing them."""

import dataclasses
import json

import vdp_chain as vdp
from tests.support.checks import refused
from tests.support.world import survey_file
from vdp_chain.crypto import eddsa
from vdp_chain.crypto.status_list import StatusList
from vdp_chain.privacy.mechanisms import COIN_SCALE, Laplace, Window
from vdp_chain.protocol.identity.attributes import MISSING
from vdp_chain.protocol.questions.question_word import Bucketing, QuestionWord
from vdp_chain.protocol.survey.live_survey import UnreadableSurvey
from vdp_chain.results.export.spreadsheet import results_csv
from vdp_chain.results.html.pages import list_page, report_html

MARKUP = "<script>window.pwned=1</script><img src=x onerror=window.pwned=1>\"'{{7*7}}"
FORMULA = "=CMD()|' /C calc'!A0"
ESCAPE = "\x1b]0;owned\x07\x1b[2J\x9b31m\u202e"
TITLE = f"</title>{MARKUP}{ESCAPE}" + "W" * 300
OPTIONS = ["<b>bold</b>", FORMULA, f"a;{FORMULA}", "@SUM(1)", "-1+1", f"x{ESCAPE}", "Ελλάς 日本"]
QUESTION_ID = "+<i>&by=/#"


def register(world, schema, status=None):
    """A new issuer with these bytes as its schema. Unless it publishes another `status` (a root,
    a count and revoked serials), it has one credential."""
    registry, key = world.chain.registry, world.chain.registry.registration(1).key
    world.send(registry.contract.call("register", key, eddsa.key_hash(key), schema))
    issuer = registry.count()
    status = status or (StatusList(1).root, 1, b"")
    world.send(
        registry.contract.call("publish", issuer, 1, registry.state(issuer).status_root, *status)
    )
    return issuer


def open_hostile_survey(world):
    attributes = {
        "<u>pick</u>": {"type": "choice", "options": OPTIONS},
        "=size": {"type": "number", "min": -50, "max": 50},
    }
    fields = {"version": 1, "name": MARKUP, "attributes": attributes}
    issuer = register(world, vdp.Schema.from_bytes(json.dumps(fields).encode()).published())
    file = survey_file(
        title=TITLE,
        eligibility={"attribute": "<u>pick</u>", "at_least": FORMULA},
        questions=[
            {"text": FORMULA + ESCAPE, "id": QUESTION_ID, "attribute": "<u>pick</u>", "epsilon": 3},
            {"text": MARKUP, "attribute": "=size", "epsilon": 3},
        ],
    )
    return world.surveyor.open(world.surveyor.draft(file, issuer)).survey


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
