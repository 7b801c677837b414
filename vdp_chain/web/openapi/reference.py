"""Reads the application's OpenAPI description into what the page at /docs shows."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

Described = Mapping[str, Any]

_LIMITS = {
    "minimum": "at least {}",
    "exclusiveMinimum": "above {}",
    "maximum": "at most {}",
    "exclusiveMaximum": "below {}",
    "maxLength": "at most {} characters",
    "pattern": "matching `{}`",
}
_FASTAPIS_FILLER = "Successful Response"
#: A bound this large only keeps a number within a database's integers.
_NO_REAL_LIMIT = 2**53


class Word(NamedTuple):
    """A piece of the text that describes a type."""

    text: str
    #: It is the name of a shape, which the page links to.
    is_shape: bool = False


@dataclass(frozen=True)
class Field:
    """A parameter, a body, a reply or a key."""

    name: str
    kind: list[Word]
    #: Such as "optional" or "in the query".
    remark: str
    description: str


@dataclass(frozen=True)
class Route:
    """One method on one path, with what it takes and what it may reply."""

    method: str
    path: str
    description: str
    takes: list[Field]
    replies: list[Field]


@dataclass(frozen=True)
class Shape:
    """A named JSON schema, which routes and other shapes link to."""

    name: str
    description: str
    #: Empty for an object whose `keys` say it all.
    kind: list[Word]
    keys: list[Field]


@dataclass(frozen=True)
class Reference:
    """All that the page at /docs shows."""

    description: str
    #: By their tag.
    routes: dict[str, list[Route]]
    tag_descriptions: dict[str, str]
    shapes: list[Shape]


def reference_of(document: Described) -> Reference:
    """Arrange an OpenAPI document's routes by tag, and put its schemas into words."""
    routes: dict[str, list[Route]] = defaultdict(list)
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            routes[operation.get("tags", ["other"])[0]].append(_route(method, path, operation))
    schemas = document.get("components", {}).get("schemas", {})
    return Reference(
        document["info"].get("description", ""),
        dict(routes),
        {tag["name"]: tag.get("description", "") for tag in document.get("tags", ())},
        [_shape(name, schema) for name, schema in schemas.items()],
    )


def _route(method: str, path: str, operation: Described) -> Route:
    takes = [
        _field(each["name"], each["schema"] | each, _place_of(each), may_be_null=False)
        for each in operation.get("parameters", ())
    ]
    if body := operation.get("requestBody"):
        takes.append(_content("body", body))
    replies = [_content(status, reply) for status, reply in operation["responses"].items()]
    return Route(method.upper(), path, operation.get("description", ""), takes, replies)


def _place_of(parameter: Described) -> str:
    return f"in the {parameter['in']}" + ", optional" * (not parameter.get("required"))


def _content(name: str, holder: Described) -> Field:
    content = holder.get("content", {})
    schema = content.get("application/json", {}).get("schema")
    kind = list(_kind(schema)) if schema else [Word(", ".join(content))]
    description = holder.get("description", "")
    return Field(name, kind, "", "" if description == _FASTAPIS_FILLER else description)


def _shape(name: str, schema: Described) -> Shape:
    required = schema.get("required", ())
    keys = [
        _field(key, each, "" if key in required else "optional")
        for key, each in schema.get("properties", {}).items()
    ]
    return Shape(name, schema.get("description", ""), [] if keys else list(_kind(schema)), keys)


def _field(name: str, schema: Described, remark: str, *, may_be_null: bool = True) -> Field:
    kind = list(_kind(schema, may_be_null=may_be_null))
    if schema.get("default") is not None:
        kind.append(Word(f"; by default `{json.dumps(schema['default'])}`"))
    return Field(name, kind, remark, schema.get("description", ""))


def _kind(schema: Described | bool, *, may_be_null: bool = True) -> Iterator[Word]:
    """A schema's type in words, such as "list of Estimate; or null"."""
    if not isinstance(schema, Mapping):
        yield Word("anything")
    elif "$ref" in schema:
        yield Word(schema["$ref"].rpartition("/")[2], is_shape=True)
    elif choices := schema.get("anyOf") or schema.get("oneOf"):
        kept = (each for each in choices if may_be_null or each.get("type") != "null")
        for place, choice in enumerate(kept):
            if place:
                yield Word("; or " if choice.get("type") == "null" else " or ")
            yield from _kind(choice)
    elif "enum" in schema or "const" in schema:
        values = schema.get("enum") or [schema["const"]]
        yield Word(" or ".join(f"`{json.dumps(value)}`" for value in values))
    elif schema.get("type") == "array":
        yield Word(f"list of {_length(schema)}")
        yield from _kind(schema.get("items") or {"anyOf": _distinct(schema.get("prefixItems", []))})
    elif isinstance(schema.get("additionalProperties"), Mapping):
        names = schema.get("propertyNames", {}).get("enum")
        yield Word(f"{' and '.join(f'`{name}`' for name in names) if names else 'by name'}, each ")
        yield from _kind(schema["additionalProperties"])
    else:
        yield Word(schema.get("type", "anything"))
        yield from _limits(schema)


def _distinct(schemas: list[Described]) -> list[Described]:
    return [each for place, each in enumerate(schemas) if each not in schemas[:place]]


def _length(schema: Described) -> str:
    fewest, most = schema.get("minItems", 0), schema.get("maxItems")
    if most is None:
        return f"{fewest} or more: " if fewest else ""
    return f"{most}: " if fewest == most else f"{fewest} to {most}: "


def _limits(schema: Described) -> Iterator[Word]:
    for key, words in _LIMITS.items():
        if isinstance(limit := schema.get(key), str):
            yield Word(", " + words.format(limit))
        elif limit is not None and abs(limit) < _NO_REAL_LIMIT:
            yield Word(", " + words.format(f"{limit:,.16g}"))
