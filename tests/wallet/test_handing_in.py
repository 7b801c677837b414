"""What the command line does about a response that a relayer holds, and about copies of a wallet."""

import contextlib

import pytest
from fastapi.responses import JSONResponse

import vdp_chain as vdp
from tests.support.checks import refused
from tests.support.health import own
from tests.support.surveys import VOTE, open_asking, spent
from tests.support.world import PASSPHRASE, new_address
from vdp_chain.protocol.defaults import DEADLINE_HEADROOM
from vdp_chain.protocol.relaying.mixing import LAST_MIX_LEAD
from vdp_chain.text import moment

pytestmark = pytest.mark.slow

FLAGS = ("--min-crowd", 1, "--yes")


@pytest.fixture
def relayer(rewound):
    policy = vdp.RelayPolicy(wait=0)
    made = vdp.Relayer.in_home(rewound.new_home(), rewound.chain, rewound.funded_account(), policy)
    with contextlib.closing(made):
        yield made


@pytest.fixture
def url(relayer, rewound):
    with (
        contextlib.closing(vdp.Index.in_home(rewound.new_home(), rewound.chain)) as index,
        vdp.serving(vdp.Services(rewound.chain, index, relayer=relayer)) as server,
    ):
        yield server.url


@pytest.fixture
def mixed(enrolled, rewound):
    return open_asking(rewound, VOTE, own("q"), hide_among=None)


@pytest.fixture
def answer(wallet, mixed, tmp_path):
    """The command's arguments, less a route. `wallet` is a copy, so it needs that consent."""
    (answers := tmp_path / "answers.toml").write_text("q = true")
    return ("wallet", "answer", mixed, "--answers", answers, "--accept", "other-copy", *FLAGS)


def restored_from(wallet, world):
    wallet.backup(backup := world.new_home().with_suffix(".backup"))
    copy = vdp.Wallet(home := world.new_home(), PASSPHRASE, prover=world.prover)
    copy.restore(backup)
    copy.home = home
    return copy


def test_a_restored_wallet_needs_a_consent_of_its_own(enrolled, mixed, rewound, command, tmp_path):
    original = enrolled[0]
    copy = restored_from(original, rewound)
    later, signed = open_asking(rewound, own("q")), open_asking(rewound, VOTE)
    for survey in (mixed, later):
        assert list(copy.review(rewound.chain, survey).consents) == ["other-copy"]
        assert original.review(rewound.chain, survey).consents == {}
    assert copy.review(rewound.chain, signed).consents == {}

    out, home = tmp_path / "response.json", {"VDP_HOME": copy.home}
    refusal = command.refused("wallet", "answer", mixed, "--out", out, *FLAGS, **home)
    assert (refusal["code"], "anywhere else" in refusal["message"]) == ("consent-needed", True)
    assert (out.exists(), spent(copy)) == (False, 0)
    suggested = command("wallet", "review", mixed, "--min-crowd", 1, **home).out.splitlines()[-1]
    assert suggested == f"To answer: vdp wallet answer {mixed} --relayer URL"


def test_no_copy_proves_what_the_relayer_holds_from_another(wallet, mixed, url, rewound):
    client, copy = vdp.RelayerClient(url, rewound.chain), restored_from(wallet, rewound)
    client.send(rewound.answer(copy, mixed, answers={"q": True}, relayer=client))
    with refused("answered-elsewhere"):
        rewound.answer(wallet, mixed, answers={"q": False}, relayer=client)
    assert wallet.status(rewound.chain).answers == ()


def test_no_copy_proves_what_the_relayer_has_seen_fail(wallet, relayer, url, rewound):
    survey = open_asking(rewound, own("q"), hide_among=None)
    client, copy = vdp.RelayerClient(url, rewound.chain), restored_from(wallet, rewound)
    client.send(first := rewound.answer(copy, survey, answers={"q": True}, relayer=client))
    relayer._queue.fail([first.nullifier], "The survey was full.", rewound.node.block())
    with refused("answered-elsewhere", "wasn't counted"):
        rewound.answer(wallet, survey, answers={"q": False}, relayer=client)
    assert wallet.status(rewound.chain).answers == ()

    client.send(rewound.answer(copy, survey, relayer=client))
    assert relayer.ticket(first.nullifier).status == "queued"


def test_the_first_address_is_the_one_that_is_paid(answer, wallet, mixed, url, rewound, command):
    first, second = new_address(), new_address()
    sent = command(*answer, "--relayer", url, "--to", first)
    assert (sent.status, "no mix hides them" in sent.err) == (0, True)
    refusal = command.refused(*answer, "--relayer", url, "--to", second)
    assert (refusal["code"], f"pays {first}" in refusal["message"]) == ("recipient-fixed", True)
    assert command.ok("wallet", "status")["answers"][0]["recipient"] == first

    rewound.surveyor.close(mixed)
    assert wallet.confirm(rewound.chain, mixed, seconds=120).recipient == first
    assert [rewound.node.balance(each) > 0 for each in (first, second)] == [True, False]
    export = ("wallet", "export-key", mixed, "--out", rewound.new_home())
    assert command.refused(*export)["code"] == "no-payout-key"


