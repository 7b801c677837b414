"""What a demo found."""

from dataclasses import dataclass
from typing import Any

from vdp_chain.demo.truth import Truth
from vdp_chain.protocol.amounts import Currency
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

    @property
    def gas_per_response(self) -> int | None:
        """The mean gas of a counted response. None if there were none."""
        return round(self.gas_used / self.results.responses) if self.results.responses else None

    def to_json(self) -> dict[str, Any]:
        """Give the results' JSON, with each estimate's truth and the demo's own figures added."""
        document = self.results.to_json()
        questions = zip(document["questions"], self.results.questions, self.truths, strict=True)
        for fields, result, truth in questions:
            beside_truth = {
                name: shapes.Estimate.of(each).to_json() | {"truth": truth[name]}
                for name, each in result.estimates.items()
            }
            fields.update(nested(result.question, beside_truth))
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
