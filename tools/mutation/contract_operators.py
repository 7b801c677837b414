"""The edits that move a comparison's boundary by one, or swap an operator for another."""

from collections.abc import Iterator

from tools.mutation.contract_syntax import Edit, Node, builtin

_BOUNDARIES = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
_ARITHMETIC = {"+": "-", "-": "+", "*": "/", "/": "*", "%": "/", "**": "*"}
_BITWISE = {"<<": ">>", ">>": "<<", "|": "&", "&": "|"}
_BINARY = _BOUNDARIES | _ARITHMETIC | _BITWISE
_ASSIGNING = {f"{old}=": f"{new}=" for old, new in (_ARITHMETIC | _BITWISE).items()}

_YUL_BOUNDARIES = {"lt": ("<=", "iszero(gt({1}, {2}))"), "gt": (">=", "iszero(lt({1}, {2}))")}
_YUL_SWAPS = {
    **{"add": "sub", "sub": "add", "mul": "div", "div": "mul", "mod": "div"},
    **{"addmod": "mulmod", "mulmod": "addmod", "shl": "shr", "shr": "shl"},
    **{"and": "or", "or": "and"},
}


def operator_edits(node: Node, parents: tuple[Node, ...]) -> Iterator[Edit]:
    """Give the edit that changes this node's operator, if it has one to change."""
    # Outside a body, an operator is in a parameter's type.
    if not any(each["nodeType"] == "Block" for each in parents):
        return
    match node:
        case {"nodeType": "BinaryOperation", "operator": operator} if new := _BINARY.get(operator):
            operands = (node["leftExpression"], node["rightExpression"])
            yield Edit(node, f"(({{1}}) {new} ({{2}}))", new, operands)
        case {"nodeType": "Assignment", "operator": operator} if new := _ASSIGNING.get(operator):
            operands = (node["leftHandSide"], node["rightHandSide"])
            yield Edit(node, f"{{1}} {new} {{2}}", new, operands)
        case {"nodeType": "UnaryOperation", "operator": "++"}:
            # A loop that counts down from 0 would only show that some test enters it.
            if parents[-2].get("loopExpression") is not parents[-1]:
                template = "--{1}" if node["prefix"] else "{1}--"
                yield Edit(node, template, "--", (node["subExpression"],))
        case {"nodeType": "YulFunctionCall", "arguments": arguments}:
            name = builtin(node)
            if name in _YUL_BOUNDARIES:
                effect, template = _YUL_BOUNDARIES[name]
                yield Edit(node, template, effect, tuple(arguments))
            elif name in _YUL_SWAPS:
                places = ", ".join(f"{{{place + 1}}}" for place in range(len(arguments)))
                new = _YUL_SWAPS[name]
                yield Edit(node, f"{new}({places})", new, tuple(arguments))
