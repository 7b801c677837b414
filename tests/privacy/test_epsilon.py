import json
import math
from decimal import Decimal, localcontext
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

from tools.node_tools import ROOT
from vdp_chain.privacy.calibration import laplace_for, laplace_with_parameter, window_for
from vdp_chain.privacy.estimate import transition_matrix
from vdp_chain.privacy.mechanisms import COIN_SCALE, NOISE_BITS, TWO_COINS, Laplace, Window
from vdp_chain.privacy.simulation import noisy_counts

CASES = json.loads((ROOT / "tests/data/mechanisms.json").read_text(), parse_float=Decimal)
OPENDP = json.loads((ROOT / "tests/data/opendp.json").read_text())["cases"]
MECHANISMS = [
    TWO_COINS,
    Window(7, 1, 8_000_000),
    Window(78, 26, 13_900_000),
    laplace_with_parameter(8, Decimal(3)),
    laplace_with_parameter(128, Decimal(10)),
]


def exp(epsilon):
    with localcontext(prec=80):
        return Fraction(Decimal(epsilon).exp())


def is_rounded_up_from(ours, nearest):
    return 0 <= ours - nearest <= Decimal("1e-9")


@pytest.mark.parametrize("case", CASES["window"])
def test_a_window_has_the_known_epsilon(case):
    window = Window(case["buckets"], case["width"], case["threshold"])
    assert is_rounded_up_from(window.epsilon, case["epsilon"])


@pytest.mark.parametrize("case", CASES["laplace"])
def test_algorithm_2_has_the_known_coins_and_epsilon(case):
    laplace = laplace_with_parameter(case["buckets"], Decimal(case["parameter"]))
    assert list(laplace.thresholds) == case["thresholds"]
    assert is_rounded_up_from(laplace.epsilon, case["epsilon"])
    assert transition_matrix(laplace)[0, 0] == pytest.approx(float(case["no_change"]), abs=1e-9)


@pytest.mark.parametrize("case", OPENDP)
def test_yes_no_and_choice_agree_with_opendp(case):
    window = Window(case["buckets"], 1, case["threshold"])
    # Ours also counts the rounding in uniform(), which a power of two doesn't have.
    rounding = 1e-9 + (0 if window.buckets in (2, 128) else window.buckets / 2**32)
    assert -1e-12 <= float(window.epsilon) - case["epsilon"] <= rounding


@pytest.mark.parametrize("mechanism", MECHANISMS)
def test_epsilon_is_rounded_up_and_no_further(mechanism):
    channel = mechanism.channel()
    assert {sum(row) for row in channel.rows} == {channel.denominator}
    assert (
        exp(mechanism.epsilon - Decimal("1e-9")) < channel.worst_ratio() <= exp(mechanism.epsilon)
    )


@pytest.mark.parametrize("stated", ["0.25", "0.05", "8"])
@pytest.mark.parametrize(("buckets", "width"), [(2, 1), (3, 1), (127, 1), (78, None), (128, None)])
def test_the_exact_ratio_never_exceeds_the_stated_one(stated, buckets, width):
    window = window_for(buckets, Decimal(stated), width)
    assert window.channel().worst_ratio() <= exp(stated)
    assert Window(buckets, window.width, window.threshold + 1).epsilon > Decimal(stated)


@pytest.mark.parametrize("stated", ["0.25", "0.05"])
def test_algorithm_2_is_refused_where_it_would_exceed_its_claim(stated):
    with pytest.raises(ValueError, match="above the stated"):
        laplace_for(128, Decimal(stated))


def test_algorithm_2_is_within_a_large_claim():
    assert laplace_for(128, Decimal(8)).channel().worst_ratio() <= exp(8)


def test_extreme_epsilons():
    assert window_for(2, Decimal(200)).threshold == COIN_SCALE - 1
    assert math.isfinite(laplace_for(128, Decimal(200)).epsilon)
    with pytest.raises(ValueError, match="too small"):
        window_for(128, Decimal("1e-9"))


@pytest.mark.parametrize(
    "make",
    [
        lambda: Window(2, 1, COIN_SCALE),
        lambda: Window(2, 1, 0),
        lambda: Window(4, 5, 1),
        lambda: Window(129, 1, 1),
        lambda: Laplace(()),
        lambda: Laplace((COIN_SCALE // 2 + 1,)),
    ],
)
def test_a_mechanism_outside_the_protocol_cannot_be_made(make):
    with pytest.raises(ValueError, match="expected"):
        make()


@pytest.mark.parametrize("mechanism", MECHANISMS)
def test_arrays_get_the_same_answers_as_holders(mechanism):
    generator = np.random.default_rng(0)
    noises = [int.from_bytes(generator.bytes(NOISE_BITS // 8)) for _ in range(500)]
    noises += [0, 2**NOISE_BITS - 1, 2**168 - 1]
    buckets = generator.integers(mechanism.buckets, size=len(noises))
    used = []

    def draw(offset, width):
        used.extend(range(offset, offset + width))
        return np.array([noise >> offset & (1 << width) - 1 for noise in noises])

    expected = list(map(mechanism.answer, buckets.tolist(), noises))
    assert mechanism.run(buckets, draw).tolist() == expected
    # A simulation draws each afresh, which is right only if no bit is used twice.
    assert len(set(used)) == len(used)


@pytest.mark.parametrize("mechanism", MECHANISMS)
@pytest.mark.parametrize(("people", "runs"), [(100_000, 1), (1_000, 100)])
def test_simulated_answers_follow_the_exact_matrix(mechanism, people, runs):
    for bucket in (0, mechanism.buckets - 1):
        crowds = np.tile(np.eye(mechanism.buckets, dtype=int)[bucket] * people, (runs, 1))
        counts = noisy_counts(mechanism, crowds, np.random.default_rng(bucket))
        assert set(counts.sum(axis=1)) == {people}
        expected = 100_000 * transition_matrix(mechanism)[bucket]
        assert stats.chisquare(counts.sum(axis=0), expected).pvalue > 0.001
