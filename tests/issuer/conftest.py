import contextlib

import pytest

import vdp_chain as vdp
from tests.support.world import PASSPHRASE, SCHEMA


@pytest.fixture
def home(tmp_path):
    """The one that the `command` fixture uses."""
    return tmp_path / "home"


@pytest.fixture
def issuer(shared_world, home):
    """A new issuer on the module's chain."""
    world = shared_world
    created = vdp.Issuer.create(home, world.chain, PASSPHRASE, world.account, SCHEMA)
    with contextlib.closing(created):
        yield created
