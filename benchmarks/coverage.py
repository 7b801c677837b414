"""How often the 95% intervals hold the truth, over simulated surveys. Prints Markdown tables."""

import itertools
import sys
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from benchmarks.options import simulation_parser
from benchmarks.truths import SHAPES, laplace_at_exact, truth
from vdp_chain.privacy.calibration import window_for
from vdp_chain.privacy.estimate import Vector
from vdp_chain.privacy.mechanisms import Mechanism, Window
from vdp_chain.privacy.simulation import Accuracy, accuracy_of, noisy_counts

EPSILONS = (Decimal("0.5"), Decimal(1), Decimal(3))
SIZES = (100, 1_000, 10_000)
#: Over a hundred cells are each held to this many standard errors.
MOST_BIAS = 4


@dataclass(frozen=True)
class Case:
    """A figure to estimate, with its mechanism at any ε."""

    title: str
    mechanism: Callable[[Decimal], Mechanism]
    #: What is estimated is the mean of these, by bucket.
    values: Vector


CASES = {
    "number": Case("Window, mean of 0 to 127", lambda e: window_for(128, e), np.arange(128.0)),
    "yes-no": Case("Window, a yes/no share", lambda e: window_for(2, e, 1), np.eye(2)[0]),
    "first": Case("Window, the first of 5 choices", lambda e: window_for(5, e, 1), np.eye(5)[0]),
    "last": Case("Window, the last of 5 choices", lambda e: window_for(5, e, 1), np.eye(5)[4]),
    "laplace": Case(
        "Algorithm 2, mean of 0 to 127", lambda e: laplace_at_exact(128, e), np.arange(128.0)
    ),
}


def measure(
    mechanism: Mechanism, values: Vector, shape: str, people: int, runs: int, seed: int
) -> Accuracy:
    """Simulate so many surveys of one shape of truth, and score their intervals."""
    generator = np.random.default_rng([seed, people, SHAPES.index(shape), hash(mechanism) % 2**32])
    crowds = generator.multinomial(people, truth(shape, mechanism.buckets), size=runs)
    return accuracy_of(mechanism, crowds, noisy_counts(mechanism, crowds, generator), values)


def meets_target(mechanism: Mechanism, people: int, found: Accuracy) -> bool:
    """Say whether the coverage, and for a window also the bias, is within its limits."""
    if not isinstance(mechanism, Window):
        return found.coverage >= 0.93
    most = 1 if people == 100 else 0.98
    return 0.93 <= found.coverage <= most and abs(found.bias) <= MOST_BIAS * found.bias_error


def main() -> int:
    """Print a table for each case, and fail if any cell misses its target."""
    parser = simulation_parser(__doc__, runs=2_000)
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES))
    arguments = parser.parse_args()

    missed = 0
    for case in map(CASES.__getitem__, arguments.only):
        print(f"\n{case.title}: coverage (mean half-width)\n")
        print(f"| Exact ε | Respondents | {' | '.join(SHAPES)} |\n{'|---' * 5}|")
        bias = 0.0
        for mechanism, people in itertools.product(map(case.mechanism, EPSILONS), SIZES):
            row = [
                measure(mechanism, case.values, shape, people, arguments.runs, arguments.seed)
                for shape in SHAPES
            ]
            cells = " | ".join(f"{each.coverage:.1%} (±{each.margin:.3g})" for each in row)
            print(f"| {mechanism.epsilon:.1f} | {people:,} | {cells} |", flush=True)
            bias = max(bias, *(abs(each.bias) / each.bias_error for each in row))
            missed += sum(not meets_target(mechanism, people, each) for each in row)
        print(f"\nLargest bias: {bias:.1f} standard errors.")
    print(f"\n{missed} cells missed their target.")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
