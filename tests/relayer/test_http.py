"""The relayer's routes, and the wallet's commands that use them."""

import contextlib
import json
import logging
from unittest import mock

import pytest
import requests

import vdp_chain as vdp
from tests.support.checks import eventually, refused
from tests.support.proxy import HangUp
from tests.support.world import FEE, PASSPHRASE, REWARD, new_address
from vdp_chain.chain.contracts.contract import Call
from vdp_chain.chain.devnet import free_port
from vdp_chain.chain.sending.payer import send
from vdp_chain.protocol.values import ZERO_ADDRESS
from vdp_chain.wallet.relay import RelayerClient
from vdp_chain.web.limits.limiter import Limiter

pytestmark = pytest.mark.slow

ANSWER = ("--accept", "eligibility", "--min-crowd", 1, "--yes")


@pytest.fixture(scope="module")
def crowd(gather):
    return gather(3)


@pytest.fixture
def serve(start, rewound, tmp_path):
    with contextlib.ExitStack() as running:

        def make(rate_limit=1000, **policy):
            index = running.enter_context(
                contextlib.closing(vdp.Index.in_home(tmp_path, rewound.chain))
            )
            services = vdp.Services(
                rewound.chain, index, relayer=start(**policy), rate_limit=rate_limit
            )
            return running.enter_context(vdp.serving(services)).url

        yield make


def post(url, body, **options):
    return requests.post(f"{url}/api/v1/responses", data=body, timeout=60, **options)


def get(url, route):
    return requests.get(f"{url}/api/v1/{route}", timeout=60)


def error_of(reply):
    return reply.status_code, reply.json()["error"]["code"]


def test_a_response_from_post_to_payment(serve, crowd):
    url, response = serve(), crowd.responses[0]
    offer = get(url, "relayer").json()
    assert (offer["address"], offer["least_fee"], offer["tokens"]) == (
        crowd.account.address,
        "0",
        [],
    )
    route = f"responses/{response.nullifier}"
    assert error_of(get(url, route)) == (404, "unknown-response")

    for _ in range(2):
        reply = post(url, response.to_bytes())
        assert (reply.status_code, reply.json()["nullifier"]) == (202, str(response.nullifier))
    eventually(lambda: get(url, route).json()["status"] == "confirmed")
    assert set(get(url, route).json()) == {"nullifier", "status", "tx"}
    crowd.check_paid_once([response])


def test_a_wallet_puts_no_nullifier_in_a_url_which_a_proxy_would_log(serve, crowd, rewound):
    url, response = serve(wait=3600), crowd.responses[0]
    client, read = RelayerClient(url, rewound.chain), rewound.chain.survey(response.survey).survey
    send = requests.Session.send
    with mock.patch.object(requests.Session, "send", autospec=True, side_effect=send) as sent:
        client.check_holds_none(read, response.nullifier)
        client.send(response)
        with refused("answered-elsewhere"):
            client.check_holds_none(read, response.nullifier)
    urls = [call.args[1].url for call in sent.call_args_list]
    assert sum(each.startswith(url) for each in urls) == 3
    assert str(response.nullifier) not in " ".join(urls)
    for body in ({}, {"nullifier": "-1"}, {"nullifier": "1" * 5000}):
        reply = requests.post(f"{url}/api/v1/tickets", json=body, timeout=60)
        assert error_of(reply) == (400, "invalid-request")


def test_bad_requests_get_the_error_document(serve, crowd):
    url, fields = serve(), crowd.responses[0].to_json()
    changes = [
        {"survey": 2**70},
        {"survey": "1"},
        {"proof": None},
        {"publicSignals": ["-1"] * 9},
        {"extra": 1},
    ]
    for body in (
        b"",
        b"[" * 9000,
        b"\xff\xfe",
        b"null",
        *(json.dumps(fields | change) for change in changes),
    ):
        assert error_of(post(url, body)) == (400, "damaged-file")
    assert error_of(post(url, json.dumps(fields | {"recipient": new_address()}))) == (
        400,
        "invalid-proof",
    )
    assert error_of(post(url, json.dumps(fields | {"version": 99}))) == (400, "newer-format")
    assert error_of(post(url, b" " * 33_000)) == (413, "body-too-large")
    assert error_of(post(url, iter([b" " * 17_000] * 2))) == (413, "body-too-large")
    assert error_of(get(url, "responses/0x12")) == (400, "invalid-request")


