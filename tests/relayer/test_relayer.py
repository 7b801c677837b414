"""The relayer, a step at a time, against anvil through a proxy that injects faults."""

import contextlib
import itertools
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from eth_account.typed_transactions import TypedTransaction
from hexbytes import HexBytes

import vdp_chain as vdp
from tests.support.checks import eventually, refused
from tests.support.proxy import Failure, HangUp
from tests.support.world import FEE, new_address
from vdp_chain.chain.contracts.contract import Call
from vdp_chain.chain.sending.payer import send
from vdp_chain.chain.sending.transactions import Fees, broadcast, sign
from vdp_chain.protocol.values import ZERO_ADDRESS
from vdp_chain.relayer.fees import replacement_fees

pytestmark = pytest.mark.slow

PLACES = 6


@pytest.fixture(scope="module")
def crowd(gather):
    return gather(PLACES + 1, max_responses=PLACES)


@pytest.fixture(scope="module")
def other(crowd, shared_world):
    """A response to a second survey."""
    return shared_world.answer(crowd.wallets[0], shared_world.open_survey())


def accept(relayer, responses):
    assert {relayer.accept(response).status for response in responses} == {"queued"}
    return responses


def statuses(relayer, responses):
    return [relayer.ticket(response.nullifier).status for response in responses]


def step(relayer):
    with contextlib.suppress(vdp.VdpError):
        relayer.step()


def settle(relayer, responses, status="confirmed"):
    eventually(lambda: step(relayer) or set(statuses(relayer, responses)) == {status})


def broadcasts(proxy):
    raws = (params[0] for method, params in proxy.requests if method == "eth_sendRawTransaction")
    return [TypedTransaction.from_bytes(HexBytes(raw)).as_dict() for raw in dict.fromkeys(raws)]


def on(wanted, fault):
    return lambda method, params, forward: fault(params, forward) if method == wanted else forward()


def set_mining(world, is_on):
    world.node.request("evm_setAutomine", is_on)


def test_it_batches_by_size_and_survives_a_restart(start, crowd, proxy, database_url):
    first = start(database_url, batch_size=3, wait=3600)
    responses = accept(first, crowd.responses[:2])
    assert not first.step()
    assert first.accept(responses[0]).status == "queued"
    first.close()

    second = start(database_url, batch_size=3, wait=3600)
    responses += accept(second, crowd.responses[2:4])
    settle(second, responses[:3])
    assert len(broadcasts(proxy)) == 1
    assert len({second.ticket(each.nullifier).transaction for each in responses[:3]}) == 1
    assert second.accept(responses[0]).status == "confirmed"
    assert second.totals() == {"queued": 1, "sent": 0, "confirmed": 3, "failed": 0}
    crowd.check_paid_once(responses[:3])


def test_it_sends_once_the_oldest_has_waited(start, crowd, monkeypatch):
    relayer = start(wait=3600)
    responses = accept(relayer, crowd.responses[:1])
    assert not relayer.step()
    monotonic = time.monotonic
    monkeypatch.setattr(time, "monotonic", lambda: monotonic() + 3600)
    assert relayer.step()
    settle(relayer, responses)


def test_it_sends_early_when_the_deadline_is_near(start, crowd, rewound):
    relayer = start(wait=10**6)
    responses = accept(relayer, crowd.responses[:1])
    rewound.pass_time(
        rewound.chain.surveys.state(crowd.survey).closes_at - rewound.node.now() - 600
    )
    assert not relayer.step()
    rewound.pass_time(400)
    settle(relayer, responses)


