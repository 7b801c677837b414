import pytest

from vdp_chain import artifacts
from vdp_chain.proving.witness import WitnessProgram


@pytest.fixture(scope="session")
def circuit():
    return WitnessProgram(artifacts.WITNESS_PROGRAM)
