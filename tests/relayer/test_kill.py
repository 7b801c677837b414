"""A real `vdp serve --relay`, killed again and again while it works.

Only the checking of proofs is stubbed, since it has no part in what a kill could lose.
"""

import contextlib
import json
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from tests.relayer.conftest import Crowd
from tests.support.checks import eventually
from tests.support.forked import VDP, Forked
from tests.support.proxy import HangUp
from tools.bulk_responses import stub_the_verifier, unproved_response

pytestmark = pytest.mark.slow

# Each is a request just before or just after something that the relayer writes down.
KILL_POINTS = (
    "eth_sendRawTransaction",
    "eth_call",
    "eth_getTransactionReceipt",
    "eth_estimateGas",
    "eth_sendRawTransaction",
)
LOAD = 4
VDP_WITHOUT_PROOFS = f"""
from vdp_chain import Chain
from vdp_chain.proving.groth16 import VerifyingKey
Chain.check_code = lambda _: None
VerifyingKey.accepts = lambda *_: True
{VDP}
"""


@pytest.fixture(scope="module")
def crowd(shared_world):
    chain, account = shared_world.chain, shared_world.funded_account()
    wallets, survey = shared_world.enrol(), shared_world.open_survey()
    stub_the_verifier(chain)
    state, numbers = chain.surveys.state(survey), range(LOAD * len(KILL_POINTS))
    responses = [unproved_response(chain, state, each, account.address) for each in numbers]
    return Crowd(shared_world, account, wallets, survey, responses)


class Saboteur:
    """Kills the process at its nth request of one kind, before or after the node has had it.
    For a stretch of its early requests, the node is away."""

    def __init__(self, source, method, process):
        self._process = process
        self._method = method
        self._countdown = source.randint(1, 4 if method == "eth_call" else 2)
        self._after_the_node = source.random() < 0.5
        self._away = range(start := source.randint(1, 12), start + source.randint(1, 3))
        self._seen = 0
        self._lock = threading.Lock()

    def __call__(self, method, _, forward):
        with self._lock:
            self._seen += 1
            if self._seen in self._away:
                raise HangUp
            self._countdown -= method == self._method
            is_fatal = self._countdown == 0
        if not is_fatal:
            return forward()
        if self._after_the_node:
            forward()
        self._process.kill()
        raise HangUp


def test_every_acknowledged_response_is_counted_and_paid_once(
    crowd, rewound, proxy, command, database_url
):
    source = random.Random(database_url.partition(":")[0])
    variables = {
        "VDP_RPC_URL": proxy.url,
        "VDP_DATABASE_URL": database_url,
        "VDP_PRIVATE_KEY": crowd.account.key.hex(),
    }
    acknowledged = []

    @contextlib.contextmanager
    def relayer():
        proxy.fault = None
        flags = ("--relay", "--port", 0, "--batch-size", 2, "--batch-wait", 0, "--json")
        environment = command.environment(**variables)
        with Forked(VDP_WITHOUT_PROOFS, "serve", *flags, environment=environment) as process:
            yield process, json.loads(process.stdout.readline())["url"] + "/api/v1/responses"

    def offer(process, url, response):
        """Once acknowledged it is never offered again: only the relayer's record can save it."""
        while process.poll() is None:
            with contextlib.suppress(requests.RequestException):
                if requests.post(url, data=response.to_bytes(), timeout=60).status_code == 202:
                    acknowledged.append(response)
                    return

    def offer_all(process, url, responses):
        with ThreadPoolExecutor(LOAD) as pool:
            list(pool.map(lambda response: offer(process, url, response), responses))

    for life, method in enumerate(KILL_POINTS):
        with relayer() as (process, url):
            proxy.fault = Saboteur(source, method, process)
            offer_all(process, url, crowd.responses[life * LOAD : (life + 1) * LOAD])
            assert process.wait() == -9

    assert len(acknowledged) >= LOAD
    with relayer() as (process, url):

        def all_confirmed():
            tickets = (
                requests.get(f"{url}/{each.nullifier}", timeout=60).json() for each in acknowledged
            )
            return all(ticket.get("status") == "confirmed" for ticket in tickets)

        eventually(all_confirmed)
        # Some of these were stored, though the kill came before the reply.
        offer_all(process, url, [each for each in crowd.responses if each not in acknowledged])
        eventually(all_confirmed)
        process.terminate()
        assert process.wait() == 0
    crowd.check_paid_once(crowd.responses)
