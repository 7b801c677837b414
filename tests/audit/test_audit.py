"""The audit passes an honest survey, and catches each kind of mismatch. The proofs are real."""

import codecs
import copy
import dataclasses
import json

import pytest

import vdp_chain as vdp
from tests.support.checks import refused
from tests.support.log_faults import all_logs, on_logs
from tests.support.tampering import (
    amounts_slot,
    break_verifier,
    change_storage,
    failures,
    first_counts_slot,
    slot_of,
    spent_slot,
    submit_unproved,
)
from tests.support.world import (
    FEE,
    REWARD,
    SCHEMA,
    new_address,
    survey_file,
)
from vdp_chain.audit.audit import audit_survey
from vdp_chain.crypto.babyjubjub import Point

pytestmark = pytest.mark.slow

SURVEY = 1


@pytest.fixture(scope="module")
def responses(shared_world):
    """Of three holders, to survey 1. The first two are counted, one alone and one in a batch."""
    wallets = shared_world.enrol(3)
    shared_world.open_survey()
    made = [shared_world.answer(wallet, SURVEY, relayer=new_address()) for wallet in wallets]
    shared_world.submit(made[0])
    shared_world.send(shared_world.chain.surveys.submit_batch(made[:2]))
    return made


@pytest.fixture
def chain(responses, rewound):
    return rewound.chain


@pytest.fixture(scope="module")
def published(responses, shared_world, tmp_path_factory):
    index = vdp.Index.in_home(tmp_path_factory.mktemp("index"), shared_world.chain)
    index.catch_up()
    document = index.report(SURVEY, by="votes_dole").to_json()
    index.close()
    return document


def test_an_honest_survey_passes_with_no_index_and_no_account(chain, command, tmp_path):
    found = command.ok("audit", SURVEY, VDP_PRIVATE_KEY=None, VDP_PASSPHRASE=None)
    assert (found["ok"], found["responses"]) == (True, 2)
    assert [check["name"] for check in found["checks"]] == [
        *("contracts", "key", "terms", "issuer", "wording"),
        *("proofs", "nullifiers", "histograms", "money"),
    ]
    assert "development key, and whoever made it" in found["not_established"][0]
    assert [each.name for each in (tmp_path / "home").iterdir()] == ["history"]
    shown = command("audit", SURVEY).out
    assert "2 proofs verified again" in shown
    assert "0.0024 ether was paid" in shown
    assert command.refused("audit", 9)["code"] == "unknown-survey"


def test_a_failure_is_named_and_sets_the_exit_status(chain, rewound, command):
    rewound.node.request("anvil_setBalance", chain.surveys.address, "0x0")
    rewound.mine()
    assert command.refused("audit", SURVEY) == {
        "code": "audit-failed",
        "message": "Survey 1 fails the audit: money.",
    }
    outcome = command("audit", SURVEY)
    assert (outcome.status, "FAILED  money" in outcome.out) == (1, True)


def test_a_verifier_that_isnt_the_keys(chain, rewound):
    break_verifier(rewound)
    assert list(failures(rewound)) == ["contracts"]


def test_a_batch_verifier_of_another_key(chain, rewound):
    words = chain.verifying_key.words
    # The points for the constant and the nullifier, which no survey leaves unused.
    swapped = (*words[:14], *words[16:18], *words[14:16], *words[18:])
    other = rewound.deploy_built("QuestionnaireBatchVerifier", swapped)
    code = "0x" + rewound.node.code(other.address).hex()
    rewound.node.request("anvil_setCode", chain.deployment.batch_verifier, code)
    assert list(failures(rewound)) == ["contracts", "key", "proofs"]
    found = audit_survey(vdp.Chain(chain.node, chain.deployment), SURVEY)
    assert "vdp keys verify" in found.not_established[1]


def test_a_deployment_file_that_hides_the_development_key(chain):
    disguised = chain.deployment.model_copy(update={"key_hash": "ab" * 32})
    found = audit_survey(vdp.Chain(chain.node, disguised), SURVEY)
    assert [check.name for check in found.checks if not check.ok] == ["key"]


