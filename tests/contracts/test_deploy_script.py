"""`brownie run deploy`, with a ceremony's key."""

import pytest
from brownie import web3
from web3 import LegacyWebSocketProvider, Web3

import vdp_chain as vdp
from scripts import deploy
from tests.support.keys import another_key


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setenv("VDP_DEPLOYMENT", str(tmp_path / "deployment.json"))
    monkeypatch.setenv("VDP_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("VDP_PRIVATE_KEY", raising=False)
    return tmp_path / "deployment.json"


def test_it_deploys_what_a_wallet_accepts_for_that_key(accounts, path, tmp_path):
    file = another_key(tmp_path / "final.zkey")
    deploy.main(f"key={file}", "key-url=https://vdp.example.org")
    key, deployment = vdp.Keyring(tmp_path).trust(vdp.read_key(file)), vdp.Deployment.load(path)
    assert deployment.key_url == f"https://vdp.example.org/keys/{key.sha256}.zkey"
    assert vdp.Chain(vdp.Node(web3.provider.endpoint_uri), deployment).trusted_key(tmp_path) == key


def test_a_mistyped_option_deploys_nothing(path):
    with pytest.raises(SystemExit, match="Unknown option kye"):
        deploy.main("kye=final.zkey")
    assert not path.exists()


def test_it_carries_on_after_an_interruption(accounts, path, monkeypatch):
    compiled, nonce = deploy._compiled, accounts[0].nonce

    def interrupted(creation):
        if creation.contract == "Surveys":
            raise KeyboardInterrupt
        return compiled(creation)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(deploy, "_compiled", interrupted)
        deploy.main()
    assert (accounts[0].nonce, path.exists()) == (nonce + 3, False)
    deploy.main()
    assert accounts[0].nonce == nonce + 4
    vdp.Chain(vdp.Node(web3.provider.endpoint_uri), vdp.Deployment.load(path)).check_code()


def test_over_a_websocket(accounts, path, monkeypatch):
    url = web3.provider.endpoint_uri
    monkeypatch.setattr(deploy, "web3", Web3(LegacyWebSocketProvider(url.replace("http", "ws"))))
    deploy.main()
    vdp.Chain(vdp.Node(url), vdp.Deployment.load(path)).check_code()
