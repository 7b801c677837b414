"""A plan's group margins beside those that `vdp results` gives in simulated surveys.

A simulated margin is the median half-width of a group's interval, for the question's least precise
figure. Results give no estimate where a group may be too small, so the target is for the margins of
groups that have one in 95% of surveys. The others are given apart.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np

import vdp_chain as vdp
from benchmarks.health_polls import (
    HEALTH_FILE,
    HEALTH_SCHEMA,
    buckets_by_slot,
    health_people,
    unopened_survey,
)
from benchmarks.options import simulation_parser
from vdp_chain.privacy.simulation import noisy_answers
from vdp_chain.protocol.questions.replies import Answers
from vdp_chain.protocol.survey.survey import Survey
from vdp_chain.results.estimation.cross_table import break_down
from vdp_chain.results.estimation.pairs import PairCounter
from vdp_chain.results.estimation.targets import leading_targets
from vdp_chain.surveyor.planning.simulation import sift

MOST_ERROR = 0.15

_USUALLY = 0.95
#: By a question's id and a group.
Margins = dict[tuple[str, str], float]


class Simulated(NamedTuple):
    """The margins that results gave, over many simulated surveys."""

    #: The median of those that results give, among the surveys that gave an estimate.
    margins: Margins
    #: The share of surveys that did.
    told: Margins

    def errors_of(self, planned: Margins, *, usually_told: bool = True) -> list[float]:
        """Give each planned margin's relative error. It is infinite if only the plan gives none."""
        return [
            planned[cell] / margin - 1
            for cell, margin in self.margins.items()
            if (self.told[cell] >= _USUALLY) == usually_told
            and (usually_told or planned[cell] < np.inf)
        ]


@dataclass(frozen=True)
class Case:
    """A survey that everyone in the roster answers, and the question to group it by."""

    file: vdp.SurveyFile
    schema: vdp.Schema
    roster: Sequence[vdp.Person]
    answers: Mapping[str, Answers]
    by: str

    def planned(self, *, knows_answers: bool) -> Margins:
        """Give the plan's margins, made with or without the people's own answers."""
        plan = vdp.plan_survey(
            self.file,
            self.schema,
            respondents=len(self.roster),
            roster=self.roster,
            answers=self.answers if knows_answers else None,
            runs=1,
            by=self.by,
        )
        return {
            (question["id"], each["group"]): each["margin"] or np.inf
            for question in plan.to_json()["questions"]
            for each in question.get("groups", ())
        }

    def simulated(self, runs: int, seed: int) -> Simulated:
        """Draw the noise for so many surveys, and take the margins of their cross-tables."""
        survey, generator = _unopened(self.file, self.schema), np.random.default_rng(seed)
        people, _ = sift(self.roster, self.answers, self.schema, (), survey.questions)
        buckets = buckets_by_slot(survey, people)
        targets = {each.id: leading_targets(each) for each in survey.questions}
        margins = defaultdict(list)
        for _ in range(runs):
            answers = {
                slot: noisy_answers(mechanism, buckets[slot], generator).astype(np.uint8)
                for slot, mechanism in survey.slots.items()
            }
            found = break_down(survey, self.by, PairCounter(survey.slots, answers.__getitem__))
            for table in found.tables:
                for group in table.groups:
                    row = (group.estimates[each.name] for each in targets[table.question.id])
                    cell = (table.question.id, group.label)
                    margins[cell].append([(x.high - x.low) / 2 if x else np.nan for x in row])
        simulated = Simulated({}, {})
        for cell, rows in margins.items():
            if len(given := np.array(rows)[~np.isnan(rows).any(axis=1)]):
                simulated.margins[cell] = np.median(given, axis=0).max()
                simulated.told[cell] = len(given) / runs
        return simulated


def health(by: str) -> Case:
    """Give the health example, grouped by one of its questions."""
    roster, answers = health_people(_unopened(HEALTH_FILE, HEALTH_SCHEMA).questions)
    return Case(HEALTH_FILE, HEALTH_SCHEMA, roster, answers, by)


def departments(count: int = 40, people: int = 1_200) -> Case:
    """Give a staff in equal departments at ε = 4, of whom two in five say yes to a yes/no."""
    options = [f"Department {number + 1}" for number in range(count)]
    department = {"type": "choice", "options": options}
    schema = vdp.Schema.model_validate({"name": "Staff", "attributes": {"department": department}})
    questions = [
        {"text": "Department", "attribute": "department", "epsilon": 4},
        {"text": "Are you happy?", "id": "happy", "type": "yes-no", "epsilon": 1.1},
    ]
    terms = {"title": "Staff", "reward": "0", "max_responses": people, "closes": "14d"}
    file = vdp.SurveyFile.model_validate(terms | {"questions": questions})
    roster = [vdp.Person(str(number), (number % count,)) for number in range(people)]
    answers = {str(number): {"happy": number // count % 5 < 2} for number in range(people)}
    return Case(file, schema, roster, answers, "department")


def _unopened(file: vdp.SurveyFile, schema: vdp.Schema) -> Survey:
    return unopened_survey(file.wording(datetime.now(UTC).date()), schema)


def _cases() -> Iterator[tuple[str, Case]]:
    yield "40 departments", departments()
    for by in ("gender", "age", "education", "smoked", "conditions"):
        yield f"Health, by {by}", health(by)


def _spread(errors: Sequence[float]) -> str:
    within = sum(abs(each) <= MOST_ERROR for each in errors)
    return f"{within} of {len(errors)}: {min(errors):+.0%} to {max(errors):+.0%}" if errors else ""


def main() -> int:
    """Print how far each case's plan is out, and fail if one that knew the answers misses."""
    given, missed = simulation_parser(__doc__, runs=100).parse_args(), 0
    print(
        "| Within 15% | With their answers | With the roster alone | Groups that often have no estimate |"
    )
    print("|---|---|---|---|")
    for name, case in _cases():
        simulated, planned = (
            case.simulated(given.runs, given.seed),
            case.planned(knows_answers=True),
        )
        errors = simulated.errors_of(planned)
        missed += sum(abs(each) > MOST_ERROR for each in errors)
        unknowing = []
        if case.by in case.schema.attributes:
            unknowing = simulated.errors_of(case.planned(knows_answers=False))
        columns = (errors, unknowing, simulated.errors_of(planned, usually_told=False))
        print(f"| {name} | {' | '.join(map(_spread, columns))} |", flush=True)
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
