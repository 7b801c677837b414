from typing import get_args

import numpy as np
import pytest

from benchmarks.liars import CASES, Strategy, expected_shift, simulated_shift


def test_the_bound_under_the_two_coins():
    shifts = [expected_shift(*CASES["Yes/no, ε = ln 3, up"], each) for each in get_args(Strategy)]
    # A "yes" scores 1.5. It comes 35% of the time from the true values, and 75% from a lie.
    abstaining = [0.05 * sent * 1.3 / (0.95 + 0.05 * sent) for sent in (0.35, 0.75)]
    assert shifts == pytest.approx([abstaining[0], 0.04, 0.04, abstaining[1], 0.05 * 1.3])


@pytest.mark.parametrize("case", ["5 options, ε = 2.5, up", "Yes/no, ε = ln 3, down"])
@pytest.mark.parametrize("strategy", get_args(Strategy))
def test_simulated_liars_move_a_share_as_the_formulas_say(case, strategy):
    found = simulated_shift(*CASES[case], strategy, 2_000, np.random.default_rng(0))
    assert found == pytest.approx(expected_shift(*CASES[case], strategy), abs=0.002)
