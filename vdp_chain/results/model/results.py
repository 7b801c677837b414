"""A survey's results, and the JSON that scripts read."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from vdp_chain.errors import VdpError
from vdp_chain.privacy.estimate import Estimate
from vdp_chain.privacy.sampling import unseen_share
from vdp_chain.protocol.identity.attributes import value_json
from vdp_chain.protocol.questions.reading import AnyQuestion
from vdp_chain.protocol.survey.survey import Survey
from vdp_chain.results.estimation.by_question import Histograms, QuestionResult, estimate_question
from vdp_chain.results.estimation.targets import nested, value_slots
from vdp_chain.results.weighting.population_counts import Known
from vdp_chain.text import counted

#: More than there are people. Any large number gives the same intervals.
LARGEST_POPULATION = 10**12
#: Of the JSON. Version 1 has the same estimates, but no corrections for small samples.
RESULTS_VERSION = 2


@dataclass(frozen=True)
class Weights:
    #: The ids of the questions whose margins the results are weighted to.
    by: tuple[str, ...]
    #: All that the weights file gave, from which an audit can work the results out again.
    known: tuple[Known, ...]
    #: Sentences on what was passed over, or matched only roughly.
    notes: tuple[str, ...]

    def to_json(self) -> dict[str, Any]:
        margins = [part for each in self.known for part in each.to_json()]
        return {"by": list(self.by), "margins": margins, "notes": list(self.notes)}


@dataclass(frozen=True)
class Results:
    chain_id: int
    contract: str
    block: int
    #: Whether the survey has ended in a finalized block, so that nothing can change.
    final: bool
    survey: Survey
    responses: int
    questions: tuple[QuestionResult, ...]
    #: The block's time, in seconds since 1970.
    timestamp: int | None = None
    #: How many people the intervals are for. With neither this nor `weights`, those who answered.
    population: int | None = None
    weights: Weights | None = None
    #: Only an audit, to check a file that was saved then, makes results of an earlier version.
    version: int = RESULTS_VERSION

    @property
    def is_corrected(self) -> bool:
        """Whether its figures have the corrections of `privacy.small_samples`."""
        return self.version > 1

    def to_json(self) -> dict[str, Any]:
        asked_for = {
            "population": self.population,
            "weights": self.weights and self.weights.to_json(),
        }
        return {
            "version": self.version,
            "chain_id": self.chain_id,
            "contract": self.contract,
            "block": self.block,
            "final": self.final,
            "survey": self.survey.id,
            "title": self.survey.title,
            "responses": self.responses,
            "questions": [_question_json(result) for result in self.questions],
            **{key: value for key, value in asked_for.items() if value is not None},
        }


def check_population(results: Results, population: int | None) -> None:
    if population is not None and not max(results.responses, 1) <= population <= LARGEST_POPULATION:
        raise VdpError(
            "invalid-population",
            f"Survey {results.survey.id} has {counted(results.responses, 'response')}, so its "
            f"population must be from {max(results.responses, 1):,} to {LARGEST_POPULATION:,}.",
        )


def for_population(results: Results, population: int | None) -> Results:
    """With intervals that also count the error of sampling those who answered from so many."""
    if population is None:
        return results
    check_population(results, population)
    unseen = unseen_share(results.responses, population)
    questions = (
        estimate_question(each.question, each.histograms, unseen, corrected=results.is_corrected)
        for each in results.questions
    )
    return replace(results, questions=tuple(questions), population=population)


def estimate_questions(
    survey: Survey, histograms: Histograms, *, corrected: bool = True
) -> tuple[QuestionResult, ...]:
    """From each slot's histogram alone, which the contract, the index and an audit all have."""
    return tuple(
        estimate_question(question, histograms, corrected=corrected)
        for question in survey.questions
    )


def _question_json(result: QuestionResult) -> dict[str, Any]:
    question = result.question
    fields = question.to_json() | {"method": result.method, "counts": list(result.counts)}
    for slot in question.slots.keys() - value_slots(question):
        fields["stated_counts"] = list(result.histograms[slot])
    fields |= estimates_json(question, result.estimates)
    if question.kind == "number":
        fields["histogram"] = [
            {"from": value_json(bin_.least), "to": value_json(bin_.most), "estimate": bin_.share}
            for bin_ in result.histogram
        ]
    return fields


def estimates_json(question: AnyQuestion, found: Mapping[str, Estimate | None]) -> dict[str, Any]:
    return nested(question, {name: estimate_json(each) for name, each in found.items()})


def estimate_json(estimate: Estimate | None) -> dict[str, float | None]:
    if estimate is None:
        return {"estimate": None, "low": None, "high": None}
    return {"estimate": estimate.estimate, "low": estimate.low, "high": estimate.high}
