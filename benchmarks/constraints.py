"""Where a protocol's circuit spends its constraints. Prints Markdown."""

import argparse
import re
from collections import Counter

from tools.constraints.forger import Forger, forger_for, readable, shared_path
from tools.node_tools import QUESTIONNAIRE_CIRCUIT, SEALED_CIRCUIT

#: These only join other gadgets, so the count goes by their parts.
_CONTAINERS = {"main", "Reports", "SlotNoise", "NoisyAnswers", "PartNoise", "Seal"}


def products_by_gadget(forger: Forger) -> Counter[str]:
    """Count each gadget's products as they are written. The compiler solves some of them away."""
    counts = Counter[str]()
    for row in forger.written.rows:
        if row.a and row.b:
            path = shared_path(forger.written.names[wire] for wire in row.wires)
            parts = (re.sub(r"\[\d+\]", "", readable(part)) for part in path)
            counts[next((part for part in parts if part not in _CONTAINERS), "main")] += 1
    return counts


def main() -> None:
    """Print a row for each gadget, and the deployed circuit's total."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--sealed", action="store_true", help="count protocol 3's, not protocol 2's"
    )
    forger = forger_for(SEALED_CIRCUIT if parser.parse_args().sealed else QUESTIONNAIRE_CIRCUIT)
    print("| Gadget | Constraints |\n|---|---|")
    for gadget, count in products_by_gadget(forger).most_common():
        print(f"| `{gadget}` | {count:,} |")
    print(f"| All, once simplified | {len(forger.deployed.rows):,} |")


if __name__ == "__main__":
    main()
