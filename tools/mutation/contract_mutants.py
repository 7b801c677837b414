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
    """One file's source, with one edit made."""

    #: For example `Questionnaires.refund: unused == 0 -> false`. It outlasts edits to other lines.
    name: str
    path: str
    source: str
    #: What the guard reverts with, if it does so itself.
    error: str | None


def mutants_of(path: str, source: str, tree: Node) -> Iterator[Mutant]:
    """Give a file's mutants. Operators are changed only in contracts/v2."""
    kinds = [guard_edits, operator_edits] if path.startswith("contracts/v2/") else [guard_edits]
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
