"""Checks that each protocol's files are the pinned ones, and that its sources still give them.

Nothing here writes. A source's comments may change, but not an instruction or a constraint.
"""

import sys
from collections.abc import Iterator

from tools.node_tools import ROOT
from tools.packaged import PROTOCOLS, Protocol
from vdp_chain.artifacts import v1, v2, v3
from vdp_chain.artifacts.pinned import Pinned
from vdp_chain.errors import VdpError


def main() -> int:
    """Print each fault. The sources are compiled only if every pinned file is whole."""
    found = list(damaged_files()) or [fault for each in PROTOCOLS for fault in stale_files(each)]
    for fault in found:
        print(fault)
    return 1 if found else 0


def damaged_files() -> Iterator[str]:
    """Describe each pinned file, of any protocol, that doesn't have its hash."""
    for pinned in (*vars(v1).values(), *vars(v2).values(), *vars(v3).values()):
        if isinstance(pinned, Pinned):
            try:
                pinned.read()
            except VdpError as error:
                yield f"{error}\nIn a checkout, restore it with git."


def stale_files(protocol: Protocol) -> Iterator[str]:
    """Describe each of a protocol's files that its sources don't give."""
    remedy = (
        f"Protocol {protocol.circuit.protocol} is released, so undo the change."
        if protocol.is_released
        else "Run `make repackage`."
    )
    for file in protocol.derived():
        if not file.is_current():
            yield f"The sources no longer give {file.path.relative_to(ROOT)}. {remedy}"


if __name__ == "__main__":
    sys.exit(main())
