"""A trustee's share of a survey's totals, and the rows that two shares open.

A row is a set of responses: all of them, or one group of one table. The first trustee sums the
row's sealed words less its own pads, and the second sums only its pads. So one share less the other
is the sum of the row's words, and either alone is random.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, ClassVar, NamedTuple

from pydantic import Field

from vdp_chain.crypto import babyjubjub as curve
from vdp_chain.crypto.babyjubjub import Point
from vdp_chain.crypto.commitment import COMMITTED_WORDS, commit
from vdp_chain.crypto.field import SCALAR_ORDER
from vdp_chain.errors import VdpError
from vdp_chain.protocol.sealing.counters import histograms_of_parts
from vdp_chain.protocol.sealing.limits import MAX_PARTS, MAX_SEALED_RESPONSES
from vdp_chain.protocol.sealing.pads import joined
from vdp_chain.protocol.sealing.signatures import hash_of_words, is_signed_by
from vdp_chain.protocol.sealing.tables import OTHER, Table
from vdp_chain.protocol.survey.survey import Survey
from vdp_chain.protocol.values import Address, FieldElement, Id, Uint256, keccak256
from vdp_chain.storage.documents import Document, Model
from vdp_chain.storage.files import MIB
from vdp_chain.text import quoted

_TAG = int.from_bytes(keccak256(b"vdp-chain share"))
_Words = Annotated[tuple[FieldElement, ...], Field(min_length=1, max_length=COMMITTED_WORDS)]
_Signature = tuple[Uint256, Uint256]


class RowHeading(Model):
    """Which responses a row holds. Both trustees sign this, with the row's commitments."""

    #: The id of its table. It is None for the row of all the responses, which comes first.
    table: str | None
    #: Its group's name, or "Other". It is empty for the row of all the responses.
    name: str
    #: The groups that "Other" holds, whether or not anyone in them responded.
    folded: tuple[str, ...] = ()
    size: Annotated[int, Field(strict=True, ge=1, le=MAX_SEALED_RESPONSES)]


class PartSums(Model):
    """One trustee's sums over one part of a row's responses."""

    counters: _Words
    blinding: tuple[FieldElement, FieldElement]
    #: The sum of the responses' commitments. A group's is shifted to match its masked blinding.
    commitment: tuple[FieldElement, FieldElement]


class SharedRow(RowHeading):
    """A row, as one trustee has it."""

    parts: Annotated[tuple[PartSums, ...], Field(min_length=1, max_length=MAX_PARTS)]


class Share(Document):
    """One trustee's half of a survey's results. With the other half, it gives them all."""

    KIND: ClassVar[str] = "share"
    SIZE_LIMIT: ClassVar[int] = 64 * MIB
    PRIVATE: ClassVar[bool] = True

    chain_id: Id
    contract: Address
    survey: Id
    scope: FieldElement
    place: Annotated[int, Field(strict=True, ge=0, le=1)]
    rows: Annotated[tuple[SharedRow, ...], Field(min_length=1, repr=False)]
    #: Of `rows_digest`, which is the same for both trustees.
    signature: _Signature


class Totals(Model):
    """What opens one part's commitment: the sums of its words of counters, and of its blindings."""

    words: _Words
    blinding: FieldElement


class OpenedRow(RowHeading):
    """A row's totals."""

    parts: Annotated[tuple[Totals, ...], Field(min_length=1, max_length=MAX_PARTS)]


class Tables(Document):
    """Every opened row, with both trustees' signatures. A reveal posts this."""

    KIND: ClassVar[str] = "tables"
    SIZE_LIMIT: ClassVar[int] = Share.SIZE_LIMIT

    rows: Annotated[tuple[OpenedRow, ...], Field(min_length=1, repr=False)]
    signatures: tuple[_Signature, _Signature]


class Ended(NamedTuple):
    """What the contract says of a sealed survey that has ended, against which its rows are checked."""

    chain_id: int
    contract: str
    survey: Survey
    responses: int
    #: The sum of each part's commitments.
    commitments: tuple[Point, ...]


@dataclass(frozen=True)
class CountedRow:
    """A row whose totals were checked, as one histogram of noisy answers for each slot."""

    heading: RowHeading
    histograms: dict[int, tuple[int, ...]]


def rows_digest(ended: Ended, rows: Sequence[tuple[RowHeading, Sequence[Point]]]) -> bytes:
    """Give what each trustee signs: the survey, and each row's heading and commitments.

    The first row's size and commitments stand for the survey's responses.
    """
    listed = [
        [row.table, row.name, row.folded, row.size, [list(map(str, each)) for each in commitments]]
        for row, commitments in rows
    ]
    hashed = int.from_bytes(keccak256(json.dumps(listed, separators=(",", ":")).encode()))
    survey = ended.survey
    where = (ended.chain_id, int(ended.contract, 16), survey.id, survey.opening.scope)
    return hash_of_words(_TAG, *where, hashed)


def combine(ended: Ended, shares: Sequence[Share]) -> Tables:
    """Open the rows from both trustees' shares, in either order, or raise `invalid-share`.

    It checks that they open the rows' commitments. `check_tables` checks the rest.
    """
    first, second = _both(ended, shares)
    rows = []
    for ours, theirs in zip(first.rows, second.rows, strict=True):
        pairs = list(zip(ours.parts, theirs.parts, strict=True))
        totals = tuple(_difference(*pair) for pair in pairs)
        if any(
            commit(each.words, each.blinding) != sums.commitment
            for each, sums in zip(totals, ours.parts, strict=True)
        ):
            raise _invalid(
                f"The shares don't open {_name_of(ours)}. So one of the files was changed, or one "
                "trustee gave wrong sums. Get both again from the trustees."
            )
        rows.append(OpenedRow(**dict(ours) | {"parts": totals}))
    return Tables(rows=tuple(rows), signatures=(first.signature, second.signature))


