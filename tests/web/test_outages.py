"""What the server says and serves while its node or its index isn't keeping up."""

import contextlib
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

import vdp_chain as vdp
from tests.support.checks import eventually
from tests.support.log_faults import on_logs
from tests.support.proxy import HangUp
from vdp_chain.indexer import freshness
from vdp_chain.indexer.freshness import Freshness
from vdp_chain.proving.keys import development_key
from vdp_chain.text import moment
from vdp_chain.web import health
from vdp_chain.web.limits import limiter
from vdp_chain.web.openapi import documents

pytestmark = pytest.mark.slow

BROWSING = {"Accept": "text/html"}
INDEXED = ("surveys", "surveys/1", "surveys/1/results", "surveys/1/responses")


@pytest.fixture(scope="module", autouse=True)
def survey(module_world):
    module_world.flood(module_world.open_survey(), 25)


def get(url, headers=None):
    return requests.get(url, headers=headers, timeout=120)


def ask_the_node(url):
    body = {"id": 1, "method": "eth_gasPrice"}
    return requests.post(f"{url}/wallet/rpc", json=body, timeout=120)


def hang_up(*_):
    raise HangUp


def test_pages_and_health_answer_while_wallets_wait_for_a_node_that_hangs(
    world, proxy, serve, monkeypatch
):
    url, is_free = serve(key=development_key(world.chain.version.circuit)), threading.Event()
    monkeypatch.setattr(health, "_PATIENCE_SECONDS", 0.1)
    monkeypatch.setattr(limiter, "_PATIENCE_SECONDS", 1)
    proxy.fault = lambda _, __, forward: is_free.wait() and forward()
    with ThreadPoolExecutor(45) as wallets:
        try:
            asked = [wallets.submit(ask_the_node, url) for _ in range(45)]
            eventually(lambda: sum(each.done() for each in asked) == 45 - 16)
            assert [get(url + path).status_code for path in ("/", "/surveys/1")] == [200, 200]
            assert "slow" in get(f"{url}/healthz").json()["checks"]["node"]["detail"]
            turned_away = [each.result() for each in asked if each.done()]
        finally:
            is_free.set()
    assert [reply.json()["error"]["code"] for reply in turned_away] == ["busy"] * 29
    assert sum(each.result().ok for each in asked) == 16


def test_figures_say_how_old_they_are_while_the_node_fails(world, proxy, serve):
    started, url = int(time.time()), serve()
    assert "notice" not in get(f"{url}/api/v1/surveys/1").json()
    proxy.fault = hang_up
    notice = eventually(lambda: get(f"{url}/api/v1/surveys/1").json().get("notice"))
    assert documents.Notice.model_validate(notice).code == "stale"
    assert started <= notice["updated_at"] <= time.time()
    for path in INDEXED:
        assert get(f"{url}/api/v1/{path}").json()["notice"] == notice
    for path in ("/", "/surveys/1"):
        assert f"last updated {moment(notice['updated_at'])}" in get(url + path).text
    # It may have been opened since.
    assert get(f"{url}/api/v1/surveys/2").status_code == 503

    proxy.fault = None
    eventually(lambda: "notice" not in get(f"{url}/api/v1/surveys/1").json())
    assert get(f"{url}/api/v1/surveys/2").status_code == 404


def test_silence_or_a_public_chain_that_stands_still_is_stale_too(monkeypatch):
    public, local, long_ago = Freshness(is_local=False), Freshness(is_local=True), 4096
    for each in (public, local):
        each.note_caught_up(long_ago)
    assert public.notice(is_failing=False) == ("stale", long_ago)
    assert local.notice(is_failing=False) is None
    monkeypatch.setattr(freshness, "_LONGEST_SILENCE_SECONDS", -1)
    assert local.notice(is_failing=False).code == "stale"


def test_a_new_index_says_that_it_is_catching_up(world, proxy, open_index, database_url):
    services, is_free = vdp.Services(world.chain, open_index(database_url)), threading.Event()
    proxy.fault = on_logs(lambda logs: is_free.wait() and logs)
    with vdp.serving(services) as server, contextlib.ExitStack() as cleanup:
        cleanup.callback(is_free.set)
        for path in ("/", "/surveys/1", "/surveys/1/results.csv"):
            page = get(server.url + path, BROWSING)
            assert (page.status_code, "<h1>Catching up</h1>" in page.text) == (503, True)
        for path in INDEXED:
            reply = get(f"{server.url}/api/v1/{path}")
            assert (reply.status_code, reply.json()["error"]["code"]) == (503, "catching-up")
            assert reply.headers["Retry-After"]
        is_free.set()
        eventually(lambda: get(f"{server.url}/api/v1/surveys/1").json().get("responses") == 25)


def test_the_command_starts_without_its_node_if_it_has_an_index(world, proxy, command):
    arguments = ("serve", "--port", 0, "--rpc", proxy.url)
    proxy.fault = hang_up
    assert command.refused(*arguments)["code"] == "node-unreachable"
    results = command.ok("results", 1)
    world.flood(1, 5)

    with command.spawn(*arguments, "--json", "--log-level", "debug") as process:
        try:
            url = json.loads(process.stdout.readline())["url"]
            served = get(f"{url}/api/v1/surveys/1/results").json()
            assert (served.pop("notice")["code"], served) == ("stale", results)
            page = get(f"{url}/surveys/1").text
            assert "last updated" in page and "development key" in page
            for path in ("/healthz", "/wallet", "/api/v1/relayer"):
                assert get(url + path).status_code == 503
            # A wallet would take a 404 for a refusal, or for an issuer with no successions.
            for path in ("successions", "refresh", "tickets"):
                assert get(f"{url}/api/v1/{path}").status_code == 503
            assert "vdp_responses 25" in get(f"{url}/metrics").text
            assert {ask_the_node(url).status_code for _ in range(20)} == {503}

            proxy.fault = None
            eventually(lambda: get(f"{url}/healthz").ok and ask_the_node(url).ok)
            eventually(lambda: get(f"{url}/api/v1/surveys/1").json()["responses"] == 30)
        finally:
            process.terminate()
        log = process.stderr.read()
        assert process.wait() == 0
    assert log.count("WARNING") <= 2 and "WARNING Serving only what is indexed" in log
    assert "INFO The node answers" in log and "DEBUG Indexed 5 events" in log
    # The libraries' own debugging would name the node's whole URL.
    assert "POST" not in log
