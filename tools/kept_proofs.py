"""Keeps the gas benchmark's proofs in a file, so that each is made only once."""

import json
from pathlib import Path

from vdp_chain.protocol.encoding.response import Proof
from vdp_chain.protocol.encoding.statement import Statement
from vdp_chain.protocol.values import keccak256
from vdp_chain.proving.circuits import Circuit
from vdp_chain.proving.prover import Prover


class KeptProofs:
    """One circuit's proofs, by their public signals."""

    def __init__(self, prover: Prover, circuit: Circuit, path: Path) -> None:
        self._prover, self._circuit, self._path = prover, circuit, path
        self.kept: dict[str, str] = json.loads(path.read_text()) if path.exists() else {}
        self.used: dict[str, str] = {}

    def proof_of(self, statement: Statement) -> Proof:
        """Give the kept proof of a statement, or make one if the key accepts none."""
        signals = statement.public_signals()
        name = keccak256(repr(signals).encode())[:8].hex()
        words = self.used.get(name) or self.kept.get(name, "0" * 512)
        proof = Proof.from_words([int(words[i : i + 64], 16) for i in range(0, 512, 64)])
        if not self._prover.key_for(self._circuit).verifying_key.accepts(proof, signals):
            proof = self._prover.prove(self._circuit, statement)
        self.used[name] = "".join(f"{word:064x}" for word in proof.words())
        return proof

    def save(self) -> None:
        """Rewrite the file with the proofs that were used, and no others."""
        self._path.write_text(json.dumps(self.used, indent=0) + "\n")
