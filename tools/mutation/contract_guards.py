"""Finds the guards in solc's syntax tree, and the edit that takes each away."""

from collections.abc import Iterator

from tools.mutation.contract_syntax import Edit, Node, builtin

_EXITS = {"RevertStatement", "Return", "Break", "Continue", "YulBreak", "YulContinue", "YulLeave"}
_YUL_CALLS = {"call", "staticcall", "delegatecall"}
_YUL_CHECKS = _YUL_CALLS | {"eq", "lt", "gt", "slt", "sgt", "iszero"}
#: A forced condition is still evaluated, for the calls in it.
_FORCED = {True: "(({}) || true)", False: "(({}) && false)"}
_YUL_FORCED = {True: "or({}, 1)", False: "and({}, 0)"}


def guard_edits(node: Node, parents: tuple[Node, ...]) -> Iterator[Edit]:
    """Give each edit that takes away a guard at this node."""
    yield from (_yul_edits if node["nodeType"].startswith("Yul") else _solidity_edits)(node)
    if _is_false(node) and any(each["nodeType"] == "TryCatchClause" for each in parents):
        yield Edit(node, "true", "true")


def _solidity_edits(node: Node) -> Iterator[Edit]:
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
            yield Edit(node, "", "removed")
        case {"nodeType": "FunctionCallOptions", "names": names} if "gas" in names:
            yield Edit(node["options"][names.index("gas")], "gasleft()", "all the gas")
        case {"nodeType": "MemberAccess", "memberName": name} if name.startswith("safeTransfer"):
            member = {"src": node["memberLocation"]}
            yield Edit(member, name.replace("safeT", "t"), "unchecked")
        case {"nodeType": "ExpressionStatement", "expression": expression}:
            if _only_checks(expression) or _sets_a_mark(expression):
                yield Edit(expression, "true", "removed")


def _yul_edits(node: Node) -> Iterator[Edit]:
    match node:
        case {"nodeType": "YulIf", "condition": condition}:
            yield _forced(condition, False)
            if not _leaves(node["body"]):
                yield _forced(condition, True)
        case {"nodeType": "YulAssignment" | "YulVariableDeclaration", "value": value}:
            if builtin(value) in _YUL_CHECKS:
                yield _forced(value, True)
        case {"nodeType": "YulFunctionCall", "arguments": arguments}:
            # Without a check among its arguments, `and` is a mask.
            if builtin(node) in {"and", "or"} and _YUL_CHECKS & set(map(builtin, arguments)):
                for clause in arguments:
                    yield _forced(clause, builtin(node) == "and")
            elif builtin(node) in _YUL_CALLS and builtin(arguments[0]) != "gas":
                yield Edit(arguments[0], "gas()", "all the gas")


def _forced(node: Node, value: bool) -> Edit:
    templates = _YUL_FORCED if node["nodeType"].startswith("Yul") else _FORCED
    return Edit(node, templates[value], str(value).lower())


def _only_checks(expression: Node) -> bool:
    """Say whether a call changes nothing. If its result is dropped, it is there only to revert."""
    called = expression.get("expression", {}).get("typeDescriptions", {}).get("typeIdentifier", "")
    return bool(called.startswith(("t_function_internal_view", "t_function_internal_pure")))


def _sets_a_mark(expression: Node) -> bool:
    """Say whether it is like `spent[nullifier] = true`, which a later guard relies on."""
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


def error_of(nodes: tuple[Node, ...]) -> str | None:
    """What the innermost `if` among these reverts with, if it does so itself."""
    ifs = [node for node in nodes if node["nodeType"] == "IfStatement"]
    match _last_statement(ifs[-1]["trueBody"] if ifs else None):
        case {"errorCall": {"expression": {"name": str(name)}}}:
            return name
    return None


def _is_false(node: Node) -> bool:
    return (node["nodeType"], node.get("kind"), node.get("value")) == ("Literal", "bool", "false")
