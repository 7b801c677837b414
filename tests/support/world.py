"""A deployment with one issuer, on a real anvil, and shorthands for playing its parties."""

import contextlib
import copy
import itertools
import secrets
import time

import vdp_chain as vdp
from tests.support.issuing import cloned_issuer
from tools.flooding import built_abi
from vdp_chain.chain.contracts.contract import Call, Contract
from vdp_chain.chain.sending.payer import send
from vdp_chain.demo.run import EXAMPLE
from vdp_chain.protocol.values import checksummed
from vdp_chain.storage.vault import GeneratedPassphrase

SCHEMA = vdp.Schema.from_toml(EXAMPLE / "schema.toml")
ROSTER = vdp.read_roster(EXAMPLE / "roster.csv", SCHEMA)
EXAMPLE_SURVEY = vdp.SurveyFile.from_toml(EXAMPLE / "survey.toml")
CONSENTS = ("eligibility", "same-answer", "other-copy", "trustees")
PASSPHRASE = GeneratedPassphrase()
REWARD, FEE = 10**15, 2 * 10**14


def new_address():
    return checksummed("0x" + secrets.token_hex(20))


def survey_file(**changes):
    """The example survey, with these keys changed."""
    return vdp.SurveyFile(**dict(EXAMPLE_SURVEY) | changes)


class World:
    def __init__(self, url, folder, prover, schema=SCHEMA, deployment=None):
        self._connect(url, folder, prover)
        self.account = self.funded_account()
        self._use(deployment or vdp.deploy(self.node, self.account))
        self.issuer = vdp.Issuer.create(
            self.issuer_home, self.chain, PASSPHRASE, self.account, schema
        )

    def _connect(self, url, folder, prover):
        self.url, self.folder, self.prover = url, folder, prover
        self._homes = itertools.count()
        self._people = iter(ROSTER)
        self.node = vdp.Node(url)
        self.issuer_home = self.new_home()

    def _use(self, deployment):
        self.deployment, self.deployment_path = deployment, self.folder / "deployment.json"
        deployment.save(self.deployment_path)
        self.chain = vdp.Chain(self.node, deployment)
        self.surveyor = vdp.Surveyor(self.chain, self.account)

    def new_home(self):
        return self.folder / f"home-{next(self._homes)}"

    def funded_account(self):
        account = vdp.account_from_key(secrets.token_bytes(32))
        self.node.request("hardhat_setBalance", account.address, hex(10**24))
        return account

    def wallet_for(self, invitation):
        """A new wallet with the invitation's credential. Tests can read `.home` and `.person`."""
        home = self.new_home()
        wallet = vdp.Wallet(home, PASSPHRASE, prover=self.prover)
        request = wallet.request(self.chain, self.issuer.id, invitation.code)
        wallet.import_credential(self.chain, self.issuer.issue(request))
        wallet.home, wallet.person = home, invitation.id
        return wallet

    def enrol(self, people=1, *, publish=True):
        """Wallets for these people, or for that many more from the example roster."""
        if isinstance(people, int):
            people = list(itertools.islice(self._people, people))
        wallets = [self.wallet_for(invitation) for invitation in self.issuer.invite(people)]
        if publish:
            self.publish()
        return wallets

    def publish(self):
        return self.issuer.publish(self.account)

    def open_survey(self, **changes):
        """Its responses aren't mixed unless `hide_among` is given, which may be None."""
        draft = self.surveyor.draft(survey_file(**{"hide_among": 1} | changes), self.issuer.id)
        return self.surveyor.open(draft).survey

    def answer(self, wallet, survey, **options):
        return wallet.answer(self.chain, survey, **{"accept": CONSENTS, "min_crowd": 1} | options)

    def submit(self, *responses):
        return vdp.submit(self.chain, self.account, responses)

    def send(self, call):
        return send(self.node, self.account, call)

    def deploy_built(self, name, *arguments):
        """A contract from contracts/test, as `brownie compile` left it."""
        abi = built_abi(name)
        receipt = self.send(Call(None, abi.creation_code(arguments)))
        return Contract(self.node, abi, receipt.contract, receipt.block)

    def mine(self, blocks=1):
        self.node.request("anvil_mine", hex(blocks))

    def pass_time(self, seconds):
        self.node.request("evm_increaseTime", seconds)
        self.mine()

    def snapshot(self):
        return self.node.request("evm_snapshot")

    def revert(self, snapshot):
        assert self.node.request("evm_revert", snapshot)

    def nonce(self, account=None):
        return self.node.nonce((account or self.account).address)


class Snapshot:
    """A new world, made once. Each copy has a chain and files of its own, and deploys nothing."""

    def __init__(self, folder):
        with vdp.devnet() as devnet:
            self._world = World(devnet.url, folder, None)
            self._world.issuer.close()
            # With the state at each block, which the indexer asks for.
            self._state = self._world.node.request("anvil_dumpState", True)

    @contextlib.contextmanager
    def copy(self, folder, prover):
        with vdp.devnet() as devnet:
            world = copy.copy(self._world)
            world._connect(devnet.url, folder, prover)
            assert world.node.request("anvil_loadState", self._state)
            world.node.request("evm_setTime", max(int(time.time()), world.node.block().timestamp))
            world._use(self._world.deployment)
            cloned_issuer(self._world.issuer_home, world.issuer_home)
            world.issuer = vdp.Issuer(world.issuer_home, world.chain, PASSPHRASE)
            with contextlib.closing(world.issuer):
                yield world
