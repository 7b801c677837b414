"""A sealed survey's planned gas, against receipts."""

import pytest

import vdp_chain as vdp
from tests.support.health import own
from tests.support.opened import ended, sealed_world
from tests.support.sealed import sealed_file
from tests.support.world import ROSTER, SCHEMA, new_address
from tests.surveyor.test_costs import SNAPSHOT
from tests.surveyor.test_price import GWEI, ORACLE
from tools.sealed_bulk import unproved_response
from tools.sealed_samples import HEALTH, fullest
from tools.sealed_samples import SCALES as MEASURED_SCALES
from vdp_chain.chain.sending.rollups import OP_ORACLE
from vdp_chain.crypto.field import random_element
from vdp_chain.protocol.relaying.batch_gas import (
    BatchGas,
    gas_to_open,
    gas_to_reveal,
    largest_batch,
)
from vdp_chain.protocol.relaying.prices import GAS_CAP, OSAKA, Prices
from vdp_chain.protocol.sealing.limits import MAX_SEALED_RESPONSES
from vdp_chain.protocol.sealing.posting import pieces_of
from vdp_chain.protocol.survey.compiler import compile_survey
from vdp_chain.protocol.values import ZERO_ADDRESS
from vdp_chain.surveyor.planning.pricing import Dollars, cost_of

SCALES = [own(f"q{n}", "scale", options=list("abcde")) for n in range(192)]


@pytest.fixture(scope="module")
def shared_world(tmp_path_factory):
    with sealed_world(tmp_path_factory.mktemp("world")) as world:
        world.enrol(1)
        yield world


def planned(file, setting, trustees=()):
    """Give a survey's cost, and what it asks."""
    wording = file.wording(setting.today, *trustees)
    asked = compile_survey(wording, setting.schema)
    return cost_of(file, wording, asked, setting, file.max_responses, Dollars()), asked


@pytest.mark.parametrize(
    ("name", "measured", "largest"), [("health", HEALTH, 64), ("192 scales", MEASURED_SCALES, 32)]
)
def test_the_rates_fit_the_snapshot(name, measured, largest):
    def gas_of(row):
        return SNAPSHOT[f"{row}, {name}, protocol 3, ether"]

    asked = measured.asked
    for size in (1, 8, largest):
        each = BatchGas(asked, Prices(), is_token=False).of_batch(size) / size
        assert each == pytest.approx(gas_of(f"batch of {size}, new accounts"), rel=0.01)
    assert 1 <= gas_to_open(asked, len(measured.wording), OSAKA) / gas_of("open") < 1.15
    assert 1 <= gas_to_reveal(asked, largest + 1, 0, OSAKA) / gas_of("reveal") < 1.15


@pytest.mark.parametrize(("name", "parts"), [("1 part", 1), ("4 parts", 4)])
def test_the_plan_covers_the_dearest_reveal(name, parts):
    most = gas_to_reveal(fullest(parts).asked, MAX_SEALED_RESPONSES, 0, OSAKA)
    assert 1 <= most / SNAPSHOT[f"the dearest reveal, {name}, protocol 3"] < 1.05


@pytest.mark.slow
@pytest.mark.parametrize("questions", [SCALES[:1], SCALES[:60]], ids=["one part", "two parts"])
def test_opening_and_revealing_take_what_the_plan_says(rewound, questions):
    file, sizes = (
        sealed_file(questions=questions, max_responses=15),
        {"Democrat": 5, "Independent": 5, "Republican": 5},
    )
    setting = vdp.PlanSetting.on_chain(rewound.chain, rewound.issuer.id, file)
    cost, _ = planned(file, setting, [tuple(each.card.trustee for each in rewound.trustees)])
    opened = rewound.surveyor.open(rewound.sealed_draft(file))
    assert opened.gas_used <= cost.opening_gas < 1.15 * opened.gas_used

    survey = ended(rewound, sizes, questions=questions)
    revealed = vdp.reveal(rewound.chain, rewound.account, survey.id, survey.shares)
    posted = sum(map(len, pieces_of(survey.tables)))
    assert revealed.gas_used <= cost.reveal_gas < 1.6 * revealed.gas_used
    assert cost.reveal_bytes == pytest.approx(posted, rel=0.25)
    each = cost.reward + max(cost.relayer_fee, cost.relayer_fee_needed)
    assert cost.total == cost.opening + cost.reveal_gas * cost.gas_price + 15 * each


@pytest.mark.slow
@pytest.mark.parametrize("questions", [SCALES[:1], SCALES[:60], SCALES], ids=["1", "2", "4 parts"])
def test_a_batch_takes_what_the_plan_says(rewound, questions):
    """The proofs are points of the curve, on which the real verifier does all its work in vain."""
    chain, survey = (
        rewound.chain,
        rewound.chain.survey(rewound.open_survey(questions=questions)).survey,
    )
    verifier, moved, key = chain.deployment.batch_verifier, new_address(), chain.verifying_key.words
    rewound.node.request("anvil_setCode", moved, f"0x{chain.node.code(verifier).hex()}")
    # This passes the call on to the moved verifier, and then answers true.
    rewound.node.request(
        "anvil_setCode", verifier, f"0x365f5f375f5f365f73{moved[2:]}5afa5060015f5260205ff3"
    )
    _, parts = unproved_response(survey, ROSTER[0].codes, dict.fromkeys(survey.slots, 1))
    sent = [word for part in parts for word in (*key[:6], *key[:2], *part.words)]

    def gas_of(size):
        batch = [(random_element(), new_address(), ZERO_ADDRESS, sent) for _ in range(size)]
        return rewound.send(chain.surveys.contract.call("submitBatch", survey.id, batch)).gas_used

    gas = BatchGas(survey.asked, Prices(chain.version.gas_rates), is_token=False)
    gas_of(1)
    for size in (1, 8):
        assert gas.of_batch(size) == pytest.approx(gas_of(size), rel=0.03)


@pytest.mark.slow
def test_a_rollup_charges_for_every_byte_of_every_part(rewound):
    """Its stand-in asks a gwei for each byte."""
    rewound.node.request("anvil_setCode", OP_ORACLE, ORACLE)
    file = sealed_file(questions=SCALES)
    setting = vdp.PlanSetting.on_chain(
        vdp.Chain(vdp.Node(rewound.url), rewound.deployment), rewound.issuer.id, file
    )
    cost, _ = planned(file, setting)
    # It has six words of its own, two of labels, and in each part 13 and 16 of counters.
    assert cost.surcharge.response == 32 * (6 + 2 + 4 * (13 + 16)) * GWEI
    assert cost.reveal > cost.reveal_gas * cost.gas_price + cost.reveal_bytes * GWEI


def test_a_plans_batches_fit_in_bytes_and_in_gas():
    setting, ticks = vdp.PlanSetting(SCHEMA), [own(f"q{n}") for n in range(192)]
    cost, asked = planned(sealed_file(questions=SCALES, batch_wait="1d"), setting)
    assert largest_batch(asked) == 32
    assert cost.traffic.batches >= cost.traffic.responses / 32

    _, asked = planned(sealed_file(questions=ticks), setting)
    gas = BatchGas(asked, Prices(), is_token=False)
    assert GAS_CAP * 3 / 4 < gas.of_batch(largest_batch(asked)) < GAS_CAP < gas.of_batch(64)
