"""What a proof says: the model in Python of circuits/v2/questionnaire.circom."""

from dataclasses import dataclass, field

from vdp_chain.protocol.statement import CircuitInputs
from vdp_chain.protocol.v1.statement import Statement as SignedStatement
from vdp_chain.protocol.v2.slots import SLOTS, slot_noise, unpack_slots

PUBLIC_SIGNALS = 20

_ANSWERS_A_WORD = 24


@dataclass(frozen=True)
class Statement:
    """All that protocol 1 says of the signed questions, and the holder's own answers."""

    signed: SignedStatement
    further_ranges: int
    slots: tuple[int, ...]
    #: The true value for each slot in use.
    values: tuple[int, ...] = field(repr=False)

    def __post_init__(self) -> None:
        windows = unpack_slots(self.slots)
        if len(self.values) != len(windows):
            raise ValueError(f"expected {len(windows)} values, got {len(self.values)}")
        for slot, (window, value) in enumerate(zip(windows, self.values, strict=True)):
            if not 0 <= value < window.buckets:
                # The value is a secret, so the message leaves it out.
                raise ValueError(f"expected a value from 0 to {window.buckets - 1} in slot {slot}")

    def reports(self) -> bytes:
        """Each slot's noisy answer. An unused one answers 0."""
        signed = self.signed
        noises = slot_noise(signed.secret, signed.credential.message, signed.survey.scope)
        used = zip(unpack_slots(self.slots), self.values, noises, strict=False)
        answers = bytes(window.answer(value, noise) for window, value, noise in used)
        return answers.ljust(SLOTS, b"\0")

    def public_signals(self) -> tuple[int, ...]:
        nullifier, payload, *shared = self.signed.public_signals()
        reports = self.reports()
        words = (
            int.from_bytes(reports[at : at + _ANSWERS_A_WORD], "little")
            for at in range(0, SLOTS, _ANSWERS_A_WORD)
        )
        return (nullifier, payload, *words, *shared, self.further_ranges, *self.slots)

    def circuit_inputs(self) -> CircuitInputs:
        return self.signed.circuit_inputs() | {
            "furtherRanges": [self.further_ranges],
            "slots": list(self.slots),
            "values": [*self.values, *[0] * (SLOTS - len(self.values))],
        }
