"""`brownie run deploy`."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from brownie import web3
from web3 import LegacyWebSocketProvider, Web3

import vdp_chain as vdp
from scripts import deploy
from tests.support.keys import another_key
from tools.node_tools import ROOT
from vdp_chain.proving.circuits import CIRCUIT_2, CIRCUIT_3
from vdp_chain.proving.keys import development_key


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setenv("VDP_DEPLOYMENT", str(tmp_path / "deployment.json"))
    monkeypatch.setenv("VDP_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("VDP_PRIVATE_KEY", raising=False)
    return tmp_path / "deployment.json"


def checked(path):
    """The deployment, once its contracts are seen to be those that the package would make."""
    chain = vdp.Chain(vdp.Node(web3.provider.endpoint_uri), vdp.Deployment.load(path))
    chain.check_contracts(development_key(chain.version.circuit))
    assert chain.surveys.count() == 0
    return chain.deployment


def test_it_deploys_protocol_2_by_default(path):
    deploy.main()
    assert checked(path).protocol == 2


def test_it_deploys_protocol_3_for_sealed_surveys(path):
    deploy.main("sealed")
    assert checked(path).protocol == 3


@pytest.mark.parametrize(("options", "protocol"), [((), 2), (("sealed",), 3)])
def test_a_deployment_can_share_anothers_registry(path, monkeypatch, options, protocol):
    deploy.main()
    with pytest.raises(SystemExit, match="VDP_DEPLOYMENT"):
        deploy.main(f"registry={path}")
    monkeypatch.setenv("VDP_DEPLOYMENT", str(path.with_name("second.json")))
    deploy.main(f"registry={path}", *options)
    first, second = checked(path), checked(path.with_name("second.json"))
    assert (second.registry, second.protocol) == (first.registry, protocol)
    assert second.surveys != first.surveys


@pytest.mark.parametrize("circuit", [CIRCUIT_2, CIRCUIT_3], ids=["public", "sealed"])
def test_it_deploys_what_a_wallet_accepts_for_a_ceremonys_key(path, tmp_path, circuit):
    file = another_key(tmp_path / "final.zkey", circuit)
    deploy.main(f"key={file}", "key-url=https://vdp.example.org")
    key, deployment = vdp.Keyring(tmp_path).trust(vdp.read_key(file)), vdp.Deployment.load(path)
    assert deployment.protocol == circuit.protocol
    assert deployment.key_url == f"https://vdp.example.org/keys/{key.sha256}.zkey"
    assert vdp.Chain(vdp.Node(web3.provider.endpoint_uri), deployment).trusted_key(tmp_path) == key


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("kye=final.zkey", "Unknown option kye"),
        ("protocol=two", "protocol's number"),
        ("protocol=1", "(?s)read-only.*vdp deploy --registry"),
        ("protocol=4", "no protocol 4"),
        ("sealed=no", "takes no value"),
        ("registry=absent.json", "absent.json"),
    ],
)
def test_a_mistyped_option_deploys_nothing(path, option, message):
    with pytest.raises(SystemExit, match=message):
        deploy.main(option)
    assert not path.exists()


def test_it_carries_on_after_an_interruption(accounts, path, monkeypatch):
    compiled, nonce = deploy._compiled, accounts[0].nonce

    def interrupted(creation):
        if accounts[0].nonce == nonce + 3:
            raise KeyboardInterrupt
        return compiled(creation)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(deploy, "_compiled", interrupted)
        deploy.main()
    assert (accounts[0].nonce, path.exists()) == (nonce + 3, False)
    deploy.main()
    assert accounts[0].nonce == nonce + 4
    checked(path)


def test_over_a_websocket(accounts, path, monkeypatch):
    url = web3.provider.endpoint_uri
    monkeypatch.setattr(deploy, "web3", Web3(LegacyWebSocketProvider(url.replace("http", "ws"))))
    deploy.main()
    checked(path)


@pytest.fixture
def on_a_named_network(path, tmp_path):
    """Runs the script as a user does, on a chain that Brownie takes for a public one."""

    def brownie(*arguments, folder=ROOT):
        command = (Path(sys.executable).with_name("brownie"), *arguments)
        return subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)

    with vdp.devnet() as running:
        node = vdp.Node(running.url)
        account = vdp.development_account(node)
        node.request("anvil_setChainId", 11155111)
        node.request("anvil_mine", hex(60), hex(12))
        # Brownie keeps its networks in the user's home.
        variables = os.environ | {"HOME": str(tmp_path), "VDP_PRIVATE_KEY": account.key.hex()}
        brownie("networks", "add", "Ethereum", "own", f"host={running.url}", "chainid=11155111")
        run = ("run", "deploy", "main", "allow-dev-key", "--network", "own")
        yield lambda **options: (brownie(*run, **options), node.nonce(account.address))


def test_a_run_on_a_named_network_is_clean(on_a_named_network, path):
    done, sent = on_a_named_network()
    assert (done.returncode, done.stderr, sent) == (0, "", 4)
    assert done.stdout.partition("Running")[2].splitlines()[1:] == [f"Wrote {path}."]


def test_other_optimiser_settings_are_refused_before_any_gas(on_a_named_network, path, tmp_path):
    copy = tmp_path / "project"
    # Only the first contract, since compiling them all takes long.
    for name in ("IssuerRegistry.sol", "interfaces/IIssuerRegistry.sol", "libraries/Field.sol"):
        (copy / "contracts" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / "contracts" / name, copy / "contracts" / name)
    for name in ("brownie_hooks.py", "node_modules", "scripts", "tools"):
        (copy / name).symlink_to(ROOT / name)
    settings = (ROOT / "brownie-config.yaml").read_text().replace("runs: 10000", "runs: 200")
    (copy / "brownie-config.yaml").write_text(settings)
    done, sent = on_a_named_network(folder=copy)
    assert (done.returncode, sent, path.exists()) == (1, 0, False)
    assert '"runs": 200' in done.stderr and "Traceback" not in done.stderr
