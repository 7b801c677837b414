"""A wallet's rules for sealed surveys: the review, the ledger, and sending a response again."""

import contextlib
import dataclasses
import json
import shutil
from decimal import Decimal

import pytest

import vdp_chain as vdp
from tests.support.card_site import card_site
from tests.support.checks import refused
from tests.support.health import own
from tests.support.offline import asking
from tests.support.sealed import BareTrustee, SealedWorld
from tests.support.world import PASSPHRASE, REWARD, ROSTER, SCHEMA, new_address
from vdp_chain.crypto.field import SCALAR_ORDER
from vdp_chain.protocol.encoding.sealed_codec import CODEC_3
from vdp_chain.protocol.identity.attributes import MISSING
from vdp_chain.wallet.membership.credential_validity import value_obstacle
from vdp_chain.wallet.records.ledger import merged
from vdp_chain.wallet.records.recovery import recover_answers
from vdp_chain.wallet.records.state import WalletState
from vdp_chain.wallet.records.store import WalletStore
from vdp_chain.wallet.review.hiding import check_unlinked
from vdp_chain.wallet.review.review import assess, gather_facts
from vdp_chain.wallet.review.seen_groups import seen_groups

pytestmark = pytest.mark.slow

#: Their ε together is above both the budget and the limit for a public response.
QUESTIONS = [asking("party", epsilon=4), *(own(f"q{n}", epsilon=4) for n in range(30))]
ANSWERS = {f"q{n}": n % 2 == 0 for n in range(30)}
#: These bands need a word with steps of five years.
BANDS = {"Young": [0, 29], "Middle": [30, 44], "Older": [45, 64], "Old": [65, 127]}
SEALED = {"min_group": 7, "by": [{"attribute": "party"}, {"attribute": "age", "groups": BANDS}]}


@pytest.fixture(scope="module")
def sites():
    with card_site() as first, card_site() as second:
        yield first, second


@pytest.fixture(scope="module")
def shared_world(tmp_path_factory, prover, sites):
    with vdp.devnet() as devnet:
        world = SealedWorld(devnet.url, tmp_path_factory.mktemp("world"), prover)
        world.trustees = [
            BareTrustee(x.card.name, y.url) for x, y in zip(world.trustees, sites, strict=True)
        ]
        with contextlib.closing(world.issuer):
            yield world


@pytest.fixture(autouse=True)
def published_cards(shared_world, sites):
    for trustee, site in zip(shared_world.trustees, sites, strict=True):
        site.content, site.requests = trustee.card.to_bytes(), []


@pytest.fixture(scope="module")
def survey(shared_world, enrolled):
    return shared_world.open_survey(questions=QUESTIONS, sealed=SEALED, eligibility=None)


@pytest.fixture(scope="module")
def answered(shared_world, enrolled, survey):
    """The second holder's wallet, its backup from before it answered, and its unsent response."""
    wallet, backup = enrolled[1], shared_world.folder / "before.backup"
    wallet.set_budget(total=Decimal(0))
    wallet.backup(backup)
    return wallet, backup, shared_world.answer(wallet, survey, answers=ANSWERS)


def copy_of(wallet, world):
    home = shutil.copytree(wallet.home, world.new_home())
    copy = vdp.Wallet(home, PASSPHRASE, prover=world.prover)
    copy.home = home
    return copy


def state_of(wallet):
    return WalletStore(wallet.home, PASSPHRASE).read()


def test_the_review_says_who_sees_what(survey, enrolled, shared_world, sites, command):
    arguments, home = ("wallet", "review", survey, "--min-crowd", 1), {"VDP_HOME": enrolled[0].home}
    found = command.ok(*arguments, **home)
    assert (found["can_answer"], found["consents"], found["warnings"]) == (True, [], [])
    assert (found["cost"], round(found["sealed_epsilon"])) == (0, 124)
    assert [each["status"] for each in found["trustee_cards"]] == ["confirmed"] * 2

    values = SCHEMA.decode(ROSTER[0].codes)
    start = int(values["age"]) // 5 * 5
    said = " ".join(command(*arguments, **home).out.split())
    for expected in (
        f'"Staff union". The site {sites[0].url} confirms',
        f'"party" is {values["party"]}',
        f'"age" is {start} to {start + 4}',
        'also asks about "party" as a question',
        "a trustee may tell that you took part",
        "fewer than 7 people",
        "The results go to the surveyor",
    ):
        assert expected in said
    assert not any(public in said for public in ("public for good", "mix", "side by side"))


