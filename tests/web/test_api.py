"""The results API, health and metrics, over real HTTP."""

import contextlib
import json
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from urllib.parse import urlencode

import pytest
import requests
from prometheus_client.parser import text_string_to_metric_families

import vdp_chain as vdp
from tests.support import hostile
from tests.support.checks import eventually
from tests.support.health import FORTY_EIGHT
from tests.support.log_faults import on_logs
from tests.support.proxy import Failure, HangUp
from tests.support.world import SCHEMA, survey_file
from vdp_chain.crypto.status_list import StatusList
from vdp_chain.web import health
from vdp_chain.web.health import HealthLimits

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", autouse=True)
def surveys(module_world):
    for _ in range(3):
        module_world.open_survey()
    module_world.flood(1, 25)


def get(url, status=200, **params):
    reply = requests.get(url, params, timeout=120)
    assert reply.status_code == status, reply.text
    return reply.json()


def metrics_of(url):
    text = requests.get(f"{url}/metrics", timeout=120).text
    return {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }


def test_it_gives_what_the_commands_give(serve, command, open_index, database_url):
    api = serve(open_index(database_url)) + "/api/v1"
    assert get(f"{api}/surveys")["surveys"] == command.ok("survey", "list")["surveys"]
    assert get(f"{api}/surveys/1") == command.ok("survey", "show", 1)
    assert get(f"{api}/surveys/1/results") == command.ok("results", 1)
    assert get(f"{api}/surveys/1/results", by="party") == command.ok("results", 1, "--by", "party")


def test_it_gives_the_issuers_that_the_commands_give(world, proxy, serve, command):
    hostile.register(world, b"junk")
    api = serve() + "/api/v1"
    for _ in range(2):
        listed = command.ok("issuer", "list")["issuers"]
        assert get(f"{api}/issuers") == {"issuers": listed, "total": 2, "next": None}
        assert get(f"{api}/issuers/1") == command.ok("issuer", "show", 1)
        before = world.chain.registry.state(1)
        world.send(world.chain.registry.publish(before, StatusList(before.issued + 30), ()))
    assert get(f"{api}/issuers/1")["crowd"] == 61
    assert get(f"{api}/issuers", limit=1)["next"] == 1
    assert get(f"{api}/issuers", offset=1)["issuers"] == listed[1:]
    assert get(f"{api}/issuers", offset=2**63 - 1)["issuers"] == []
    assert get(f"{api}/issuers/2", 400)["error"]["code"] == "invalid-issuer"

    proxy.fault = lambda *_: Failure("key abc is over its quota")
    for route in ("issuers", "issuers/1"):
        assert get(f"{api}/{route}", 503)["error"]["code"] == "unavailable"


def test_surveys_are_filtered_by_issuer_and_status(world, serve, open_index, database_url):
    other, junk = (hostile.register(world, each) for each in (SCHEMA.published(), b"junk"))
    full = world.open_survey(max_responses=3)
    closed, extended = (world.open_survey(closes="1h") for _ in range(2))
    for issuer in (other, junk):
        world.send(world.chain.surveys.open(replace(world.draft().terms, issuer=issuer), b""))
    others, unreadable = extended + 1, extended + 2
    # Finalized, so that what the filters keep of each is tested too.
    world.mine(70)
    index = open_index(database_url)
    url = serve(index) + "/api/v1/surveys"

    def listed(**query):
        return get(f"{url}?{urlencode(query)}")

    def ids(**filters):
        page = listed(**filters)
        assert page["total"] == len(page["surveys"])
        return [each["survey"] for each in page["surveys"]]

    assert ids(status="open", issuer=1) == [1, 2, 3, full, closed, extended]
    world.flood(full, 3)
    state = world.chain.surveys.state(extended)
    world.send(world.chain.surveys.extend(state, state.closes_at + 86_400, state.max_responses))
    world.pass_time(3600)
    index.catch_up()
    assert ids(status="open") == [1, 2, 3, extended, others]
    assert (ids(status="full"), ids(status="closed")) == ([full], [closed])
    assert ids(status="unreadable") == ids(issuer=junk) == [unreadable]
    assert ids(issuer=other) == [others]
    assert ids(issuer=other, status="full") == ids(issuer=99) == []
    page = listed(status="open", offset=3, limit=1)
    assert page == {"surveys": [get(f"{url}/{extended}")], "total": 5, "next": 4}


@pytest.mark.parametrize(
    ("path", "name", "key", "limit", "expected"),
    [
        ("surveys", "surveys", "survey", 2, [1, 2, 3]),
        ("surveys/1/responses", "responses", "position", 10, list(range(25))),
        ("surveys/2/responses", "responses", "position", 10, []),
    ],
)
def test_lists_are_paged(serve, path, name, key, limit, expected):
    url, offset, found = f"{serve()}/api/v1/{path}", 0, []
    while offset is not None:
        page = get(url, offset=offset, limit=limit)
        assert len(page[name]) <= limit
        assert page["total"] == len(expected)
        found += [item[key] for item in page[name]]
        offset = page["next"]
    assert found == expected


