import json

import pytest

import vdp_chain as vdp
from benchmarks import arrivals
from tests.support.checks import refused
from tests.support.world import (
    EXAMPLE_SURVEY,
    FEE,
    REWARD,
    SCHEMA,
    new_address,
    survey_file,
)
from tools import statements
from tools.local_chain import register_issuer
from tools.node_tools import ROOT
from tools.other_nodes import amsterdam
from tools.statements import FULL_SURVEY
from vdp_chain.chain.sending.rollups import OP_ORACLE
from vdp_chain.chain.versions import VERSIONS
from vdp_chain.crypto.status_list import StatusList
from vdp_chain.demo.run import EXAMPLE
from vdp_chain.protocol.relaying.batch_gas import BatchGas
from vdp_chain.protocol.relaying.prices import AMSTERDAM, OSAKA, Prices

GWEI = 10**9
PLAN = ("survey", "plan", EXAMPLE / "survey.toml")
OFFLINE = (*PLAN, "--schema", EXAMPLE / "schema.toml")
#: For getL1Fee(bytes), a gwei for each byte. Any other call is short, and reverts.
ORACLE = "0x36604410600b57600080fd5b602435633b9aca000260005260206000f3"
#: The same, but getOperatorFee(gas) gives the gas: a wei for each unit.
ORACLE_WITH_OPERATOR_FEE = (
    "0x3660441060125760043560005260206000f35b602435633b9aca000260005260206000f3"
)


def cost(gas_price=GWEI, **changes):
    return vdp.plan_survey(survey_file(**changes), SCHEMA, gas_price=gas_price).cost


@pytest.mark.parametrize(("rules", "snapshot"), [(OSAKA, "gas"), (AMSTERDAM, "gas-amsterdam")])
@pytest.mark.parametrize("currency", ["ether", "token"])
@pytest.mark.parametrize(
    ("asked", "name"),
    [(statements.EXAMPLE_SURVEY, "4 questions"), (FULL_SURVEY, "52 answers")],
)
def test_a_batchs_gas_is_the_measured_gas(asked, name, currency, rules, snapshot):
    measured = json.loads((ROOT / f"snapshots/{snapshot}.json").read_text())
    gas = BatchGas(asked, Prices(VERSIONS[2].gas_rates, rules), is_token=currency == "token")
    for size in (1, 8, 32, 64):
        each = measured[f"batch of {size}, new accounts, {name}, protocol 2, {currency}"]
        assert gas.of_batch(size) / size == pytest.approx(each, rel=0.03)


@pytest.mark.parametrize(
    ("rules", "is_token", "measured"),
    [
        (OSAKA, False, [397_362, 158_911, 130_265, 125_254]),
        (OSAKA, True, [402_778, 154_214, 124_484, 119_292]),
        (AMSTERDAM, False, [672_182, 415_918, 382_632, 376_434]),
        (AMSTERDAM, True, [617_018, 339_616, 304_064, 297_490]),
    ],
)
def test_so_is_a_batch_of_protocol_1(rules, is_token, measured):
    """A relayer still sends its responses. These are from receipts of its released contracts."""
    prices = Prices(VERSIONS[1].gas_rates, rules)
    gas = BatchGas(statements.EXAMPLE_SURVEY, prices, is_token=is_token)
    assert [gas.of_batch(size) / size for size in (1, 8, 32, 64)] == pytest.approx(
        measured, rel=0.03
    )


@pytest.mark.slow
def test_the_plan_gives_what_a_relayer_pays():
    with vdp.devnet() as devnet:
        trial = arrivals.Trial(vdp.Node(devnet.url), arrivals.survey_file(24, 3, 1, "6h"))
        batches = trial.batches(seed=0)
    assert trial.plan.answers == 52
    assert len(batches) < 16
    assert trial.plan.cost.traffic.gas == pytest.approx(sum(x.gas for x in batches), rel=0.1)


def test_batches_follow_the_length_the_size_and_the_wait():
    def batches(responses, closes, wait):
        return cost(max_responses=responses, closes=closes, batch_wait=wait).traffic.batches

    assert 1_180 < batches(1_200, "14d", None) <= 1_200
    assert 54 <= batches(1_200, "14d", "6h") <= 62
    assert 19 <= batches(1_200, "1d", "6h") <= 30
    assert batches(2**24 - 1, "1h", None) == pytest.approx(2**24 / 64, rel=0.01)
    assert batches(1, "14d", "6h") == 1
    assert batches(50, "2001-01-01", "6h") == 50


def test_the_cost_in_ether_and_dollars(command):
    priced = (*OFFLINE, "--gas-price", "2 gwei", "--ether-price", "$2,500")
    plan = command.ok(*priced)
    found = plan["cost"]
    fee = found["gas_per_response"] * 2 * GWEI
    total = found["opening_gas"] * 2 * GWEI + 1_000 * (REWARD + fee)
    assert (found["relayer_fee_needed"], found["total"]) == (str(fee), str(total))
    assert found["dollars"]["total"] == pytest.approx(total * 2_500 / 10**18)
    assert f"(${found['dollars']['total']:,.2f}), with the fee needed" in command(*priced).out
    (warning,) = plan["warnings"]
    assert "0.0002 ether won't cover the gas" in warning
    assert 'With batch_wait = "1h" the gas is 5' in warning


