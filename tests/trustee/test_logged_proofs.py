"""Logged proofs are verified against a key into which the survey's own signals were added."""

import pytest

import vdp_chain as vdp
from tests.support.health import FORTY_EIGHT
from tests.support.sealed import sealed_file
from tools.sealed_proofs import proved_response
from tools.statements import holder
from vdp_chain.chain.logged_proofs import ProofChecker, checked_responses
from vdp_chain.crypto import bn254
from vdp_chain.crypto.field import BASE_ORDER, SCALAR_ORDER
from vdp_chain.crypto.status_list import StatusList

pytestmark = pytest.mark.slow


def test_sums_of_points_are_the_evms(stage):
    def by_the_evm(precompile, *words):
        call = {"to": f"0x{precompile:040x}", "data": "0x" + "".join(f"{x:064x}" for x in words)}
        found = stage.node.data("eth_call", call, "latest")
        return int.from_bytes(found[:32]), int.from_bytes(found[32:])

    base, other = (1, 2), stage.chain.verifying_key.words[:2]
    for point in (other, base, (1, BASE_ORDER - 2), bn254.INFINITY):
        for scalar in (0, 1, 2, 3**150, SCALAR_ORDER - 1):
            expected = by_the_evm(6, *base, *by_the_evm(7, *point, scalar))
            assert bn254.linear_combination([(base, 1), (point, scalar)]) == expected


def test_every_fixed_signal_still_counts(stage):
    key, response = stage.chain.verifying_key, stage.responses[0]
    own, fixed = response.public_signals[:30], response.public_signals[30:]
    assert key.with_last_signals(fixed).accepts(response.proof, own)
    for place, signal in enumerate(fixed):
        changed = (*fixed[:place], signal + 1, *fixed[place + 1 :])
        assert not key.with_last_signals(changed).accepts(response.proof, own)
    assert key.with_last_signals((*fixed[:-1], fixed[-1] + SCALAR_ORDER)) is None


def test_each_part_of_a_response_is_verified(stage, prover):
    chain, trustees = stage.chain, [stage.trustee(0), stage.trustee(1)]
    file = sealed_file(questions=[*FORTY_EIGHT, {**FORTY_EIGHT[0], "id": "last"}])
    surveyor = vdp.Surveyor(chain, stage.account)
    proposal = surveyor.propose(file, 1, stage.cards)
    acceptances = [each.accept(chain, proposal) for each in trustees]
    survey = surveyor.open(surveyor.draft(file, 1, acceptances=acceptances)).survey
    response = proved_response(chain, prover, survey, holder(), StatusList(100))
    vdp.submit(chain, stage.account, [response])

    state = chain.surveys.state(survey)
    ((event, log, is_valid, parts),) = checked_responses(chain, state)
    assert (is_valid, len(parts)) == (True, 2)
    checker = ProofChecker(chain.verifying_key, chain.version.encoding.codec, state.inputs)
    changed = event._replace(parts=event.parts[:-1] + bytes([event.parts[-1] ^ 1]))
    assert checker.check(changed, log)[2:] == (False, ())
