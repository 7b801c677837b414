"""How precise a question's results will be."""

from dataclasses import dataclass

from vdp_chain.privacy.margins import respondents_for, worst_margin
from vdp_chain.protocol.question import Question
from vdp_chain.protocol.survey_file import MAX_RESPONSES
from vdp_chain.results.figures import decimals_for
from vdp_chain.results.targets import leading_targets, possible_range

# As shares of the possible range.
_DEFAULT_MARGIN = 0.05
_USELESS_MARGIN = 0.25


@dataclass(frozen=True)
class Forecast:
    """Margins are half-widths of 95% intervals, in the attribute's units or as shares."""

    question: Question
    respondents: int
    #: For the mean, or for the least precise share, with the worst possible truth.
    margin: float

    @classmethod
    def of(cls, question: Question, respondents: int) -> "Forecast":
        targets = [each.values for each in leading_targets(question)]
        return cls(question, respondents, worst_margin(question.mechanism, targets, respondents))

    @property
    def stated_margin(self) -> float | None:
        spec = self.question.spec
        return None if spec is None or spec.margin is None else float(spec.margin)

    @property
    def wanted_margin(self) -> float:
        return self.stated_margin or _DEFAULT_MARGIN * self._span

    @property
    def is_useless(self) -> bool:
        """Whether the interval may span over half of all that is possible."""
        return self.margin > _USELESS_MARGIN * self._span

    def respondents_needed(self) -> int | None:
        """For the wanted margin. None if no survey can hold so many."""
        targets = [each.values for each in leading_targets(self.question)]
        return respondents_for(self.question.mechanism, targets, self.wanted_margin, MAX_RESPONSES)

    def in_units(self, amount: float, sign: str = "±") -> str:
        if self.question.kind != "number":
            return f"{sign}{100 * amount:,.1f} points"
        return f"{sign}{amount:,.{decimals_for(*possible_range(self.question)) + 1}f}"

    @property
    def _span(self) -> float:
        least, most = possible_range(self.question)
        return most - least
