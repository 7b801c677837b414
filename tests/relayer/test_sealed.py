"""Sealed responses of several parts, through the relayer, `vdp submit` and `vdp verify`."""

import contextlib
import json

import pytest
import requests

import vdp_chain as vdp
from tests.relayer.test_kill import VDP_WITHOUT_PROOFS
from tests.support.checks import eventually, refused
from tests.support.forked import Forked
from tests.support.health import own
from tests.support.proxy import HangUp
from tests.support.sealed import SealedWorld
from tests.support.world import ROSTER, new_address
from tools.bulk_responses import proofs_unchecked
from tools.sealed_bulk import unproved_response
from vdp_chain.chain.versions import SEALED
from vdp_chain.crypto.field import random_element
from vdp_chain.protocol.encoding.codec import Payees
from vdp_chain.protocol.encoding.response import Proof, ProvedPart
from vdp_chain.protocol.encoding.sealed_codec import CODEC_3
from vdp_chain.protocol.relaying.batch_gas import BatchGas, largest_batch
from vdp_chain.protocol.relaying.prices import Prices
from vdp_chain.relayer.holding import HoldRequests

pytestmark = pytest.mark.slow

#: Four parts, each with all its 252 counters, which makes the largest response that there is.
FULLEST = [own(f"q{n}", "choice", options=[f"o{k}" for k in range(64)]) for n in range(16)]
ANSWERS = {each["id"]: "o1" for each in FULLEST}
NODES_LIMIT = 128 * 1024


@pytest.fixture(scope="module")
def shared_world(tmp_path_factory, prover):
    with vdp.devnet() as devnet:
        world = SealedWorld(devnet.url, tmp_path_factory.mktemp("world"), prover)
        with contextlib.closing(world.issuer):
            yield world


@pytest.fixture(scope="module")
def crowd(gather):
    return gather(1, ANSWERS, questions=FULLEST, eligibility=None)


@pytest.fixture(scope="module")
def many(crowd):
    """More responses than one transaction holds. They are of full size, and have no proofs."""
    survey = crowd.world.chain.survey(crowd.survey).survey
    _, parts = unproved_response(survey, ROSTER[0].codes, dict.fromkeys(survey.slots, 1))
    shared, proof = CODEC_3.shared_signals(survey.opening.inputs), Proof.from_words([1] * 8)

    def another():
        payees, nullifier = Payees(new_address(), crowd.account.address), random_element()
        signals = [
            (*x.own_signals(nullifier, payees.hash), *y) for x, y in zip(parts, shared, strict=True)
        ]
        further = (ProvedPart(proof=proof, publicSignals=each) for each in signals[1:])
        return SEALED.encoding.response(survey.id, payees, proof, signals[0], *further)

    return [another() for _ in range(30)]


def with_parts(response, *parts):
    first, *further = (each.model_dump(mode="json", by_alias=True) for each in parts)
    return json.dumps(response.to_json() | first | {"furtherParts": further or None}).encode()


