"""Where each protocol's circuit spends its constraints. Prints Markdown."""

import re
from collections import Counter

from tools.constraints.forger import Forger, forger_for, readable, shared_path
from tools.node_tools import QUESTIONNAIRE_CIRCUIT, RESPONSE_CIRCUIT

#: These only join other gadgets, so the count goes by their parts.
_CONTAINERS = {"main", "Reports", "SlotNoise"}


def products_by_gadget(forger: Forger) -> Counter[str]:
    """As they are written. The compiler solves the linear constraints away, and some of these."""
    counts = Counter[str]()
    for row in forger.written.rows:
        if row.a and row.b:
            path = shared_path(forger.written.names[wire] for wire in row.wires)
            parts = (re.sub(r"\[\d+\]", "", readable(part)) for part in path)
            counts[next((part for part in parts if part not in _CONTAINERS), "main")] += 1
    return counts


def main() -> None:
    forgers = [forger_for(source) for source in (RESPONSE_CIRCUIT, QUESTIONNAIRE_CIRCUIT)]
    columns = list(map(products_by_gadget, forgers))
    print(f"| | {' | '.join(f'`{each.source.stem}`' for each in forgers)} |\n|---|---|---|")
    for gadget, _ in columns[-1].most_common():
        print(f"| `{gadget}` | {' | '.join(f'{column[gadget]:,}' for column in columns)} |")
    print(f"| All, once simplified | {' | '.join(f'{len(f.deployed.rows):,}' for f in forgers)} |")


if __name__ == "__main__":
    main()
