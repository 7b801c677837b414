import shutil

import pytest

import vdp_chain as vdp
from tests.support.world import PASSPHRASE


@pytest.fixture(scope="module")
def enrolled(shared_world):
    return shared_world.enrol(2)


@pytest.fixture
def wallet(enrolled, rewound, tmp_path):
    """A copy of the first holder's wallet, in the home that `command` uses."""
    home = shutil.copytree(enrolled[0].home, tmp_path / "home")
    copy = vdp.Wallet(home, PASSPHRASE, prover=rewound.prover)
    copy.home = home
    return copy
