"""A survey tried on a roster many times over, with no chain and no proofs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Literal

import numpy as np

from vdp_chain.errors import VdpError
from vdp_chain.privacy.mechanisms import Laplace
from vdp_chain.privacy.simulation import Accuracy, accuracy_of, draw_crowds, noisy_counts
from vdp_chain.protocol.attributes import MISSING, NumberAttribute
from vdp_chain.protocol.question import Question
from vdp_chain.protocol.ranges import completed_years
from vdp_chain.protocol.schema import Schema
from vdp_chain.protocol.scope import Eligibility
from vdp_chain.results.targets import leading_targets
from vdp_chain.roster.reader import Person

MOST_RUNS = 100_000
MOST_ANSWERS = 10**9

_USUAL_RUNS = 1_000
#: Algorithm 2's estimator takes a thousand times as long.
_USUAL_RUNS_WITH_LAPLACE = 200
_USUAL_ANSWERS = 2 * 10**7
_FEWEST_USUAL_RUNS = 10


@dataclass(frozen=True)
class Exclusion:
    #: The code with which these people's wallets would refuse.
    cause: Literal["ineligible", "missing-value"]
    reason: str
    people: int


@dataclass(frozen=True)
class QuestionRehearsal:
    #: For the "mean", or for each label's share.
    figures: dict[str, Accuracy]
    #: How many who could answer lie beyond a number question's bounds, and so count as at them.
    clamped: int

    @property
    def coverage(self) -> float:
        return float(np.mean([each.coverage for each in self.figures.values()]))

    @property
    def bias(self) -> float:
        """The largest, with its sign."""
        return max((each.bias for each in self.figures.values()), key=abs)

    @property
    def rmse(self) -> float:
        return max(each.rmse for each in self.figures.values())

    @property
    def margin(self) -> float:
        return max(each.margin for each in self.figures.values())


@dataclass(frozen=True)
class Rehearsal:
    runs: int
    seed: int
    #: How many people the roster has, and how many of them could answer.
    people: int
    eligible: int
    exclusions: tuple[Exclusion, ...]
    #: Empty if nobody could answer.
    questions: tuple[QuestionRehearsal, ...]


def choose_runs(runs: int | None, questions: Sequence[Question], respondents: int) -> int:
    if runs is None:
        has_laplace = any(isinstance(question.mechanism, Laplace) for question in questions)
        usual = _USUAL_RUNS_WITH_LAPLACE if has_laplace else _USUAL_RUNS
        return min(usual, max(_FEWEST_USUAL_RUNS, _USUAL_ANSWERS // respondents))
    most = min(MOST_RUNS, MOST_ANSWERS // respondents)
    if not 1 <= runs <= most:
        raise VdpError(
            "invalid-plan",
            f"With {respondents:,} respondents, the runs must be from 1 to {most:,}.",
        )
    return runs


def sift(
    roster: Sequence[Person],
    schema: Schema,
    eligibility: Eligibility | None,
    questions: Sequence[Question],
) -> tuple[list[Person], tuple[Exclusion, ...]]:
    """Who could answer, and why the others couldn't: for each, the first reason that applies."""
    eligible, reasons = [], Counter[tuple[Literal["ineligible", "missing-value"], str]]()
    required = [each for each in questions if not each.word.bucketing.missing_bucket]
    restricted = schema.at(eligibility.attribute)[0] if eligibility else None
    for person in roster:
        codes = person.codes
        lacking = (each for each in required if codes[each.word.bucketing.attribute] == MISSING)
        if eligibility and not eligibility.admits(codes[eligibility.attribute]):
            is_missing = codes[eligibility.attribute] == MISSING
            fault = (
                "missing, and eligibility needs it" if is_missing else "not in the eligible range"
            )
            reasons["ineligible", f"{restricted} is {fault}"] += 1
        elif question := next(lacking, None):
            reasons["missing-value", f"{question.attribute_name} is missing"] += 1
        else:
            eligible.append(person)
    return eligible, tuple(Exclusion(*why, people) for why, people in reasons.most_common())


def rehearse(
    question: Question,
    eligible: Sequence[Person],
    respondents: int,
    runs: int,
    generator: np.random.Generator,
) -> QuestionRehearsal:
    bucketing, mechanism = question.word.bucketing, question.mechanism
    buckets = Counter(bucketing.bucket_of(person.codes[bucketing.attribute]) for person in eligible)
    population = np.array([buckets[bucket] for bucket in range(bucketing.buckets)])
    crowds = draw_crowds(population, respondents, runs, generator)
    counts = noisy_counts(mechanism, crowds, generator)
    targets = [(each.name, each.values) for each in leading_targets(question)]
    return QuestionRehearsal(
        {name: accuracy_of(mechanism, crowds, counts, values) for name, values in targets},
        _clamped(question, eligible),
    )


def _clamped(question: Question, eligible: Sequence[Person]) -> int:
    if question.kind != "number":
        return 0
    attribute, least, most = question.attribute, min(question.spans)[0], max(question.spans)[1]

    def value(code: int) -> Decimal | int:
        if isinstance(attribute, NumberAttribute):
            return attribute.decode(code)
        return completed_years(code, question.as_of or date.min)

    codes = Counter(person.codes[question.word.bucketing.attribute] for person in eligible)
    return sum(people for code, people in codes.items() if not least <= value(code) <= most)
