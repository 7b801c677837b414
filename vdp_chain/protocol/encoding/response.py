"""The response file: a proof as snarkjs writes it, and whom it pays."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from vdp_chain.protocol.encoding.codec import CODEC_1, CODEC_2, Payees, ResponseCodec
from vdp_chain.protocol.encoding.sealed_codec import CODEC_3, SealedCodec
from vdp_chain.protocol.encoding.statement import SurveyInputs
from vdp_chain.protocol.sealing.limits import MAX_PARTS
from vdp_chain.protocol.values import Address, Id, Uint256
from vdp_chain.storage.documents import Document, Model

CODECS: dict[int, ResponseCodec | SealedCodec] = {1: CODEC_1, 2: CODEC_2, 3: CODEC_3}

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


class ProvedPart(Model):
    """One proof of a response, with its public signals."""

    proof: Proof = Field(repr=False)
    public_signals: tuple[Uint256, ...] = Field(
        alias="publicSignals", max_length=_MOST_SIGNALS, repr=False
    )


class Response(Document):
    """A holder's proved answers. All of it becomes public, and nobody can change whom it pays."""

    KIND: ClassVar[str] = "response"
    NEWEST_VERSION: ClassVar[int] = 3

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
    #: A sealed response's parts after the first, if it has any.
    further_parts: (
        Annotated[tuple[ProvedPart, ...], Field(min_length=1, max_length=MAX_PARTS - 1)] | None
    ) = Field(default=None, alias="furtherParts", repr=False, exclude_if=lambda parts: not parts)

    @model_validator(mode="after")
    def _check_signals(self) -> Self:
        codec = CODECS[self.protocol]
        if self.further_parts and not isinstance(codec, SealedCodec):
            raise ValueError(f"expected no furtherParts in protocol {self.protocol}")
        for part in self.parts:
            if len(part.public_signals) != codec.signal_count:
                raise ValueError(
                    f"expected {codec.signal_count} publicSignals in protocol {self.protocol}"
                )
            if part.public_signals[0] != self.nullifier:
                raise ValueError("expected every part to have the same nullifier")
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
    def parts(self) -> tuple[ProvedPart, ...]:
        """Each of its proofs in order. A public response has one."""
        first = ProvedPart.model_construct(proof=self.proof, publicSignals=self.public_signals)
        return (first, *(self.further_parts or ()))

    @property
    def answer_words(self) -> tuple[int, ...]:
        """The noisy answers, packed as the contract takes them. A sealed response shows none."""
        codec = CODECS[self.protocol]
        if isinstance(codec, SealedCodec):
            return ()
        return codec.read_signals(self.public_signals).answer_words

    @property
    def names_its_payees(self) -> bool:
        """Whether the recipient and relayer beside the proofs are the ones in their signals."""
        codec, named = CODECS[self.protocol], Payees(self.recipient, self.relayer).hash
        return all(codec.payees_hash(part.public_signals) == named for part in self.parts)

    def is_made_for(self, survey: SurveyInputs) -> bool:
        """Tell whether it has all of this survey's parts, with the signals that the survey fixes."""
        codec = CODECS[self.protocol]
        shared = [part.public_signals[codec.own_signal_count :] for part in self.parts]
        return shared == codec.shared_signals(survey)
