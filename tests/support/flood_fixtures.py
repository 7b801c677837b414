"""Fixtures for tests that need many responses, and no proofs."""

import contextlib

import pytest

import vdp_chain as vdp
from tests.support.flood import flood_world, rewinding
from tests.support.proxy import proxy_to
from vdp_chain.chain.rpc import node
from vdp_chain.indexer import sync


@pytest.fixture(scope="module")
def module_world(tmp_path_factory):
    with flood_world(tmp_path_factory.mktemp("flood")) as created:
        yield created


@pytest.fixture
def world(module_world):
    with rewinding(module_world) as found:
        yield found


@pytest.fixture
def proxy(world):
    with proxy_to(world.url) as running:
        yield running


@pytest.fixture
def open_index(world, proxy, tmp_path):
    """Opens indexes that read through the proxy, and closes them after the test."""
    with contextlib.ExitStack() as cleanup:

        def open_(database=tmp_path / "index.db", **options):
            index = vdp.Index(database, world.chain_at(proxy.url), **options)
            return cleanup.enter_context(contextlib.closing(index))

        yield open_


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(sync, "_RETRY_WAITS", (0,) * len(sync._RETRY_WAITS))
    monkeypatch.setattr(node, "_RATE_LIMIT_WAITS", (0,) * len(node._RATE_LIMIT_WAITS))
