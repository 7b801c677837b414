"""A survey's results, and the JSON that scripts read."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from vdp_chain.privacy.estimate import Estimate
from vdp_chain.protocol.attributes import value_json
from vdp_chain.protocol.questions import AnyQuestion
from vdp_chain.protocol.survey import Survey
from vdp_chain.results.estimation import Histograms, QuestionResult, estimate_question
from vdp_chain.results.targets import nested, value_slots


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

    def to_json(self) -> dict[str, Any]:
        return {
            "version": 1,
            "chain_id": self.chain_id,
            "contract": self.contract,
            "block": self.block,
            "final": self.final,
            "survey": self.survey.id,
            "title": self.survey.title,
            "responses": self.responses,
            "questions": [_question_json(result) for result in self.questions],
        }


def estimate_questions(survey: Survey, histograms: Histograms) -> tuple[QuestionResult, ...]:
    """From each slot's histogram alone, which the contract, the index and an audit all have."""
    return tuple(estimate_question(question, histograms) for question in survey.questions)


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
