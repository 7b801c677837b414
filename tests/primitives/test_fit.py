"""The circuits' own answers against the exact matrices. Seeded, so the outcomes never vary."""

import dataclasses
from decimal import Decimal

import numpy as np
import pytest

from benchmarks.fit import fit_p_value
from benchmarks.histogram import VALUE, circuit_counts, draw
from tests.support.circuits import asking, gadget, signals_of
from tools.primitives import EXPONENTIAL_NOISE, PAPER_NOISE, RANDOMIZED_RESPONSE
from tools.statements import answers_of, holder
from vdp_chain.privacy.calibration import laplace_with_parameter
from vdp_chain.privacy.estimate import transition_matrix
from vdp_chain.privacy.mechanisms import COIN_SCALE, TWO_COINS, Laplace, Window
from vdp_chain.protocol.questions.question_word import Bucketing, QuestionWord

pytestmark = pytest.mark.slow

FITS, FAILS = 0.01, 1e-4
WINDOW, LAPLACE = Window(4, 2, COIN_SCALE * 3 // 4), laplace_with_parameter(4, Decimal(6))
WRONG_WINDOW = dataclasses.replace(WINDOW, threshold=COIN_SCALE // 4)


def p_value_of(answers, mechanism):
    """The true value of each answer is 1."""
    counts = np.bincount(answers, minlength=mechanism.answer_count)
    return fit_p_value(counts, transition_matrix(mechanism)[1])


@pytest.mark.parametrize(
    ("right", "wrong"),
    [(WINDOW, WRONG_WINDOW), (LAPLACE, Laplace((LAPLACE.thresholds[0], COIN_SCALE // 2)))],
    ids=["window", "laplace"],
)
def test_a_signed_answer_fits_and_a_wrong_threshold_does_not(right, wrong):
    """The gadget runs alone, which is ten times as quick as the whole questionnaire."""
    program, who = gadget("answer", "Answer()"), holder(codes=[1])
    known = {
        "attributes": list(who.credential.attributes),
        "secret": [who.secret],
        "message": [who.credential.message],
    }

    def answers_under(mechanism):
        word = QuestionWord(Bucketing(0, 4, lower=0, step=1), mechanism).pack()
        return [program.run(known | {"word": [word], "scope": [scope]})[1] for scope in range(120)]

    assert p_value_of(answers_under(right), right) > FITS
    assert p_value_of(answers_under(wrong), right) < FAILS


def test_self_reported_answers_fit_and_a_wrong_threshold_does_not():
    slots = [WINDOW, WRONG_WINDOW] * 24
    statements = (asking([], slots, [1] * 48, challenge=challenge) for challenge in range(5))
    answers = b"".join(answers_of(signals_of(each.circuit_inputs()))[4:] for each in statements)
    assert p_value_of(list(answers[::2]), WINDOW) > FITS
    assert p_value_of(list(answers[1::2]), WINDOW) < FAILS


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