@pytest.mark.parametrize(
    "forge",
    [
        lambda proof, nullifier, answers, *rest: (proof, nullifier, answers ^ 1 << 8, *rest),
        lambda *fields: (*fields[:-2], fields[-1], fields[-2]),
        lambda proof, *rest: ((0,) * 8, *rest),
        lambda proof, *rest: ((*proof[:7], proof[7] ^ 1), *rest),
    ],
    ids=["answer", "payees", "points at infinity", "off the curve"],
)
def test_a_forged_response_that_a_broken_verifier_let_in(chain, rewound, responses, forge):
    mend = break_verifier(rewound)
    submit_unproved(rewound, SURVEY, forge(*chain.surveys.response_argument(responses[2])))
    mend()
    assert failures(rewound) == {"proofs": "The proof of response 2 is invalid."}


def test_more_responses_than_credentials_and_impossible_answers(chain, rewound, responses):
    mend = break_verifier(rewound)
    _, _, _, *rest = chain.surveys.response_argument(responses[2])
    for nullifier in range(12):
        submit_unproved(rewound, SURVEY, ((1,) * 8, nullifier, 9 << 8, *rest))
    mend()
    found = failures(rewound)
    assert found["issuer"] == "There are 14 responses, but only 3 credentials could answer."
    assert found["proofs"].endswith("response 11 is invalid. And 2 more.")
    assert found["histograms"].startswith("Question 2 has answers that its mechanism can't give.")


def test_a_nullifier_that_was_unspent_and_used_again(chain, rewound, responses):
    change_storage(rewound, spent_slot(SURVEY, responses[0].nullifier), lambda _: 0)
    assert failures(rewound) == {"nullifiers": "The nullifier of response 0 isn't marked spent."}
    rewound.submit(responses[0])
    assert failures(rewound) == {"nullifiers": "Response 2 has the nullifier of response 0."}


def test_a_histogram_that_isnt_the_responses(chain, rewound):
    change_storage(rewound, first_counts_slot(SURVEY), lambda counts: counts + 5)
    found = failures(rewound)
    assert list(found) == ["histograms"]
    assert found["histograms"].startswith("Question 1 got answer ")


def test_terms_that_changed_after_the_opening(chain, rewound):
    change_storage(rewound, amounts_slot(SURVEY), lambda amounts: amounts - 1)
    assert failures(rewound) == {
        "terms": f"The reward was {REWARD} at the opening, but the contract holds {REWARD - 1}."
    }


def test_one_wei_short_of_all_surveys_escrow(chain, rewound):
    rewound.open_survey()
    owed = (998 + 1000) * (REWARD + FEE)
    assert failures(rewound) == {}
    rewound.node.request("anvil_setBalance", chain.surveys.address, hex(owed - 1))
    assert failures(rewound) == {
        "money": "The contract holds 2.397599999999999999 ether, but owes 2.3976 ether."
    }


def test_a_credit_is_owed_too(chain, rewound, responses):
    rewound.node.request("anvil_setCode", responses[2].recipient, "0xfe")
    rewound.submit(responses[2])
    assert failures(rewound) == {}
    rewound.node.request("anvil_setBalance", chain.surveys.address, hex(997 * (REWARD + FEE)))
    assert list(failures(rewound)) == ["money"]


def test_a_refund_of_the_wrong_amount(chain, rewound):
    rewound.pass_time(8 * 86_400)
    snapshot = rewound.snapshot()
    rewound.surveyor.refund(SURVEY)
    assert failures(rewound) == {}
    rewound.revert(snapshot)
    amounts = amounts_slot(SURVEY)
    change_storage(rewound, amounts, lambda packed: packed - REWARD)
    rewound.surveyor.refund(SURVEY)
    change_storage(rewound, amounts, lambda packed: packed + REWARD)
    assert failures(rewound) == {"money": "0.1996 ether was refunded, but 1.1976 ether was due."}


