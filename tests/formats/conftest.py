import pytest

from tests.formats.samples import copied_home, sample_chain


@pytest.fixture(scope="module")
def module_chain():
    with sample_chain() as chain:
        yield chain


@pytest.fixture
def chain(module_chain):
    snapshot = module_chain.node.request("evm_snapshot")
    yield module_chain
    module_chain.node.request("evm_revert", snapshot)


@pytest.fixture
def home(tmp_path):
    return copied_home(tmp_path)