def test_what_it_refuses(start, crowd, rewound):
    relayer, response = start(), crowd.responses[0]
    signals = response.public_signals
    for code, change in [
        ("invalid-proof", {"public_signals": (signals[0], signals[1] ^ 1, *signals[2:])}),
        ("invalid-proof", {"recipient": new_address()}),
        ("unknown-survey", {"survey": 99}),
        ("wrong-survey", {"survey": rewound.open_survey()}),
    ]:
        with refused(code):
            relayer.accept(response.model_copy(update=change))
    refusers = {
        "wrong-relayer": start(account=rewound.account),
        "fee-too-low": start(least_fees={ZERO_ADDRESS: FEE + 1}),
        "token-refused": start(least_fees={new_address(): 0}),
        "issuer-refused": start(issuers=[]),
    }
    for code, refuser in refusers.items():
        with refused(code):
            refuser.accept(response)
    rewound.submit(response)
    with refused("already-answered"):
        relayer.accept(response)
    assert sum(relayer.totals().values()) == 0

    terms = {
        "least_fees": {ZERO_ADDRESS: FEE},
        "sponsors_gas": True,
        "issuers": [rewound.issuer.id],
    }
    accept(start(**terms), crowd.responses[1:2])
    # With no new block, so that only the clock shows it.
    rewound.node.request("evm_increaseTime", 8 * 86_400)
    with refused("survey-closed"):
        relayer.accept(crowd.responses[2])


def test_it_never_queues_more_than_the_survey_can_pay(start, crowd, database_url):
    instances = [start(database_url), start(database_url)]

    def offer(place):
        try:
            return instances[place % 2].accept(crowd.responses[place]).status
        except vdp.VdpError as error:
            return error.code

    with ThreadPoolExecutor(PLACES + 1) as pool:
        assert sorted(pool.map(offer, range(PLACES + 1))) == ["queued"] * PLACES + ["survey-full"]


def test_a_batch_just_mined_isnt_counted_against_the_room_twice(start, crowd, rewound):
    relayer = start()
    responses = accept(relayer, crowd.responses[:4])
    relayer.step()
    eventually(lambda: rewound.chain.surveys.state(crowd.survey).responses == 4)
    assert set(statuses(relayer, responses)) == {"sent"}
    responses += accept(relayer, crowd.responses[4:PLACES])
    with refused("survey-full"):
        relayer.accept(crowd.responses[PLACES])
    settle(relayer, responses)


def test_responses_that_someone_else_submitted_first(start, crowd, rewound, proxy):
    relayer = start()
    responses = accept(relayer, crowd.responses[:3])
    before_sending = rewound.submit(responses[0])

    def front_run(_, forward):
        proxy.fault = None
        rewound.submit(responses[1])
        return forward()

    proxy.fault = on("eth_sendRawTransaction", front_run)
    settle(relayer, responses)
    transactions = [relayer.ticket(each.nullifier).transaction for each in responses]
    assert transactions[0] == before_sending.transactions[0]
    assert len(set(transactions) - {None}) == 3
    assert len(broadcasts(proxy)) == 1
    crowd.check_paid_once(responses)


def test_a_survey_that_ends_first_fails_them_with_the_reason(start, crowd, rewound, proxy):
    relayer = start()
    (late,) = accept(relayer, crowd.responses[:1])
    before = rewound.snapshot()
    rewound.submit(*crowd.responses[1:])
    settle(relayer, [late], "failed")
    assert "is full" in relayer.ticket(late.nullifier).reason
    assert broadcasts(proxy) == []

    # Unless that is reorged away.
    rewound.revert(before)
    rewound.mine()
    settle(relayer, [late])


def test_one_bad_response_never_holds_up_the_rest(start, crowd, proxy):
    relayer = start()
    responses = accept(relayer, crowd.responses[:5])
    bad = responses.pop(1)

    def poisoned(params, forward):
        data = params[0]["data"].replace(bad.recipient[2:].lower(), "11" * 20)
        return forward([params[0] | {"data": data}])

    proxy.fault = on("eth_estimateGas", poisoned)
    settle(relayer, responses)
    assert "proof is invalid" in relayer.ticket(bad.nullifier).reason
    crowd.check_paid_once(responses)


def test_a_batch_that_reverts_when_mined_is_sent_again_in_halves(start, crowd, proxy, monkeypatch):
    monkeypatch.setattr("vdp_chain.relayer.dispatcher._SPARE_GAS_PER_RESPONSE", 0)
    relayer = start(batch_size=4)
    responses = accept(relayer, crowd.responses[:4])
    proxy.fault = on("eth_estimateGas", lambda *_: hex(300_000))
    relayer.step()
    proxy.fault = None
    settle(relayer, responses)
    assert [sent["nonce"] for sent in broadcasts(proxy)] == [0, 1, 2]
    crowd.check_paid_once(responses)