def test_bad_requests_get_the_error_document(serve, open_index, database_url):
    api = serve(open_index(database_url)) + "/api/v1"
    for path, status, code in (
        ("surveys/4", 404, "unknown-survey"),
        ("surveys/0/results", 404, "unknown-survey"),
        (f"surveys/{10**30}/responses", 404, "unknown-survey"),
        ("surveys/1%20OR%201=1", 400, "invalid-request"),
        ("surveys?limit=101", 400, "invalid-request"),
        ("surveys?offset=-1", 400, "invalid-request"),
        (f"surveys/1/responses?offset={2**63}", 400, "invalid-request"),
        ("surveys/1/results?by=height", 400, "unknown-question"),
        ("surveys?status=ended", 400, "invalid-request"),
        ("surveys?issuer=0", 400, "invalid-request"),
        ("issuers/0", 404, "unknown-issuer"),
        ("issuers/2", 404, "unknown-issuer"),
        (f"issuers/{2**256}", 400, "invalid-request"),
        ("nothing", 404, "not-found"),
    ):
        assert get(f"{api}/{path}", status)["error"]["code"] == code, path
    assert get(f"{api}/surveys/1/responses", offset=2**63 - 1)["responses"] == []
    assert get(f"{api}/surveys", offset=2**63 - 1)["surveys"] == []


def test_cross_tables_too_large_to_serve_are_refused(world, serve):
    wide = {"type": "choice", "options": [f"option {number}" for number in range(101)]}
    schema = {"version": 1, "name": "Wide", "attributes": {"a": wide, "b": wide}}
    questions = [{"text": "?", "attribute": name, "epsilon": 2} for name in "ab"]
    issuer = hostile.register(world, json.dumps(schema).encode())
    draft = world.surveyor.draft(survey_file(eligibility=None, questions=questions), issuer)
    path = f"surveys/{world.surveyor.open(draft).survey}"
    url = serve()
    for route in (f"api/v1/{path}/results", path, f"{path}/report.html", f"{path}/results.csv"):
        assert "too many to serve" in get(f"{url}/{route}", 400, by="A")["error"]["message"]


def test_the_longest_questionnaire_has_its_cross_tables_served(world, serve):
    survey = world.open_survey(questions=[*survey_file().questions, *FORTY_EIGHT])
    world.flood(survey, 50)
    found = get(f"{serve()}/api/v1/surveys/{survey}/results", by="q0")
    assert len(found["by"]["questions"]) == 51
    assert [each["source"] for each in found["questions"]] == ["signed"] * 4 + [
        "self-reported"
    ] * 48


def test_a_crash_says_nothing_of_its_cause(serve, monkeypatch):
    url = serve()
    monkeypatch.setattr(vdp.Index, "survey", lambda *_: {}["a secret"])
    assert get(f"{url}/api/v1/surveys/1", 500) == {
        "error": {"code": "internal-error", "message": "The server failed."}
    }


def test_servers_that_share_a_database_all_follow(world, serve, open_index, database_url):
    urls = [serve(open_index(database_url)) for _ in range(2)]
    world.flood(1, 5)
    for url in urls:
        eventually(lambda url=url: get(f"{url}/api/v1/surveys/1")["responses"] == 30)
        assert sum(get(f"{url}/api/v1/surveys/1/results")["questions"][0]["counts"]) == 30


def test_confirmations_arent_lag(world, serve):
    world.mine(3)
    world.flood(1, 5)
    url = serve(confirmations=2, health=HealthLimits(max_lag=0))
    assert get(f"{url}/api/v1/surveys/1")["responses"] == 25
    assert get(f"{url}/healthz")["checks"]["index"]["detail"] == "0 blocks behind."


def test_health_fails_while_the_index_lags(world, proxy, serve):
    url, is_free = serve(), threading.Event()
    assert get(f"{url}/healthz")["status"] == "ok"
    assert requests.head(f"{url}/healthz", timeout=120).status_code == 200
    proxy.fault = on_logs(lambda logs: is_free.wait() and logs)
    try:
        world.mine(10)
        assert get(f"{url}/healthz")["checks"]["index"]["detail"] == "10 blocks behind."
        world.mine()
        assert not get(f"{url}/healthz", 503)["checks"]["index"]["ok"]
        assert metrics_of(url)["vdp_index_lag_blocks",] == 11
    finally:
        is_free.set()
    eventually(lambda: requests.get(f"{url}/healthz", timeout=120).ok)


