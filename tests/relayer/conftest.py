from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pytest

import vdp_chain as vdp
from tests.support.world import FEE, REWARD


@dataclass
class Crowd:
    """Real responses to one survey, whose fees name `account`."""

    world: object
    account: object
    wallets: list
    survey: int
    responses: list

    def check_paid_once(self, responses):
        surveys = self.world.chain.surveys
        counted = [int.from_bytes(event.nullifier) for event, _ in surveys.accepted(self.survey)]
        assert sorted(counted) == sorted(each.nullifier for each in responses)
        assert {self.world.node.balance(each.recipient) for each in responses} == {REWARD}
        state = surveys.state(self.survey)
        assert state.escrow_left == (state.max_responses - len(responses)) * (REWARD + FEE)


@pytest.fixture(scope="module")
def gather(shared_world):
    def make(people, answers=None, **changes):
        world = shared_world
        account, wallets = world.funded_account(), world.enrol(people)
        survey = world.open_survey(**changes)
        with ThreadPoolExecutor(2) as pool:
            responses = list(
                pool.map(
                    lambda wallet: world.answer(
                        wallet, survey, relayer=account.address, answers=answers
                    ),
                    wallets,
                )
            )
        return Crowd(world, account, wallets, survey, responses)

    return make


@pytest.fixture
def start(crowd, rewound, proxy, tmp_path):
    """Makes relayers on one queue, which reach the node by the proxy and by default never wait."""
    made = []

    def make(database=tmp_path / "queue.db", account=crowd.account, **policy):
        chain = vdp.Chain(vdp.Node(proxy.url), rewound.deployment)
        made.append(vdp.Relayer(database, chain, account, vdp.RelayPolicy(**{"wait": 0} | policy)))
        return made[-1]

    yield make
    for relayer in made:
        relayer.close()
