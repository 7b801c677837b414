"""The response file: a proof as snarkjs writes it, and whom it pays."""

from collections.abc import Sequence
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from vdp_chain.protocol.encoding.codec import CODECS, OwnSignals, Payees
from vdp_chain.protocol.encoding.statement import SurveyInputs
from vdp_chain.protocol.values import Address, Id, Uint256
from vdp_chain.storage.documents import Document, Model

_Pair = tuple[Uint256, Uint256]
_MOST_SIGNALS = max(codec.signal_count for codec in CODECS.values())


class Proof(Model):
    """A Groth16 proof: three points, each with a third, projective coordinate of one."""

    pi_a: tuple[Uint256, Uint256, Uint256]
    pi_b: tuple[_Pair, _Pair, _Pair]
    pi_c: tuple[Uint256, Uint256, Uint256]
    protocol: Literal["groth16"] = "groth16"
    curve: Literal["bn128"] = "bn128"

    @model_validator(mode="after")
    def _check_affine(self) -> Self:
        if (self.pi_a[2], self.pi_b[2], self.pi_c[2]) != (1, (1, 0), 1):
            raise ValueError("expected each point's third coordinate to be 1")
        return self

    @classmethod
    def from_words(cls, words: Sequence[int]) -> Self:
        """Make a proof from its eight coordinates, in the order that `words` gives them."""
        a_x, a_y, b_x1, b_x0, b_y1, b_y0, c_x, c_y = words
        return cls(
            pi_a=(a_x, a_y, 1), pi_b=((b_x0, b_x1), (b_y0, b_y1), (1, 0)), pi_c=(c_x, c_y, 1)
        )

    def words(self) -> tuple[int, ...]:
        """Give the eight coordinates in the EVM's order, which swaps the halves of each of B's."""
        b_x, b_y, _ = self.pi_b
        return (*self.pi_a[:2], *reversed(b_x), *reversed(b_y), *self.pi_c[:2])


class Response(Document):
    """A holder's proved answers. All of it becomes public, and nobody can change whom it pays."""

    KIND: ClassVar[str] = "response"
    NEWEST_VERSION: ClassVar[int] = 2

    #: A file states it as its `version`.
    protocol: SkipJsonSchema[int] = Field(exclude=True, ge=min(CODECS), le=max(CODECS))
    survey: Id
    recipient: Address
    #: Who gets the fee. The zero address means whoever sends the transaction.
    relayer: Address
    proof: Proof = Field(repr=False)
    # Out of the repr, so that no log shows a holder the noisy answers before they are sent.
    public_signals: tuple[Uint256, ...] = Field(
        alias="publicSignals", max_length=_MOST_SIGNALS, repr=False
    )

    @model_validator(mode="after")
    def _check_signals(self) -> Self:
        expected = CODECS[self.protocol].signal_count
        if len(self.public_signals) != expected:
            raise ValueError(f"expected {expected} publicSignals in protocol {self.protocol}")
        return self

    @classmethod
    def _of_version(cls, version: int, fields: dict[str, Any]) -> Self:
        return cls.model_validate(fields | {"protocol": version})

    @property
    def version(self) -> int:
        """A response file's version is its protocol."""
        return self.protocol

    @property
    def nullifier(self) -> int:
        """The number that the survey spends, so that one credential answers once."""
        return self.public_signals[0]

    @property
    def answer_words(self) -> tuple[int, ...]:
        """The noisy answers, packed as the contract takes them."""
        return self._own_signals.answer_words

    @property
    def names_its_payees(self) -> bool:
        """Whether the recipient and relayer beside the proof are the ones in its signals."""
        return self._own_signals.payees_hash == Payees(self.recipient, self.relayer).hash

    def is_made_for(self, survey: SurveyInputs) -> bool:
        """Tell whether the signals that all of a survey's responses share are this survey's."""
        return self.public_signals[CODECS[self.protocol].own_signal_count :] == survey.signals

    @property
    def _own_signals(self) -> OwnSignals:
        return CODECS[self.protocol].read_signals(self.public_signals)