def test_a_token_that_lost_the_escrow(chain, rewound):
    token = rewound.deploy_built("TestToken")
    rewound.send(token.call("mint", rewound.account.address, 10**12))
    survey = rewound.open_survey(token=token.address, reward="2.50", relayer_fee="0")
    assert failures(rewound, survey) == {}
    balance = slot_of(0, int(chain.surveys.address, 16))
    rewound.node.request("anvil_setStorageAt", token.address, hex(balance), f"0x{10**6:064x}")
    assert failures(rewound, survey) == {"money": "The contract holds 1 TUSD, but owes 2,500 TUSD."}
    rewound.node.request("anvil_setCode", token.address, "0x5f5ffd")
    assert "won't say" in failures(rewound, survey)["money"]


def open_worded(world, reword=lambda wording: None, draft=None, **terms):
    draft = draft or world.surveyor.draft(survey_file(), world.issuer.id)
    wording = json.loads(draft.wording.published())
    reword(wording)
    changed = dataclasses.replace(draft.terms, **terms)
    world.send(world.chain.surveys.open(changed, json.dumps(wording).encode()))
    return world.chain.surveys.count()


@pytest.mark.parametrize(
    ("reword", "finding"),
    [
        (lambda w: w["questions"][0].update(attribute="tv_news_days"), "really asks age, from 18"),
        (lambda w: w["questions"][3].update(at_least="PhD"), "Question 4, worded"),
        (lambda w: w["questions"][0].update(epsilon="1"), "above the stated 1"),
        (lambda w: w["questions"][3].pop("epsilon"), "Question 4 has an exact ε"),
        (lambda w: w["questions"].pop(), "has 3 questions, but the survey asks 4"),
        (lambda w: w.pop("eligibility"), "only people whose age is"),
        (lambda w: w["eligibility"].update(attribute="height"), "eligibility isn't as worded"),
        (lambda w: w.clear(), "no wording"),
    ],
)
def test_wording_that_isnt_the_question_words(chain, rewound, reword, finding):
    found = failures(rewound, open_worded(rewound, reword))
    assert list(found) == ["wording"]
    assert finding in found["wording"]


def test_an_issuer_whose_root_or_key_is_false(chain, rewound):
    registry, issuer = chain.registry, chain.registry.state(1)
    draft = rewound.surveyor.draft(survey_file(), 1)
    rewound.send(
        registry.contract.call("publish", 1, 2, issuer.status_root, 12345, issuer.issued, b"")
    )
    false_root = failures(rewound, open_worded(rewound, draft=draft))
    assert list(false_root) == ["issuer"]
    assert "don't give the frozen status root" in false_root["issuer"]

    rewound.send(registry.contract.call("register", Point(0, 1), 7, SCHEMA.published()))
    rewound.send(registry.contract.call("publish", 2, 1, registry.state(2).status_root, 5, 1, b""))
    assert "unsound" in failures(rewound, open_worded(rewound, draft=draft, issuer=2))["issuer"]


def test_a_node_that_withholds_a_response_gives_no_verdict(chain, proxy):
    topic = chain.surveys.contract.abi.topic("ResponseAccepted")
    last = [log for log in all_logs(chain.node, chain.surveys.address) if topic in log["topics"]]
    last = [log for log in last if int(log["topics"][1], 16) == SURVEY][-1]
    proxy.fault = on_logs(lambda logs: [log for log in logs if log != last])
    with refused("incomplete-logs"):
        audit_survey(vdp.Chain(vdp.Node(proxy.url), chain.deployment), SURVEY)


def test_a_reorg_during_the_audit_gives_no_verdict(chain, rewound):
    snapshot = rewound.snapshot()
    rewound.mine()
    with refused("chain-moved"):
        audit_survey(chain, SURVEY, progress=lambda *_: rewound.revert(snapshot))


def against(world, tmp_path, document):
    (path := tmp_path / "results.json").write_text(json.dumps(document))
    return failures(world, against=path)


@pytest.mark.parametrize("flags", [(), ("--on-chain",), ("--by", "party")])
def test_what_results_prints_passes_even_after_more_responses(
    chain, rewound, responses, command, tmp_path, flags
):
    printed = command("results", SURVEY, "--json", *flags).out
    # As PowerShell redirects it.
    (path := tmp_path / "results.json").write_bytes(
        codecs.BOM_UTF16_LE + printed.encode("utf-16-le")
    )
    rewound.submit(responses[2])
    found = command.ok("audit", SURVEY, "--against", path)["checks"][-1]
    assert (found["name"], found["ok"]) == ("results", True)
    assert "leaves out 1 that came later" in found["detail"]


