"""What the first release kept in a browser, opened by today's page on the chain that it left."""

import contextlib
import json

import pytest
from playwright.sync_api import expect

import vdp_chain as vdp
from tests.browser.test_moving import plan_move
from tests.formats.samples import (
    PASSPHRASE,
    QUICK_PASSPHRASE,
    SAMPLES,
    sample_chain,
    upgrade,
    written,
)
from tests.support.phone import static_host
from tests.support.world import REWARD
from vdp_chain.storage.vault import GeneratedPassphrase, Vault
from vdp_chain.wallet.records.store import WalletStore

pytestmark = pytest.mark.slow

NAMED_RELAYER = "https://relayer.example.org"
FILL_STORAGE = """({name, version, stores}) => new Promise((done) => {
  const opening = indexedDB.open(name, version);
  opening.onupgradeneeded = () => {
    for (const [store, records] of Object.entries(stores)) {
      const table = opening.result.createObjectStore(store);
      for (const [key, value] of Object.entries(records)) table.put(value, key);
    }
  };
  opening.onsuccess = () => done(opening.result.close());
})"""


def test_it_opens_whole_and_finishes_sending(phone, tmp_path):
    stored = written("browser-storage.json")
    (tmp_path / "stored.json").write_text(stored["stores"]["records"]["wallet"])
    own = GeneratedPassphrase()
    vdp.Wallet(tmp_path, own).restore(tmp_path / "stored.json", PASSPHRASE)
    kept = WalletStore(tmp_path, own).read().ledger[-1].response

    with contextlib.ExitStack() as cleanup:
        chain = cleanup.enter_context(sample_chain())
        account, policy = vdp.development_account(chain.node), vdp.RelayPolicy(wait=0)
        relayer = vdp.Relayer.in_home(tmp_path, chain, account, policy)
        index = vdp.Index.in_home(tmp_path, chain)
        for opened in (relayer, index):
            cleanup.callback(opened.close)
        services = vdp.Services(chain, index, relayer=relayer, key=chain.trusted_key(tmp_path))
        url = cleanup.enter_context(vdp.serving(services)).url

        phone.page.goto(f"{url}/wallet/licences.txt")
        phone.page.evaluate(FILL_STORAGE, stored)
        phone.page.goto(f"{url}/wallet")
        phone.unlock(PASSPHRASE)
        # The third was waiting, and is sent with no need to open it.
        for survey in (1, 2, 3):
            expect(phone.card(survey)).to_contain_text("Counted")
        phone.open(3)
        phone.sees("Your answers were counted", "has arrived")
        # The very proof that the release made, and no new one.
        ((counted, _),) = chain.surveys.accepted(3)
        assert counted.proof == b"".join(word.to_bytes(32) for word in kept.proof.words())

        phone.go("limits")
        expect(phone.page.get_by_label("Points in total, for each organiser")).to_have_value("15")
        expect(phone.page.get_by_label("Fewest people to hide among")).to_have_value("2")
        # Nothing is proved under protocol 1, so no key is fetched.
        assert not [each.url for each in phone.requests if each.url.endswith((".zkey", ".wasm"))]


@pytest.fixture
def upgraded(phone, tmp_path):
    """The first release's chain, and the URL of a server that relays for it after protocol 2's."""
    with sample_chain() as released, contextlib.ExitStack() as cleanup:
        newer, account = upgrade(released), vdp.development_account(released.node)
        newer.deployment.save(tmp_path / "new.json")
        opened = (
            vdp.Index(tmp_path / "new.db", newer),
            vdp.Index(tmp_path / "old.db", released),
            vdp.Relayer.in_home(tmp_path, released, account),
        )
        new_index, *of_old = (cleanup.enter_context(contextlib.closing(each)) for each in opened)
        further = [vdp.Served(released, *of_old)]
        services = vdp.Services(newer, new_index, key=newer.trusted_key(tmp_path), further=further)
        url = cleanup.enter_context(vdp.serving(services)).url

        # This server stands in for the relayer that the surveys name, so no request leaves.
        def forward(route):
            route.fulfill(response=route.fetch(url=route.request.url.replace(NAMED_RELAYER, url)))

        phone.context.route(f"{NAMED_RELAYER}/**", forward)
        yield released, url


def restore(phone, url, state, folder):
    Vault(folder / "backup.json", QUICK_PASSPHRASE, "wallet").write(json.dumps(state).encode())
    phone.page.goto(url)
    phone.press("I have a backup file")
    phone.restore(folder / "backup.json", QUICK_PASSPHRASE)
    phone.press("Continue")


def test_after_the_upgrade_old_rewards_are_found_and_moved(phone, upgraded, tmp_path):
    released, url = upgraded
    # This backup is older than any answer, so only the pinned deployment can show them.
    restore(phone, f"{url}/wallet", written("wallet-decrypted.json") | {"ledger": []}, tmp_path)
    for survey in (1, 2):
        expect(phone.card(survey)).to_contain_text("Counted. It paid 0.001 ether")
    phone.is_barred_from(3, "read-only-protocol")
    phone.go(f"survey=1&deployment={released.surveys.address}")
    destination = plan_move(phone)
    phone.press("Move it")
    phone.sees("Your reward was moved")
    assert released.node.balance(destination) > 0.9 * REWARD


def test_an_exported_page_saves_a_response_that_names_a_relayer(phone, upgraded, command, tmp_path):
    (released, url), state = upgraded, written("wallet-decrypted.json")
    files = (
        f"--deployment={each}" for each in (tmp_path / "new.json", SAMPLES / "deployment.json")
    )
    command.ok(
        "export-wallet", tmp_path / "site", "--server", url, "--rpc", released.node.name, *files
    )
    # Protocol 2 would prove it again, for whoever submits the file.
    relayer = state["ledger"][-1]["response"]["relayer"] = "0x" + 40 * "1"
    with static_host(tmp_path / "site") as host:
        restore(phone, f"{host}/wallet/", state, tmp_path)
        expect(phone.card(1)).to_contain_text("Counted")
        phone.go(f"survey=3&deployment={released.surveys.address}")
        phone.is_refused("read-only-protocol")
        saved = phone.download("Save them as a file", tmp_path / "response.json")
    assert json.loads(saved.read_bytes()) == written("response.json") | {"relayer": relayer}
