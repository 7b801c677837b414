"""The audit passes an honest sealed survey at each stage, and catches each mismatch in its seal."""

import dataclasses
import json

import pytest

import vdp_chain as vdp
from tests.support.checks import refused
from tests.support.guides import Reader
from tests.support.opened import (
    post,
    reveal_totals,
    with_shares,
    with_word_replaced,
    with_wrong_sums,
)
from tests.support.sealed import sealed_file, sealed_responses
from tests.support.tampering import failures
from tests.support.world import CONSENTS, ROSTER
from vdp_chain.crypto.babyjubjub import SUBGROUP_ORDER
from vdp_chain.crypto.field import SCALAR_ORDER
from vdp_chain.protocol.sealing import summing
from vdp_chain.protocol.sealing.pads import joined
from vdp_chain.protocol.sealing.share import Totals

ALWAYS = [
    *("contracts", "key", "terms", "issuer", "wording", "proofs", "nullifiers"),
    *("commitments", "acceptances"),
]


@pytest.fixture(scope="module")
def honest(shared_world):
    """A full survey whose five responses have real proofs."""
    world, survey = shared_world, shared_world.open_survey(max_responses=5)
    options = {"accept": (*CONSENTS, "trustees"), "answers": {"happy": "yes"}}
    world.submit(*(world.answer(wallet, survey, **options) for wallet in world.wallets))
    return with_shares(world, survey)


@pytest.fixture
def chain(honest, rewound):
    return rewound.chain


def passed(chain, survey, **options):
    found = vdp.audit_survey(chain, survey.id, **options)
    assert found.ok, found.checks
    return [each.name for each in found.checks], " ".join(found.not_established)


def failures_through(proxy, world, survey):
    found = vdp.audit_survey(vdp.Chain(vdp.Node(proxy.url), world.deployment), survey.id)
    return {each.name: each.detail for each in found.checks if not each.ok}


def on_call(call, change):
    """A fault that gives `change(words)` in place of the result of that call."""

    def fault(method, params, forward):
        found = forward()
        if method != "eth_call" or params[0]["data"] != call.to_rpc()["data"]:
            return found
        words = [int(found[at : at + 64], 16) for at in range(2, len(found), 64)]
        return "0x" + "".join(f"{word:064x}" for word in change(words))

    return fault


def test_it_checks_more_at_each_stage_and_says_what_it_could_not(chain, rewound, honest):
    names, limits = passed(chain, honest)
    assert (names, "because the survey is still sealed" in limits) == ([*ALWAYS, "money"], True)
    names, limits = passed(chain, honest, shares=honest.shares)
    assert (names, "still sealed" in limits) == ([*ALWAYS, "rows", "money"], False)
    reveal_totals(rewound, honest)
    post(rewound, honest, [b"junk"])
    names, limits = passed(chain, honest)
    assert (names, "have been posted" in limits) == ([*ALWAYS, "totals", "money"], True)
    post(rewound, honest)
    names, limits = passed(chain, honest)
    assert (names, "have been posted" in limits) == ([*ALWAYS, "totals", "rows", "money"], False)


def test_a_results_file_is_checked_with_shares_and_after_the_reveal(
    chain, rewound, honest, command, tmp_path
):
    path, audit = tmp_path / "results.json", ("audit", honest.id, "--against")
    results = command.ok("results", honest.id, *honest.flags, "--by", "party")
    path.write_text(json.dumps(results))
    assert command.refused(*audit, path)["code"] == "sealed"
    assert command.ok(*audit, path, *honest.flags)["checks"][-1]["name"] == "results"
    reveal_totals(rewound, honest)
    assert command.refused(*audit, path)["code"] == "no-tables"
    post(rewound, honest)
    assert command.ok(*audit, path)["ok"]

    path.write_text(json.dumps(results | {"block": results["block"] - 1}))
    assert "hadn't ended" in failures(rewound, honest.id, against=path)["results"]
    results["questions"][1]["counts"][0] += 1
    results["by"]["respondents"]["Other"]["estimate"] += 1
    path.write_text(json.dumps(results))
    found = failures(rewound, honest.id, against=path)["results"]
    assert ("questions[1].counts[0]" in found, "by.respondents.Other" in found) == (True, True)


