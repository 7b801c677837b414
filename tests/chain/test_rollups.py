"""Sending, relaying and planning on chains that charge for more than Ethereum's gas."""

import contextlib

import pytest

import vdp_chain as vdp
from tests.support.checks import refused
from tests.support.rollups import BASE_FEE, BYTE_FEE, GWEI, Arbitrum, OpStack, Scroll
from tests.support.world import REWARD, new_address, survey_file
from vdp_chain.chain import devnet
from vdp_chain.chain.contracts.contract import Call
from vdp_chain.chain.sending.payer import send
from vdp_chain.chain.sending.rollups import SCROLL_ORACLE
from vdp_chain.chain.sending.transactions import estimate_gas, funds_needed, market_fees
from vdp_chain.protocol.relaying.prices import GAS_CAP
from vdp_chain.web.health import HealthLimits, Monitor

pytestmark = pytest.mark.slow

#: At this many gas for each byte, publishing one response takes more than Ethereum's cap.
SPIKE = 40_000


@pytest.fixture(scope="module")
def shared_world(world_snapshot, tmp_path_factory, prover):
    """With Arbitrum's room for gas, an open survey, and one response that names `payer`."""
    with pytest.MonkeyPatch.context() as patch, contextlib.ExitStack() as cleanup:
        patch.setattr(devnet, "ANVIL_FLAGS", ())
        world = cleanup.enter_context(world_snapshot.copy(tmp_path_factory.mktemp("world"), prover))
        patch.undo()
        world.node.request("evm_setBlockGasLimit", hex(2**50))
        (wallet,), world.payer = world.enrol(1), world.funded_account()
        world.response = world.answer(wallet, world.open_survey(), relayer=world.payer.address)
        yield world


@pytest.fixture
def chain(rewound, proxy):
    return vdp.Chain(vdp.Node(proxy.url), rewound.deployment)


@pytest.fixture
def relayer(rewound, chain, tmp_path):
    policy = vdp.RelayPolicy(wait=0, stuck_after=0, batch_size=1)
    with contextlib.closing(vdp.Relayer.in_home(tmp_path, chain, rewound.payer, policy)) as made:
        yield made


def fund(world, wei):
    world.node.request("anvil_setBalance", world.payer.address, hex(wei))


@pytest.mark.parametrize("rollup", [Scroll, OpStack])
def test_a_sender_is_told_what_it_lacks_and_that_is_enough(rewound, proxy, chain, rollup):
    rollup(rewound.node, proxy)
    node, call = chain.node, Call(new_address(), bytes(range(256)), 7)
    gas, fees = estimate_gas(node, rewound.payer.address, call), market_fees(node)
    fund(rewound, call.value + gas * fees.most)
    with refused("insufficient-funds"):
        send(node, rewound.payer, call)
    assert "eth_sendRawTransaction" not in dict(proxy.requests)
    fund(rewound, funds_needed(node, call, gas, fees))
    assert send(node, rewound.payer, call).succeeded


def test_an_oracle_that_makes_no_sense_stops_no_transaction(rewound):
    rewound.node.request("anvil_setCode", SCROLL_ORACLE, "0x5f5ffd")
    assert rewound.send(Call(new_address(), b"", 7)).succeeded


@pytest.mark.parametrize("rollup", [Scroll, OpStack])
def test_a_relayer_that_could_pay_only_the_gas_says_so(rewound, proxy, chain, relayer, rollup):
    def is_healthy():
        with contextlib.closing(vdp.Index.in_home(rewound.new_home(), chain)) as index:
            monitor = Monitor(chain.node, index, relayer, HealthLimits(), 0)
            return monitor._take().checks["relayer"].ok

    # With gas all but free, this pays for any batch's.
    rewound.node.request("anvil_setNextBlockBaseFeePerGas", "0x1")
    rewound.mine()
    fund(rewound, 500_000 * market_fees(chain.node).most)
    assert is_healthy()
    rollup(rewound.node, proxy)
    assert not is_healthy()

    call = chain.surveys.submit_batch([rewound.response])
    gas = estimate_gas(chain.node, relayer.address, call) * 5 // 3
    fund(rewound, gas * market_fees(chain.node).most + 100 * BYTE_FEE)
    relayer.accept(rewound.response)
    with refused("insufficient-funds"):
        relayer.step()
    assert relayer.ticket(rewound.response.nullifier).status == "queued"
    fund(rewound, 10**18)
    relayer.step()
    assert rewound.node.balance(rewound.response.recipient) == REWARD


def test_a_response_is_submitted_in_a_fee_spike_on_arbitrum(rewound, proxy, chain):
    assert Arbitrum(rewound.node, proxy, SPIKE).data_gas(448) > GAS_CAP
    vdp.submit(chain, rewound.payer, [rewound.response])
    assert rewound.node.balance(rewound.response.recipient) == REWARD


def test_and_it_is_relayed(rewound, proxy, relayer):
    Arbitrum(rewound.node, proxy, SPIKE)
    relayer.accept(rewound.response)
    relayer.step()
    assert rewound.node.balance(rewound.response.recipient) == REWARD


def test_and_so_is_one_that_was_priced_before_the_spike(rewound, proxy, relayer):
    arbitrum = Arbitrum(rewound.node, proxy)
    usual = proxy.fault

    def spike_on_sending(method, params, forward):
        if method == "eth_sendRawTransaction":
            arbitrum.charge(SPIKE)
        return usual(method, params, forward)

    proxy.fault = spike_on_sending
    relayer.accept(rewound.response)
    for _ in range(3):
        with contextlib.suppress(vdp.VdpError):
            relayer.step()
    assert rewound.node.balance(rewound.response.recipient) == REWARD


def test_too_much_computing_is_still_refused_there(rewound, proxy, chain):
    Arbitrum(rewound.node, proxy)
    # It counts down from 2²⁰, at 26 gas a step.
    rewound.node.request("anvil_setCode", busy := new_address(), "0x621000005b600190038060045700")
    with refused("over-gas-cap"):
        estimate_gas(chain.node, rewound.payer.address, Call(busy, b""))


@pytest.mark.parametrize(
    ("rollup", "fee"),
    [
        (Scroll, (448 + 100 + 118) * BYTE_FEE),
        (lambda *parts: Arbitrum(*parts, SPIKE), (448 + 100 + 140) * SPIKE * BASE_FEE),
    ],
    ids=["Scroll", "Arbitrum"],
)
def test_a_plan_counts_the_data_fee(rewound, proxy, chain, rollup, fee):
    """A response is 14 words, and a transaction adds 100 bytes of arguments and its envelope."""
    rollup(rewound.node, proxy)
    file = survey_file(hide_among=1)
    cost = vdp.plan_survey(file, vdp.PlanSetting.on_chain(chain, 1, file), gas_price=GWEI).cost
    assert cost.data_fee == pytest.approx(fee, rel=0.01)
    assert cost.relayer_fee_needed == GWEI * cost.gas_per_response + cost.data_fee
    assert cost.gas_rules == "Osaka"
