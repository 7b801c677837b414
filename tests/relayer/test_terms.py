"""What a relayer refuses by default, so that it neither loses money nor learns who answered."""

import contextlib

import pytest

import vdp_chain as vdp
from tests.support.checks import refused
from tests.support.health import own
from tests.support.world import survey_file
from tools.bulk_responses import proofs_unchecked, unproved_response
from vdp_chain.protocol.values import ZERO_ADDRESS

pytestmark = pytest.mark.slow

OWN = {"questions": [own("bullied")], "eligibility": None}


@pytest.fixture(scope="module")
def crowd(gather):
    return gather(1)


@pytest.fixture
def on_a_public_chain(monkeypatch):
    return lambda: monkeypatch.setattr(vdp.Node, "is_local", False)


@pytest.fixture
def serve(rewound, tmp_path):
    with contextlib.ExitStack() as running:
        index = vdp.Index.in_home(tmp_path, rewound.chain)
        running.callback(index.close)

        def client(relayer, **services):
            served = vdp.Services(rewound.chain, index, relayer=relayer, **services)
            return vdp.RelayerClient(running.enter_context(vdp.serving(served)).url, rewound.chain)

        yield client


def test_a_fee_below_the_likely_gas_is_refused_before_any_proof(start, serve, crowd, rewound):
    relayer = start(least_fees={ZERO_ADDRESS: 10**14})
    with refused("fee-too-low", "to cover today's gas"):
        relayer.accept(crowd.responses[0])
    with refused("relayer-refused", "to cover today's gas"):
        serve(relayer).check_takes(rewound.chain.survey(crowd.survey))
    assert start(sponsors_gas=True).accept(crowd.responses[0]).status == "queued"


def test_a_relayer_that_takes_the_plans_fee_loses_nothing(start, crowd, rewound):
    setting = vdp.PlanSetting.on_chain(rewound.chain, rewound.issuer.id, survey_file())
    needed = vdp.plan_survey(survey_file(max_responses=1), setting).cost.relayer_fee_needed
    survey = rewound.open_survey(max_responses=1, relayer_fee=f"{needed * 101 // 100} wei")
    response = rewound.answer(crowd.wallets[0], survey, relayer=crowd.account.address)
    relayer, before = start(sponsors_gas=False), rewound.node.balance(crowd.account.address)
    relayer.accept(response)
    assert relayer.step()
    assert rewound.chain.surveys.state(survey).responses == 1
    assert rewound.node.balance(crowd.account.address) > before


def test_a_mix_shares_the_gas(start, rewound):
    relayer = start(sponsors_gas=False)
    fee = {"relayer_fee": f"{200_000 * rewound.node.number('eth_gasPrice')} wei"}
    relayer.check_takes(rewound.open_survey(hide_among=None, **OWN, **fee))
    with refused("fee-too-low"):
        relayer.check_takes(rewound.open_survey(hide_among=1, **OWN, **fee))


def test_off_a_local_chain_it_needs_issuers_and_covers_its_gas(
    start, crowd, rewound, on_a_public_chain
):
    on_a_public_chain()
    with refused("invalid-setting", "--issuer N"):
        start()
    with refused("fee-too-low"):
        start(issuers=[rewound.issuer.id]).accept(crowd.responses[0])


def test_off_a_local_chain_an_issuer_relays_no_own_answers(
    start, serve, crowd, rewound, on_a_public_chain
):
    live = rewound.chain.survey(rewound.open_survey(**OWN))
    serve(start(), issuer=rewound.issuer).check_takes(live)

    on_a_public_chain()
    relayer = start(issuers=[rewound.issuer.id], sponsors_gas=True)
    client = serve(relayer, issuer=rewound.issuer)
    with refused("relayer-refused", "also enrols people"):
        client.check_takes(live)
    with proofs_unchecked(rewound.chain), refused("own-answers-refused"):
        relayer.accept(unproved_response(rewound.chain, live.state, 0, relayer.address))
    assert relayer.accept(crowd.responses[0]).status == "queued"