def check_tables(ended: Ended, tables: Tables) -> list[CountedRow]:
    """Check opened rows against the contract and both trustees' signatures, or raise `invalid-share`.

    The first row then has the accepted responses' true totals, whoever the trustees are. The
    others have their groups', if either trustee is honest.
    """
    survey, parts = ended.survey, ended.survey.asked.parts
    _check_headings(ended, tables.rows)
    counted = []
    for row in tables.rows:
        try:
            histograms = histograms_of_parts(parts, [each.words for each in row.parts], row.size)
        except ValueError:
            raise _invalid(
                f"The totals of {_name_of(row)} can't be counts of its answers."
            ) from None
        counted.append(CountedRow(_heading_of(row), histograms))
    _check_sums(counted)

    committed = [
        (row, tuple(commit(each.words, each.blinding) for each in row.parts)) for row in tables.rows
    ]
    if committed[0][1] != ended.commitments:
        raise _invalid("The totals aren't those of the responses that the contract accepted.")
    digest = rows_digest(ended, committed)
    for key, signature in zip(survey.opening.terms.acceptances, tables.signatures, strict=True):
        if not is_signed_by(key.trustee, digest, signature):
            raise _invalid(f"Trustee {key.trustee} didn't sign these rows.")
    return counted


def in_places(ended: Ended, shares: Sequence[Share]) -> tuple[Share, Share]:
    """Put the shares in order, or raise `invalid-share` unless they are this survey's two."""
    survey = ended.survey
    where = (ended.chain_id, ended.contract, survey.id, survey.opening.scope)
    for share in shares:
        if (share.chain_id, share.contract, share.survey, share.scope) != where:
            raise _invalid(
                f"One share is for survey {share.survey} of contract {share.contract} on chain "
                f"{share.chain_id}, and not for survey {survey.id} as it stands here."
            )
    if sorted(share.place for share in shares) != [0, 1]:
        raise _invalid("The results need two shares: one from each trustee.")
    first, second = sorted(shares, key=lambda share: share.place)
    return first, second


def _both(ended: Ended, shares: Sequence[Share]) -> tuple[Share, Share]:
    """Put the shares in their places, once each is signed and both are of the same rows."""
    first, second = in_places(ended, shares)
    digests = []
    for share, key in zip((first, second), ended.survey.opening.terms.acceptances, strict=True):
        rows = [(row, [Point(*each.commitment) for each in row.parts]) for row in share.rows]
        digests.append(rows_digest(ended, rows))
        if not is_signed_by(key.trustee, digests[-1], share.signature):
            raise _invalid(f"The share of trustee {key.trustee} was changed, or isn't its own.")
    if digests[0] != digests[1]:
        raise _invalid(
            "The trustees signed different rows, so one of them didn't follow the rule for them."
        )
    return first, second


def _difference(first: PartSums, second: PartSums) -> Totals:
    if len(first.counters) != len(second.counters):
        raise _invalid("The shares have different numbers of words, so one of them was changed.")
    pairs = zip(
        (*first.blinding, *first.counters), (*second.blinding, *second.counters), strict=True
    )
    low, high, *words = ((ours - theirs) % SCALAR_ORDER for ours, theirs in pairs)
    return Totals(words=tuple(words), blinding=joined(low, high) % curve.SUBGROUP_ORDER)


def _check_headings(ended: Ended, rows: Sequence[RowHeading]) -> None:
    """Raise unless the first row is all the responses, and each declared table divides them."""
    everyone, *grouped = rows
    if _heading_of(everyone) != RowHeading(table=None, name="", size=max(ended.responses, 1)):
        raise _invalid(f"The first row isn't that of all {ended.responses:,} responses.")
    sealing = ended.survey.sealing
    if sealing is None or any(row.size < sealing.min_group for row in rows):
        raise _invalid("A row has fewer responses than the survey's min_group.")
    tables = {table.id: table for table in ended.survey.tables}
    if any(row.table not in tables for row in grouped):
        raise _invalid("A row is of a table that the survey doesn't declare.")
    for table in tables.values():
        if not _divides(table, [row for row in grouped if row.table == table.id], everyone.size):
            raise _invalid(f"The rows of table {quoted(table.id)} don't divide the responses.")


def _check_sums(rows: Sequence[CountedRow]) -> None:
    """Raise unless each table's counts add up to those of all the responses."""
    everyone, *grouped = rows
    for table in dict.fromkeys(row.heading.table for row in grouped):
        inside = [row.histograms for row in grouped if row.heading.table == table]
        for slot, counts in everyone.histograms.items():
            if tuple(map(sum, zip(*(each[slot] for each in inside), strict=True))) != counts:
                raise _invalid(f"The rows of table {quoted(table)} don't add up to the whole.")


def _divides(table: Table, rows: Sequence[RowHeading], responses: int) -> bool:
    named = [group for row in rows for group in row.folded or [row.name]]
    return (
        sum(row.size for row in rows) == responses
        and len({row.name for row in rows}) == len(rows)
        and all(bool(row.folded) == (row.name == OTHER) for row in rows)
        and len(set(named)) == len(named)
        and set(named) <= set(table.groups)
    )


def _heading_of(row: RowHeading) -> RowHeading:
    return RowHeading(table=row.table, name=row.name, folded=row.folded, size=row.size)


def _name_of(row: RowHeading) -> str:
    if row.table is None:
        return "the row of all the responses"
    return f"row {quoted(row.name)} of table {quoted(row.table)}"


def _invalid(message: str) -> VdpError:
    return VdpError("invalid-share", message)
