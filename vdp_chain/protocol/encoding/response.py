"""The response file: a proof as snarkjs writes it, and whom it pays."""

from collections.abc import Sequence
from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from vdp_chain.protocol.encoding.v1 import signals as signals_1
from vdp_chain.protocol.encoding.v2 import signals as signals_2
from vdp_chain.protocol.values import Address, Id, Uint256
from vdp_chain.storage.documents import Document, Model

_Pair = tuple[Uint256, Uint256]
#: By the number of public signals. A response's version is its protocol's.
_VERSIONS = {signals_1.PUBLIC_SIGNALS: 1, signals_2.PUBLIC_SIGNALS: 2}


class Proof(Model):
    """Three points, each with a third, projective coordinate of one."""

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
        a_x, a_y, b_x1, b_x0, b_y1, b_y0, c_x, c_y = words
        return cls(
            pi_a=(a_x, a_y, 1), pi_b=((b_x0, b_x1), (b_y0, b_y1), (1, 0)), pi_c=(c_x, c_y, 1)
        )

    def words(self) -> tuple[int, ...]:
        """In the EVM's order, which has the two halves of each of B's coordinates swapped."""
        b_x, b_y, _ = self.pi_b
        return (*self.pi_a[:2], *reversed(b_x), *reversed(b_y), *self.pi_c[:2])


class Response(Document):
    """All of it becomes public. Anyone may submit it, and nobody can change whom it pays."""

    KIND: ClassVar[str] = "response"
    NEWEST_VERSION: ClassVar[int] = 2

    survey: Id
    recipient: Address
    #: Who gets the fee. The zero address means whoever sends the transaction.
    relayer: Address
    proof: Proof = Field(repr=False)
    # Out of the repr, so that no log shows a holder the noisy answers before they are sent.
    public_signals: tuple[Uint256, ...] = Field(
        alias="publicSignals", max_length=max(_VERSIONS), repr=False
    )

    @model_validator(mode="after")
    def _check_signals(self) -> Self:
        if len(self.public_signals) not in _VERSIONS:
            raise ValueError(f"expected {' or '.join(map(str, _VERSIONS))} publicSignals")
        return self

    @property
    def version(self) -> int:
        return _VERSIONS[len(self.public_signals)]

    @property
    def nullifier(self) -> int:
        return self.public_signals[0]

    @property
    def packed_answers(self) -> int:
        return signals_1.split_payload(self.public_signals[1])[0]
