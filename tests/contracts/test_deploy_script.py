"""`brownie run deploy`."""

import pytest
from brownie import web3
from web3 import LegacyWebSocketProvider, Web3

import vdp_chain as vdp
from scripts import deploy
from tests.support.keys import another_key
from vdp_chain.chain.versions import VERSIONS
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


def test_protocol_2_can_share_protocol_1s_registry(path, monkeypatch):
    deploy.main("protocol=1")
    with pytest.raises(SystemExit, match="VDP_DEPLOYMENT"):
        deploy.main(f"registry={path}")
    monkeypatch.setenv("VDP_DEPLOYMENT", str(path.with_name("second.json")))
    deploy.main(f"registry={path}")
    first, second = checked(path), checked(path.with_name("second.json"))
    assert (first.protocol, second.protocol, second.registry) == (1, 2, first.registry)


def test_it_deploys_what_a_wallet_accepts_for_a_ceremonys_key(path, tmp_path, protocol):
    file = another_key(tmp_path / "final.zkey", VERSIONS[protocol].circuit)
    deploy.main(f"key={file}", "key-url=https://vdp.example.org")
    key, deployment = vdp.Keyring(tmp_path).trust(vdp.read_key(file)), vdp.Deployment.load(path)
    assert deployment.key_url == f"https://vdp.example.org/keys/{key.sha256}.zkey"
    assert vdp.Chain(vdp.Node(web3.provider.endpoint_uri), deployment).trusted_key(tmp_path) == key


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("kye=final.zkey", "Unknown option kye"),
        ("protocol=two", "protocol's number"),
        ("protocol=3", "no protocol 3"),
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
