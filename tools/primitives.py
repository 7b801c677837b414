"""The paper's two primitives, in circuits/primitives: their files, inputs and proofs.

They are for study and measurement, and aren't part of the installed package. Their keys are
development keys, and a witness passes through a temporary file, so give them no real secret.
"""

import json
import tempfile
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from pathlib import Path

from tools.node_tools import ROOT, CompiledCircuit, compile_circuit
from vdp_chain.crypto.field import pack
from vdp_chain.crypto.poseidon import Tag, poseidon
from vdp_chain.privacy.calibration import laplace_with_parameter
from vdp_chain.privacy.mechanisms import COIN_BITS, TWO_COINS, Laplace, Mechanism
from vdp_chain.protocol.encoding.response import Proof
from vdp_chain.protocol.encoding.statement import CircuitInputs
from vdp_chain.proving.groth16 import NativeProver, VerifyingKey
from vdp_chain.proving.witness import WitnessProgram

FOLDER = ROOT / "circuits/primitives"

#: The paper's example: values from 0 to 127, and what it calls epsilon = 10.
PAPER_NOISE = laplace_with_parameter(128, Decimal(10))


@dataclass(frozen=True)
class Primitive:
    """One stand-alone circuit, with the mechanism that it draws from."""

    name: str
    #: The name that its exported verifier gets. snarkjs calls every one Groth16Verifier.
    contract: str
    mechanism: Mechanism

    @property
    def key(self) -> Path:
        """The path of its development proving key."""
        return FOLDER / "keys" / f"{self.name}.zkey"

    @property
    def manifest(self) -> Path:
        """The path of the hashes that tie its key to its constraints."""
        return self.key.with_suffix(".manifest.json")

    @property
    def verifying_key_file(self) -> Path:
        """The path of its verifying key, as snarkjs exports it."""
        return self.key.with_suffix(".verification_key.json")

    @property
    def verifier_source(self) -> Path:
        """The path of its exported Solidity verifier."""
        return ROOT / "contracts/verifiers" / f"{self.contract}.sol"

    @property
    def source(self) -> Path:
        """The path of its circom source."""
        return FOLDER / f"{self.name}.circom"

    @cached_property
    def circuit(self) -> CompiledCircuit:
        """Its compiled files, which are built on first use."""
        return compile_circuit(self.source)

    @cached_property
    def program(self) -> WitnessProgram:
        """The program that works out its witnesses."""
        return WitnessProgram(self.circuit.wasm)

    @cached_property
    def verifying_key(self) -> VerifyingKey:
        """The key that checks its proofs."""
        return VerifyingKey.from_snarkjs(json.loads(self.verifying_key_file.read_bytes()))

    def inputs(self, value: int, secret: int, challenge: int) -> CircuitInputs:
        """The public inputs in their order, and then the two private ones."""
        public = {"commitment": poseidon(Tag.COMMITMENT, secret, value), "challenge": challenge}
        if isinstance(self.mechanism, Laplace):
            public["thresholds"] = pack(self.mechanism.thresholds, [COIN_BITS] * 7)
        return {name: [x] for name, x in (public | {"value": value, "secret": secret}).items()}

    def prove(self, inputs: CircuitInputs) -> tuple[Proof, list[int]]:
        """A verified proof, and its public signals, of which the first is the answer."""
        witness = self.program.run(inputs)
        signals = [witness[wire] for wire in range(1, len(inputs))]
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "witness.wtns")
            path.write_bytes(witness.to_wtns())
            proof = self._prover.prove(str(path))
        if not self.verifying_key.accepts(proof, signals):
            raise RuntimeError(f"The key of {self.name} isn't its circuit's. Run `make generate`.")
        return proof, signals

    @cached_property
    def _prover(self) -> NativeProver:
        return NativeProver(self.key)


RANDOMIZED_RESPONSE = Primitive("randomized_response", "RandomizedResponseVerifier", TWO_COINS)
EXPONENTIAL_NOISE = Primitive("exponential_noise", "ExponentialNoiseVerifier", PAPER_NOISE)
PRIMITIVES = (RANDOMIZED_RESPONSE, EXPONENTIAL_NOISE)
