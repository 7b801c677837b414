"""Makes a contract's mutants from solc's syntax tree, so that new code is picked up by itself."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from tools.mutation.contract_guards import error_of, guard_edits
from tools.mutation.contract_operators import operator_edits
from tools.mutation.contract_syntax import Node, text_of, walk

_CALLABLES = {"FunctionDefinition", "ModifierDefinition"}


@dataclass(frozen=True)
class Mutant:
    #: For example `Surveys.refund: unused == 0 -> false`. It outlasts edits to other lines.
    name: str
    path: str
    source: str
    #: What the guard reverts with, if it does so itself.
    error: str | None


def protocol_of(path: str) -> int:
    """What both protocols share counts as protocol 1's."""
    return 2 if path.startswith("contracts/v2/") else 1


def mutants_of(path: str, source: str, tree: Node) -> Iterator[Mutant]:
    kinds = {1: [guard_edits], 2: [guard_edits, operator_edits]}[protocol_of(path)]
    seen = Counter[str]()
    for node, parents in walk(tree):
        function = next((each for each in parents if each["nodeType"] in _CALLABLES), None)
        if function is None:
            continue
        for edit in (edit for kind in kinds for edit in kind(node, parents)):
            name = f"{PurePosixPath(path).stem}.{function['name'] or 'constructor'}: "
            name += f"{' '.join(text_of(edit.node, source).split())} -> {edit.effect}"
            seen[name] += 1
            name += f" #{seen[name]}" if seen[name] > 1 else ""
            yield Mutant(name, path, edit.applied_to(source), error_of((*parents, node)))