def sizes_sent(proxy):
    """Give a list that gets each transaction's size in bytes. Anvil itself takes any size."""
    sizes = []

    def fault(method, params, forward):
        if method == "eth_sendRawTransaction":
            sizes.append(len(params[0]) // 2 - 1)
        return forward()

    proxy.fault = fault
    return sizes


def test_an_issuers_server_relays_four_parts_at_once_and_after_a_restart(
    crowd, start, rewound, database_url, tmp_path, monkeypatch
):
    chain, (response,) = rewound.chain, crowd.responses
    assert len(response.parts) == 4
    monkeypatch.setattr(vdp.Node, "is_local", False)
    monkeypatch.setattr(vdp.Relayer, "run", lambda *_: None)
    policy = {"issuers": [rewound.issuer.id], "sponsors_gas": True}
    with contextlib.closing(vdp.Index.in_home(tmp_path, chain)) as index:
        relayer = start(database_url, **policy)
        with vdp.serving(vdp.Services(chain, index, relayer, rewound.issuer)) as server:
            client = vdp.RelayerClient(server.url, chain)
            client.check_takes(chain.survey(crowd.survey))
            client.send(response)
            body, url = response.to_bytes(), f"{server.url}/api/v1/responses"
            assert requests.post(url, data=body, timeout=60).json()["status"] == "queued"
    relayer.close()

    assert start(database_url, **policy).step()
    crowd.check_paid_once([response])


def test_every_part_must_be_there_in_order_and_proved(crowd, many, start, rewound):
    (response,), relayer = crowd.responses, start()
    one, two, three, four = response.parts
    misproved = four.model_copy(update={"proof": three.proof})
    for parts, code, cause in [
        ((one, two, three), "wrong-survey", "has 3 parts, and survey . takes 4"),
        ((one,), "wrong-survey", "has 1 part"),
        ((one, three, two, four), "wrong-survey", "wasn't made for"),
        ((one, two, two, four), "wrong-survey", "wasn't made for"),
        ((one, two, three, misproved), "invalid-proof", None),
        ((one, two, three, many[0].parts[3]), "damaged-file", "the same nullifier"),
        ((one, two, three, four, four), "damaged-file", "too many"),
    ]:
        for check in (relayer.accept, lambda each: vdp.verify(rewound.chain, each)):
            with refused(code, cause):
                check(vdp.Response.from_bytes(with_parts(response, *parts)))
    assert sum(relayer.totals().values()) == 0


def test_the_commands_verify_and_submit_it_for_the_gas_that_was_planned(
    crowd, rewound, command, tmp_path
):
    crowd.responses[0].save(path := tmp_path / "response.json")
    assert command.ok("verify", path)["counted"] is False
    sent = command("submit", path, "--yes", "--json")
    assert (sent.json["accepted"], "mix" in sent.err) == (1, False)
    assert command.ok("verify", path)["counted"] is True
    gas = BatchGas(rewound.chain.survey(crowd.survey).survey.asked, Prices(), is_token=False)
    assert sent.json["gas_used"] == pytest.approx(gas.of_batch(1) + gas.to_start_words(1), rel=0.05)


def test_a_batch_is_full_when_it_has_the_bytes_that_nodes_allow(crowd, many, start, rewound, proxy):
    relayer, sizes = start(wait=3600), sizes_sent(proxy)
    with proofs_unchecked(rewound.chain):
        for response in many:
            relayer.accept(response)
        assert relayer.step()
        assert not relayer.step()
    most = largest_batch(rewound.chain.survey(crowd.survey).survey.asked)
    assert (relayer.totals()["confirmed"], relayer.totals()["queued"]) == (most, len(many) - most)
    (size,) = sizes
    assert size <= NODES_LIMIT < size * (most + 1) / most


def test_submit_splits_what_a_node_would_refuse(crowd, many, rewound, proxy):
    chain, sizes = vdp.Chain(vdp.Node(proxy.url), rewound.deployment), sizes_sent(proxy)
    with proofs_unchecked(rewound.chain):
        with refused("batch-too-large", "at most 28"):
            vdp.submission_call(chain, many)
        assert vdp.submit(chain, rewound.account, many).accepted == len(many)
    assert (len(sizes), max(sizes) <= NODES_LIMIT) == (2, True)


def test_with_no_opening_a_sealed_response_still_waits_for_no_mix(crowd, rewound, monkeypatch):
    def missing(_):
        raise vdp.VdpError("missing-logs", "The node has pruned it.")

    monkeypatch.setattr(rewound.chain.surveys, "opening", missing)
    assert not HoldRequests(rewound.chain).of(rewound.chain.surveys.state(crowd.survey)).is_mixed


def test_a_kill_at_the_broadcast_loses_no_response(
    crowd, many, rewound, proxy, command, database_url
):
    environment = command.environment(
        VDP_RPC_URL=proxy.url,
        VDP_DATABASE_URL=database_url,
        VDP_PRIVATE_KEY=crowd.account.key.hex(),
    )
    flags = ("serve", "--relay", "--port", 0, "--batch-size", 3, "--batch-wait", 3600, "--json")

    def kill_at_the_broadcast(method, _, forward):
        if method != "eth_sendRawTransaction":
            return forward()
        process.kill()
        raise HangUp

    proxy.fault = kill_at_the_broadcast
    with proofs_unchecked(rewound.chain):
        with Forked(VDP_WITHOUT_PROOFS, *flags, environment=environment) as process:
            url = json.loads(process.stdout.readline())["url"] + "/api/v1/responses"
            for response in many[:3]:
                # The last one fills the batch, so the kill may come before its reply.
                with contextlib.suppress(requests.ConnectionError):
                    requests.post(url, data=response.to_bytes(), timeout=60)
            assert process.wait() == -9
        proxy.fault = None
        with Forked(VDP_WITHOUT_PROOFS, *flags, environment=environment):
            eventually(lambda: rewound.chain.surveys.response_count(crowd.survey) == 3)
    crowd.check_paid_once(many[:3])
