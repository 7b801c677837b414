"""What a proof says: the model in Python of circuits/v2/questionnaire.circom."""

from dataclasses import dataclass, field

from vdp_chain.protocol.encoding.codec import CODEC_2
from vdp_chain.protocol.encoding.signed_statement import SignedStatement
from vdp_chain.protocol.encoding.slot_words import slot_noise, unpack_slots
from vdp_chain.protocol.encoding.statement import CircuitInputs, nullifier_of
from vdp_chain.protocol.questions.slot import REPORTED_SLOTS, check_values


@dataclass(frozen=True)
class Statement(SignedStatement):
    """One holder's signed and self-reported answers, with the private values that prove them."""

    #: The true value for each slot in use.
    values: tuple[int, ...] = field(repr=False)

    def __post_init__(self) -> None:
        check_values(unpack_slots(self.survey.slots), self.values)

    def reports(self) -> bytes:
        """Give each self-reported slot's noisy answer. An unused one answers 0."""
        noises = slot_noise(self.secret, self.credential.message, self.survey.scope)
        used = zip(unpack_slots(self.survey.slots), self.values, noises, strict=False)
        answers = bytes(slot.window.answer(value, noise) for slot, value, noise in used)
        return answers.ljust(REPORTED_SLOTS, b"\0")

    def public_signals(self) -> tuple[int, ...]:
        """Work out the public signals without the circuit, so that a proof is checked by them."""
        nullifier = nullifier_of(self.secret, self.survey.scope)
        answers = bytes(self.answers()) + self.reports()
        return (*CODEC_2.own_signals(nullifier, answers, self.payees), *self.survey.signals)

    def circuit_inputs(self) -> CircuitInputs:
        """Give the signed part's input signals, with the self-reported slots and their values."""
        return super().circuit_inputs() | {
            "questions": list(self.survey.questions),
            "furtherRanges": [self.survey.further_ranges],
            "slots": list(self.survey.slots),
            "values": [*self.values, *[0] * (REPORTED_SLOTS - len(self.values))],
        }
