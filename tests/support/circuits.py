"""Compiles small circuits round single gadgets, and tries forgeries against an R1CS itself."""

import hashlib
from functools import cache

from tools.constraints.forger import UnsoundError, forger_for
from tools.node_tools import BUILD, compile_circuit
from vdp_chain.proving.witness import WitnessProgram


@cache
def gadget(file, instance):
    """The witness program of a circuit whose main component is `instance`."""
    text = f'pragma circom 2.2.0;\ninclude "lib/{file}.circom";\ncomponent main = {instance};\n'
    source = (
        BUILD / "gadgets" / hashlib.sha256(text.encode()).hexdigest()[:16] / f"{file}_main.circom"
    )
    source.parent.mkdir(parents=True, exist_ok=True)
    source.write_text(text)
    return WitnessProgram(compile_circuit(source).wasm)


def assert_refused(source, inputs, by, **cheats):
    """The best witness for these inputs breaks constraints, and only within the component `by`."""
    forger = forger_for(source)
    attempt = forger.attempt(inputs, **cheats)
    refusals = forger.refusals(attempt)
    if not refusals:
        raise UnsoundError("every constraint holds")
    assert all(by in component for component in refusals), refusals
    assert forger.deployed.broken_by(forger.simplified(attempt))
