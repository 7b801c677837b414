"""A sealed survey that two real trustees accepted by following the guides, with real responses."""

import contextlib
import itertools
import shutil
from pathlib import Path
from unittest import mock

import vdp_chain as vdp
from tests.support.command import Command
from tests.support.guides import Reader, blocks
from tests.support.world import PASSPHRASE
from tools.local_chain import register_issuer
from tools.sealed_proofs import proved_response
from tools.statements import holder
from vdp_chain.crypto.status_list import StatusList
from vdp_chain.storage import vault
from vdp_chain.trustee.state import TrusteeState
from vdp_chain.trustee.store import TrusteeStore, vault_path

SURVEY = 1
#: The chain has the first five. The sixth is for making another chain.
PROOFS = 6


class Stage:
    """The survey is open. The first trustee's folder has followed its guide up to the acceptance."""

    def __init__(self, url, folder, prover):
        self.url, self.folder, self.node = url, folder, vdp.Node(url)
        self._homes = itertools.count()
        self.account = vdp.development_account(self.node)
        deployment = vdp.deploy(self.node, self.account, sealed=True)
        self.chain, status = vdp.Chain(self.node, deployment), StatusList(100)
        register_issuer(self.chain, self.account, status)
        self.variables = {"VDP_RPC_URL": url, "VDP_PASSPHRASE": PASSPHRASE}
        with mock.patch.object(vault, "_LOG_COST", 10):
            self._open_survey(deployment)
        # All are of one party, so that five are enough for a row.
        self.responses = [
            proved_response(self.chain, prover, SURVEY, holder(serial), status)
            for serial in range(PROOFS)
        ]
        vdp.submit(self.chain, self.account, self.responses[:-1])
        self._snapshot = self.node.request("evm_snapshot")

    def _open_survey(self, deployment):
        stand_ins = {
            "https://rpc.example.org": self.url,
            "https://union.example.org": "http://127.0.0.1:1",
            "/media/usb": self.folder / "usb",
            "KEY_HASH": deployment.key_hash,
        }
        self.guide = Reader("guides/trustee.md", self.folder / "union", stand_ins, **self.variables)
        surveyor = Reader("guides/surveyor.md", self.folder / "surveyor", {}, **self.variables)
        for reader in (self.guide, surveyor):
            deployment.save(reader.folder / "deployment.json")
        self.variables["VDP_DEPLOYMENT"] = surveyor.folder / "deployment.json"
        self.file = surveyor.folder / "sealed.toml"
        self.file.write_text(blocks(surveyor.text, "toml")[1])

        self.guide.follow("Trustee's guide", "Make your card")
        shutil.copy(self.guide.folder / "card.json", surveyor.folder / "union.json")
        office = self.command(self.folder / "office")
        office.ok("trustee", "init", "--name", "Office", "--out", surveyor.folder / "office.json")
        surveyor.follow("Propose a sealed survey")
        self.proposal = Path(shutil.copy(surveyor.folder / "proposal.json", self.guide.folder))
        self.guide.follow("Accept a proposal")
        self.acceptance = surveyor.folder / "union-accepts.json"
        shutil.copy(self.guide.folder / "acceptance.json", self.acceptance)
        out = surveyor.folder / "office-accepts.json"
        office.ok("trustee", "accept", self.proposal, "--out", out, "--yes")
        surveyor.follow("Open a sealed survey")
        self.cards = [vdp.Card.load(surveyor.folder / f"{x}.json") for x in ("union", "office")]
        homes = (self.guide.folder / "home", self.folder / "office")
        self._states = [TrusteeStore(home, PASSPHRASE).read() for home in homes]

    def command(self, home):
        return Command(**self.variables, VDP_HOME=home)

    def trustee(self, place=0):
        """That trustee in a new home, as if it had accepted there. Tests can read `.home`."""
        home = self.folder / f"home-{next(self._homes)}" / "home"
        store, state = TrusteeStore(home, PASSPHRASE), self._states[place]
        keys = [key.model_copy(update={"stamp": store.new_stamp(key.id)}) for key in state.keys]
        backups = (str(home.parent / "backup"),)
        store.adopt(state.model_copy(update={"keys": tuple(keys), "backups": backups}))
        found = vdp.Trustee(home, PASSPHRASE)
        found.home = home
        return found

    def secrets(self, place=0):
        """Each of that trustee's secrets, in every spelling that a file or a log might have."""
        state = self._states[place]
        raw = [bytes.fromhex(state.signing_key), *(key.seed_bytes() for key in state.keys)]
        raw += [key.private_key().scalar.to_bytes(32) for key in state.keys]
        spelt = [text for each in raw for text in (each.hex(), str(int.from_bytes(each)))]
        return [*raw, *(each.encode() for each in (*spelt, PASSPHRASE))]

    def end(self):
        """Pass the deadline, with no block to show it yet."""
        self.node.request("evm_increaseTime", 30 * 86_400)

    def rewind(self):
        assert self.node.request("evm_revert", self._snapshot)
        self._snapshot = self.node.request("evm_snapshot")

    def fork(self):
        """Become another chain with the same id and survey, which ended with one more response."""
        self.rewind()
        vdp.submit(self.chain, self.account, self.responses[-1:])
        self.end()


def stored_in(folder):
    """What the vault in a home or a backup folder holds."""
    content = vault.Vault(vault_path(folder), PASSPHRASE, "trustee").read()
    return TrusteeState.from_bytes(content)


def files_in(*folders):
    return [path for folder in folders for path in sorted(folder.rglob("*")) if path.is_file()]


@contextlib.contextmanager
def staged(folder, prover):
    with vdp.devnet() as devnet:
        yield Stage(devnet.url, folder, prover)
