"""Finds the guards in solc's syntax tree, and makes a mutant without each."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

Node = dict[str, Any]

_EXITS = {"RevertStatement", "Return", "Break", "Continue", "YulBreak", "YulContinue", "YulLeave"}
_YUL_CALLS = {"call", "staticcall", "delegatecall"}
_YUL_CHECKS = _YUL_CALLS | {"eq", "lt", "gt", "slt", "sgt", "iszero"}
#: `{}` stands for the old text. A forced condition is still evaluated, for the calls in it.
_FORCED = {True: "(({}) || true)", False: "(({}) && false)"}
_YUL_FORCED = {True: "or({}, 1)", False: "and({}, 0)"}


@dataclass(frozen=True)
class Mutant:
    #: For example `Surveys.refund: unused == 0 -> false`. It outlasts edits to other lines.
    name: str
    path: str
    source: str
    #: What the guard reverts with, if it does so itself.
    error: str | None


@dataclass(frozen=True)
class _Edit:
    node: Node
    template: str
    effect: str


def mutants_of(path: str, source: str, tree: Node) -> Iterator[Mutant]:
    # solc's positions count bytes.
    text, seen = source.encode(), Counter[str]()
    for node, parents in _walk(tree, ()):
        for edit in _edits(node, parents):
            start, length, _ = map(int, edit.node["src"].split(":"))
            old = text[start : start + length].decode()
            changed = text[:start] + edit.template.format(old).encode() + text[start + length :]
            function = next(each["name"] for each in parents if _is_callable(each))
            name = f"{PurePosixPath(path).stem}.{function or 'constructor'}: "
            name += f"{' '.join(old.split())} -> {edit.effect}"
            seen[name] += 1
            name += f" #{seen[name]}" if seen[name] > 1 else ""
            yield Mutant(name, path, changed.decode(), _error_of((*parents, node)))


def _walk(value: Any, parents: tuple[Node, ...]) -> Iterator[tuple[Node, tuple[Node, ...]]]:
    if isinstance(value, list):
        for each in value:
            yield from _walk(each, parents)
    elif isinstance(value, dict) and "nodeType" in value:
        yield value, parents
        yield from _walk(list(value.values()), (*parents, value))


def _edits(node: Node, parents: tuple[Node, ...]) -> Iterator[_Edit]:
    if any(map(_is_callable, parents)):
        yield from (_yul_edits if node["nodeType"].startswith("Yul") else _solidity_edits)(node)
        if _is_false(node) and any(each["nodeType"] == "TryCatchClause" for each in parents):
            yield _Edit(node, "true", "true")


def _solidity_edits(node: Node) -> Iterator[_Edit]:
    match node:
        case {"nodeType": "IfStatement" | "Conditional", "condition": condition}:
            yield _forced(condition, False)
            # Always leaving would only show that some test gets past the guard.
            if not _leaves(node.get("trueBody")):
                yield _forced(condition, True)
        case {"nodeType": "BinaryOperation", "operator": "&&" | "||" as operator}:
            for clause in (node["leftExpression"], node["rightExpression"]):
                if clause.get("operator") != operator:
                    yield _forced(clause, operator == "&&")
        case {"nodeType": "Return", "expression": {"typeDescriptions": {"typeString": "bool"}}}:
            verdict = node["expression"]
            if verdict["nodeType"] != "Literal" and verdict.get("operator") not in {"&&", "||"}:
                yield _forced(verdict, True)
        case {"nodeType": "FunctionCall", "expression": {"name": "require" | "assert"}}:
            yield _forced(node["arguments"][0], True)
        case {"nodeType": "ModifierInvocation", "kind": "modifierInvocation"}:
            yield _Edit(node, "", "removed")
        case {"nodeType": "FunctionCallOptions", "names": names} if "gas" in names:
            yield _Edit(node["options"][names.index("gas")], "gasleft()", "all the gas")
        case {"nodeType": "MemberAccess", "memberName": name} if name.startswith("safeTransfer"):
            member = {"src": node["memberLocation"]}
            yield _Edit(member, name.replace("safeT", "t"), "unchecked")
        case {"nodeType": "ExpressionStatement", "expression": expression}:
            if _only_checks(expression) or _sets_a_mark(expression):
                yield _Edit(expression, "true", "removed")


def _yul_edits(node: Node) -> Iterator[_Edit]:
    match node:
        case {"nodeType": "YulIf", "condition": condition}:
            yield _forced(condition, False)
            if not _leaves(node["body"]):
                yield _forced(condition, True)
        case {"nodeType": "YulAssignment" | "YulVariableDeclaration", "value": value}:
            if _builtin(value) in _YUL_CHECKS:
                yield _forced(value, True)
        case {"nodeType": "YulFunctionCall", "arguments": arguments}:
            # Without a check among its arguments, `and` is a mask.
            if _builtin(node) in {"and", "or"} and _YUL_CHECKS & set(map(_builtin, arguments)):
                for clause in arguments:
                    yield _forced(clause, _builtin(node) == "and")
            elif _builtin(node) in _YUL_CALLS and _builtin(arguments[0]) != "gas":
                yield _Edit(arguments[0], "gas()", "all the gas")


def _forced(node: Node, value: bool) -> _Edit:
    templates = _YUL_FORCED if node["nodeType"].startswith("Yul") else _FORCED
    return _Edit(node, templates[value], str(value).lower())


def _only_checks(expression: Node) -> bool:
    """A call that changes nothing, and whose result is dropped, is there only to revert."""
    called = expression.get("expression", {}).get("typeDescriptions", {}).get("typeIdentifier", "")
    return bool(called.startswith(("t_function_internal_view", "t_function_internal_pure")))


def _sets_a_mark(expression: Node) -> bool:
    """Such as `spent[nullifier] = true`, without which a later guard has nothing to see."""
    match expression:
        case {"operator": "=", "leftHandSide": {"nodeType": "IndexAccess" | "MemberAccess"}}:
            value = expression["rightHandSide"]
            if value.get("kind") == "typeConversion":
                value = value["arguments"][0]
            return bool(value["nodeType"] == "Literal")
    return bool(expression.get("operator") == "delete")


def _last_statement(body: Node | None) -> Node:
    return (body.get("statements") or [body])[-1] if body else {}


def _leaves(body: Node | None) -> bool:
    return _last_statement(body).get("nodeType") in _EXITS


def _error_of(nodes: tuple[Node, ...]) -> str | None:
    ifs = [node for node in nodes if node["nodeType"] == "IfStatement"]
    match _last_statement(ifs[-1]["trueBody"] if ifs else None):
        case {"errorCall": {"expression": {"name": str(name)}}}:
            return name
    return None


def _builtin(node: Node | None) -> str | None:
    return str(node["functionName"]["name"]) if node and "functionName" in node else None


def _is_callable(node: Node) -> bool:
    return node["nodeType"] in {"FunctionDefinition", "ModifierDefinition"}


def _is_false(node: Node) -> bool:
    return (node["nodeType"], node.get("kind"), node.get("value")) == ("Literal", "bool", "false")
