"""What the first release kept in a browser, opened by today's page on the chain that it left."""

import contextlib

import pytest
from playwright.sync_api import expect

import vdp_chain as vdp
from tests.formats.samples import PASSPHRASE, sample_chain, written
from vdp_chain.storage.vault import GeneratedPassphrase
from vdp_chain.wallet.records.store import WalletStore

pytestmark = pytest.mark.slow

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
