"""Generated files. `make generate` rebuilds them, and `make test` fails if one is stale."""

from pathlib import Path

_FOLDER = Path(__file__).parent

CONSTRAINTS = _FOLDER / "response.r1cs.xz"
CONTRACTS = _FOLDER / "contracts"
DEVELOPMENT_KEY = _FOLDER / "development.zkey"
DEVELOPMENT_VERIFYING_KEY = _FOLDER / "verification_key.json"
MANIFEST = _FOLDER / "manifest.json"
NODE_TOOLS = _FOLDER / "node"
POSEIDON_CONSTANTS = _FOLDER / "poseidon.json"
VERIFIER_TEMPLATE = _FOLDER / "verifier_template.json"
WITNESS_PROGRAM = _FOLDER / "response.wasm"
