"""What a proof says: the model in Python of circuits/v3/sealed_part.circom."""

import secrets
from dataclasses import dataclass, field
from functools import cached_property

from vdp_chain.crypto import babyjubjub as curve
from vdp_chain.crypto.commitment import commit
from vdp_chain.crypto.field import SCALAR_ORDER
from vdp_chain.crypto.poseidon import Tag, wide_poseidon
from vdp_chain.protocol.encoding.sealed_codec import CODEC_3, SealedPart
from vdp_chain.protocol.encoding.signed_statement import CredentialStatement
from vdp_chain.protocol.encoding.slot_words import SLOT_WORDS, noise_in, unpack_slots
from vdp_chain.protocol.encoding.statement import CircuitInputs, SurveyInputs, nullifier_of
from vdp_chain.protocol.questions.question_word import QUESTION_SLOTS
from vdp_chain.protocol.questions.slot import Slot, check_values
from vdp_chain.protocol.sealing.counters import counter_words
from vdp_chain.protocol.sealing.limits import SLOTS_A_PART
from vdp_chain.protocol.sealing.pads import halves_of, pads_for


def fresh_scalar() -> int:
    """Draw a scalar from the operating system. It is never stored, or derived from any secret."""
    return 1 + secrets.randbelow(curve.SUBGROUP_ORDER - 1)


@dataclass(frozen=True)
class PartStatement(CredentialStatement):
    """One part of one holder's sealed response, with the private values that prove it."""

    part: int
    #: The true value of each slot in use. A signed question's is its bucket.
    values: tuple[int, ...] = field(repr=False)
    #: A byte for each signed word, with its bucket if it is a group. None if the part has no labels.
    labels: bytes | None = field(repr=False)
    #: The pads come from this scalar, r. Whoever kept it could open the part.
    ephemeral: int = field(repr=False, default_factory=fresh_scalar)
    #: This one, s, blinds the commitment. Were it r, a trustee whose key is a multiple of H could
    #: take it off.
    blinding: int = field(repr=False, default_factory=fresh_scalar)

    def __post_init__(self) -> None:
        check_values(self._slots, self.values)

    def answers(self) -> list[int]:
        """Give the noisy answer of each slot in use."""
        inputs = (self.secret, self.credential.message, self.survey.scope, self.part)
        noises = noise_in(wide_poseidon(Tag.PART_NOISE, *inputs))
        used = zip(self._slots, self.values, noises, strict=False)
        return [slot.window.answer(value, noise) for slot, value, noise in used]

    @cached_property
    def sealed(self) -> SealedPart:
        """The part's commitment, and its words under the trustees' pads."""
        words = counter_words([slot.window for slot in self._slots], self.answers())
        context = (self.survey, self._nullifier, self.part)
        return seal_part(*context, words, self.labels, self.ephemeral, self.blinding)

    def public_signals(self) -> tuple[int, ...]:
        """Work out the public signals without the circuit, so that a proof is checked by them."""
        own = self.sealed.own_signals(self._nullifier, self.payees)
        return (*own, *CODEC_3.shared_signals(self.survey)[self.part])

    def circuit_inputs(self) -> CircuitInputs:
        """Give the credential's input signals, with the part's own."""
        survey = self.survey
        return super().circuit_inputs() | {
            "signedWords": list(survey.questions) if self.part == 0 else [0] * QUESTION_SLOTS,
            "furtherRanges": [survey.further_ranges],
            "slots": list(self._slot_words),
            "part": [self.part],
            "trusteeKeys": [coordinate for key in survey.trustee_keys for coordinate in key],
            "values": [*self.values, *[0] * (SLOTS_A_PART - len(self.values))],
            "ephemeral": [self.ephemeral],
            "blinding": [self.blinding],
        }

    @property
    def _slot_words(self) -> tuple[int, ...]:
        return self.survey.slots[SLOT_WORDS * self.part : SLOT_WORDS * (self.part + 1)]

    @cached_property
    def _slots(self) -> tuple[Slot, ...]:
        return unpack_slots(self._slot_words)

    @cached_property
    def _nullifier(self) -> int:
        return nullifier_of(self.secret, self.survey.scope)


def seal_part(
    survey: SurveyInputs,
    nullifier: int,
    part: int,
    words: tuple[int, ...],
    labels: bytes | None,
    ephemeral: int,
    blinding: int,
) -> SealedPart:
    """Commit to a part's words of counters, and put them and its labels under the trustees' pads."""
    context = (survey.scope, nullifier, part)
    both = [
        pads_for(curve.multiply_y(key.y, ephemeral), *context, place, len(words))
        for place, key in enumerate(survey.trustee_keys)
    ]
    packed = [] if labels is None else [int.from_bytes(labels, "little")]
    return SealedPart(
        commitment=commit(words, blinding),
        ephemeral_y=curve.multiply_base(ephemeral).y,
        blinding=_sums(halves_of(blinding), *(pads.blinding for pads in both)),
        labels=tuple((word + pads.labels) % SCALAR_ORDER for word in packed for pads in both),
        counters=_sums(words, *(pads.counters for pads in both)),
    )


def _sums(*rows: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(sum(column) % SCALAR_ORDER for column in zip(*rows, strict=True))
