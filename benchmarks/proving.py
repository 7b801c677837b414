"""Each circuit's size, and its proving and verifying times with each prover. Prints Markdown."""

import argparse
import contextlib
import json
import os
import shlex
import statistics
import tempfile
import time
import timeit
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from tools.constraints.r1cs import R1cs
from tools.node_tools import (
    QUESTIONNAIRE_CIRCUIT,
    SEALED_CIRCUIT,
    SNARKJS,
    CompiledCircuit,
    compile_circuit,
    run,
)
from tools.primitives import PRIMITIVES
from tools.sealed_statements import full_part
from tools.statements import full_statement
from vdp_chain.protocol.encoding.response import Proof
from vdp_chain.protocol.encoding.statement import CircuitInputs
from vdp_chain.proving.circuits import CIRCUIT_2, CIRCUIT_3
from vdp_chain.proving.groth16 import NativeProver, VerifyingKey
from vdp_chain.proving.prover import Prover, usable_cores
from vdp_chain.proving.witness import WitnessProgram


@dataclass(frozen=True)
class Subject:
    """A circuit to measure, with its keys and one set of inputs."""

    name: str
    circuit: CompiledCircuit
    key: Path
    verifying_key: Path
    inputs: CircuitInputs
    #: Witness, proof and check, as a user of the circuit gets them.
    whole: Callable[[], object]


def timed(work: Callable[[], object], rounds: int) -> float:
    """Give the median seconds of so many rounds, after one that warms up."""
    return statistics.median(timeit.repeat(work, number=1, repeat=1 + rounds)[1:])


@contextlib.contextmanager
def on_one_core() -> Iterator[None]:
    """Hold this process to one core until the block ends, where the system allows that."""
    if not hasattr(os, "sched_setaffinity"):
        yield
        return
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def measure(subject: Subject, folder: Path, rounds: int, command: str | None) -> dict[str, str]:
    """Give one circuit's column of the table, by the name of each row."""
    inputs, witness, proof, signals = (
        folder / name for name in ("inputs.json", "witness.wtns", "proof.json", "public.json")
    )
    inputs.write_text(json.dumps({name: list(map(str, x)) for name, x in subject.inputs.items()}))
    program, native = WitnessProgram(subject.circuit.wasm), NativeProver(subject.key)
    witness.write_bytes(program.run(subject.inputs).to_wtns())
    key = VerifyingKey.from_snarkjs(json.loads(subject.verifying_key.read_bytes()))

    def written() -> tuple[Proof, list[int]]:
        """What the last command wrote. No time is reported for a proof that is invalid."""
        found = Proof.model_validate_json(proof.read_bytes().rstrip(b"\0"))
        public = list(map(int, json.loads(signals.read_bytes().rstrip(b"\0"))))
        if not key.accepts(found, public):
            raise SystemExit(f"A prover wrote an invalid proof for {subject.name}.")
        return found, public

    def proving_by(*words: str | Path) -> float:
        proof.unlink(missing_ok=True)
        timing = timed(lambda: run(*words, proof, signals), rounds)
        written()
        return timing

    snarkjs = (*SNARKJS, "groth16")
    theirs = proving_by(*snarkjs, "fullprove", inputs, subject.circuit.wasm, subject.key)
    valid = written()
    with on_one_core():
        ours = timed(subject.whole, rounds)
        rows = {
            "Constraints": f"{len(R1cs.read(subject.circuit.r1cs).rows):,}",
            "Proving key": f"{subject.key.stat().st_size / 1e6:.1f} MB",
            "Verifying key, as JSON": f"{subject.verifying_key.stat().st_size / 1e3:.1f} kB",
            "Witness program": f"{subject.circuit.wasm.stat().st_size / 1e6:.1f} MB",
            "Built-in: witness": timed(lambda: program.run(subject.inputs), rounds),
            "Built-in: proof": timed(lambda: native.prove(str(witness)), rounds),
            "Built-in: verify": timed(lambda: key.accepts(*valid), rounds),
            "Built-in: all three": ours,
        }
    rows |= {
        "snarkjs `fullprove`": theirs,
        "snarkjs `verify`": timed(
            lambda: run(*snarkjs, "verify", subject.verifying_key, signals, proof), rounds
        ),
        "`fullprove` ÷ all three": f"{theirs / ours:.1f}",
    }
    if command is not None:
        rows["External: proof"] = proving_by(*shlex.split(command), subject.key, witness)
    return {name: _milliseconds(x) if isinstance(x, float) else str(x) for name, x in rows.items()}


