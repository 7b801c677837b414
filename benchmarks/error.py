"""The error in the example roster's mean age, for three mechanisms at equal exact epsilon."""

import math
import sys
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from benchmarks.options import simulation_parser
from benchmarks.truths import laplace_at_exact
from vdp_chain.demo.run import EXAMPLE
from vdp_chain.privacy.calibration import window_for
from vdp_chain.privacy.mechanisms import Mechanism
from vdp_chain.privacy.simulation import accuracy_of, noisy_counts
from vdp_chain.protocol.identity.schema import Schema
from vdp_chain.roster.reader import read_roster

EPSILONS = (Decimal("0.5"), Decimal(1), Decimal(2), Decimal(3), Decimal(4))
#: At epsilon = 3, window's error may be this much of unbounded Laplace noise's.
TARGET_RATIO = 0.6

_AGES = np.arange(128.0)


@dataclass(frozen=True)
class Ages:
    """Surveys of the whole roster's ages, from 0 to 127. Errors are root mean squares."""

    runs: int
    seed: int

    def error_of(self, mechanism: Mechanism) -> float:
        """Give the error of the mean that is estimated through this mechanism."""
        crowds = np.tile(np.bincount(_roster_ages(), minlength=len(_AGES)), (self.runs, 1))
        counts = noisy_counts(mechanism, crowds, np.random.default_rng(self.seed))
        return accuracy_of(mechanism, crowds, counts, _AGES).rmse

    def error_of_unbounded_laplace(self, epsilon: Decimal) -> float:
        """Give the error of the mean under textbook Laplace noise."""
        scale, shape = np.ptp(_AGES) / float(epsilon), (self.runs, len(_roster_ages()))
        noise = np.random.default_rng(self.seed).laplace(scale=scale, size=shape)
        return math.sqrt(np.mean(noise.mean(axis=1) ** 2))


def _roster_ages() -> list[int]:
    schema = Schema.from_toml(EXAMPLE / "schema.toml")
    return [
        each.codes[schema.index_of("age")] for each in read_roster(EXAMPLE / "roster.csv", schema)
    ]


def main() -> int:
    """Print the errors at each ε, and fail if window's misses its target at ε = 3."""
    ages = Ages(**vars(simulation_parser(__doc__, runs=2_000).parse_args()))

    print("| Exact ε | Window | Algorithm 2 | Unbounded Laplace | Window ÷ Laplace |")
    print("|---" * 5 + "|")
    ratios = {}
    for epsilon in EPSILONS:
        window = ages.error_of(window_for(len(_AGES), epsilon))
        paper = ages.error_of(laplace_at_exact(len(_AGES), epsilon))
        unbounded = ages.error_of_unbounded_laplace(epsilon)
        ratios[epsilon] = window / unbounded
        cells = (f"{each:.2f}" for each in (window, paper, unbounded, ratios[epsilon]))
        print(f"| {epsilon} | {' | '.join(cells)} |", flush=True)
    return 0 if ratios[Decimal(3)] <= TARGET_RATIO else 1


if __name__ == "__main__":
    sys.exit(main())
