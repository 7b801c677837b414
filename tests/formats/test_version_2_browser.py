"""What the second release kept in a browser, opened by today's page on the chain that it left."""

import contextlib
import re

import pytest
from playwright.sync_api import expect

import vdp_chain as vdp
from tests.browser.conftest import chromium, new_phone, phone  # noqa: F401 - fixtures
from tests.browser.test_stored_wallet import FILL_STORAGE
from tests.formats.samples import PASSPHRASE, SAMPLES_2, SITE, serve_as_site, written

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def samples():
    return SAMPLES_2


def test_it_opens_whole_with_its_history_and_its_draft(phone, samples, chain, home):  # noqa: F811
    account, policy = vdp.development_account(chain.node), vdp.RelayPolicy(wait=0, longest_wait=0)
    with (
        contextlib.closing(vdp.Relayer.in_home(home, chain, account, policy)) as relayer,
        contextlib.closing(vdp.Index.in_home(home, chain)) as index,
        vdp.serving(
            vdp.Services(chain, index, relayer=relayer, key=chain.trusted_key(home))
        ) as server,
    ):
        serve_as_site(phone.context, server.url)
        # Nothing here is proved, so the proving key needn't be passed on.
        phone.context.route("**/*.zkey", lambda route: route.abort())
        phone.page.goto(f"{SITE}/wallet/licences.txt")
        phone.page.evaluate(FILL_STORAGE, written("browser-storage.json", samples))
        phone.page.goto(f"{SITE}/wallet")
        phone.unlock(PASSPHRASE)
        expect(phone.card(1)).to_contain_text("Counted")
        # The relayer was holding the second, which has self-reported answers and so awaits a mix.
        expect(phone.card(2)).to_contain_text("Handed in")

        phone.go("details")
        phone.sees("Your details", "Próbny panel", "Lyon", "You have spent 7 of your 20")
        phone.go("limits")
        field = phone.page.get_by_label
        expect(field("Points for your own answers to one survey")).to_have_value("40")
        expect(field("Fewest people to hide among")).to_have_value("2")

        # Four people are too few to hide among, so the draft waits until its owner allows that.
        phone.go("surveys")
        phone.is_barred_from(3, "too-easily-named")
        phone.go("limits")
        phone.fill("Fewest people to hide among", 1)
        phone.press("Save")
        phone.open(3)
        phone.sees("Check your answers", "come in?2", "On foot", "Neither", "Lower fares")

        # Its history has every schema, list and wording, so it asks only about the new responses.
        asked = re.findall(r"/records/(\w+)", " ".join(each.url for each in phone.requests))
        assert set(asked) <= {"nullifiers", "responses"}
        assert not [each for each in phone.requests if "eth_getLogs" in (each.post_data or "")]
        phone.context.unroute_all(behavior="ignoreErrors")