def nudge(container, key):
    container[key] += 0.01


@pytest.mark.parametrize(
    ("tamper", "finding"),
    [
        (lambda d: nudge(d["questions"][0]["mean"], "estimate"), "questions[0].mean.estimate is"),
        (lambda d: nudge(d["questions"][1]["shares"]["yes"], "low"), "shares.yes.low is"),
        (lambda d: nudge(d["questions"][0]["histogram"][3], "estimate"), "histogram[3].estimate"),
        (lambda d: nudge(d["by"]["groups"]["yes"], "estimate"), "by.groups.yes.estimate is"),
        (lambda d: d["by"].update(id="height"), "results can't be worked out again"),
        (lambda d: d["questions"][1].update(counts=[3, 0]), "counts[0] is 3 in the file"),
        (lambda d: d["questions"][0]["mean"].update(high=float("nan")), "high is NaN"),
        (lambda d: d["questions"][0]["mean"].update(high=10**400), "high is 1000"),
        (lambda d: d["questions"][2]["shares"].update(Green={}), '"Green" in the file'),
        (lambda d: d["questions"][2].pop("shares"), "shares is missing"),
        (lambda d: d["questions"][2].update(text="\x1b[2J"), r'text is "\x1b[2J"'),
        (lambda d: d["questions"].pop(), "questions has 3 entries"),
        (lambda d: d.update(responses=200), "responses is 200"),
        (lambda d: d.update(survey=2), "survey is 2"),
        (lambda d: d.update(survey=True), "survey is true"),
        (lambda d: d.update(chain_id=1), "chain_id is 1"),
        (lambda d: d.update(contract=new_address()), "contract is"),
        (lambda d: d.update(final=True), "final is true"),
        (
            lambda d: d.update(block=d["block"] - 1),
            "responses is 2 in the file, but the chain gives 1",
        ),
        (lambda d: d.update(block=10**30), "after this node's newest"),
    ],
)
def test_a_published_file_that_was_changed(chain, rewound, published, tmp_path, tamper, finding):
    document = copy.deepcopy(published)
    tamper(document)
    found = against(rewound, tmp_path, document)
    assert list(found) == ["results"]
    assert finding in found["results"]


def test_final_is_accepted_only_with_every_response(chain, rewound, responses, published, tmp_path):
    claimed, snapshot = published | {"final": True}, rewound.snapshot()
    for submitted, failed in ((), []), (responses[2:], ["results"]):
        for response in submitted:
            rewound.submit(response)
        rewound.pass_time(8 * 86_400)
        rewound.mine(64)
        assert list(against(rewound, tmp_path, claimed)) == failed
        rewound.revert(snapshot)
        snapshot = rewound.snapshot()


def test_keys_that_arent_results_are_named_as_unchecked(chain, published, tmp_path):
    (path := tmp_path / "results.json").write_text(json.dumps(published | {"gas_used": 1}))
    found = audit_survey(chain, SURVEY, against=path)
    assert found.ok
    assert '"gas_used"' in found.not_established[-1]


@pytest.mark.parametrize(
    ("content", "code", "words"),
    [
        ('{"questions": [', "damaged-file", "complete JSON"),
        ("[]", "damaged-file", "no questions"),
        ('{"questions": [], "block": "7"}', "damaged-file", "no whole number"),
        ('{"questions": [], "block": 1, "block": 2}', "damaged-file", "a key twice"),
        ('{"questions": [], "version": 3}', "newer-format", "Upgrade"),
        (None, "file-not-found", "no results file"),
    ],
)
def test_a_file_that_holds_no_results(shared_world, tmp_path, content, code, words):
    path = tmp_path / "results.json"
    if content is not None:
        path.write_text(content)
    with refused(code, words):
        audit_survey(shared_world.chain, SURVEY, against=path)
