"""What a demo found."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from vdp_chain.demo.truth import TrueBreakdown, Truth
from vdp_chain.privacy.estimate import Estimate
from vdp_chain.protocol.amounts import Currency
from vdp_chain.protocol.questions.reading import AnyQuestion
from vdp_chain.results import shapes
from vdp_chain.results.estimation.targets import nested
from vdp_chain.results.model.results import Results


@dataclass(frozen=True)
class DemoReport:
    """A demo's estimates beside the true values, and what it cost in gas and time."""

    results: Results
    truths: tuple[Truth, ...]
    enrolled: int
    #: How many of those didn't answer, by the code of the wallet's refusal.
    excluded: dict[str, int]
    currency: Currency
    #: The rewards that were seen to arrive, in base units.
    paid: int
    gas_used: int
    transactions: int
    #: From the first wallet starting to answer until the last finished, on `cores` cores.
    proving_seconds: float
    cores: int
    notes: tuple[str, ...]
    #: A sealed survey has one for each of its tables.
    breakdowns: tuple[TrueBreakdown, ...] = ()

    @property
    def gas_per_response(self) -> int | None:
        """The mean gas of a counted response. None if there were none."""
        return round(self.gas_used / self.results.responses) if self.results.responses else None

    def to_json(self) -> dict[str, Any]:
        """Give the results' JSON, with each estimate's truth and the demo's own figures added."""
        document = self.results.to_json()
        questions = zip(document["questions"], self.results.questions, self.truths, strict=True)
        for fields, result, truth in questions:
            fields.update(_beside_truth(result.question, result.estimates, truth))
        if self.breakdowns:
            document["breakdowns"] = list(map(_breakdown_json, self.breakdowns))
        return document | {
            "enrolled": self.enrolled,
            "excluded": self.excluded,
            "paid": str(self.paid),
            "gas_used": self.gas_used,
            "gas_per_response": self.gas_per_response,
            "proving_seconds": round(self.proving_seconds, 2),
            "cores": self.cores,
            "notes": list(self.notes),
        }


def _breakdown_json(found: TrueBreakdown) -> dict[str, Any]:
    document = found.breakdown.shape().to_json()
    for fields, table in zip(document["questions"], found.breakdown.tables, strict=True):
        for group in table.groups:
            truth = found.truths[group.label][table.question.id]
            fields["groups"][group.label] |= _beside_truth(table.question, group.estimates, truth)
    return document


def _beside_truth(
    question: AnyQuestion, estimates: Mapping[str, Estimate | None], truth: Truth
) -> dict[str, Any]:
    figures = {
        name: shapes.Estimate.of(each).to_json() | {"truth": truth[name]}
        for name, each in estimates.items()
    }
    return nested(question, figures)
