import pytest

from vdp_chain.artifacts import v1 as released
from vdp_chain.proving.witness import WitnessProgram


@pytest.fixture(scope="session")
def circuit():
    return WitnessProgram(released.WITNESS_PROGRAM.path)
