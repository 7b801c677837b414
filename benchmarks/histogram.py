"""Redraws the paper's example histogram from the stand-alone noise circuit's own witnesses."""

import argparse
import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks.fit import fit_p_value
from tools.node_tools import ROOT
from tools.primitives import EXPONENTIAL_NOISE, Primitive
from vdp_chain.privacy.estimate import Vector, transition_matrix

VALUE = 50
_LEAST_P_VALUE = 0.001


def circuit_counts(primitive: Primitive, value: int, samples: int, seed: int = 0) -> Vector:
    """How often the circuit gives each answer, for one commitment under many challenges."""
    secret = int.from_bytes(np.random.default_rng(seed).bytes(31))
    inputs = (primitive.inputs(value, secret, challenge) for challenge in range(samples))
    answers = [primitive.program.run(each)[1] for each in inputs]
    return np.bincount(answers, minlength=primitive.mechanism.answer_count).astype(np.float64)


def draw(counts: Vector, chances: Vector, out: Path) -> None:
    """Save a chart of the counts as bars, under the exact distribution as a line."""
    samples, answers = int(counts.sum()), np.arange(len(counts))
    figure = Figure(figsize=(8, 3.8), dpi=110, layout="constrained")
    axes = figure.subplots()
    axes.bar(answers, counts, width=0.85, color="#8fb4d9", label="The circuit's witnesses")
    axes.step(answers, samples * chances, where="mid", color="#222", lw=1, label="Exact")
    exact = EXPONENTIAL_NOISE.mechanism.epsilon
    axes.set_title(f"Value {VALUE}, parameter 10 (exact ε = {exact:.2f}), {samples:,} samples")
    axes.set(xlabel="Noisy answer", ylabel="Samples", xlim=(-1, len(counts)))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    out.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(out)


def main() -> int:
    """Redraw the picture, and fail if the counts don't fit the exact distribution."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=ROOT / "docs/images/paper-histogram.png")
    arguments = parser.parse_args()
    if arguments.samples < 100:
        parser.error("--samples must be at least 100")

    counts = circuit_counts(EXPONENTIAL_NOISE, VALUE, arguments.samples, arguments.seed)
    chances = transition_matrix(EXPONENTIAL_NOISE.mechanism)[VALUE]
    draw(counts, chances, arguments.out)
    p_value = fit_p_value(counts, chances)
    print(f"Wrote {arguments.out}. Chi-squared against the exact distribution: p = {p_value:.2f}.")
    return 0 if p_value > _LEAST_P_VALUE else 1


if __name__ == "__main__":
    sys.exit(main())
