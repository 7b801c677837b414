"""Real proofs of a sealed part, by the built-in prover and by an external one."""

import shlex

import pytest

from tools.node_tools import SNARKJS
from tools.sealed_statements import full_part
from vdp_chain import Prover
from vdp_chain.proving.circuits import CIRCUIT_3
from vdp_chain.proving.keys import development_verifying_key

pytestmark = pytest.mark.slow

PART = full_part()
SIGNALS = PART.public_signals()
KEY = development_verifying_key(CIRCUIT_3)


def test_a_proof_holds_for_its_signals_and_for_no_change_to_any(prover):
    proof = prover.prove(CIRCUIT_3, PART)
    assert KEY.accepts(proof, SIGNALS)
    for place in range(len(SIGNALS)):
        assert not KEY.accepts(proof, [value + (at == place) for at, value in enumerate(SIGNALS)])


def test_snarkjs_as_the_external_prover():
    prover = Prover(command=shlex.join([*SNARKJS, "groth16", "prove"]))
    assert KEY.accepts(prover.prove(CIRCUIT_3, PART), SIGNALS)