def test_the_end_of_the_surveyors_guide(chain, honest, command, tmp_path):
    reader = Reader("guides/surveyor.md", tmp_path, {" 1 ": f" {honest.id} "}, **command.variables)
    for share, name in zip(honest.shares, ("union", "office"), strict=True):
        share.save(tmp_path / f"{name}.share")
    assert "passes every check" in reader.follow("Read a sealed survey's results")
    assert not chain.surveys.is_revealed(honest.id)
    assert "Groups, by party" in reader.follow("Reveal it")


def test_it_takes_history_from_a_server_as_the_page_says(chain, rewound, honest, open_index):
    vdp.reveal(chain, rewound.account, honest.id, honest.shares)
    with vdp.serving(vdp.Services(chain, open_index())) as server:
        light = vdp.Chain(rewound.node, rewound.deployment, server=server.url)
        assert passed(light, honest)[0] == [*ALWAYS, "totals", "rows", "money"]


def test_a_key_that_its_trustee_may_not_know_fails(rewound):
    draft = rewound.sealed_draft(sealed_file())
    first, second = draft.terms.acceptances
    keys = (first, second._replace(knowledge=first.knowledge))
    draft = dataclasses.replace(draft, terms=dataclasses.replace(draft.terms, acceptances=keys))
    assert failures(rewound, rewound.surveyor.open(draft).survey) == {
        "acceptances": 'The acceptance of "Research office" doesn\'t show that the trustee knows '
        "its key."
    }


def test_responses_with_no_proofs_fail(rewound, survey):
    found = failures(rewound, survey.id)
    assert "The proof of response 0 is invalid" in found["proofs"]
    assert "part 1" in found["commitments"]


def test_a_sum_of_commitments_that_is_not_the_responses_fails(chain, rewound, honest, proxy):
    call = chain.surveys.contract.call("commitmentOf", honest.id, 0)
    proxy.fault = on_call(call, lambda words: [SCALAR_ORDER - words[0], *words[1:]])
    assert list(failures_through(proxy, rewound, honest)) == ["commitments"]


def test_revealed_totals_that_are_not_the_true_ones_fail(chain, rewound, honest, proxy):
    reveal_totals(rewound, honest)
    call = chain.surveys.contract.call("histogram", honest.id, 1)
    proxy.fault = on_call(call, lambda words: [*words[:-1], words[-1] + 1])
    assert failures_through(proxy, rewound, honest) == {
        "totals": "The contract's counts for slot 1 aren't the revealed ones."
    }
    (totals,) = honest.tables.rows[0].parts
    for true, false, problem in (
        (totals.blinding, totals.blinding + 1, "don't open the contract's sums"),
        (totals.words[-1], totals.words[-1] + SUBGROUP_ORDER, "can't be counts"),
    ):
        proxy.fault = with_word_replaced(chain, true, false)
        assert problem in failures_through(proxy, rewound, honest)["totals"]


def test_a_reveal_of_fewer_than_min_group_fails(rewound):
    survey = rewound.open_survey(closes="2h")
    read = rewound.chain.survey(survey).survey
    rewound.fill(survey, [(ROSTER[0].codes, dict.fromkeys(read.slots, 0))] * 2)
    rewound.pass_time(3 * 3600)
    inputs = read.opening.inputs
    responses = list(sealed_responses(rewound.chain, survey, inputs))
    first, second = (
        summing.merged(list(each.cells(inputs, responses).values())).terms[0].words
        for each in rewound.trustees
    )
    low, high, *words = ((x - y) % SCALAR_ORDER for x, y in zip(first, second, strict=True))
    totals = Totals(words=words, blinding=joined(low, high) % SUBGROUP_ORDER)
    rewound.send(rewound.chain.surveys.reveal(survey, [totals]))
    assert "opened with 2 responses" in failures(rewound, survey)["totals"]


def test_a_trustees_wrong_sums_fail_and_the_wrong_files_are_no_verdict(chain, rewound, honest):
    first, second = honest.shares
    found = failures(rewound, honest.id, shares=[with_wrong_sums(first), second])
    assert (list(found), "don't open row" in found["rows"]) == (["rows"], True)
    for shares in ([first], rewound.surveys[0].shares):
        with refused("invalid-share"):
            vdp.audit_survey(chain, honest.id, shares=shares)


def test_trustees_that_signed_two_sets_of_rows_fail(rewound, survey, monkeypatch):
    vdp.reveal(rewound.chain, rewound.account, survey.id, survey.shares)
    fold = summing.fold
    monkeypatch.setattr(summing, "fold", lambda tables, counts, _: fold(tables, counts, 20))
    found = failures(rewound, survey.id, shares=rewound.shares(survey.id))
    assert "two different sets of rows" in found["rows"]
