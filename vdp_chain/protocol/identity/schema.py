"""An issuer's schema: which attributes its credentials hold, and in which order."""

import json
from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from vdp_chain.errors import VdpError
from vdp_chain.protocol.identity.attributes import (
    MISSING,
    READING_KEYS,
    Attribute,
    ChoiceAttribute,
    DateAttribute,
    NumberAttribute,
    Value,
)
from vdp_chain.protocol.values import SECONDS_A_DAY, parse_duration
from vdp_chain.storage.documents import Document, later_key, load_toml
from vdp_chain.storage.files import KIB, PathLike
from vdp_chain.text import folded, quoted, suggestion

MAX_ATTRIBUTES = 16
MAX_PUBLISHED_BYTES = 32 * KIB

#: These say how to read a roster, and aren't published.
_ROSTER_KEYS = {"id_column", "encoding", "sheet", "exact_ids"}


def _is_duration(text: str) -> str:
    parse_duration(text)
    return text


def _is_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise ValueError(
            f'{quoted(name)} is no encoding. Name one such as "windows-1250" or "shift_jis".'
        ) from None
    return name


def _is_as_published(attribute: dict[str, Any]) -> bool:
    is_typed = type(attribute.get("optional", False)) is bool
    return (
        is_typed
        and type(attribute.get("decimals", 0)) is int
        and READING_KEYS.isdisjoint(attribute)
    )


Name = Annotated[str, Field(min_length=1, max_length=64)]


class Schema(Document):
    """The attributes that an issuer signs about each person, and how its roster is read."""

    KIND: ClassVar[str] = "schema"
    NEWEST_VERSION: ClassVar[int] = 2

    name: Annotated[str, Field(min_length=1, max_length=200)]
    id_column: Name = "id"
    valid_for: Annotated[str, AfterValidator(_is_duration)] = "1y"
    attributes: Annotated[dict[Name, Attribute], Field(min_length=1, max_length=MAX_ATTRIBUTES)]
    #: The code page of a roster that isn't in Unicode.
    encoding: Annotated[Name, AfterValidator(_is_encoding)] | None = later_key()
    #: The roster's sheet, in a workbook.
    sheet: Name | None = later_key()
    #: Whether ids that look alike, such as P02 and p02, are different people.
    exact_ids: bool | None = later_key()

    @field_validator("attributes", mode="before")
    @classmethod
    def _check_count(cls, attributes: Any) -> Any:
        if isinstance(attributes, dict) and len(attributes) > MAX_ATTRIBUTES:
            raise ValueError(
                f"there are {len(attributes)}, and a credential holds at most {MAX_ATTRIBUTES}. "
                "Leave out those that surveys can ask people themselves."
            )
        return attributes

    @model_validator(mode="after")
    def _check_attributes(self) -> Self:
        names = {folded(name) for name in self.attributes}
        if "id" in names or len(names) < len(self.attributes):
            raise ValueError('attribute names must differ by more than case, and "id" is taken.')
        if "" in names:
            raise ValueError("an attribute's name is blank.")
        for name, attribute in self.attributes.items():
            defaults = [] if attribute.default is None else [attribute.default]
            for written in (*defaults, *attribute.map.values()):
                try:
                    attribute.encode(written)
                except ValueError as error:
                    raise ValueError(f"the default or map of {quoted(name)}: {error}") from None
        return self

    @classmethod
    def from_toml(cls, path: PathLike) -> Self:
        """Read a schema file that an issuer wrote, or raise VdpError and name what is wrong in it."""
        schema = load_toml(cls, path, "schema", (NumberAttribute, ChoiceAttribute, DateAttribute))
        # One that the registry would refuse is refused by every command, before any work is done.
        schema.published()
        return schema

    @classmethod
    def from_published(cls, content: bytes) -> Self:
        """Read the bytes that a registry holds.

        Version 2 only says how to read a roster, so the registry's form stops at version 1.
        """
        schema, written = cls.from_bytes(content, newest=1), json.loads(content)
        # The browser reads no more than this, and the two wallets must agree on what they accept.
        if written.keys() & _ROSTER_KEYS or not all(
            map(_is_as_published, written["attributes"].values())
        ):
            raise VdpError(
                "damaged-file", "The issuer's schema has a key or a value that vdp never publishes."
            )
        return schema

    @property
    def valid_days(self) -> int:
        """A credential's life, rounded up to whole days."""
        return -(-parse_duration(self.valid_for) // SECONDS_A_DAY)

    def published(self) -> bytes:
        """Give what the registry holds: what the codes mean, but not how the roster is laid out."""
        # The registry hashes these bytes, so they keep to version 1.
        fields = {key: value for key, value in self.to_json().items() if key not in _ROSTER_KEYS}
        fields["version"] = 1
        for attribute in fields["attributes"].values():
            for key in READING_KEYS:
                attribute.pop(key, None)
        content = json.dumps(fields, separators=(",", ":"), ensure_ascii=False).encode()
        if len(content) > MAX_PUBLISHED_BYTES:
            raise VdpError(
                "invalid-schema",
                f"The schema takes {len(content):,} bytes, and the registry holds "
                f"{MAX_PUBLISHED_BYTES:,}. Shorten or merge its options.",
            )
        return content

    def index_of(self, name: str) -> int:
        """Find an attribute's place by its name in any case, or raise ValueError."""
        for index, known in enumerate(self.attributes):
            if folded(known) == folded(name):
                return index
        hint = suggestion(name, self.attributes)
        raise ValueError(f"the issuer's schema has no attribute {quoted(name)}.{hint}")

    def at(self, index: int) -> tuple[str, Attribute]:
        """Give the name and the attribute at a place, or raise ValueError if there is none."""
        if index >= len(self.attributes):
            raise ValueError(f"the issuer's schema has no attribute number {index + 1}.")
        return list(self.attributes.items())[index]

    def decode(self, codes: Sequence[int]) -> dict[str, Value | None]:
        """Give a credential's values by name. Raises ValueError for a code that means nothing."""
        values: dict[str, Value | None] = {}
        for (name, attribute), code in zip(self.attributes.items(), codes, strict=False):
            if attribute.last_code < code < MISSING:
                raise ValueError(f"{quoted(name)} has a value outside the schema.")
            values[name] = None if code == MISSING else attribute.decode(code)
        return values
