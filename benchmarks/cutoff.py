"""Checks the cut-off of Algorithm 2's intervals where it is hardest: everyone in an end bucket.

There the interval holds the truth just when that one distribution is within the cut-off.
"""

import itertools
import sys
from decimal import Decimal

import numpy as np

from benchmarks.options import simulation_parser
from vdp_chain.privacy.calibration import laplace_with_parameter
from vdp_chain.privacy.estimate import Vector, transition_matrix
from vdp_chain.privacy.likelihood import likelihood_drop, profile_of
from vdp_chain.privacy.mechanisms import Laplace

TEXTBOOK_DROP = 3.841 / 2

_BUCKETS = (2, 8, 32, 128)
_PARAMETERS = (1, 4, 10, 30, 200)
_SIZES = (100, 100_000)


def drops_at_one_end(laplace: Laplace, people: int, runs: int, seed: int) -> Vector:
    """For each simulated survey, how far the truth's log-likelihood is below the greatest."""
    generator, truth = np.random.default_rng(seed), np.eye(laplace.buckets)[0]
    surveys = generator.multinomial(people, transition_matrix(laplace)[0], size=runs)
    profiles = (profile_of(laplace, counts.astype(np.float64)) for counts in surveys)
    return np.array([p.log_likelihood(p.likeliest) - p.log_likelihood(truth) for p in profiles])


def main() -> int:
    """Print each setting's coverage under both cut-offs, and fail if ours falls below 93%."""
    arguments = simulation_parser(__doc__, runs=1_000, seed=1).parse_args()

    print("| Buckets | Parameter | Cut-off | Respondents | Coverage | With the textbook's 1.92 |")
    print("|---" * 6 + "|")
    least = 1.0
    for buckets, parameter, people in itertools.product(_BUCKETS, _PARAMETERS, _SIZES):
        laplace = laplace_with_parameter(buckets, Decimal(parameter))
        drops = drops_at_one_end(laplace, people, arguments.runs, arguments.seed)
        cutoff = likelihood_drop(laplace)
        ours, textbook = float(np.mean(drops <= cutoff)), np.mean(drops <= TEXTBOOK_DROP)
        print(
            f"| {buckets} | {parameter} | {cutoff:.2f} | {people:,} | {ours:.1%} | {textbook:.1%} |"
        )
        least = min(least, ours)
    return 0 if least >= 0.93 else 1


if __name__ == "__main__":
    sys.exit(main())