def test_a_batch_over_the_gas_cap_is_split(start, crowd, proxy):
    relayer = start()
    responses = accept(relayer, crowd.responses[:4])
    proxy.fault = on(
        "eth_estimateGas",
        lambda params, forward: hex(2**24 + 1) if len(params[0]["data"]) > 2000 else forward(),
    )
    settle(relayer, responses)
    assert len(broadcasts(proxy)) == 2


@pytest.mark.parametrize("refusals", [1, 5])
def test_a_rejected_send_leaves_no_nonce_gap(other, start, crowd, rewound, proxy, refusals):
    relayer, sends = start(batch_size=2), itertools.count()
    responses = accept(relayer, [*crowd.responses[:4], other])
    proxy.fault = on(
        "eth_sendRawTransaction",
        lambda _, forward: Failure("no") if next(sends) < refusals else forward(),
    )
    settle(relayer, responses)
    mined = rewound.nonce(crowd.account)
    assert {sent["nonce"] for sent in broadcasts(proxy)} == set(range(mined))
    crowd.check_paid_once(responses[:4])


def test_a_batch_that_the_node_always_rejects_shrinks(start, crowd, proxy):
    relayer = start()
    responses = accept(relayer, crowd.responses[:4])
    refusal = Failure("tx fee (1.20 ether) exceeds the configured cap (1.00 ether)")
    proxy.fault = on(
        "eth_sendRawTransaction",
        lambda params, forward: refusal if len(params[0]) > 2400 else forward(),
    )
    with refused("node-error", "configured cap"):
        relayer.step()
    settle(relayer, responses)


def test_a_send_whose_reply_is_lost_isnt_repeated(start, crowd, proxy):
    def lose_reply(_, forward):
        forward()
        raise HangUp

    relayer = start()
    responses = accept(relayer, crowd.responses[:2])
    proxy.fault = on("eth_sendRawTransaction", lose_reply)
    settle(relayer, responses)
    assert len(broadcasts(proxy)) == 1


def test_a_stuck_transaction_is_replaced_with_both_fees_raised(start, crowd, rewound, proxy):
    relayer = start(stuck_after=0)
    responses = accept(relayer, crowd.responses[:2])
    set_mining(rewound, False)
    for _ in range(3):
        relayer.step()
    sent = broadcasts(proxy)
    assert [each["nonce"] for each in sent] == [0, 0, 0]
    for fee in ("maxFeePerGas", "maxPriorityFeePerGas"):
        assert all(10 * new[fee] >= 11 * old[fee] > 0 for old, new in itertools.pairwise(sent))
    rewound.mine()
    settle(relayer, responses)
    assert rewound.nonce(crowd.account) == 1


def test_replacement_fees_keep_to_the_ceiling():
    assert replacement_fees(Fees(100, 0), Fees(50, 0), 1000) == Fees(113, 1)
    assert replacement_fees(Fees(100, 10), Fees(5000, 2000), 1000) == Fees(1000, 1000)
    assert replacement_fees(Fees(900, 10), Fees(5000, 10), 1000) is None


def test_responses_wait_while_gas_is_too_dear_or_the_account_is_empty(start, crowd, rewound, proxy):
    relayer = start(max_gas_price=50 * 10**9)
    responses = accept(relayer, crowd.responses[:2])
    rewound.node.request("anvil_setBalance", crowd.account.address, "0x1")
    for base_fee, code in ((51, "gas-too-dear"), (40, "insufficient-funds")):
        rewound.node.request("anvil_setNextBlockBaseFeePerGas", hex(base_fee * 10**9))
        rewound.mine()
        with refused(code):
            relayer.step()
    rewound.node.request("anvil_setBalance", crowd.account.address, hex(10**20))
    settle(relayer, responses)
    assert [sent["maxFeePerGas"] for sent in broadcasts(proxy)] == [50 * 10**9]
    # Reverting the chain doesn't put the base fee back.
    rewound.node.request("anvil_setNextBlockBaseFeePerGas", hex(10**6))


