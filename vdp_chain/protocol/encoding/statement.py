"""What a proof is about, in any protocol."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

from vdp_chain.crypto.babyjubjub import Point
from vdp_chain.crypto.poseidon import Tag, poseidon

#: Each input signal's values, with arrays flattened.
CircuitInputs = dict[str, list[int]]


class Words(NamedTuple):
    """What is asked, as a survey's `Terms` hold it."""

    eligibility: int
    questions: tuple[int, ...]
    further_ranges: int = 0
    slots: tuple[int, ...] = ()


@dataclass(frozen=True)
class SurveyInputs:
    """The public inputs that all of a survey's responses share."""

    issuer_key_hash: int
    status_root: int
    scope: int
    #: The words as the contract holds them, with 0 for an unused one.
    questions: tuple[int, ...]
    #: These two are words as well. Protocol 1 has neither.
    further_ranges: int = 0
    slots: tuple[int, ...] = ()
    #: A sealed survey has the two trustees' keys.
    trustee_keys: tuple[Point, ...] = ()

    @property
    def signals(self) -> tuple[int, ...]:
        """These inputs in the order of a public survey's signals."""
        reported = (self.further_ranges, *self.slots) if self.slots else ()
        return (self.issuer_key_hash, self.status_root, self.scope, *self.questions, *reported)


class Statement(Protocol):
    """One holder's response to one survey, with all the private values that prove it."""

    def public_signals(self) -> tuple[int, ...]:
        """Work out the public signals without the circuit, so that a proof is checked by them."""

    def circuit_inputs(self) -> CircuitInputs:
        """Give every input signal of the witness program, the secret among them."""


def nullifier_of(secret: int, scope: int) -> int:
    """Derive the number that stops a second response to one survey, and links no two surveys."""
    return poseidon(Tag.NULLIFIER, secret, scope)