def test_every_bucket_of_a_group_is_named_by_its_values(shared_world, enrolled):
    by = [{"attribute": "votes_dole"}, SEALED["by"][1]]
    opened = shared_world.open_survey(
        questions=[own("q")], sealed={"by": by, "public_results": True}
    )
    review = enrolled[0].review(shared_world.chain, opened)
    assert "published for everyone" in " ".join(review.disclosures)

    def seen(age, vote):
        return [each.own for each in seen_groups(review.live.survey, (age, vote, 0, 0, 0))]

    assert seen(3, 0) == ["no", "at most 29"]
    assert seen(99, 1) == ["yes", "at least 65"]
    assert seen(MISSING, MISSING) == ["not stated"] * 2
    assert "which of 10 groups" in seen_groups(review.live.survey, None)[1].phrase


def test_a_group_that_is_newer_than_the_survey_is_refused(shared_world, enrolled):
    read = shared_world.chain.survey(shared_world.open_survey(questions=[own("q")])).survey
    assert value_obstacle((40, 0, 2, 0, 0), read) is None
    assert value_obstacle((40, 0, 3, 0, 0), read).code == "newer-value"


def test_one_card_is_enough_and_none_takes_a_consent(
    survey, wallet, rewound, sites, command, tmp_path
):
    sites[0].content = b""
    assert "trustees" not in wallet.review(rewound.chain, survey).consents
    sites[1].content = b""
    flags = ("--out", tmp_path / "out.json", "--min-crowd", 1, "--yes", "--accept", "other-copy")
    refusal = command.refused("wallet", "answer", survey, *flags)
    assert (refusal["code"], "--accept trustees" in refusal["message"]) == ("consent-needed", True)
    refusal = command.refused("wallet", "answer", survey, *flags, "--accept", "trustees")
    assert refusal["code"] == "answers-needed"


def test_a_card_that_contradicts_the_wording_is_a_refusal(survey, wallet, rewound, sites):
    sites[1].content = BareTrustee("Research office").card.to_bytes()
    with refused("wrong-trustee", "Research office"):
        rewound.answer(wallet, survey, answers=ANSWERS)
    assert state_of(wallet).ledger == ()


def test_sites_hear_only_of_a_review(survey, wallet, rewound, sites, command):
    command.ok("survey", "list")
    command.ok("wallet", "status")
    assert sites[0].requests == []
    review = wallet.review(rewound.chain, survey)
    with refused("answers-needed"):
        rewound.answer(wallet, review, accept=["other-copy"])
    assert len(sites[0].requests) == 1


def test_an_unsound_seal_or_an_enrolling_host_counts_for_nothing(survey, wallet, rewound, sites):
    search = recover_answers(rewound.chain, WalletStore(wallet.home, PASSPHRASE))
    facts, state = gather_facts(rewound.chain, search, survey, is_copy=False), search.state
    assert assess(facts, state, 1).review.obstacle is None
    elsewhere = dataclasses.replace(facts, contract=new_address())
    assert assess(elsewhere, state, 1).review.obstacle.code == "invalid-acceptance"

    enrolled_there = state.with_holding(
        state.holdings[0].model_copy(update={"server": sites[0].url})
    )
    only_there = dataclasses.replace(facts, cards=(facts.cards[0], None))
    assert list(assess(only_there, enrolled_there, 1).review.consents) == ["trustees"]


def test_each_answer_is_held_to_the_question_limit(survey, wallet, rewound):
    wallet.set_budget(question_limit=Decimal(3))
    with refused("epsilon-too-high", "question-limit"):
        rewound.answer(wallet, survey, answers=ANSWERS)


def test_sites_hear_nothing_once_it_is_answered(answered, survey, rewound, sites):
    review = answered[0].review(rewound.chain, survey)
    assert (sites[0].requests, review.consents, review.obstacle) == ([], {}, None)
    assert "confirm" not in " ".join(review.disclosures)