def _milliseconds(seconds: float) -> str:
    return f"{1000 * seconds:,.{1 if seconds < 0.01 else 0}f} ms"


def whole_proofs() -> tuple[Callable[[], Proof], Callable[[], Proof]]:
    """Give what makes and checks a proof of protocol 2's longest survey, and of the fullest part."""
    prover, public, part = Prover(), full_statement(), full_part()
    return (
        partial(prover.prove, CIRCUIT_2, public),
        # A part keeps what its model has sealed, so each round takes a copy that has yet to.
        lambda: prover.prove(CIRCUIT_3, replace(part)),
    )


def compared(rounds: int) -> str:
    """Time the two protocols by turns, so that a change in the machine's speed falls on both."""
    both = whole_proofs()
    with on_one_core():
        turns = [
            [timeit.timeit(each, timer=time.process_time, number=1) for each in both]
            for _ in range(1 + rounds)
        ]
    public, sealed = map(statistics.median, zip(*turns[1:], strict=True))
    return (
        f"A sealed part's witness, proof and check take {sealed / public:.2f} times protocol 2's: "
        f"{_milliseconds(sealed)} of CPU against {_milliseconds(public)}, by turns."
    )


def subjects() -> Iterator[Subject]:
    """Give each protocol's circuit with its longest survey, and then the paper's primitives."""
    public, sealed = whole_proofs()
    for source, circuit, statement, prove in (
        (QUESTIONNAIRE_CIRCUIT, CIRCUIT_2, full_statement(), public),
        (SEALED_CIRCUIT, CIRCUIT_3, full_part(), sealed),
    ):
        keys = circuit.development_key.path, circuit.development_verifying_key.path
        yield Subject(
            source.stem, compile_circuit(source), *keys, statement.circuit_inputs(), prove
        )
    for each in PRIMITIVES:
        inputs = each.inputs(value=1, secret=3**150, challenge=5**100)
        whole = partial(each.prove, inputs)
        yield Subject(each.name, each.circuit, each.key, each.verifying_key_file, inputs, whole)


def main() -> None:
    """Print a table with a column for each circuit."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument(
        "--prover",
        default=os.environ.get("VDP_PROVER"),
        help="a command that takes the arguments of `snarkjs groth16 prove`, such as rapidsnark's",
    )
    parser.add_argument("--compare", action="store_true", help="only compare the two protocols")
    arguments = parser.parse_args()
    if arguments.compare:
        print(compared(arguments.rounds))
        return
    with tempfile.TemporaryDirectory() as folder:
        try:
            columns = {
                each.name: measure(each, Path(folder), arguments.rounds, arguments.prover)
                for each in subjects()
            }
        except (RuntimeError, OSError) as error:
            raise SystemExit(f"Error: {error}") from None
    print(f"| | {' | '.join(f'`{name}`' for name in columns)} |\n{'|---' * (len(columns) + 1)}|")
    for row in columns[QUESTIONNAIRE_CIRCUIT.stem]:
        print(f"| {row} | {' | '.join(column[row] for column in columns.values())} |")
    print(
        f"\nMedian wall time of {arguments.rounds} warm rounds. The "
        f"built-in prover has one core; each command has {usable_cores()}, and its start is counted."
    )
    print(compared(arguments.rounds))


if __name__ == "__main__":
    main()
