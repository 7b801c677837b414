"""The circuits' own answers against the exact matrices. Seeded, so the outcomes never vary."""

import dataclasses
from decimal import Decimal

import numpy as np
import pytest

from benchmarks.fit import fit_p_value
from benchmarks.histogram import VALUE, circuit_counts, draw
from tests.support.circuits import asking, signals_of
from tools.primitives import EXPONENTIAL_NOISE, PAPER_NOISE, RANDOMIZED_RESPONSE
from tools.statements import answers_of, holder
from vdp_chain.privacy.calibration import laplace_with_parameter
from vdp_chain.privacy.estimate import transition_matrix
from vdp_chain.privacy.mechanisms import COIN_SCALE, TWO_COINS, Laplace, Window
from vdp_chain.protocol.questions.question_word import Bucketing, QuestionWord

pytestmark = pytest.mark.slow

FITS, FAILS = 0.01, 1e-4


def test_the_questionnaire_fits_and_a_wrong_threshold_does_not():
    window, laplace = Window(4, 2, COIN_SCALE * 3 // 4), laplace_with_parameter(4, Decimal(6))
    wrong_window = dataclasses.replace(window, threshold=COIN_SCALE // 4)
    wrong_laplace = Laplace((laplace.thresholds[0], COIN_SCALE // 2))
    run_with, held_to = (window, laplace, wrong_window, wrong_laplace), (window, laplace) * 2
    words = [QuestionWord(Bucketing(0, 4, lower=0, step=1), each) for each in run_with]
    who = holder(codes=[1])
    statements = (asking(words, who=who, challenge=challenge) for challenge in range(120))
    signals = (signals_of(statement.circuit_inputs()) for statement in statements)
    answers = np.array([list(answers_of(each)[:4]) for each in signals])
    p_values = [
        fit_p_value(np.bincount(given, minlength=each.answer_count), transition_matrix(each)[1])
        for given, each in zip(answers.T, held_to, strict=True)
    ]
    assert min(p_values[:2]) > FITS
    assert max(p_values[2:]) < FAILS


@pytest.mark.parametrize("value", [0, 1])
def test_randomized_response_fits(value):
    counts = circuit_counts(RANDOMIZED_RESPONSE, value, samples=150)
    assert fit_p_value(counts, transition_matrix(TWO_COINS)[value]) > FITS
    assert fit_p_value(counts, transition_matrix(Window(2, 1, COIN_SCALE // 16))[value]) < FAILS


def test_exponential_noise_fits_and_a_wrong_threshold_does_not(tmp_path):
    exact = transition_matrix(PAPER_NOISE)[VALUE]
    counts = circuit_counts(EXPONENTIAL_NOISE, VALUE, samples=400)
    assert fit_p_value(counts, exact) > FITS
    draw(counts, exact, tmp_path / "histogram.png")
    assert (tmp_path / "histogram.png").read_bytes().startswith(b"\x89PNG")

    thresholds = list(PAPER_NOISE.thresholds)
    thresholds[5] = thresholds[4]
    wrong = dataclasses.replace(EXPONENTIAL_NOISE, mechanism=Laplace(tuple(thresholds)))
    assert fit_p_value(circuit_counts(wrong, VALUE, samples=300), exact) < FAILS
