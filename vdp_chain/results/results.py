"""A survey's results, and the JSON that scripts read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from vdp_chain.privacy.estimate import Estimate
from vdp_chain.protocol.attributes import value_json
from vdp_chain.protocol.survey import Survey
from vdp_chain.results.estimation import QuestionResult, estimate_question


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


def estimate_questions(
    survey: Survey, histograms: Sequence[Sequence[int]]
) -> tuple[QuestionResult, ...]:
    return tuple(map(estimate_question, survey.questions, histograms))


def _question_json(result: QuestionResult) -> dict[str, Any]:
    question = result.question
    fields: dict[str, Any] = question.to_json() | {
        "method": result.method,
        "counts": list(result.counts),
    }
    if question.kind == "number":
        fields["mean"] = estimate_json(result.mean)
        lower, median, upper = map(estimate_json, result.quartiles)
        fields |= {"median": median, "quartiles": {"lower": lower, "upper": upper}}
        fields["histogram"] = [
            {"from": value_json(bin_.least), "to": value_json(bin_.most), "estimate": bin_.share}
            for bin_ in result.histogram
        ]
    else:
        fields["shares"] = {label: estimate_json(share) for label, share in result.shares.items()}
    return fields


def estimate_json(estimate: Estimate | None) -> dict[str, float | None]:
    if estimate is None:
        return {"estimate": None, "low": None, "high": None}
    return {"estimate": estimate.estimate, "low": estimate.low, "high": estimate.high}
