"""What can be asked beyond a survey's plain results, in the one order in which it combines."""

from collections.abc import Sequence
from dataclasses import dataclass

from vdp_chain.privacy.raking import Read
from vdp_chain.protocol.survey.population_counts import Margins
from vdp_chain.results.estimation.cross_table import Breakdown, break_down
from vdp_chain.results.estimation.pairs import PairCounter
from vdp_chain.results.export.rows import Rows
from vdp_chain.results.model.results import Results, check_population, for_population
from vdp_chain.results.weighting.population_counts import Known
from vdp_chain.results.weighting.weighted import known_margins, weigh


@dataclass(frozen=True)
class Analysis:
    #: Of those who answered, unweighted.
    plain: Results
    read: Read

    def estimates(
        self, by: str | None, population: int | None, weights: Margins | None
    ) -> tuple[Results, Breakdown | None]:
        known, notes = ([], []) if weights is None else known_margins(self.plain.survey, weights)
        return self.from_known(by, population, known, notes)

    def from_known(
        self, by: str | None, population: int | None, known: Sequence[Known], notes: Sequence[str]
    ) -> tuple[Results, Breakdown | None]:
        check_population(self.plain, population)
        if known:
            results, raking = weigh(self.plain, known, self.read, notes, population)
        else:
            results, raking = for_population(self.plain, population), None
        if by is None:
            return results, None
        pairs = PairCounter(results.survey.slots, self.read)
        return results, break_down(
            results.survey, by, pairs, results.population, raking, corrected=results.is_corrected
        )

    def rows(self, weights: Margins | None) -> Rows:
        answers = {slot: self.read(slot) for slot in self.plain.survey.slots}
        if weights is None:
            return Rows(self.plain, answers)
        known, notes = known_margins(self.plain.survey, weights)
        results, raking = weigh(self.plain, known, answers.__getitem__, notes)
        return Rows(results, answers, raking.weights())
