import pytest

import vdp_chain as vdp
from tests.support.flood_fixtures import module_world, proxy, short_waits, world

__all__ = ["module_world", "proxy", "short_waits", "world"]


@pytest.fixture(autouse=True)
def accepting_the_test_contract(monkeypatch):
    monkeypatch.setattr(vdp.Chain, "check_code", lambda chain: None)
