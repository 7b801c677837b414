"""One question's estimates, by the estimator that suits its mechanism."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

import numpy as np

from vdp_chain.privacy.distribution import likely_distribution
from vdp_chain.privacy.estimate import Estimate, Vector
from vdp_chain.privacy.likelihood import likely_mean
from vdp_chain.privacy.mechanisms import Mechanism, Window
from vdp_chain.privacy.quartiles import quartiles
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
    """A number question has `mean`, `histogram` and `quartiles`; the others have `shares`.

    Every estimate is None while there are no responses.
    """

    question: Question
    counts: tuple[int, ...]
    mean: Estimate | None
    histogram: tuple[Bin, ...]
    shares: dict[str, Estimate | None]
    #: The lower quartile, the median and the upper quartile.
    quartiles: tuple[Estimate | None, ...] = ()

    @property
    def method(self) -> Method:
        is_window = isinstance(self.question.mechanism, Window)
        return "unbiased" if is_window else "constrained likelihood"

    @property
    def possible_range(self) -> tuple[float, float]:
        return possible_range(self.question)


def possible_range(question: Question) -> tuple[float, float]:
    if question.kind != "number":
        return 0.0, 1.0
    return min(question.values), max(question.values)


def targets_of(question: Question) -> dict[str, Vector]:
    """What is estimated: the "mean", or each label's share. Each is a mean of a value by bucket."""
    if question.kind == "number":
        return {"mean": np.array(question.values)}
    return dict(zip(question.labels, np.eye(question.mechanism.buckets), strict=True))


def estimate_question(question: Question, counts: Sequence[int]) -> QuestionResult:
    mechanism, observed = question.mechanism, np.array(counts, dtype=np.float64)
    targets = targets_of(question)
    means = {name: estimate_mean(mechanism, observed, values) for name, values in targets.items()}
    if question.kind != "number":
        return QuestionResult(question, tuple(counts), None, (), means)
    if not observed.any():
        bins = tuple(Bin(*span, None) for span in sorted(set(bin_spans(question))))
        return QuestionResult(question, tuple(counts), None, bins, {}, (None, None, None))
    shares = likely_distribution(mechanism, observed)
    return QuestionResult(
        question,
        tuple(counts),
        mean=means["mean"],
        histogram=_histogram(question, shares),
        shares={},
        quartiles=quartiles(mechanism, observed, targets["mean"], shares),
    )


def estimate_mean(mechanism: Mechanism, counts: Vector, values: Vector) -> Estimate | None:
    if not counts.any():
        return None
    if isinstance(mechanism, Window):
        return unbiased_mean(mechanism, counts, values)
    return likely_mean(mechanism, counts, values)


def bin_spans(question: Question) -> list[tuple[Decimal, Decimal]]:
    """Each bucket's bin. Buckets beyond the question's bound share the last one within it."""
    last = max(most for _, most in question.spans)
    last_span = min(span for span in question.spans if span[1] == last)
    return [last_span if span[1] == last else span for span in question.spans]


def span_text(least: Decimal, most: Decimal) -> str:
    return f"{least:f}" if least == most else f"{least:f} to {most:f}"


def _histogram(question: Question, shares: Vector) -> tuple[Bin, ...]:
    merged: dict[tuple[Decimal, Decimal], float] = defaultdict(float)
    for span, share in zip(bin_spans(question), shares, strict=True):
        merged[span] += float(share)
    return tuple(Bin(*span, share) for span, share in sorted(merged.items()))
