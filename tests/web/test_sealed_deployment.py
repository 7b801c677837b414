"""`vdp serve` and `vdp export-wallet` for a sealed deployment, alone or beside a public one."""

import json
import re

import pytest
import requests

import vdp_chain as vdp
from tests.support.forked import VDP, Forked
from vdp_chain.chain.deployment.other_deployments import chain_of_contract, with_others

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def sealed(shared_world):
    world = shared_world
    deployment = vdp.deploy(world.node, world.account, registry=world.deployment, sealed=True)
    deployment.save(world.folder / "sealed.json")
    return vdp.Chain(world.node, deployment)


def settings_in(page):
    return json.loads(re.search(r"<script[^>]*application/json[^>]*>(.*?)</script>", page, re.S)[1])


@pytest.mark.parametrize("files", [["sealed"], ["deployment", "sealed"]])
def test_a_server_offers_all_that_a_wallet_needs(sealed, shared_world, command, files):
    named = [f"--deployment={shared_world.folder / name}.json" for name in files]
    flags = ("serve", "--relay", "--port=0", "--json", *named)
    with Forked(VDP, *flags, environment=command.environment()) as process:
        url = json.loads(process.stdout.readline())["url"]

        def rpc(method, *params):
            request = {"id": 1, "method": method, "params": params}
            return requests.post(f"{url}/wallet/rpc", json=request, timeout=60).json()["result"]

        pinned = settings_in(requests.get(f"{url}/wallet", timeout=60).text)["deployments"]
        assert [each["protocol"] for each in pinned] == [2, 3][-len(files) :]
        addresses = [each["address"] for each in pinned[-1]["code"]]
        assert sealed.deployment.rules in addresses
        for address in addresses:
            assert rpc("eth_getCode", address, "latest") == f"0x{sealed.node.code(address).hex()}"
        call = sealed.surveys.contract.call("surveyCount")
        assert (
            int(rpc("eth_call", {"to": call.to, "data": f"0x{call.data.hex()}"}, "latest"), 16) == 0
        )

        key = pinned[-1]["proving"]["key"]
        assert key["sha256"] == sealed.deployment.key_hash
        for path in (f"keys/{key['sha256']}.zkey", f"wallet/{key['url']}"):
            with requests.get(
                f"{url}/{path}", headers={"Accept-Encoding": "identity"}, stream=True, timeout=60
            ) as reply:
                assert int(reply.headers["Content-Length"]) == key["bytes"]

        vdp.RelayerClient(url, sealed)
        through = vdp.Chain(sealed.node, vdp.Deployment.fetch(url), server=url)
        assert [each.version.number for each in with_others(through)] == [2, 3][-len(files) :]


def test_an_exported_wallet_pins_both_keys(sealed, shared_world, command, tmp_path):
    named = [f"--deployment={shared_world.folder / name}.json" for name in ("deployment", "sealed")]
    command.ok("export-wallet", tmp_path, "--server", "https://vdp.example.org", *named)
    pinned = settings_in((tmp_path / "wallet/index.html").read_text())["deployments"]
    assert [x["proving"]["key"]["sha256"] for x in pinned] == [
        shared_world.deployment.key_hash,
        sealed.deployment.key_hash,
    ]
    for file in (file for each in pinned for file in each["proving"].values()):
        assert (tmp_path / "wallet" / file["url"]).stat().st_size == file["bytes"]


def test_a_ledgers_contract_of_either_kind_is_found_from_the_other(sealed, shared_world):
    for own, other in ((sealed, shared_world.chain), (shared_world.chain, sealed)):
        found = chain_of_contract(own, other.surveys.address, other.registry.address)
        assert (found.version, found.verifying_key) == (other.version, other.verifying_key)
