"""Writes the vectors' files."""

import json
from typing import Any

from tools.node_tools import ROOT
from tools.vectors import decisions, protocol

FILES = {
    ROOT / "tests/data/wallet_vectors.json": protocol.vectors,
    ROOT / "tests/data/wallet_decisions.json": decisions.vectors,
}


def rendered(vectors: dict[str, Any]) -> str:
    """Write vectors as JSON with a case to a line, so that a change shows in the diff."""
    parts = []
    for name, value in vectors.items():
        is_cases = isinstance(value, list) and isinstance(value[0], dict)
        text = "[\n" + ",\n".join(map(json.dumps, value)) + "\n]" if is_cases else json.dumps(value)
        parts.append(f'"{name}": {text}')
    return "{\n" + ",\n".join(parts) + "\n}\n"


if __name__ == "__main__":
    for path, make in FILES.items():
        path.write_text(rendered(make()))