def test_health_fails_when_logs_are_missing_however_small_the_lag(world, proxy, serve):
    url = serve()
    proxy.fault = on_logs(lambda logs: [])
    world.flood(1, 1)
    eventually(lambda: not requests.get(f"{url}/healthz", timeout=120).ok)
    assert "incomplete-logs" in get(f"{url}/healthz", 503)["checks"]["index"]["detail"]


def test_with_no_node_results_are_served_and_health_names_no_host(proxy, serve):
    url = serve()

    def hang_up(*_):
        raise HangUp

    for proxy.fault in (hang_up, lambda *_: Failure("key abc is over its quota")):
        found = get(f"{url}/healthz", 503)
        assert not found["checks"]["node"]["ok"]
        assert not any(word in json.dumps(found) for word in ("127.0.0.1", "quota"))
    assert get(f"{url}/api/v1/surveys/1/results")["responses"] == 25
    assert metrics_of(url)["vdp_healthy",] == 0


def test_health_doesnt_wait_for_a_node_that_hangs(proxy, serve, monkeypatch):
    url, is_free = serve(), threading.Event()
    monkeypatch.setattr(health, "_PATIENCE_SECONDS", 0.1)
    proxy.fault = lambda _, __, forward: is_free.wait() and forward()
    try:
        assert "slow" in get(f"{url}/healthz", 503)["checks"]["node"]["detail"]
    finally:
        is_free.set()


def test_health_fails_on_a_public_node_that_has_stalled(world, proxy, open_index):
    index = open_index()
    index.catch_up()
    proxy.fault = lambda method, _, forward: (
        "0x1" if method == "eth_chainId" else forward() | {"timestamp": "0x1000"}
    )
    monitor = health.Monitor(vdp.Node(proxy.url), index, None, HealthLimits(), 0)
    eventually(lambda: "minutes old" in monitor.reading().checks["node"].detail)
    assert not monitor.reading().ok


@pytest.mark.parametrize(("least", "too_little"), [(None, 10**9), (10**18, 10**18 - 1)])
def test_health_fails_on_a_low_balance(world, serve, tmp_path, least, too_little):
    account = world.funded_account()
    with contextlib.closing(vdp.Relayer.in_home(tmp_path, world.chain, account)) as relayer:
        url = serve(relayer=relayer, health=HealthLimits(min_balance=least))
        assert get(f"{url}/healthz")["checks"]["relayer"]["ok"]
        world.node.request("anvil_setBalance", account.address, hex(too_little))
        assert "and needs" in get(f"{url}/healthz", 503)["checks"]["relayer"]["detail"]

        get(f"{url}/api/v1/responses/123456789", 404)
        found = metrics_of(url)
        assert found["vdp_relayer_balance_wei",] == pytest.approx(too_little)
        assert found["vdp_relayer_responses", "queued"] == 0
        assert "123456789" not in repr(list(found))


def test_metrics_follow_the_index_and_the_requests(world, serve):
    snapshot = world.snapshot()
    world.flood(1, 5)
    url = serve()
    assert metrics_of(url)["vdp_responses",] == 30
    world.revert(snapshot)
    eventually(lambda: metrics_of(url).get(("vdp_responses",)) == 25)
    for survey in (1, 2):
        get(f"{url}/api/v1/surveys/{survey}/results")
    get(f"{url}/made/up", 404)
    count = "vdp_http_request_seconds_count"
    eventually(lambda: metrics_of(url).get((count, "other", "404")) == 1)
    found = metrics_of(url)
    assert found[count, "/api/v1/surveys/{id}/results", "200"] == 2
    assert (found["vdp_surveys",], found["vdp_index_reorgs_total",]) == (3, 1)
    assert found["vdp_head_block",] == world.node.block().number


def test_an_interruption_lets_a_request_under_way_finish(world, open_index, monkeypatch, request):
    # A run in the background starts with the signal ignored.
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, usual))
    index, finished = open_index(), []
    index.catch_up()

    def interrupt_and_linger(**_):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        time.sleep(0.3)
        finished.append(True)
        return []

    monkeypatch.setattr(index, "surveys", interrupt_and_linger)
    with ThreadPoolExecutor() as client:
        with (
            pytest.raises(KeyboardInterrupt),
            vdp.serving(vdp.Services(world.chain, index)) as server,
        ):
            reply = client.submit(get, f"{server.url}/api/v1/surveys")
            server.wait()
        assert finished
        assert reply.result()["surveys"] == []


def test_the_command_serves_until_it_is_stopped(world, command):
    with command.spawn("serve", "--port", 0, "--json", "--max-lag", 0) as process:
        try:
            url = json.loads(process.stdout.readline())["url"]
            eventually(lambda: requests.get(f"{url}/healthz", timeout=120).ok)
            assert "The 1996 electorate" in requests.get(url, timeout=120).text
        finally:
            process.send_signal(signal.SIGTERM)
        assert (process.wait(), process.stderr.read()) == (0, "")
