"""One `vdp serve` for two deployments that share a registry."""

import contextlib
import json
import re
import time
from urllib.parse import urljoin

import pytest
import requests

import vdp_chain as vdp
from tests.support.checks import refused
from tests.support.health import own
from tests.support.offline import asking
from tests.support.world import CONSENTS, REWARD, survey_file
from vdp_chain.chain.deployment.other_deployments import with_others

pytestmark = pytest.mark.slow

PARTY = asking("party", epsilon=2)


class Pair:
    """Each deployment has a survey 1, and one person's response to it."""

    def __init__(self, world):
        self.world, self.relaying = world, world.funded_account()
        (wallet,) = world.enrol()
        self.old = world.chain
        self.new = vdp.Chain(
            world.node, vdp.deploy(world.node, world.account, registry=world.deployment)
        )
        self.files = {self.old: world.deployment_path, self.new: world.folder / "new.json"}
        self.new.deployment.save(self.files[self.new])
        self.responses = {
            self.old: self._answered(wallet, self.old, "Old", [PARTY], None),
            self.new: self._answered(wallet, self.new, "New", [PARTY, own("q")], {"q": True}),
        }

    def _answered(self, wallet, chain, title, questions, answers):
        surveyor = vdp.Surveyor(chain, self.world.account)
        file = survey_file(title=title, questions=questions, eligibility=None, hide_among=1)
        surveyor.open(surveyor.draft(file, self.world.issuer.id))
        options = {"relayer": self.relaying.address, "accept": CONSENTS, "min_crowd": 1}
        return wallet.answer(chain, 1, answers=answers, **options)


@pytest.fixture(scope="module")
def pair(world_snapshot, tmp_path_factory, prover):
    with world_snapshot.copy(tmp_path_factory.mktemp("world"), prover) as world:
        yield Pair(world)


@pytest.fixture
def both(pair, command):
    command.variables |= {
        "VDP_RPC_URL": pair.world.url,
        "VDP_PRIVATE_KEY": pair.relaying.key.hex(),
    }
    snapshot = pair.world.snapshot()
    yield pair
    pair.world.node.request("evm_setAutomine", True)
    pair.world.node.request("anvil_dropAllTransactions")
    pair.world.revert(snapshot)


@contextlib.contextmanager
def serving(command, *arguments):
    with command.spawn("serve", "--port=0", "--relay", "--batch-wait=0", *arguments) as process:
        try:
            line = process.stdout.readline()
            assert line.startswith("Serving at"), process.stderr.read()
            yield line.split()[2]
        finally:
            process.terminate()


def get(url):
    reply = requests.get(url, timeout=30)
    assert reply.status_code == 200, reply.text
    return reply


def wait_for_a_response(site):
    deadline = time.monotonic() + 60
    while requests.get(f"{site}/api/v1/surveys/1", timeout=30).json().get("responses") != 1:
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_both_are_relayed_and_shown_and_their_order_moves_nothing(
    both, command, database_url, tmp_path
):
    old, new = both.old, both.new
    command.variables["VDP_DATABASE_URL"] = database_url
    with serving(command, *(f"--deployment={both.files[each]}" for each in (old, new))) as url:
        for chain, response in both.responses.items():
            vdp.RelayerClient(url, chain).send(response)
        listed = get(f"{url}/api/v1/deployments").json()["deployments"]
        assert [each["protocol"] for each in listed] == [2, 2]
        old_site, new_site = (url + each["path"] for each in listed)
        for site, chain, title in (
            (url, old, "Old"),
            (old_site, old, "Old"),
            (new_site, new, "New"),
        ):
            wait_for_a_response(site)
            assert get(f"{site}/deployment.json").json() == chain.deployment.to_json()
            assert get(f"{site}/api/v1/surveys/1/results").json()["title"] == title
            assert both.world.node.balance(both.responses[chain].recipient) == REWARD
            get(f"{url}/keys/{chain.deployment.key_hash}.zkey")

        (link,) = re.findall(r'href="([^"]+)">more surveys', get(url).text)
        assert urljoin(url, link) == f"{new_site}/"
        page = f"{new_site}/surveys/1"
        links = {urljoin(page, each) for each in re.findall(r'href="(\.[^"]+)"', get(page).text)}
        assert all(each.startswith(new_site) and get(each) for each in links)
        wallet = get(f"{new_site}/wallet")
        assert wallet.url == f"{url}/wallet"
        assert old.surveys.address in wallet.text and new.surveys.address in wallet.text
        missing = requests.get(f"{new_site}/api/v1/surveys/2", timeout=30)
        assert (missing.status_code, missing.json()["error"]["code"]) == (404, "unknown-survey")
        checks = requests.get(f"{url}/healthz", timeout=30).json()["checks"]
        assert {"index", f"index {new.surveys.address}", f"relayer {new.surveys.address}"} < set(
            checks
        )

    config = tmp_path / "vdp.toml"
    config.write_text(f"deployment = {json.dumps([str(both.files[new]), str(both.files[old])])}")
    with serving(command, "--config", config) as url:
        for site, chain in ((url, new), (url + listed[0]["path"], old)):
            ticket = get(f"{site}/api/v1/responses/{both.responses[chain].nullifier}").json()
            assert ticket["status"] in {"sent", "confirmed"}
    assert command.ok("results", 1, "--deployment", both.files[new])["title"] == "New"
    assert command.ok("results", 1, "--config", config)["title"] == "Old"


def test_relayers_of_one_account_leave_each_others_nonces_alone(both, tmp_path):
    node, policy = both.world.node, vdp.RelayPolicy(wait=0)
    first = vdp.Relayer(tmp_path / "old.db", both.old, both.relaying, policy)
    second = vdp.Relayer(tmp_path / "new.db", both.new, both.relaying, policy, beside=first)
    with contextlib.closing(first), contextlib.closing(second):
        node.request("evm_setAutomine", False)
        for relayer, response in zip((first, second), both.responses.values(), strict=True):
            relayer.accept(response)
            assert relayer.step()
            # The node no longer counts that nonce as taken, so only the other's record shows it.
            node.request("anvil_dropAllTransactions")
        for relayer in (second, first, second):
            relayer.step()
        both.world.mine()
    assert node.nonce(both.relaying.address) == 2
    assert [node.balance(each.recipient) for each in both.responses.values()] == [REWARD] * 2


def test_a_deployments_neighbours_share_its_registry_and_count_once(both):
    apart = vdp.Chain(both.world.node, vdp.deploy(both.world.node, both.world.account))
    assert with_others(both.new, [apart, both.old, both.new, both.old]) == [both.new, both.old]


def test_deployments_that_cant_be_served_together(both, command, tmp_path):
    vdp.deploy(both.world.node, both.world.account).save(apart := tmp_path / "apart.json")
    for other, words in ((apart, "different registries"), (both.files[both.old], "named twice")):
        error = command.refused(
            "serve", "--deployment", both.files[both.old], "--deployment", other
        )
        assert (error["code"], words in error["message"]) == ("mixed-deployments", True)
    assert not list(tmp_path.glob("home/*.db"))


def test_a_server_that_doesnt_follow_the_wallets_deployment(both, tmp_path):
    with (
        contextlib.closing(vdp.Index.in_home(tmp_path, both.old)) as index,
        contextlib.closing(vdp.Relayer.in_home(tmp_path, both.old, both.relaying)) as relayer,
        vdp.serving(vdp.Services(both.old, index, relayer)) as server,
        refused("relayer-refused", "serves another deployment"),
    ):
        vdp.RelayerClient(server.url, both.new)
