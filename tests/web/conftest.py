import contextlib

import pytest

import vdp_chain as vdp
from tests.support.flood_fixtures import (
    module_world,
    open_index,
    proxy,
    short_waits,
    world,
)
from vdp_chain.indexer import index as index_module
from vdp_chain.web import health

__all__ = ["module_world", "open_index", "proxy", "short_waits", "world"]


@pytest.fixture
def serve(world, proxy, open_index, monkeypatch):
    """Starts a server that reads the chain through the proxy, and gives its URL."""
    monkeypatch.setattr(health, "_FRESH_SECONDS", 0)
    monkeypatch.setattr(health, "_PATIENCE_SECONDS", 120)
    monkeypatch.setattr(index_module, "_POLL_SECONDS", 0.2)
    monkeypatch.setattr(index_module, "_LONGEST_PAUSE_SECONDS", 0.2)
    with contextlib.ExitStack() as cleanup:

        def start(index=None, **options):
            index = index or open_index()
            index.catch_up(confirmations=options.get("confirmations", 0))
            services = vdp.Services(world.chain_at(proxy.url), index, **options)
            return cleanup.enter_context(vdp.serving(services)).url

        yield start