def test_with_no_price_it_gives_only_gas(command):
    found = command.ok(*OFFLINE, "--ether-price", 2_500)["cost"]
    assert found["gas_per_response"] > 300_000
    assert (found["relayer_fee_needed"], found["dollars"]["total"]) == (None, None)
    assert "pass --gas-price" in command(*OFFLINE).out


def test_a_fee_that_is_just_enough_gets_no_warning():
    needed = cost(batch_wait="6h").relayer_fee_needed
    assert needed < FEE
    for fee, warnings in ((needed, 0), (needed - 1, 1)):
        assert len([*cost(batch_wait="6h", relayer_fee=f"{fee} wei").warnings()]) == warnings
    assert "at most 24 hours" in next(cost(batch_wait="2d").warnings())


def test_a_tokens_fee_is_checked_in_dollars():
    def plan(fee, **dollars):
        file = survey_file(token=new_address(), reward="2 DAI", relayer_fee=fee, batch_wait="6h")
        return vdp.plan_survey(file, SCHEMA, gas_price=GWEI, **dollars)

    prices = {"ether_price": 2_000, "token_price": 1}
    assert plan("0.1").warnings == plan("0.3", **prices).warnings == ()
    assert "is about 0.25" in plan("0.1", **prices).warnings[0]
    assert "won't cover the gas" in plan("0").warnings[0]
    assert 2_301 < plan("0.3", **prices).cost.total_dollars < 2_302


def test_the_price_is_the_nodes_unless_it_is_given(world, command):
    world.enrol(1)
    world.node.request("anvil_setNextBlockBaseFeePerGas", hex(30 * GWEI))
    found = command.ok(*PLAN, "--issuer", 1)["cost"]
    assert 30 * GWEI <= int(found["gas_price"]) == world.node.number("eth_gasPrice")
    assert (found["data_fee"], found["gas_rules"]) == (None, "Osaka")
    assert "won't cover the gas" in world.surveyor.draft(EXAMPLE_SURVEY, 1).warnings[-1]
    found = command.ok(*PLAN, "--issuer", 1, "--gas-price", "5 wei")["cost"]
    assert int(found["relayer_fee_needed"]) == 5 * found["gas_per_response"]


@pytest.mark.slow
def test_a_chain_under_amsterdams_rules_is_priced_by_them():
    with amsterdam() as running:
        node = vdp.Node(running.url)
        account = vdp.development_account(node)
        chain = vdp.Chain(node, vdp.deploy(node, account))
        register_issuer(chain, account, StatusList(1))
        found = vdp.plan_survey(
            EXAMPLE_SURVEY, vdp.PlanSetting.on_chain(chain, 1, EXAMPLE_SURVEY)
        ).cost
        surveyor = vdp.Surveyor(chain, account)
        opened = surveyor.open(surveyor.draft(EXAMPLE_SURVEY, 1))
    assert found.gas_rules == "Amsterdam"
    assert found.gas_per_response > 1.7 * cost().gas_per_response
    assert opened.gas_used <= found.opening_gas < 1.25 * opened.gas_used


def test_an_op_stack_chain_adds_its_data_fee(world):
    def found(oracle, **changes):
        world.node.request("anvil_setCode", OP_ORACLE, oracle)
        file = survey_file(**changes)
        return vdp.plan_survey(
            file, vdp.PlanSetting.on_chain(world.chain, 1, file), gas_price=7
        ).cost

    world.enrol(1)
    alone, batched = found(ORACLE), found(ORACLE, batch_wait="6h")
    # A response is 14 words, and a transaction adds 100 bytes of arguments and its envelope.
    assert alone.data_fee == pytest.approx((448 + 150) * GWEI, rel=0.01)
    assert batched.data_fee == pytest.approx(448 * GWEI, rel=0.02)
    assert alone.relayer_fee_needed == 7 * alone.gas_per_response + alone.data_fee
    assert alone.opening > 7 * alone.opening_gas + 500 * GWEI
    operators = found(ORACLE_WITH_OPERATOR_FEE).data_fee - alone.data_fee
    assert operators == pytest.approx(alone.gas_per_response, abs=2)
    with refused("unsupported-chain", "doesn't give this chain's data fee"):
        found("0x600080fd")


@pytest.mark.parametrize("price", ["", "0", "-1", "nan", "inf", "1e99", "2,50", "0,250", "many"])
def test_a_price_that_is_none(command, price):
    assert "isn't a price" in command.refused(*OFFLINE, f"--ether-price={price}")["message"]


def test_other_refusals(command):
    bare = command(*OFFLINE, "--gas-price", "2")
    assert (bare.status, "5 gwei" in bare.err) == (2, True)
    assert "pays in ether" in command.refused(*OFFLINE, "--token-price", 1)["message"]
    with refused("invalid-plan", "can't be negative"):
        cost(gas_price=-1)
