"""The wallet's routes, without a browser."""

import contextlib
import hashlib
import json
import re

import pytest
import requests

import vdp_chain as vdp
from tests.support.checks import refused
from tests.support.proxy import Failure, HangUp
from tests.support.world import new_address
from vdp_chain.proving.circuits import CIRCUIT_2
from vdp_chain.proving.keys import development_key

API_KEY = "an-api-key-of-the-operator"


@contextlib.contextmanager
def served(world, node_url, **options):
    chain = vdp.Chain(vdp.Node(f"{node_url}/{API_KEY}"), world.deployment)
    index = vdp.Index.in_home(world.new_home(), world.chain)
    services = vdp.Services(chain, index, **{"key": development_key(CIRCUIT_2)} | options)
    with contextlib.closing(index), vdp.serving(services) as server:
        yield server.url


@pytest.fixture
def url(shared_world, proxy, monkeypatch):
    # So that all that the proxy sees comes from a wallet's requests.
    monkeypatch.setattr("vdp_chain.web.server.keep_scanning", lambda _, stop: stop.wait())
    with served(shared_world, proxy.url) as url:
        yield url


def settings_in(page):
    return json.loads(re.search(r'id="settings">(.*?)</script>', page)[1])


def ask(url, method, *params):
    body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return requests.post(f"{url}/wallet/rpc", json=body)


def test_the_page_pins_its_files_under_a_strict_policy(url, proxy):
    page = requests.get(f"{url}/wallet")
    policy = page.headers["Content-Security-Policy"]
    assert "default-src 'none'; script-src 'self';" in policy and "unsafe" not in policy
    assert "frame-ancestors 'none'" in policy
    assert API_KEY not in page.text and proxy.url not in page.text
    worker = requests.get(f"{url}/wallet/prover.js").headers["Content-Security-Policy"]
    assert worker.startswith("default-src 'none'") and "connect-src" not in worker

    (settings,), sent = settings_in(page.text)["deployments"], len(page.content)
    assert settings["proving"]["key"]["sha256"] == development_key(CIRCUIT_2).sha256
    for pinned in settings["proving"].values():
        file = requests.get(f"{url}/wallet/{pinned['url']}")
        assert hashlib.sha256(file.content).hexdigest() == pinned["sha256"]
        sent += int(file.headers["Content-Length"])
    for name in ("app.js", "app.css", "prover.js", "stretcher.js"):
        file = requests.get(f"{url}/wallet/{name}")
        sent += int(file.headers["Content-Length"])
        again = requests.get(file.url, headers={"If-None-Match": file.headers["ETag"]})
        assert again.status_code == 304
    assert sent <= 15_000_000
    assert requests.get(f"{url}/wallet/manifest.json").status_code == 404


def test_only_what_a_wallet_needs_reaches_the_node(url, proxy, shared_world):
    surveys, someone = shared_world.chain.surveys.address, new_address()
    span = {"topics": ["0x00"], "fromBlock": "0x0", "toBlock": "0x1"}
    word = "0x" + someone[2:].rjust(64, "0")

    def reading(*call):
        return {
            "to": surveys,
            "data": "0x" + shared_world.chain.surveys.contract.call(*call).data.hex(),
        }

    proxy.requests.clear()
    for request in (
        ("anvil_setBalance", someone, "0x1"),
        ("eth_sendTransaction", {"to": someone}),
        ("eth_accounts",),
        ("eth_getBlockByNumber", "latest", True),
        ("eth_call", {"to": surveys}, "latest", {}),
        ("eth_call", {"data": "0x00"}, "latest"),
        ("eth_getLogs", {"address": someone, **span}),
        ("eth_getLogs", {"address": [surveys, someone], **span}),
        ("eth_getLogs", {"address": [], **span}),
        (["eth_chainId"],),
        # Each of these would name an account, a nullifier or a transaction.
        ("eth_getBalance", someone, "latest"),
        ("eth_getTransactionCount", someone, "latest"),
        ("eth_getCode", someone, "latest"),
        ("eth_estimateGas", {"to": someone}),
        ("eth_sendRawTransaction", "0x00"),
        ("eth_getTransactionReceipt", word),
        ("eth_getTransactionByHash", word),
        ("eth_call", {"to": surveys, "data": "0x12345678", "from": someone}, "latest"),
        ("eth_call", reading("creditOf", surveys, someone), "latest"),
        ("eth_call", reading("isSpent", 1, int(word, 16)), "latest"),
        ("eth_getLogs", {"address": surveys, **span, "topics": ["0x00", word]}),
    ):
        assert ask(url, *request).json()["error"]["code"] == -32600
    for body in (b"", b"[]", b"[" * 9000, b'{"method": "eth_chainId", "params": 1}'):
        assert requests.post(f"{url}/wallet/rpc", body).json()["error"]["code"] == -32600
    assert requests.post(f"{url}/wallet/rpc", b" " * 33_000).status_code == 413
    assert proxy.requests == []
    assert ask(url, "eth_chainId").json()["result"] == hex(31337)


