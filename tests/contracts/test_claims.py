"""What the contract checks before it asks a verifier, and the gas that it gives one."""

import pytest

from tools.flooding import unproved
from vdp_chain.crypto.field import BASE_ORDER


@pytest.fixture(scope="module")
def survey(credulous):
    return credulous.open().id


def test_the_first_coordinate_refused_is_the_modulus(credulous, survey, reverts):
    below, at = (((0, y, *[0] * 6), *unproved(0)[1:]) for y in (BASE_ORDER - 1, BASE_ORDER))
    assert credulous.surveys.submitBatch.call(survey, [below]) == 1
    reverts("InvalidProof", credulous.surveys.submit, survey, at)
    reverts("InvalidProof", credulous.surveys.submitBatch, survey, [at])


@pytest.mark.parametrize(("proofs", "cap"), [(1, 500_000), (10, 1_400_000)])
def test_a_batchs_verifier_gets_gas_for_each_proof(credulous, survey, reverts, web3, proofs, cap):
    def accept_with_more_than(gas):
        # PUSH3 gas, GAS, GT, and return that.
        code = f"0x62{gas:06x}5a115f5260205ff3"
        web3.manager.request_blocking("anvil_setCode", [credulous.surveys.batchVerifier(), code])

    batch = list(map(unproved, range(proofs)))
    accept_with_more_than(cap - 100)
    assert credulous.surveys.submitBatch.call(survey, batch) == proofs
    accept_with_more_than(cap)
    reverts("InvalidProof", credulous.surveys.submitBatch, survey, batch)
