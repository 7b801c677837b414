"""Compiles small circuits round single gadgets, and tries forgeries against an R1CS itself."""

import hashlib
import re
from functools import cache

import pytest

from tools.constraints.forger import UnsoundError, forger_for, readable
from tools.node_tools import BUILD, QUESTIONNAIRE_CIRCUIT, compile_circuit
from tools.statements import EXAMPLE_SURVEY, holder, statement_for
from vdp_chain.protocol.questions.asked import Asked
from vdp_chain.protocol.questions.slot import Slot
from vdp_chain.proving.witness import UnsatisfiedError, WitnessProgram

PUBLIC_SIGNALS = 20


def asking(words=EXAMPLE_SURVEY.words, slots=(), values=None, *, who=None, ranges=(), **options):
    """Make a statement for these signed questions, and these slots or their windows."""
    reported = tuple(each if isinstance(each, Slot) else Slot(each) for each in slots)
    asked = Asked(tuple(ranges), tuple(words), reported)
    return statement_for(who or holder(), asked, values or [0] * len(slots), **options)


@cache
def program_of(source):
    return WitnessProgram(compile_circuit(source).wasm)


def signals_of(inputs):
    """Give the public signals that the questionnaire's witness program computes."""
    witness = program_of(QUESTIONNAIRE_CIRCUIT).run(inputs)
    return tuple(witness[wire] for wire in range(1, PUBLIC_SIGNALS + 1))


def assert_fails(inputs, component):
    """The questionnaire's witness program refuses these inputs, and so do its constraints."""
    with pytest.raises(UnsatisfiedError):
        signals_of(inputs)
    assert_refused(QUESTIONNAIRE_CIRCUIT, inputs, by=component)


def gadget(file, instance, folder="lib"):
    """The witness program of a circuit whose main component is `instance`."""
    return program_of(gadget_source(file, instance, folder))


def gadget_source(file, instance, folder="lib", public=None):
    """The compiler may solve a private input away, but never a `public` one."""
    main = f"main {{public [{public}]}}" if public else "main"
    text = (
        f'pragma circom 2.2.0;\ninclude "{folder}/{file}.circom";\ncomponent {main} = {instance};\n'
    )
    source = (
        BUILD / "gadgets" / hashlib.sha256(text.encode()).hexdigest()[:16] / f"{file}_main.circom"
    )
    source.parent.mkdir(parents=True, exist_ok=True)
    source.write_text(text)
    return source


def assert_refused(source, inputs, by, **cheats):
    """The best witness for these inputs breaks constraints, and only within the component `by`."""
    forger = forger_for(source)
    attempt = forger.attempt(inputs, **cheats)
    refusals = forger.refusals(attempt)
    if not refusals:
        raise UnsoundError("every constraint holds")
    assert all(by in component for component in refusals), refusals
    assert not forger.deployed.accepts(forger.simplified(attempt))


def is_harmless(forger, wires, name):
    """circomlib's IsZero multiplies `inv` by its input and by nothing else. Zero hides it."""
    component, _, signal = name.rpartition(".")
    is_of_is_zero = signal == "inv" and re.search(r"\b(IsZero|isz)(\[\d+\])?$", readable(component))
    return is_of_is_zero and wires[forger.written.wire_of[f"{component}.in"]] == 0


def assert_no_single_wire_is_loose(source, inputs, apart_from=()):
    """`apart_from` names inputs for which a neighbouring value can give the same outputs."""
    forger = forger_for(source)
    attempt = forger.attempt(inputs)
    wires, deployed = forger.simplified(attempt), forger.deployed
    assert deployed.accepts(wires)
    for wire in deployed.loose_wires(wires):
        if readable(deployed.names[wire]).partition("[")[0] in apart_from:
            continue
        assert is_harmless(forger, attempt.wires, deployed.names[wire]), deployed.names[wire]
        wires[wire] = 12345
    assert deployed.accepts(wires)


def assert_the_inputs_fix_every_signal(source, inputs):
    forger = forger_for(source)
    attempt = forger.attempt(inputs)
    names = [forger.written.names[wire] for wire in attempt.free]
    if free := [name for name in names if not is_harmless(forger, attempt.wires, name)]:
        raise UnsoundError(f"the prover can choose {readable(free[0])}")
    assert not forger.refusals(attempt)

    computed = program_of(source).run(inputs)
    assert forger.simplified(attempt) == list(computed)
