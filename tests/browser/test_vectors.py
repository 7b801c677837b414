"""The tests in browser/test hold the TypeScript to the same files."""

import json
from typing import get_args

import pytest

from tools.node_tools import ROOT
from tools.vectors.files import FILES, rendered
from vdp_chain.chain.rpc import provider_errors
from vdp_chain.wallet.review.review import Consent
from vdp_chain.wallet.review.trustees import CardStatus

DATA = ROOT / "tests/data"
DECISIONS = json.loads((DATA / "wallet_decisions.json").read_bytes())
VECTORS = json.loads((DATA / "wallet_vectors.json").read_bytes())
PROVIDER_ERRORS = json.loads((DATA / "provider_errors.json").read_bytes())


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_python_gives_the_vectors(path):
    expected = path.read_text().splitlines()
    assert rendered(FILES[path]()).splitlines() == expected, "Run `make generate`."


def test_the_vectors_reach_every_decision():
    reviews = [case["expected"] for case in DECISIONS["reviews"]]
    assert {code for each in reviews for code in each["warnings"]} == {
        *("misdescribed", "narrow-eligibility", "telling-answers"),
        *("telling-follow-ups", "token-reward", "nearly-full", "closing-soon"),
    }
    # In the browser, no consent stands in for a trustee's card.
    consents = set(get_args(Consent)) - {"trustees"}
    assert {code for each in reviews for code in each["consents"]} == consents
    assert {each["obstacle"] for each in reviews} == {
        *(None, "schema-changed", "already-answered", "survey-full", "survey-closed"),
        *("no-credential", "credential-unpublished", "credential-revoked"),
        *("ineligible", "missing-value", "newer-value", "epsilon-understated", "epsilon-too-high"),
        *(
            "crowd-too-small",
            "over-budget",
            "too-easily-named",
            "too-late-to-mix",
            "survey-closing",
        ),
        *("invalid-acceptance", "invalid-proposal"),
    }
    refusals = {case["expected"].get("refusal") for case in DECISIONS["merges"]}
    assert refusals == {None, "duplicate-credential", "damaged-file"}


def test_the_vectors_refuse_each_faulty_seal_and_no_honest_one():
    *sealed, public = (case["expected"] for case in VECTORS["surveys"][VECTORS["first_sealed"] :])
    assert len(sealed[0]["seal"]["partSizes"]) == 4
    assert [each["sealObstacle"] for each in sealed] == [
        *[None] * 3,
        *["invalid-acceptance"] * 7,
        *["invalid-proposal"] * 2,
    ]
    assert public is None
    readable = [case["expected"] is not None for case in VECTORS["sealed_words"]]
    assert min(readable.count(True), readable.count(False)) > 50
    statuses = {case["status"] for case in VECTORS["cards"]}
    assert statuses == set(get_args(CardStatus))


@pytest.mark.parametrize(
    ("wallet", "obstacle"),
    [
        ("forged", "no-credential"),
        ("badly signed", "no-credential"),
        ("just enough", None),
        ("just short", "over-budget"),
    ],
)
def test_what_the_vectors_should_say(wallet, obstacle):
    first = next(case for case in DECISIONS["reviews"] if case["wallet"] == wallet)
    assert first["expected"]["obstacle"] == obstacle


@pytest.mark.parametrize("case", PROVIDER_ERRORS, ids=lambda case: case["what"])
def test_a_providers_error(case):
    failure = provider_errors.failure_in(case["status"], case["body"])
    kind = None
    if failure is not None:
        kind = "rate-limited" if failure.is_rate_limit else "refused"
        kind = kind if failure.revert is None else "reverted"
    assert kind == case["kind"]
    reason = failure.reason if failure else ""
    assert provider_errors.stated_span(reason) == case.get("stated_span")
    assert provider_errors.suggested_span(reason) == case.get("suggested_span")
    assert provider_errors.means_missing_history("eth_getLogs", reason) == case.get(
        "is_pruned", False
    )
    assert not provider_errors.means_missing_history("eth_getTransactionCount", reason)
    if "revert" in case:
        assert "0x" + failure.revert.hex() == case["revert"]
