"""solc's syntax tree, and edits to the source that it describes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

Node = dict[str, Any]


@dataclass(frozen=True)
class Edit:
    """A replacement for the text of one node. `effect` describes it in a mutant's name."""

    node: Node
    #: The node's new text. `{}` or `{0}` stands for its old text, and `{1}` on for the operands'.
    template: str
    effect: str
    operands: tuple[Node, ...] = ()

    def applied_to(self, source: str) -> str:
        """Give the source with this edit made."""
        text, span = source.encode(), _span(self.node)
        new = self.template.format(*(text_of(each, source) for each in (self.node, *self.operands)))
        return (text[: span.start] + new.encode() + text[span.stop :]).decode()


def text_of(node: Node, source: str) -> str:
    """Give the part of the source that a node stands for."""
    return source.encode()[_span(node)].decode()


def walk(value: Any, parents: tuple[Node, ...] = ()) -> Iterator[tuple[Node, tuple[Node, ...]]]:
    """Each node, with those that enclose it from the outermost in."""
    if isinstance(value, list):
        for each in value:
            yield from walk(each, parents)
    elif isinstance(value, dict) and "nodeType" in value:
        yield value, parents
        yield from walk(list(value.values()), (*parents, value))


def builtin(node: Node | None) -> str | None:
    """The function that this call in assembly names."""
    return str(node["functionName"]["name"]) if node and "functionName" in node else None


def _span(node: Node) -> slice:
    """Give a node's place in the encoded source, since solc's positions count bytes."""
    start, length, _ = map(int, node["src"].split(":"))
    return slice(start, start + length)
