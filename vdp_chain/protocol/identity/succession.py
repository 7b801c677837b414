"""The issuer's signed word that one entry follows another, and what a longer schema may change."""

from collections.abc import Iterable, Iterator, Sequence
from typing import ClassVar, Self

from pydantic import Field

from vdp_chain.crypto import eddsa
from vdp_chain.crypto.babyjubjub import Point
from vdp_chain.crypto.poseidon import Tag, poseidon
from vdp_chain.protocol.identity.attributes import Attribute, ChoiceAttribute, NumberAttribute
from vdp_chain.protocol.identity.credential import IssuerRef
from vdp_chain.protocol.identity.schema import Schema
from vdp_chain.protocol.values import FieldElement, Hash, Id, keccak256
from vdp_chain.storage.documents import Document, Model
from vdp_chain.text import quoted

#: Every publication goes to each of an issuer's entries, so they must stay few.
MAX_SUCCESSIONS = 32


class Succession(Model):
    """An issuer's signed word that entry `successor` has the key and list of `predecessor`."""

    predecessor: IssuerRef
    predecessor_schema: Hash
    successor: Id
    successor_schema: Hash
    signature: tuple[FieldElement, FieldElement, FieldElement] = Field(repr=False)

    @classmethod
    def signed(
        cls, key: eddsa.SigningKey, before: IssuerRef, shorter: str, successor: int, longer: str
    ) -> Self:
        """Sign the step from one entry to the next. `shorter` and `longer` hash their schemas."""
        unsigned = cls(
            predecessor=before,
            predecessor_schema=shorter,
            successor=successor,
            successor_schema=longer,
            signature=(0, 0, 0),
        )
        return unsigned.model_copy(update={"signature": tuple(key.sign(unsigned.message))})

    @property
    def schemas(self) -> dict[IssuerRef, str]:
        """The hash of each entry's schema, the predecessor's first."""
        successor = self.predecessor.model_copy(update={"id": self.successor})
        return {self.predecessor: self.predecessor_schema, successor: self.successor_schema}

    @property
    def replaces_publisher(self) -> bool:
        """Whether the schema is kept, which an issuer does only to leave a publishing account."""
        return self.predecessor_schema == self.successor_schema

    @property
    def message(self) -> int:
        """The hash that is signed, which binds the chain, the registry, both entries and schemas."""
        before = self.predecessor
        hexes = (before.registry, self.predecessor_schema, self.successor_schema)
        words = (before.chain_id, before.id, self.successor, *(int(each, 16) for each in hexes))
        digest = keccak256(b"".join(word.to_bytes(32) for word in words))
        return poseidon(Tag.SUCCESSION, int.from_bytes(digest[:16]), int.from_bytes(digest[16:]))

    def is_signed_by(self, key: Point) -> bool:
        """Tell whether the signature is this key's, on this very step."""
        return eddsa.verify(key, self.message, eddsa.Signature(*self.signature))


class Successions(Document):
    """All of one issuer's successions, oldest first. The file holds nothing private."""

    KIND: ClassVar[str] = "succession"

    steps: tuple[Succession, ...] = Field(max_length=MAX_SUCCESSIONS)


def linked_schemas(start: IssuerRef, steps: Iterable[Succession]) -> dict[IssuerRef, str]:
    """Find the other entries that these steps join to `start`, each with its schema's hash."""
    found: dict[IssuerRef, str] = {}
    pending, ends = [start], [step.schemas for step in steps]
    while pending:
        known = pending.pop()
        for ref, schema_hash in (end for pair in ends if known in pair for end in pair.items()):
            if ref != start and ref not in found:
                found[ref] = schema_hash
                pending.append(ref)
    return found


def abandoned_entries(steps: Sequence[Succession]) -> set[IssuerRef]:
    """Find the entries from before a change of publisher. The issuer has no say in their lists."""
    return {
        ref
        for step in steps
        if step.replaces_publisher
        for ref in (step.predecessor, *linked_schemas(step.predecessor, steps))
        if ref.id < step.successor
    }


def alterations(shorter: Schema, longer: Schema) -> Iterator[str]:
    """Describe each way in which `longer` would give a code of `shorter` another meaning."""
    later = list(longer.attributes.items())
    for place, (name, before) in enumerate(shorter.attributes.items()):
        if place >= len(later) or later[place][0] != name:
            yield f"Attribute number {place + 1} must still be {quoted(name)}."
        elif (cause := _alteration(before, later[place][1])) is not None:
            yield f"{quoted(name)} {cause}."


def _alteration(before: Attribute, after: Attribute) -> str | None:
    if before.type != after.type:
        return f"must still be of type {before.type}"
    if before.optional and not after.optional:
        return "must stay optional"
    if isinstance(before, NumberAttribute) and isinstance(after, NumberAttribute):
        if (before.min, before.decimals) != (after.min, after.decimals):
            return f"must keep min = {before.min} and decimals = {before.decimals}"
        if after.max < before.max:
            return f"must keep a max of {before.max} or more"
    if isinstance(before, ChoiceAttribute) and isinstance(after, ChoiceAttribute):
        for place, option in enumerate(before.options):
            if after.options[place : place + 1] != (option,):
                return f"must still have {quoted(option)} as option number {place + 1}"
    return None