def test_an_address_never_ties_own_answers_to_another_response(wallet, mixed, rewound, command):
    signed, also_signed = (open_asking(rewound, VOTE) for _ in range(2))
    rewound.answer(wallet, signed, to=(first := new_address()))
    with refused("recipient-reused", f"survey {signed} pays {first}"):
        rewound.answer(wallet, mixed, answers={"q": True}, to=first)
    # The command refuses before it asks any question.
    answer = ("wallet", "answer", mixed, "--direct", "--to", first, "--min-crowd", 1, "--yes")
    assert command.refused(*answer, VDP_HOME=wallet.home)["code"] == "recipient-reused"
    rewound.answer(wallet, mixed, answers={"q": True}, to=(second := new_address()))
    with refused("recipient-reused"):
        rewound.answer(wallet, also_signed, to=second)
    assert rewound.answer(wallet, also_signed, to=first).recipient == first


def test_the_time_of_payment_follows_the_deadline(answer, mixed, url, rewound, command):
    def last_mix():
        return rewound.chain.surveys.state(mixed).closes_at - LAST_MIX_LEAD

    first = last_mix()
    assert f"in a mix, by {moment(first)}" in command("wallet", "review", mixed).out
    sent = command(*answer, "--relayer", url)
    assert f"send it by {moment(first)}" in sent.out
    assert "Waiting for it" not in sent.err

    rewound.surveyor.extend(mixed, closes="30d")
    assert last_mix() > first
    assert command.ok(*answer, "--relayer", url)["send_by"] == last_mix()
    assert f"waiting, due by {moment(last_mix())}" in command("wallet", "status").out


def test_a_held_response_isnt_said_to_be_refused(answer, url, relayer, command, monkeypatch):
    def refuse(_):
        raise vdp.VdpError("fee-too-low", "Gas has risen. Use another route.")

    first = command.ok(*answer, "--relayer", url)
    monkeypatch.setattr(relayer._intake, "check_terms", refuse)
    assert command.ok(*answer, "--relayer", url)["send_by"] == first["send_by"]


def test_a_batch_that_is_held_past_a_new_deadline(wallet, url, relayer, rewound, monkeypatch):
    survey = open_asking(rewound, VOTE, batch_wait="6h")
    client = vdp.RelayerClient(url, rewound.chain)
    response = rewound.answer(wallet, survey, relayer=client)
    # The relayer sends nothing, so the response is still held after the survey is closed.
    monkeypatch.setattr(relayer, "_send_what_is_due", lambda: False)
    promised = client.send(response)
    rewound.surveyor.close(survey)
    due = rewound.chain.surveys.state(survey).closes_at - DEADLINE_HEADROOM
    assert client.send(response) <= due < promised
    assert [each.send_by for each in wallet.status(rewound.chain).answers] == [due]


@pytest.mark.parametrize(("lacks", "cause"), [("mixes", "upgrade"), ("own_answers", "also enrols")])
def test_a_relayer_that_wouldnt_hide_it_gets_nothing(
    lacks, cause, answer, wallet, mixed, url, relayer, rewound, command, monkeypatch
):
    offer = JSONResponse(relayer.offer() | {lacks: False})
    monkeypatch.setattr(relayer, "offer", lambda: offer)
    assert cause in command.refused(*answer, "--relayer", url)["message"]
    assert wallet.status(rewound.chain).answers == ()

    kept = rewound.answer(wallet, mixed, answers={"q": True})
    with refused("relayer-refused", cause):
        vdp.RelayerClient(url, rewound.chain).send(kept)
    assert relayer.ticket(kept.nullifier) is None


def test_sending_it_alone_says_what_that_gives_up(answer, command, tmp_path):
    written = command(*answer, "--out", out := tmp_path / "response.json")
    submitted = command("submit", out, "--yes")
    for outcome in (written, submitted):
        assert (outcome.status, "isn't hidden in a mix of 30" in outcome.err) == (0, True)


def test_nothing_is_charged_once_it_is_too_late(wallet, mixed, rewound):
    signed = open_asking(rewound, VOTE)
    for survey in (mixed, signed):
        rewound.surveyor.close(survey)
    with refused("too-late-to-mix"):
        rewound.answer(wallet, mixed, answers={"q": True})
    assert wallet.review(rewound.chain, signed, min_crowd=1).obstacle is None
    rewound.pass_time(LAST_MIX_LEAD - DEADLINE_HEADROOM)
    with refused("survey-closing"):
        rewound.answer(wallet, signed)
    assert wallet.status(rewound.chain).answers == ()
