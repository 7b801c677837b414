"""From the link that `vdp demo --serve` prints to a reward in an account of one's own."""

import json
import signal

import pytest
import requests
from playwright.sync_api import expect

import vdp_chain as vdp
from tests.support.checks import eventually
from tests.support.world import REWARD, new_address
from vdp_chain.protocol.statement import nullifier_of
from vdp_chain.wallet.store import WalletStore, wallet_path

pytestmark = pytest.mark.slow

# Its first letter is a ligature, which both wallets must normalise alike.
PASSPHRASE = "\ufb01ve mäuse und ein 🐘"


@pytest.fixture
def demo(command):
    with command.spawn("demo", "--serve", "--json", "--respondents", 2) as process:
        try:
            yield json.loads(process.stdout.readline())
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0


def test_a_newcomer_answers_and_is_paid(demo, phone, tmp_path):
    def sees(*screen):
        phone.sees(*screen)
        expect(phone.page.get_by_role("heading", level=1)).to_be_focused()
        phone.is_accessible()

    def by_keyboard(name):
        """The screen's main button must be the first stop after its heading."""
        phone.page.keyboard.press("Tab")
        expect(phone.page.get_by_role("button", name=name)).to_be_focused()
        phone.page.keyboard.press("Enter")

    def results():
        return requests.get(f"{demo['url']}/api/v1/surveys/2/results").json()

    phone.page.goto(demo["link"])
    sees("You’re invited")
    by_keyboard("Get started")
    sees("Choose a passphrase")
    for _ in range(2):
        phone.page.keyboard.press("Tab")
        phone.page.keyboard.insert_text(PASSPHRASE)
    phone.page.keyboard.press("Enter")
    sees("You’ve joined", "American National Election Studies", "votes_dole")
    assert "code" not in phone.page.url
    by_keyboard("See your surveys")

    phone.is_barred_from(1, "credential-unpublished")
    sees("Your surveys", "0.001 ether for 4 questions", "2 answers so far")
    before = eventually(lambda: (found := results()).get("responses") == 2 and found)
    phone.card(2).get_by_role("link").click()
    sees("What is asked", "age, from 18 to 95 in steps of 1", "How old are you?")
    by_keyboard("Continue")
    sees("What it costs in privacy", "7.6 of your 20 privacy points", "75%", "21 people")
    by_keyboard("Continue")
    sees("Taking part shows this", "age is at least 18")
    by_keyboard("I agree to show this")
    sees("Send your answers?", "0.001 ether")
    before_consent = list(phone.requests)
    by_keyboard("Send my answers")
    expect(phone.page.get_by_role("progressbar")).not_to_have_attribute("value", "0")
    phone.sees("Preparing your answers")
    assert any(worker.url.endswith("/prover.js") for worker in phone.page.workers)
    sees("Your answers were counted", "has arrived in this wallet", "now has 3 answers")

    after = eventually(lambda: (found := results())["responses"] == 3 and found)
    for old, new in zip(before["questions"], after["questions"], strict=True):
        assert sum(new["counts"]) == sum(old["counts"]) + 1
    with phone.context.expect_page() as opened:
        phone.page.get_by_role("link", name="See the results").click()
    expect(opened.value.locator("#responses")).to_have_text("3")
    opened.value.close()

    own = new_address()
    phone.press("Move my reward")
    sees("Where should it go?")
    for mistake, code in ((own[:-1], "invalid-address"), ("0x" + "0" * 40, "no-recipient")):
        phone.fill("Your Ethereum address", mistake)
        phone.press("Continue")
        phone.is_refused(code)
    phone.fill("Your Ethereum address", f" {own} ")
    phone.press("Continue")
    sees("Move your reward?", own)
    phone.press("Move it")
    sees("Your reward was moved", "about 0.0009")
    node = vdp.Node(f"{demo['url']}/wallet/rpc")
    assert 0.9 * REWARD < node.balance(own) < REWARD

    phone.press("Back to your surveys")
    phone.press("Settings")
    sees("Settings")
    for page, text in (("Your details", "12.4 privacy"), ("Privacy limits", "Fewest people")):
        phone.press(page)
        sees(page, text)
        phone.press("Back to settings")
    phone.press("Save a backup")
    sees("Save a backup")
    phone.download("Save the file", wallet_path(tmp_path))

    state = WalletStore(tmp_path, PASSPHRASE).read()
    (holding,), (entry,) = state.holdings, state.ledger
    assert round(entry.epsilon, 1) == round(state.spent(holding.issuer), 1) > 7
    assert node.balance(entry.response.recipient) == 0
    _check_what_left_the_page(phone, before_consent, holding, entry, demo)


def _check_what_left_the_page(phone, before_consent, holding, entry, demo):
    def carry(requests, *numbers):
        sent = " ".join(f"{each.url} {each.post_data}" for each in requests).lower()
        return any(str(number) in sent or f"{number:x}" in sent for number in numbers)

    over_http = [each for each in phone.requests if not each.url.startswith("blob:")]
    assert all(each.url.startswith(f"{demo['url']}/") for each in over_http)
    code = demo["link"].rpartition("=")[2]
    (enrolment,) = (each for each in phone.requests if code in (each.post_data or ""))
    assert enrolment.url.endswith("/api/v1/enrol")

    credential, nullifier = holding.credential, nullifier_of(holding.secret, entry.scope)
    others = [each for each in phone.requests if each is not enrolment]
    assert not carry(phone.requests, holding.secret)
    assert not carry(others, credential.commitment, credential.salt, *credential.signature)
    assert carry(others, nullifier)
    assert not carry(before_consent, nullifier, int(entry.response.recipient, 16))
