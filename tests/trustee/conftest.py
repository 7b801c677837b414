import pytest

from tests.support.trustees import staged


@pytest.fixture(scope="session")
def shared_stage(tmp_path_factory, prover):
    with staged(tmp_path_factory.mktemp("stage"), prover) as found:
        yield found


@pytest.fixture
def stage(shared_stage):
    """Its chain goes back after the test."""
    yield shared_stage
    shared_stage.rewind()
