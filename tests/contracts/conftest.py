import copy
import gc

import brownie
import pytest

from tools.sealed_stage import SealedStage
from tools.stage import Stage


@pytest.fixture(scope="session", autouse=True)
def _quick_reverts():
    """Brownie collects garbage on each revert. This spares it a search of all that is loaded."""
    gc.freeze()


@pytest.fixture(scope="module")
def stage(module_isolation, accounts, prover):
    return Stage(accounts[0], prover)


@pytest.fixture(scope="module")
def sealed(module_isolation, accounts, prover):
    return SealedStage(accounts[0], prover)


@pytest.fixture(scope="module")
def credulous(stage, AcceptingQuestionnaireVerifier, Questionnaires):
    """A twin of the stage has verifiers that accept anything, for tests that need many responses."""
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
