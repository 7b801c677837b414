"""Checks that each protocol's files are the pinned ones, and that its sources still give them.

Nothing here writes. A source's comments may change, but not an instruction or a constraint.
"""

import sys
from collections.abc import Iterator

from tools.node_tools import ROOT
from tools.packaged import PROTOCOLS, Protocol
from vdp_chain.errors import VdpError


def main() -> int:
    found = [fault for protocol in PROTOCOLS for fault in faults(protocol)]
    for fault in found:
        print(fault)
    return 1 if found else 0


def faults(protocol: Protocol) -> Iterator[str]:
    try:
        for pinned in protocol.pinned:
            pinned.read()
    except VdpError as error:
        yield f"{error}\nIn a checkout, restore it with git."
        return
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
