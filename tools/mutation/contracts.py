"""Changes each guard or operator of our own contracts in turn, and expects a test to fail.

A mutant forces a condition, ignores a clause or a verdict, drops a modifier, a checking call or a
mark such as `spent[nullifier] = true`, lifts a gas cap, or makes a safe transfer unchecked. In
contracts/v2 it may also move a comparison's boundary by one, or swap an operator. It is compiled
with the project's settings, except that the three largest contracts aren't optimised.

A test kills a mutant by passing before its code is swapped in, failing with it, and passing with
unmutated code swapped in alike. A survivor that has a reason meets only its likeliest tests.
"""

import argparse
import sys
import time

import pytest

from tools.mutation.contract_compiler import running_compiler
from tools.mutation.contract_mutants import mutants_of
from tools.mutation.contract_survivors import EXPLAINED
from tools.mutation.contract_trials import Trials
from tools.mutation.kills import Kills, add_shared_options
from tools.solidity import own_sources

_LEFT_OUT = (
    # These compare gas or bytecode, so they would fail for any change at all.
    "test_gas.py",
    "test_deploy_script.py",
    # These are slow, and are about the provers and the exported verifiers.
    "test_primitives.py",
    "test_submit.py::test_a_proof_made_by_snarkjs_itself",
)


def main() -> int:
    """Try each mutant, and fail unless the survivors are exactly those that are explained."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="try only mutants whose name has one of these")
    add_shared_options(parser)
    arguments = parser.parse_args()
    started = time.monotonic()

    with running_compiler() as compiler:
        found = [
            mutant
            for path, source in own_sources().items()
            for mutant in mutants_of(path, source, compiler.trees[path])
        ]
        chosen = [m for m in found if any(part in m.name for part in arguments.only or [""])]
        if not chosen:
            parser.error("no mutant has such a name; see --list")
        if arguments.list:
            print(*(mutant.name for mutant in chosen), sep="\n")
            return 0

        trials = Trials(compiler, chosen, Kills(arguments.resume))
        left_out = [f"--deselect=tests/contracts/{name}" for name in _LEFT_OUT]
        if pytest.main(["tests/contracts", "-qq", "-Wignore", *left_out], [trials]) != 0:
            print("There is no result: a test failed on unmutated code.")
            return 1

    for mutant in trials.unbuilt:
        print(f"not built {mutant.name}")
        chosen.remove(mutant)
    alive = [mutant.name for mutant in trials.alive]
    killed = {mutant.name for mutant in chosen} - set(alive)
    problems = _problems({mutant.name for mutant in found}, killed, alive)
    for name in alive:
        print(f"survived  {name}\n          {EXPLAINED.get(name, 'UNEXPLAINED')}")
    print(f"{len(killed)} of {len(chosen)} mutants killed in {time.monotonic() - started:.0f} s.")
    print(*problems, sep="\n", end="\n" if problems else "")
    return 1 if problems else 0


def _problems(found: set[str], killed: set[str], alive: list[str]) -> list[str]:
    return [
        *(f"Needs a test or a reason: {name}" for name in alive if name not in EXPLAINED),
        *(f"Explained, but killed: {name}" for name in EXPLAINED if name in killed),
        *(f"Explained, but no such mutant: {name}" for name in EXPLAINED if name not in found),
    ]


if __name__ == "__main__":
    sys.exit(main())
