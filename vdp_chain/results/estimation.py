"""One question's estimates, by the estimator that suits its mechanism."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

import numpy as np

from vdp_chain.privacy.estimate import Estimate, Vector
from vdp_chain.privacy.likelihood import likely_distribution, likely_mean
from vdp_chain.privacy.mechanisms import Mechanism, Window
from vdp_chain.privacy.unbiased import unbiased_mean
from vdp_chain.protocol.question import Question

Method = Literal["unbiased", "constrained likelihood"]


@dataclass(frozen=True)
class Bin:
    least: Decimal
    most: Decimal
    share: float | None


@dataclass(frozen=True)
class QuestionResult:
    """A number question has `mean` and `histogram`; the others have `shares`.

    Every estimate is None while there are no responses.
    """

    question: Question
    counts: tuple[int, ...]
    mean: Estimate | None
    histogram: tuple[Bin, ...]
    shares: dict[str, Estimate | None]

    @property
    def method(self) -> Method:
        is_window = isinstance(self.question.mechanism, Window)
        return "unbiased" if is_window else "constrained likelihood"

    @property
    def possible_range(self) -> tuple[float, float]:
        if self.question.kind != "number":
            return 0.0, 1.0
        return min(self.question.values), max(self.question.values)


def estimate_question(question: Question, counts: Sequence[int]) -> QuestionResult:
    mechanism, observed = question.mechanism, np.array(counts, dtype=np.float64)
    if question.kind != "number":
        indicators = np.eye(mechanism.buckets)
        shares = {
            label: estimate_mean(mechanism, observed, indicator)
            for label, indicator in zip(question.labels, indicators, strict=True)
        }
        return QuestionResult(question, tuple(counts), None, (), shares)
    mean = estimate_mean(mechanism, observed, np.array(question.values))
    return QuestionResult(question, tuple(counts), mean, _histogram(question, observed), {})


def estimate_mean(mechanism: Mechanism, counts: Vector, values: Vector) -> Estimate | None:
    if not counts.any():
        return None
    if isinstance(mechanism, Window):
        return unbiased_mean(mechanism, counts, values)
    return likely_mean(mechanism, counts, values)


def _histogram(question: Question, counts: Vector) -> tuple[Bin, ...]:
    # Buckets beyond the question's bound are clamped into the last one within it.
    last = max(most for _, most in question.spans)
    last_span = min(span for span in question.spans if span[1] == last)
    spans = [last_span if span[1] == last else span for span in question.spans]
    if not counts.any():
        return tuple(Bin(*span, None) for span in sorted(set(spans)))
    merged: dict[tuple[Decimal, Decimal], float] = defaultdict(float)
    for span, share in zip(spans, likely_distribution(question.mechanism, counts), strict=True):
        merged[span] += float(share)
    return tuple(Bin(*span, share) for span, share in sorted(merged.items()))
