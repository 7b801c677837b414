"""Groth16 on BN254. The only module that knows groth16py."""

import itertools
import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import groth16py

from vdp_chain.crypto import bn254
from vdp_chain.crypto.field import BASE_ORDER, SCALAR_ORDER
from vdp_chain.errors import VdpError
from vdp_chain.protocol.encoding.response import Proof

_G2_NAMES = ("vk_beta_2", "vk_gamma_2", "vk_delta_2")
_FIRST_INPUT_WORD = 2 + 4 * len(_G2_NAMES)


@dataclass(frozen=True)
class VerifyingKey:
    """The points that proofs are checked against, as a verifier contract holds them."""

    #: alpha; beta, gamma and delta; then a point for 1 and for each input. In the EVM's order.
    words: tuple[int, ...]

    @classmethod
    def from_snarkjs(cls, fields: dict[str, Any]) -> Self:
        """Read the JSON of snarkjs's verification_key.json."""
        words = list(fields["vk_alpha_1"][:2])
        for name in _G2_NAMES:
            x, y = fields[name][:2]
            words += [*reversed(x), *reversed(y)]
        words += [coordinate for point in fields["IC"] for coordinate in point[:2]]
        return cls(tuple(map(int, words)))

    def to_snarkjs(self) -> dict[str, Any]:
        """Give the JSON of snarkjs's verification_key.json."""
        words = list(map(str, self.words))
        inputs = [[*words[i : i + 2], "1"] for i in range(_FIRST_INPUT_WORD, len(words), 2)]
        fields: dict[str, Any] = {"protocol": "groth16", "curve": "bn128"}
        fields |= {"nPublic": len(inputs) - 1, "vk_alpha_1": [*words[:2], "1"], "IC": inputs}
        for number, name in enumerate(_G2_NAMES):
            x1, x0, y1, y0 = words[2 + 4 * number : 6 + 4 * number]
            fields[name] = [[x0, x1], [y0, y1], ["1", "0"]]
        return fields

    @property
    def has_contribution(self) -> bool:
        """Whether delta differs from gamma.

        Until someone contributes it doesn't, and anyone can forge.
        """
        return self.words[6:10] != self.words[10:14]

    def with_last_signals(self, fixed: Sequence[int]) -> Self | None:
        """Give the key that takes only the earlier signals, for proofs whose last ones are these.

        Their multiples of the key's points are added up here, and not again for each proof. It
        gives None if one is outside the field, since the contract then accepts no proof.
        """
        if max(fixed) >= SCALAR_ORDER:
            return None
        head, coordinates = self.words[:_FIRST_INPUT_WORD], self.words[_FIRST_INPUT_WORD:]
        constant, *points = zip(coordinates[::2], coordinates[1::2], strict=True)
        kept = points[: -len(fixed)]
        terms = zip(points[-len(fixed) :], fixed, strict=True)
        constant = bn254.linear_combination([(constant, 1), *terms])
        return type(self)((*head, *constant, *itertools.chain(*kept)))

    def accepts(self, proof: Proof, signals: Sequence[int]) -> bool:
        """Tell whether a proof holds for these public signals, refusing all that the contract would."""
        words = proof.words()
        # The contract refuses these, and a library might reduce them.
        if max(words) >= BASE_ORDER or max(signals) >= SCALAR_ORDER:
            return False
        try:
            encoded = b"".join(word.to_bytes(32) for word in words)
            return self._verifier.verify(encoded, list(signals))
        except (groth16py.EncodingError, groth16py.VerificationError):
            return False

    @cached_property
    def _verifier(self) -> groth16py.Verifier:
        return groth16py.Verifier(
            groth16py.VerifyingKey.from_snarkjs(json.dumps(self.to_snarkjs()))
        )


class NativeProver:
    """Proves on one thread with the GIL released. It doesn't check the witness or the key."""

    def __init__(self, key: Path) -> None:
        self._key, _ = groth16py.import_zkey(str(key))

    def prove(self, witness_path: str) -> Proof:
        """Prove the witness that is at this path, with fresh blinding."""
        # groth16py blinds from a generator that it seeds once for each thread, and fork() copies
        # that generator. A new thread gets a new seed from the operating system.
        with ThreadPoolExecutor(1) as new_thread:
            proving = new_thread.submit(groth16py.prove_wtns, self._key, witness_path)
        try:
            encoded = proving.result()
        except (groth16py.WitnessError, groth16py.EncodingError, OSError):
            raise VdpError("prover-failed", "The prover couldn't read its witness.") from None
        return Proof.from_words([int.from_bytes(encoded[i : i + 32]) for i in range(0, 256, 32)])
