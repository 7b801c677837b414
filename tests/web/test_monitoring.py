"""What monitoring shows, and to whom: nobody elsewhere may watch responses arrive."""

import contextlib
import socket
from urllib.parse import urlsplit

import pytest
import requests
from fastapi import Request

import vdp_chain as vdp
from tests.support.checks import eventually
from vdp_chain.web import health
from vdp_chain.web.limits.loopback import is_from_this_machine

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def relayer(shared_world, tmp_path_factory):
    """It isn't running, so it holds whatever it takes."""
    home, account = tmp_path_factory.mktemp("relayer"), shared_world.funded_account()
    with contextlib.closing(vdp.Relayer.in_home(home, shared_world.chain, account)) as made:
        made.run = lambda stop: stop.wait()
        yield made


@pytest.fixture(scope="module")
def url(shared_world, relayer, tmp_path_factory):
    chain = shared_world.chain
    with (
        pytest.MonkeyPatch.context() as patch,
        contextlib.closing(vdp.Index.in_home(tmp_path_factory.mktemp("index"), chain)) as index,
        vdp.serving(vdp.Services(chain, index, relayer)) as server,
    ):
        # Otherwise a test could be shown the reading that the test before it took.
        patch.setattr(health, "_FRESH_SECONDS", 0)
        patch.setattr(health, "_PATIENCE_SECONDS", 120)
        yield server.url


@pytest.mark.parametrize(
    "headers",
    [
        {"X-Forwarded-For": "203.0.113.7"},
        {"X-Forwarded-For": "127.0.0.1"},
        {"X-Forwarded-Proto": "https"},
        {"Forwarded": "for=203.0.113.7"},
        {"X-Real-IP": "203.0.113.7"},
        {"Via": "1.1 Caddy"},
        {"Host": "vdp.example.org"},
        {"Origin": "https://elsewhere.example.org"},
    ],
    ids=str,
)
def test_metrics_arent_served_through_a_proxy_on_this_machine(shared_world, url, headers):
    own_path = vdp.Served(shared_world.chain, None).path
    for address in (f"{url}/metrics", f"{url}{own_path}/metrics"):
        assert "vdp_relayer_responses" in requests.get(address, timeout=120).text
        reply = requests.get(address, headers=headers, timeout=120)
        assert (reply.status_code, reply.json()["error"]["code"]) == (403, "loopback-only")


def test_nor_through_one_that_adds_no_header(url):
    server = urlsplit(url)
    with socket.create_connection((server.hostname, server.port), timeout=120) as connection:
        connection.sendall(f"GET /metrics HTTP/1.0\r\nHost: {server.netloc}\r\n\r\n".encode())
        assert connection.recv(12) == b"HTTP/1.1 403"


@pytest.mark.parametrize(
    ("client", "host", "is_local"),
    [
        ("127.0.0.1", "localhost:8000", True),
        ("::1", "[::1]:8000", True),
        ("::1", "[::1]", True),
        ("203.0.113.7", "127.0.0.1:8000", False),
        ("127.0.0.1", "localhost.example.org", False),
        ("127.0.0.1", "", False),
    ],
)
def test_both_the_client_and_the_name_must_be_loopback(client, host, is_local):
    scope = {"type": "http", "http_version": "1.1", "client": (client, 1)}
    request = Request(scope | {"headers": [(b"host", host.encode())]})
    assert is_from_this_machine(request) == is_local


def test_no_public_route_shows_that_a_response_has_arrived(shared_world, relayer, url):
    (wallet,) = shared_world.enrol(1)
    survey = shared_world.open_survey()
    response = shared_world.answer(wallet, survey, relayer=relayer.address)

    def shown(*routes):
        return [requests.get(f"{url}/{route}", timeout=120).text for route in routes]

    eventually(lambda: '"0 blocks behind."' in shown("healthz")[0])
    public = ("healthz", "api/v1/relayer", f"api/v1/surveys/{survey}")
    before = shown(*public)
    relayer.accept(response)
    assert 'vdp_relayer_responses{status="queued"} 1.0' in shown("metrics")[0]
    assert shown(*public) == before
