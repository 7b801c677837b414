"""Generated files. `make generate` rebuilds them, and `make test` fails if one is stale."""

from pathlib import Path

_FOLDER = Path(__file__).parent

CONTRACTS = _FOLDER / "contracts"
DEVELOPMENT_KEY = _FOLDER / "development.zkey"
DEVELOPMENT_VERIFYING_KEY = _FOLDER / "verification_key.json"
MANIFEST = _FOLDER / "manifest.json"
POSEIDON_CONSTANTS = _FOLDER / "poseidon.json"
WITNESS_PROGRAM = _FOLDER / "response.wasm"