def test_off_a_local_chain_only_a_server_that_relays_and_doesnt_enrol_moves_rewards(
    shared_world, proxy, monkeypatch
):
    world = shared_world
    policy = vdp.RelayPolicy(issuers=[world.issuer.id])
    relayer = vdp.Relayer.in_home(world.new_home(), world.chain, world.funded_account(), policy)
    monkeypatch.setattr(vdp.Node, "is_local", False)
    body = {"method": "eth_getBalance", "params": [new_address(), "latest"]}
    with contextlib.closing(relayer):
        for roles, status in (
            ({"relayer": relayer}, 200),
            ({"relayer": relayer, "issuer": world.issuer}, 404),
            ({"issuer": world.issuer}, 404),
        ):
            with served(world, proxy.url, **roles) as url:
                reply = requests.post(f"{url}/api/v1/payouts/rpc", json=body)
            assert (reply.status_code, "result" in reply.json()) == (status, status == 200)


def test_the_nodes_errors_name_nothing_of_the_operator(url, proxy):
    def hang_up(*_):
        raise HangUp

    for fault, status in ((lambda *_: Failure("acme.example is over quota"), 200), (hang_up, 503)):
        proxy.fault = fault
        reply = ask(url, "eth_gasPrice")
        assert (reply.status_code, "error" in reply.json()) == (status, True)
        assert not re.search(rf"acme|127\.0|{API_KEY}", reply.text)


def test_a_public_node_replaces_the_proxy(shared_world, proxy):
    public = "https://node.example/v1?x=</script>"
    with served(shared_world, proxy.url, public_rpc=public) as url:
        assert settings_in(requests.get(f"{url}/wallet").text)["rpc"] == public
        assert ask(url, "eth_chainId").status_code == 405


def test_without_the_key_there_is_no_wallet(shared_world, proxy):
    with served(shared_world, proxy.url, key=None) as url:
        reply = requests.get(f"{url}/wallet")
    assert reply.status_code == 404 and "proving key" in reply.text


@pytest.mark.parametrize(
    "bad", ["node.example", "https://me:secret@node.example", "https://a; script-src *"]
)
def test_a_url_that_cant_be_published_is_refused(shared_world, bad):
    with refused("invalid-url"):
        vdp.WalletSite(shared_world.chain, development_key(CIRCUIT_2), public_rpc=bad)


def test_other_contracts_are_never_pinned(rewound, tmp_path):
    rewound.node.request("anvil_setCode", rewound.deployment.verifier, "0x60015f5260205ff3")
    site = vdp.WalletSite(vdp.Chain(rewound.node, rewound.deployment), development_key(CIRCUIT_2))
    with refused("unknown-contract"):
        site.write(tmp_path)
    assert not (tmp_path / "wallet").exists()