def test_a_transaction_that_the_node_forgot_is_broadcast_again(start, crowd, rewound):
    relayer = start()
    responses = accept(relayer, crowd.responses[:2])
    set_mining(rewound, False)
    relayer.step()
    rewound.node.request("anvil_dropAllTransactions")
    set_mining(rewound, True)
    settle(relayer, responses)


def test_a_nonce_taken_by_another_transaction(start, crowd, rewound):
    relayer = start(stuck_after=3600)
    responses = accept(relayer, crowd.responses[:2])
    set_mining(rewound, False)
    relayer.step()
    dearer = Fees(10**12, 10**11)
    broadcast(rewound.node, sign(crowd.account, 31337, Call(new_address(), b""), 0, 21_000, dearer))
    rewound.mine()
    set_mining(rewound, True)
    settle(relayer, responses)
    assert rewound.nonce(crowd.account) == 2


@pytest.mark.parametrize(("stuck_after", "status"), [(3600, "sent"), (0, "confirmed")])
def test_a_mined_batch_that_the_node_cant_find_is_given_up_only_when_overdue(
    start, crowd, rewound, proxy, stuck_after, status
):
    relayer = start(stuck_after=stuck_after)
    responses = accept(relayer, crowd.responses[:2])
    relayer.step()
    eventually(lambda: rewound.nonce(crowd.account) == 1)
    lookups = {"eth_getTransactionReceipt", "eth_getTransactionByHash"}
    proxy.fault = lambda method, _, forward: None if method in lookups else forward()
    relayer.step()
    assert statuses(relayer, responses) == [status] * 2
    proxy.fault = None
    settle(relayer, responses)
    assert len(broadcasts(proxy)) == 1
    crowd.check_paid_once(responses)


def test_a_reorg_that_takes_away_its_batch_and_the_nonce_before_it(
    start, crowd, rewound, database_url
):
    relayer = start(database_url, stuck_after=0.5)
    responses = accept(relayer, crowd.responses[:3])
    before = rewound.snapshot()
    rewound.submit(responses[0])
    send(rewound.node, crowd.account, Call(new_address(), b"", 1))
    settle(relayer, responses)

    rewound.revert(before)
    rewound.mine(5)
    step(relayer)
    assert "confirmed" not in statuses(relayer, responses)
    settle(relayer, responses)
    crowd.check_paid_once(responses)

    rewound.mine(70)
    eventually(lambda: step(relayer) or relayer._tracker._journal.anchors() == [])
    assert set(statuses(relayer, responses)) == {"confirmed"}


def test_a_survey_that_is_reorged_away_and_a_node_that_only_lags(start, crowd, rewound, proxy):
    relayer, before = start(), rewound.snapshot()
    old_head = hex(rewound.node.block().number)
    responses = accept(relayer, [rewound.answer(crowd.wallets[1], rewound.open_survey())])

    proxy.fault = on("eth_getBlockByNumber", lambda _, forward: forward([old_head, False]))
    relayer.step()
    assert statuses(relayer, responses) == ["queued"]
    proxy.fault = None

    rewound.revert(before)
    rewound.open_survey(reward="0")
    settle(relayer, responses, "failed")
    assert "reorged away" in relayer.ticket(responses[0].nullifier).reason


@pytest.mark.parametrize("accounts", [1, 2])
def test_instances_that_share_a_queue_send_each_response_once(
    start, crowd, rewound, proxy, database_url, accounts
):
    payers = [crowd.account, rewound.funded_account()][:accounts]
    instances = [start(database_url, payers[n % accounts], batch_size=1) for n in range(3)]
    responses = accept(instances[0], crowd.responses[:PLACES])
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda relayer: settle(relayer, responses), instances))
    assert len(broadcasts(proxy)) == PLACES
    crowd.check_paid_once(responses)


def test_a_queue_of_another_deployment_is_refused(start, rewound, tmp_path):
    start()
    elsewhere = vdp.Chain(rewound.node, vdp.deploy(rewound.node, rewound.account))
    with refused("foreign-queue"):
        vdp.Relayer(tmp_path / "queue.db", elsewhere, rewound.account)
