"""Many connections and large replies."""

import contextlib
import json
import resource
import socket
from urllib.parse import urlsplit

import pytest
import requests
from fastapi import FastAPI, Response

from tests.support.checks import eventually
from vdp_chain.proving.keys import development_key
from vdp_chain.storage.files import MIB
from vdp_chain.web.limits import connections
from vdp_chain.web.server import running
from vdp_chain.web.wallet import rpc_proxy

pytestmark = pytest.mark.slow

RESPONSES = 400
LARGE = 24 * MIB


@pytest.fixture(scope="module", autouse=True)
def survey(module_world):
    module_world.flood(module_world.open_survey(), RESPONSES)


@pytest.fixture
def connect():
    """Opens connections to a server, having sent what is given."""
    with contextlib.ExitStack() as cleanup:

        def open_(url, sent=b""):
            address = urlsplit(url)
            opened = socket.create_connection((address.hostname, address.port), timeout=120)
            cleanup.enter_context(opened).sendall(sent)
            return opened

        yield open_


@pytest.fixture
def plain_server():
    app = FastAPI()
    app.get("/")(lambda: Response(bytes(LARGE)))
    with running(app, "127.0.0.1", 0) as server:
        yield server.url


def bytes_until_closed(connection):
    count = 0
    with contextlib.suppress(ConnectionResetError):
        while piece := connection.recv(MIB):
            count += len(piece)
    return count


def all_logs(world):
    surveys = world.chain.surveys
    topics = [surveys.contract.abi.topic("ResponseAccepted")]
    query = {"address": surveys.address, "topics": topics, "fromBlock": "0x0"}
    params = [query | {"toBlock": hex(world.node.block().number)}]
    return {"id": 7, "method": "eth_getLogs", "params": params}


def test_more_idle_connections_than_descriptors_stop_nobody(world, command, connect, request):
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    request.addfinalizer(lambda: resource.setrlimit(resource.RLIMIT_NOFILE, limits))
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(limits[0], 2048), limits[1]))

    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))

    arguments = ("serve", "--port", 0, "--json", "--log-level", "warning")
    with command.spawn(*arguments, preexec_fn=limit) as process:
        try:
            url = json.loads(process.stdout.readline())["url"]
            eventually(lambda: requests.get(f"{url}/healthz", timeout=120).ok)
            oldest, *_ = [connect(url) for _ in range(1100)]
            assert requests.get(f"{url}/surveys/1", timeout=120).ok
            assert bytes_until_closed(oldest) == 0
        finally:
            process.terminate()
        assert (process.stderr.read(), process.wait()) == ("", 0)


@pytest.mark.parametrize("sent", [b"", b"GET / HTTP/1.1\r\nHost: a"])
def test_a_request_that_never_comes_times_out(plain_server, connect, monkeypatch, sent):
    monkeypatch.setattr(connections, "_IDLE_SECONDS", 0)
    assert bytes_until_closed(connect(plain_server, sent)) == 0


@pytest.mark.parametrize(
    ("limit", "value", "whole"), [("_MOST_UNSENT_BYTES", LARGE, 1), ("_STALLED_SECONDS", 0, 0)]
)
def test_unread_replies_are_dropped(plain_server, connect, monkeypatch, limit, value, whole):
    dropped, drop = [], connections.LimitedConnection._drop
    monkeypatch.setattr(connections, limit, value)
    monkeypatch.setattr(
        connections.LimitedConnection, "_drop", lambda self: (drop(self), dropped.append(self))
    )
    asked = b"GET / HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n"
    clients = [connect(plain_server, asked) for _ in range(2)]
    eventually(lambda: len(dropped) == 2 - whole)
    assert sum(bytes_until_closed(each) > LARGE for each in clients) == whole


def test_what_is_large_is_compressed_for_those_who_take_it(world, serve):
    key = development_key(world.chain.version.circuit)
    url = serve(key=key)
    for method, path, body in (
        ("GET", "/surveys/1", None),
        ("GET", "/api/v1/surveys/1/responses", None),
        ("GET", f"/keys/{key.sha256}.zkey", None),
        ("POST", "/wallet/rpc", all_logs(world)),
    ):
        small, whole = (
            requests.request(
                method, url + path, json=body, headers={"Accept-Encoding": each}, timeout=120
            )
            for each in ("gzip", "identity")
        )
        assert small.ok and small.content == whole.content
        assert small.raw.tell() < 0.75 * whole.raw.tell()
    assert len(whole.json()["result"]) == RESPONSES


def test_a_large_reply_is_refused_as_a_node_would_unless_it_is_of_one_block(
    world, serve, monkeypatch
):
    url, asked = serve(key=development_key(world.chain.version.circuit)), all_logs(world)

    def reply():
        return requests.post(f"{url}/wallet/rpc", json=asked, timeout=120).json()

    block = reply()["result"][0]["blockNumber"]
    monkeypatch.setattr(rpc_proxy, "_MOST_REPLY_BYTES", 1000)
    assert (reply()["id"], reply()["error"]["message"]) == (7, "The reply is too large.")
    asked["params"][0] |= {"fromBlock": block, "toBlock": block}
    assert {each["blockNumber"] for each in reply()["result"]} == {block}
    monkeypatch.setattr(rpc_proxy, "_MOST_BYTES_OF_ONE_BLOCK", 1000)
    assert reply()["error"]["message"] == "The reply is too large."
