"""Writes the commitment's generators as the sealed circuit and contracts take them."""

from collections.abc import Iterator
from pathlib import Path

from tools.node_tools import ROOT
from vdp_chain.crypto.commitment import blinding_generator, word_generators

_NOTICE = (
    "// SPDX-License-Identifier: GPL-3.0-only\n"
    "// Written by `make generate`. vdp_chain/crypto/commitment.py hashes these points to the curve.\n"
)


def generator_files() -> Iterator[tuple[Path, bytes]]:
    """Give each file's path and content."""
    yield ROOT / "circuits/v3/generators.circom", (_NOTICE + _circom()).encode()
    yield ROOT / "contracts/v3/Generators.sol", (_NOTICE + _solidity()).encode()


def _circom() -> str:
    words = ",\n".join(f"        [{x}, {y}]" for x, y in word_generators())
    x, y = blinding_generator()
    return (
        "pragma circom 2.2.0;\n\n"
        f"function WORD_GENERATORS() {{\n    return [\n{words}\n    ];\n}}\n\n"
        f"function BLINDING_GENERATOR() {{\n    return [{x}, {y}];\n}}\n"
    )


def _solidity() -> str:
    points = (blinding_generator(), *word_generators())
    lines = "\n".join(f'    hex"{x:064x}{y:064x}"' for x, y in points)
    return (
        "pragma solidity 0.8.39;\n\n"
        "/// @dev The x and y of H, and then of each word's G.\n"
        f"bytes constant GENERATORS =\n{lines};\n"
    )