def test_sealed_answers_are_recorded_apart(answered, rewound, command):
    wallet, _, response = answered
    stored = json.loads(state_of(wallet).to_bytes())
    (entry,) = stored["ledger"]
    assert (stored["version"], entry["charges"], "reported_epsilon" in entry) == (3, [], False)
    assert state_of(wallet).ledger[0].response == response

    status = command.ok("wallet", "status", VDP_HOME=wallet.home)
    assert (status["issuers"][0]["spent"], round(status["answers"][0]["sealed_epsilon"])) == (
        0,
        124,
    )
    assert "outside the budget" in command("wallet", "status", VDP_HOME=wallet.home).out
    told = {(x.about, x.source, x.sealed) for x in wallet.disclosures(rewound.chain)}
    assert {("party", "signed", True), ("age", "group", True), ("q0", "self-reported", True)} < told


def test_another_relayer_gets_the_same_answers_under_a_fresh_seal(answered, survey, rewound):
    wallet, first = copy_of(answered[0], rewound), answered[2]
    assert rewound.answer(wallet, survey) == first
    with refused("answers-fixed"):
        rewound.answer(wallet, survey, answers=ANSWERS | {"q0": False}, relayer=new_address())
    second = rewound.answer(wallet, survey, relayer=new_address())
    one, other = (CODEC_3.read_signals(each.public_signals) for each in (first, second))
    assert (second.nullifier, set(one.words) & set(other.words)) == (first.nullifier, set())

    def opened(part):
        inputs = rewound.chain.surveys.state(survey).inputs
        cells = (x.holder(inputs).read(first.nullifier, [part])[1] for x in rewound.trustees)
        pairs = zip(*(cell.terms[0].words for cell in cells), strict=True)
        _, _, *counters = ((rest - pad) % SCALAR_ORDER for rest, pad in pairs)
        return counters

    assert opened(one) == opened(other)
    assert 0 < max(opened(one)) < 2**240


def test_an_old_backup_finds_the_answer_and_its_reward(answered, survey, rewound):
    original, backup, response = answered
    chain = vdp.Chain(rewound.node, rewound.deployment)
    rewound.submit(response)
    restored = vdp.Wallet(home := rewound.new_home(), PASSPHRASE, prover=rewound.prover)
    restored.restore(backup)
    restored.home = home
    assert state_of(restored).version == 2
    assert restored.recover(chain) == [survey]
    assert restored.review(chain, survey).obstacle.code == "already-answered"
    (reward,) = restored.rewards(chain, balances=True)
    assert (reward.balance, restored.payout_account(chain, survey).address) == (
        REWARD,
        response.recipient,
    )

    original.backup(later := home / "later.backup")
    restored.restore(later)
    (entry,) = state_of(restored).ledger
    assert entry == state_of(original).without_true_values().ledger[0]
    damaged = WalletState(ledger=(entry.model_copy(update={"sealed_epsilon": None}),))
    with refused("damaged-file"):
        merged(state_of(restored), damaged)


def test_an_address_may_be_used_again_unless_it_is_beside_public_answers(answered, survey, rewound):
    wallet, _, response = answered
    state, read = state_of(wallet), rewound.chain.survey(survey).survey
    check_unlinked(state, read, response.recipient)
    public = state.with_entry(state.ledger[0].model_copy(update={"reported_epsilon": Decimal(1)}))
    with refused("recipient-reused"):
        check_unlinked(public, read, response.recipient)


def test_the_command_answers_through_a_relayer_that_covers_its_gas(
    survey, wallet, rewound, command, tmp_path
):
    chain, policy = (
        vdp.Chain(rewound.node, rewound.deployment),
        vdp.RelayPolicy(wait=0, sponsors_gas=False),
    )
    unpaid, paid = (rewound.open_survey(relayer_fee=fee) for fee in ("1 gwei", "0.01 ether"))
    (answers := tmp_path / "answers.toml").write_text("happy = true")
    with (
        contextlib.closing(vdp.Index.in_home(tmp_path, chain)) as index,
        contextlib.closing(
            vdp.Relayer.in_home(tmp_path, chain, rewound.funded_account(), policy)
        ) as relayer,
        vdp.serving(vdp.Services(chain, index, relayer)) as server,
    ):
        flags = ("--answers", answers, "--relayer", server.url, "--min-crowd", 1, "--yes")
        flags += ("--accept", "eligibility", "--accept", "other-copy")
        assert (
            "to cover today's gas" in command.refused("wallet", "answer", unpaid, *flags)["message"]
        )
        done = command.ok("wallet", "answer", paid, *flags)
    assert (done["status"], done["epsilon"], rewound.node.balance(done["recipient"])) == (
        "counted",
        0,
        REWARD,
    )
    assert [entry.survey for entry in state_of(wallet).ledger] == [paid]
