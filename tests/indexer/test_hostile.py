"""Anyone may open a survey, make a token or register an issuer. None may stop the others."""

import contextlib
import json
import random
from collections import Counter
from difflib import SequenceMatcher
from unittest import mock

import pytest

import vdp_chain as vdp
from tests.support import hostile
from tests.support.hostile import open_raw, random_word, show_everything
from tests.support.issuing import cloned_issuer
from tests.support.proxy import Failure
from tests.support.surveys import VOTE, open_asking
from tests.support.world import PASSPHRASE, REWARD, SCHEMA
from tools import statements
from vdp_chain.crypto import eddsa
from vdp_chain.privacy.mechanisms import TWO_COINS
from vdp_chain.protocol.encoding.scope import Eligibility, pack_eligibility
from vdp_chain.protocol.identity import attributes as attribute_types
from vdp_chain.protocol.identity.attributes import MISSING
from vdp_chain.protocol.questions.question_word import Bucketing, QuestionWord
from vdp_chain.results.html.pages import report_html
from vdp_chain.wallet.records.state import Holding
from vdp_chain.wallet.records.store import WalletStore

pytestmark = pytest.mark.slow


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


def test_a_schema_and_wording_that_are_made_to_be_slow(world, open_index, monkeypatch):
    """Counts the two steps whose cost the author of a schema or a wording could multiply."""
    # Each of these, compared in full with the bound, took a tenth of a second.
    options = ["aab" * 64 + str(number) for number in range(100)]
    choice = {"type": "choice", "options": [*options, "x"]}
    schema = {"version": 1, "name": "Slow", "attributes": {"a": choice}}
    question = {"text": "?", "attribute": "a", "is": "a" * 199}
    wording = json.dumps({"version": 1, "title": "Slow", "questions": [question]}).encode()
    issuer = hostile.register(world, json.dumps(schema, separators=(",", ":")).encode())
    word = QuestionWord(Bucketing(0, 2, 0, 1, is_range=True), TWO_COINS).pack()
    open_raw(world, wording, issuer=issuer, questions=(word, 0, 0, 0), eligibility=0)

    folded = mock.Mock(wraps=attribute_types.folded)
    monkeypatch.setattr(attribute_types, "folded", folded)
    compare = SequenceMatcher.ratio
    with mock.patch.object(SequenceMatcher, "ratio", autospec=True, side_effect=compare) as ratio:
        index = open_index()
        index.catch_up()
        assert show_everything(index) == ["open"]
    assert 0 < folded.call_count < 5000
    assert 0 < sum(len(call.args[0].a) for call in ratio.call_args_list) < 1000


def test_a_zero_with_a_billion_decimals(world, command):
    number = {"type": "number", "min": "0e-999999999", "max": 5}
    schema = json.dumps({"version": 1, "name": "Zero", "attributes": {"n": number}}).encode()
    issuer = hostile.register(world, schema)
    assert "0 to 5, in steps of 1" in command("issuer", "show", issuer).out


@pytest.fixture
def holder(world, prover, monkeypatch):
    """A wallet with a credential."""
    monkeypatch.setattr(world, "prover", prover)
    home = cloned_issuer(world.issuer_home, world.new_home())
    with contextlib.closing(vdp.Issuer(home, world.chain, PASSPHRASE)) as issuer:
        # A copy of the issuer, whose files are rewound with the chain.
        monkeypatch.setattr(world, "issuer", issuer)
        yield world.enrol()[0]


def test_a_wallet_and_the_lists_get_past_hostile_surveys(world, proxy, holder, command):
    """The token is sound until the holder has been paid in it."""
    token, chain = world.deploy_built("TestToken"), world.chain
    world.send(token.call("mint", world.account.address, 10**10))
    paid = open_asking(world, VOTE, token=token.address, reward="1", relayer_fee="0")
    world.submit(world.answer(holder, paid))
    # These issuers have the honest one's key, so the wallet searches their surveys too.
    world.flood(open_raw(world, issuer=hostile.register(world, b"junk")), 2)
    lying = hostile.register(world, SCHEMA.published(), (1, 2**23, b"\xff" * 300))
    world.flood(open_raw(world, b"\xff", issuer=lying), 2)
    honest = open_asking(world, VOTE)
    world.submit(world.answer(holder, honest))

    def check_all_are_served(url):
        options = {"VDP_HOME": holder.home, "VDP_RPC_URL": url}
        surveys = command.ok("survey", "list", **options)["surveys"]
        assert [each["status"] for each in surveys] == ["open", "unreadable", "open", "open"]
        issuers = command.ok("issuer", "list", **options)["issuers"]
        assert ["unusable" in each for each in issuers] == [False, True, False]
        answers = command.ok("wallet", "status", **options)["answers"]
        assert [each["status"] for each in answers] == ["counted", "counted"]
        rewards = command.ok("wallet", "rewards", "--balances", **options)["rewards"]
        assert [each["balance"] for each in rewards] == [None, str(REWARD)]
        assert "unknown" in command("wallet", "rewards", "--balances", **options).out

    world.node.request("anvil_setCode", token.address, "0x5f5ffd")
    check_all_are_served(world.url)

    def fail_in_unknown_words(_, params, forward):
        if params and isinstance(params[0], dict) and params[0].get("to") == token.address:
            return Failure("a way to fail that nobody has listed")
        return forward()

    proxy.fault = fail_in_unknown_words
    check_all_are_served(proxy.url)
    assert [each.amount for each in holder.rewards(chain)] == [10**6, REWARD]


@pytest.mark.parametrize("attribute", [{"type": "date"}, {"type": "yes-no", "new_key": 1}])
def test_a_credential_that_makes_no_sense_hides_no_other(world, holder, command, attribute):
    """The browser wallet takes 31 February, and keys that it doesn't know. Its backup comes here."""
    registry, key = world.chain.registry, statements.KEY.public_key
    schema = json.dumps({"version": 1, "name": "Odd", "attributes": {"a": attribute}}).encode()
    world.send(registry.contract.call("register", key, eddsa.key_hash(key), schema))
    ref, odd = registry.ref(registry.count()), statements.holder(codes=[20_230_231])
    credential = odd.credential.model_copy(update={"issuer": ref})
    store = WalletStore(holder.home, PASSPHRASE)
    with store.locked() as state:
        holding = Holding(
            issuer=ref,
            secret=odd.secret,
            code_hash="",
            schema_hash=f"0x{0:064x}",
            credential=credential,
        )
        store.write(state.with_holding(holding))
    status = command.ok("wallet", "status", VDP_HOME=holder.home)
    assert [each["status"] for each in status["credentials"]] == ["valid", "unreadable"]
    assert "can't be read" in command("wallet", "status", VDP_HOME=holder.home).out