def test_without_its_node_it_acknowledges_only_what_it_has(serve, crowd, proxy):
    def away(*_):
        raise HangUp

    url = serve(wait=3600)
    assert post(url, crowd.responses[0].to_bytes()).status_code == 202
    proxy.fault = away
    assert post(url, crowd.responses[0].to_bytes()).status_code == 202
    reply = post(url, crowd.responses[1].to_bytes())
    assert error_of(reply) == (503, "unavailable")
    assert "127.0.0.1" not in reply.text


def test_each_client_has_a_rate_of_its_own(serve):
    url = serve(rate_limit=0.01)
    assert get(url, "relayer").status_code == 200
    assert error_of(post(url, b"{}")) == (429, "rate-limited")
    # As a proxy on the same machine would name another client.
    others = [
        post(url, b"{}", headers={"X-Forwarded-For": f"192.0.2.{n}"}).status_code for n in (1, 2)
    ]
    assert 400 in others


def test_the_rate_recovers_and_one_ipv6_subscriber_is_one_client(monkeypatch):
    limiter, clock = Limiter(per_second=1, burst=2), [0.0]
    monkeypatch.setattr(
        "vdp_chain.web.limits.limiter.time", type("Clock", (), {"monotonic": lambda: clock[0]})
    )
    limiter.spend("2001:db8::1")
    limiter.spend("2001:db8::2")
    with refused("rate-limited"):
        limiter.spend("2001:db8::3")
    clock[0] += 1
    limiter.spend("2001:db8::3")


def test_no_client_address_is_stored_or_logged(serve, crowd, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    url, client = serve(), "198.51.100.77"
    for body in (crowd.responses[0].to_bytes(), b"junk"):
        post(url, body, headers={"X-Forwarded-For": client})
    eventually(lambda: "was mined" in caplog.text)
    stored = b"".join(path.read_bytes() for path in tmp_path.glob("queue.db*"))
    assert str(crowd.responses[0].nullifier).encode() in stored
    assert client.encode() not in stored + caplog.text.encode()


def test_a_holder_with_no_ether_answers_and_spends_the_reward(
    serve, crowd, command, rewound, tmp_path
):
    holder = {"VDP_HOME": crowd.wallets[0].home, "VDP_PRIVATE_KEY": None}
    survey = rewound.open_survey()
    answered = command.ok("wallet", "answer", survey, "--relayer", serve(), *ANSWER, **holder)
    assert answered["status"] == "counted"
    (reward,) = command.ok("wallet", "rewards", "--balances", **holder)["rewards"]
    assert (reward["address"], reward["balance"]) == (answered["recipient"], str(REWARD))

    keystore = tmp_path / "reward.json"
    export = ("wallet", "export-key", survey, "--out", keystore)
    command.ok(*export, **holder)
    assert command.refused(*export, **holder)["code"] == "file-exists"
    account, friend = vdp.account_from_keystore(keystore, PASSPHRASE), new_address()
    assert account.key.hex() not in keystore.read_text()
    send(rewound.node, account, Call(friend, b"", REWARD // 2))
    assert rewound.node.balance(friend) == REWARD // 2


def test_a_response_that_a_relayer_sits_on_goes_by_another_route_for_free(
    serve, crowd, command, rewound
):
    holder, answer = (
        {"VDP_HOME": crowd.wallets[1].home},
        ("wallet", "answer", crowd.survey, *ANSWER),
    )
    spent = command.ok("wallet", "budget", **holder)
    assert (
        command.ok(*answer, "--relayer", serve(wait=3600), "--wait", 0, **holder)["status"]
        == "waiting"
    )
    assert command.ok("wallet", "rewards", **holder) == {"rewards": []}

    own = crowd.responses[1].recipient
    again = command.ok(*answer, "--direct", **holder)
    assert (again["status"], again["epsilon"], again["recipient"]) == ("counted", 0, own)
    assert command.ok("wallet", "budget", **holder) == spent
    ((event, _),) = rewound.chain.surveys.accepted(crowd.survey)
    assert int.from_bytes(event.answers, "little") == crowd.responses[1].answer_words[0]


def test_a_relayer_that_would_refuse_costs_no_privacy(serve, crowd, command, rewound):
    holder, survey = {"VDP_HOME": crowd.wallets[2].home}, rewound.open_survey()
    spent = command.ok("wallet", "budget", **holder)
    dear = serve(least_fees={ZERO_ADDRESS: FEE + 1})
    routes = {
        dear: "relayer-refused",
        f"{dear}/elsewhere": "relayer-refused",
        f"http://127.0.0.1:{free_port()}": "relayer-unreachable",
        "no-scheme": "invalid-url",
    }
    for url, code in routes.items():
        assert (
            command.refused("wallet", "answer", survey, "--relayer", url, *ANSWER, **holder)["code"]
            == code
        )
    assert command.ok("wallet", "budget", **holder) == spent
