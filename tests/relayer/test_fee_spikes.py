"""The relayer's offers under its ceiling, and a transaction that they can't get mined."""

import contextlib
import random

import pytest
import requests

import vdp_chain as vdp
from tests.support.checks import eventually
from vdp_chain.chain.sending.transactions import Fees
from vdp_chain.relayer.fees import first_fees, replacement_fees

pytestmark = pytest.mark.slow

GWEI = 10**9


@pytest.fixture(scope="module")
def crowd(gather):
    return gather(1)


@pytest.fixture
def fees(proxy, rewound):
    """Set `["base"]` in gwei. Anvil's own would drop a transaction that other nodes hold on to."""
    shown = {"base": 90}

    def fault(method, params, forward):
        found = forward()
        is_block = method == "eth_getBlockByNumber" and found
        return found | {"baseFeePerGas": hex(shown["base"] * GWEI)} if is_block else found

    proxy.fault = fault
    rewound.node.request("evm_setAutomine", False)
    return shown


def pending(relayer, crowd):
    transaction = relayer.ticket(crowd.responses[0].nullifier).transaction
    return transaction and crowd.world.node.request("eth_getTransactionByHash", transaction)


def test_every_offer_can_be_raised_to_the_ceiling_or_is_at_it():
    draw = random.Random(0).randrange
    for _ in range(2_000):
        ceiling = draw(2, 10 ** draw(1, 13))
        base_fee, tip = draw(ceiling), draw(ceiling)
        market = Fees(2 * base_fee + tip, tip)
        offer = first_fees(market, base_fee, ceiling)
        assert base_fee + offer.tip <= offer.most <= ceiling
        while raised := replacement_fees(offer, market, ceiling):
            assert 10 * raised.most >= 11 * offer.most and 10 * raised.tip >= 11 * offer.tip
            offer = raised
        assert offer.most == ceiling


def test_a_spike_below_the_ceiling_is_outbid_at_once(start, crowd, rewound, fees):
    relayer = start(stuck_after=3600)
    relayer.accept(crowd.responses[0])
    relayer.step()
    assert 90 * GWEI < int(pending(relayer, crowd)["maxFeePerGas"], 16) < 190 * GWEI
    fees["base"] = 190
    relayer.step()
    assert (int(pending(relayer, crowd)["maxFeePerGas"], 16), relayer.setback) == (200 * GWEI, None)
    rewound.mine()
    relayer.step()
    crowd.check_paid_once(crowd.responses)


def test_a_spike_above_it_fails_the_health_check(start, crowd, rewound, fees, tmp_path, caplog):
    relayer = start(stuck_after=3600)
    with (
        contextlib.closing(vdp.Index.in_home(tmp_path, rewound.chain)) as index,
        vdp.serving(vdp.Services(rewound.chain, index, relayer=relayer)) as server,
    ):

        def health(status):
            reply = requests.get(f"{server.url}/healthz", timeout=60)
            return reply.status_code == status and reply.json()["checks"]["relayer"]

        relayer.accept(crowd.responses[0])
        eventually(lambda: pending(relayer, crowd) and health(200))
        fees["base"] = 250
        said = eventually(lambda: health(503))["detail"]
        stuck = f"{pending(relayer, crowd)['hash']} is stuck, and waits for the base fee to fall"
        assert f"{stuck} to the 200 gwei" in said and "--max-gas-price" in said
        assert caplog.text.count(stuck) == 1
        rewound.mine()
        eventually(lambda: health(200))
    crowd.check_paid_once(crowd.responses)


def test_replacements_that_dont_help_are_reported(start, crowd, fees):
    fees["base"] = 1
    relayer, setbacks = start(stuck_after=0), []
    relayer.accept(crowd.responses[0])
    for _ in range(4):
        relayer.step()
        setbacks.append(relayer.setback)
    assert setbacks[:3] == [None] * 3
    assert "waits for a block to take it" in setbacks[3].message


def test_a_transaction_that_only_another_instance_can_replace(start, crowd, rewound, fees):
    first, second = start(), start(account=rewound.account)
    first.accept(crowd.responses[0])
    first.step()
    fees["base"] = 190
    second.step()
    assert f"pays from {crowd.account.address} can replace it" in second.setback.message
