"""The package's copies of the Solidity interfaces, for other people's compilers.

They differ from the sources in their pragma, and in taking their types from one small file in
place of the libraries.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from tools.node_tools import ROOT
from vdp_chain import artifacts

#: tools/nodes/package.json has this compiler, for the tests.
OLDEST_SOLC = "0.8.13"

_INTERFACES = (
    "interfaces/IIssuerRegistry.sol",
    "interfaces/IPayments.sol",
    "v2/IQuestionnaires.sol",
    "v2/IResults.sol",
    "v3/ISealedSurveys.sol",
)
_HOLDING_TYPES = ("libraries/Question.sol", "v2/Slot.sol", "v3/SignedWord.sol")
_TYPES_FILE = "Words.sol"
_HEAD = f"// SPDX-License-Identifier: GPL-3.0-only\npragma solidity ^{OLDEST_SOLC};\n"


def interface_files() -> Iterator[tuple[Path, bytes]]:
    """Give the path and the content of each packaged interface, and of their types' file."""
    for path in _INTERFACES:
        body = re.split(r"(?m)^pragma solidity .*\n", _source(path))[1]
        body = re.sub(r'(?<= from ")[^"]+', _imported_file, body)
        body = re.sub(r" *// solhint-disable-line.*", "", body)
        yield artifacts.INTERFACES / Path(path).name, (_HEAD + body).encode()
    types = re.findall(r"(?m)^(?:///.*\n)+type .*\n", "".join(map(_source, _HOLDING_TYPES)))
    yield artifacts.INTERFACES / _TYPES_FILE, "\n".join([_HEAD, *types]).encode()


def _source(path: str) -> str:
    return (ROOT / "contracts" / path).read_text(encoding="utf-8")


def _imported_file(path: re.Match[str]) -> str:
    name = Path(path[0]).name
    is_for_a_type = any(Path(each).name == name for each in _HOLDING_TYPES)
    return f"./{_TYPES_FILE if is_for_a_type else name}"
