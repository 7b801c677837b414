import copy
import gc

import brownie
import pytest

from tools.stage import Stage
from vdp_chain.chain.versions import VERSIONS


@pytest.fixture(scope="session", autouse=True)
def _quick_reverts():
    """Brownie collects garbage on each revert. This spares it a search of all that is loaded."""
    gc.freeze()


def pytest_generate_tests(metafunc):
    """A module runs on both protocols, unless it names its own in PROTOCOLS."""
    if "protocol" in metafunc.fixturenames:
        protocols = getattr(metafunc.module, "PROTOCOLS", VERSIONS)
        metafunc.parametrize("protocol", protocols, indirect=True, ids="protocol {}".format)


@pytest.fixture(scope="module")
def protocol(request):
    """A fixture, so that pytest runs one protocol's tests together and their proofs are shared."""
    return request.param


@pytest.fixture(scope="module")
def stage(module_isolation, accounts, prover, protocol):
    return Stage(accounts[0], prover, protocol)


@pytest.fixture(scope="module")
def credulous(stage, AcceptingQuestionnaireVerifier, Questionnaires):
    """Protocol 2 with verifiers that accept anything, for tests that need many responses."""
    paying, twin = {"from": stage.account}, copy.copy(stage)
    verifier = AcceptingQuestionnaireVerifier.deploy(stage.batch_verifier, paying)
    twin.surveys = Questionnaires.deploy(stage.registry, verifier, verifier, paying)
    return twin


@pytest.fixture(autouse=True)
def _isolated(fn_isolation):
    """Each test's transactions are undone. Those of module fixtures, which run first, stay."""


@pytest.fixture
def reverts(accounts):
    """Checks that a call reverts with this error. A simulation gives it with no slow trace."""

    def check(error, function, *arguments, sender=None, value=0):
        with pytest.raises(brownie.exceptions.VirtualMachineError) as caught:
            function.call(*arguments, {"from": sender or accounts[0], "value": value})
        assert caught.value.revert_msg.split(":")[0] == error

    return check
