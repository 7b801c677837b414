"""The `sealed` keys of a survey file and of its wording."""

from typing import Annotated, Any, Final, Self

from pydantic import Field, model_validator

from vdp_chain.protocol.identity.schema import Name
from vdp_chain.protocol.questions.specs import Groups
from vdp_chain.protocol.sealing.limits import (
    LEAST_MIN_GROUP,
    MAX_SEALED_RESPONSES,
    MAX_TABLES,
    USUAL_MIN_GROUP,
)
from vdp_chain.protocol.values import Address
from vdp_chain.storage.documents import Model, later_key
from vdp_chain.text import folded, quoted

#: The version of the rule in folding.py. Both trustees must follow the same one.
FOLDING_RULE: Final = 1

SiteUrl = Annotated[str, Field(pattern=r"^https?://[^\s/?#@\\]+(/[^\s?#\\]*)?$", max_length=500)]
MinGroup = Annotated[int, Field(strict=True, ge=LEAST_MIN_GROUP, le=MAX_SEALED_RESPONSES)]


class NamedTrustee(Model):
    """Who a trustee says that it is. Only its card, at its own site, can confirm that."""

    name: Annotated[str, Field(min_length=1, max_length=200)]
    #: The Ethereum address of its lasting signing key. It needs no ether.
    address: Address
    #: Its own site, which publishes its card.
    url: SiteUrl | None = later_key()


class TableSpec(Model):
    """A breakdown to open: by one attribute's groups, or by those of two other tables at once."""

    id: Name | None = later_key()
    attribute: Name | None = later_key()
    groups: Groups | None = later_key()
    cross: tuple[Name, Name] | None = later_key()

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        if (self.attribute is None) == (self.cross is None):
            raise ValueError("give it either an attribute, or cross with two other tables' ids.")
        if self.cross is not None and (self.id is None or self.groups is not None):
            raise ValueError("a table with cross needs an id, and takes no groups.")
        return self

    @property
    def name(self) -> str:
        """The id by which results ask for it."""
        return self.id or self.attribute or ""


class _Tables(Model):
    by: Annotated[tuple[TableSpec, ...], Field(max_length=MAX_TABLES)] = ()
    #: Whether holders are told that the results are for everyone, and not only for the surveyor.
    public_results: Annotated[bool, Field(strict=True)] = False

    @model_validator(mode="after")
    def _check_ids(self) -> Self:
        names = [folded(table.name) for table in self.by]
        for place, table in enumerate(self.by):
            if names[place] in names[:place]:
                raise ValueError(
                    f"two tables have the id {quoted(table.name)}. Give one its own id."
                )
        return self


class SealedSection(_Tables):
    """The `[sealed]` section of a survey file."""

    min_group: MinGroup = USUAL_MIN_GROUP
    #: The sites of the two trustees, from which their cards are fetched.
    trustees: tuple[SiteUrl, SiteUrl] | None = None

    @model_validator(mode="before")
    @classmethod
    def _explain_other_forms(cls, written: Any) -> Any:
        if not isinstance(written, dict):
            raise ValueError("write it as a section, [sealed]. A public survey leaves it out.")
        tables = written.get("by", ())
        if not isinstance(tables, list | tuple) or any(isinstance(each, str) for each in tables):
            raise ValueError(
                "write each table as a section of its own, [[sealed.by]], with two pairs of "
                'brackets and a line such as attribute = "department".'
            )
        return written


class Sealing(_Tables):
    """What a sealed survey's wording promises. Both acceptances cover it, by the wording's hash."""

    min_group: MinGroup
    folding: Annotated[int, Field(strict=True, ge=FOLDING_RULE, le=FOLDING_RULE)]
    #: In their places. Only a survey that is still being planned has none.
    trustees: tuple[NamedTrustee, NamedTrustee] | None = later_key()
