"""What a trustee works out with its key: each response's labels, and its sums over a row."""

import hmac
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from vdp_chain.crypto import babyjubjub as curve
from vdp_chain.crypto.babyjubjub import Point
from vdp_chain.crypto.commitment import commit
from vdp_chain.crypto.field import SCALAR_ORDER
from vdp_chain.errors import VdpError
from vdp_chain.protocol.encoding.sealed_codec import SealedPart
from vdp_chain.protocol.encoding.statement import SurveyInputs
from vdp_chain.protocol.questions.question_word import QUESTION_SLOTS
from vdp_chain.protocol.sealing.folding import fold
from vdp_chain.protocol.sealing.pads import joined, pads_for
from vdp_chain.protocol.sealing.share import Ended, PartSums, Share, SharedRow, rows_digest
from vdp_chain.protocol.sealing.signatures import sign

#: A sum of halves is below 2^146, so a mask of this size hides it, and the two don't wrap round.
_MASK_BYTES = 200 // 8


class PartTerm(NamedTuple):
    """What one part of some responses adds to a trustee's sums. Alone it shows nothing."""

    #: The blinding's two halves, and then the counters.
    words: tuple[int, ...]
    commitment: Point


def added(terms: Sequence[PartTerm]) -> PartTerm:
    """Give the sum of one or more terms of the same part."""
    columns = zip(*(term.words for term in terms), strict=True)
    words = tuple(sum(column) % SCALAR_ORDER for column in columns)
    return PartTerm(words, curve.sum_of(term.commitment for term in terms))


class Cell(NamedTuple):
    """Some responses that have the same labels, with the sum of their terms for each part."""

    responses: int
    terms: Sequence[PartTerm]


def merged(cells: Sequence[Cell]) -> Cell:
    """Give the sum of one or more cells."""
    by_part = zip(*(cell.terms for cell in cells), strict=True)
    return Cell(sum(cell.responses for cell in cells), [added(terms) for terms in by_part])


@dataclass(frozen=True)
class KeyHolder:
    """One trustee's side of one survey."""

    survey: SurveyInputs
    place: int
    secret_key: int = field(repr=False)

    def read(self, nullifier: int, parts: Sequence[SealedPart]) -> tuple[bytes, Cell]:
        """Give a response's four labels, and a cell that holds it alone.

        The response's proofs must have been checked. Otherwise its point may be of small order, or
        copied from another response, and the sums would tell on the key or on that response.
        """
        labels, terms = 0, []
        for number, part in enumerate(parts):
            shared_y = curve.multiply_y(part.ephemeral_y, self.secret_key)
            context = (self.survey.scope, nullifier, number, self.place)
            pads = pads_for(shared_y, *context, len(part.counters))
            if part.labels:
                labels = (part.labels[self.place] - pads.labels) % SCALAR_ORDER
            words = (*pads.blinding, *pads.counters)
            if self.place == 0:
                pairs = zip((*part.blinding, *part.counters), words, strict=True)
                words = tuple((sealed - pad) % SCALAR_ORDER for sealed, pad in pairs)
            terms.append(PartTerm(words, part.commitment))
        return labels.to_bytes(QUESTION_SLOTS, "little"), Cell(1, terms)

    def share(self, ended: Ended, cells: Mapping[bytes, Cell], signing_key: bytes) -> Share:
        """Fold a survey's responses, given by their labels, into rows, and sum and sign those.

        Two different shares with one key could be subtracted, so the caller must record the first.
        """
        survey = ended.survey
        if survey.sealing is None:
            raise ValueError("expected a sealed survey")
        counts = {labels: cell.responses for labels, cell in cells.items()}
        rows = []
        for place, row in enumerate(fold(survey.tables, counts, survey.sealing.min_group)):
            total = merged([cells[labels] for labels in row.labels])
            rows.append(SharedRow(**dict(row.heading), parts=self._sums_of(place, total.terms)))
        committed = [(row, tuple(Point(*each.commitment) for each in row.parts)) for row in rows]
        if (rows[0].size, committed[0][1]) != (ended.responses, ended.commitments):
            raise VdpError(
                "incomplete-responses",
                f"The responses that were read aren't those that survey {survey.id} accepted, so "
                "nothing was shared. Use another node.",
            )
        return Share(
            chain_id=ended.chain_id,
            contract=ended.contract,
            survey=survey.id,
            scope=survey.opening.scope,
            place=self.place,
            rows=tuple(rows),
            signature=sign(signing_key, rows_digest(ended, committed)),
        )

    def _sums_of(self, row: int, totals: Sequence[PartTerm]) -> tuple[PartSums, ...]:
        """Give what a share holds of the row in that place, from the sum of each part's terms.

        A group's blinding is masked, and its commitment shifted to match. Otherwise anyone could
        search the chain for the few commitments that add up to it, and so find the group's
        responses. Row 0 has them all, and must match the contract's own sum.
        """
        found = []
        for part, ((low, high, *counters), commitment) in enumerate(totals):
            if row != 0:
                masks = self._masks(row, part)
                commitment = curve.add(commitment, commit((), joined(*masks)))
                if self.place == 0:
                    low, high = (low + masks[0]) % SCALAR_ORDER, (high + masks[1]) % SCALAR_ORDER
            found.append(
                PartSums(counters=tuple(counters), blinding=(low, high), commitment=commitment)
            )
        return tuple(found)

    def _masks(self, row: int, part: int) -> tuple[int, int]:
        """Give two numbers that both trustees can work out from their keys, and nobody else can."""
        other = self.survey.trustee_keys[1 - self.place]
        secret = curve.multiply_y(other.y, self.secret_key).to_bytes(32)
        purpose = f"vdp-chain mask {self.survey.scope} {row} {part}".encode()
        stream = hmac.digest(secret, purpose, "sha512")
        low, high = stream[:_MASK_BYTES], stream[_MASK_BYTES : 2 * _MASK_BYTES]
        return int.from_bytes(low), int.from_bytes(high)
