import contextlib

import pytest

import vdp_chain as vdp
from tests.support.flood_fixtures import short_waits
from tests.support.opened import ended, sealed_world

__all__ = ["short_waits"]


@pytest.fixture(scope="session")
def surveys_world(tmp_path_factory, prover):
    """Surveys 1 and 2 have ended, and are still sealed. Their responses have no proofs."""
    with sealed_world(tmp_path_factory.mktemp("sealed"), prover) as world:
        world.wallets = world.enrol(5)
        world.surveys = [ended(world, seed=seed) for seed in range(2)]
        yield world


@pytest.fixture(scope="module")
def shared_world(surveys_world):
    snapshot = surveys_world.snapshot()
    yield surveys_world
    surveys_world.revert(snapshot)


@pytest.fixture
def survey(rewound):
    return rewound.surveys[0]


@pytest.fixture
def open_index(rewound, proxy, tmp_path):
    """Opens indexes that read through the proxy and have caught up."""
    with contextlib.ExitStack() as cleanup:

        def open_(database=tmp_path / "index.db"):
            index = vdp.Index(database, vdp.Chain(vdp.Node(proxy.url), rewound.deployment))
            cleanup.callback(index.close)
            index.catch_up()
            return index

        yield open_
