"""How often the intervals of groups, and of changes, hold the truth where `vdp results` shows them."""

import sys
from collections import defaultdict
from typing import Literal, NamedTuple

import numpy as np

from benchmarks.health_polls import HealthPolls, People, Scores, misses, range_of
from benchmarks.options import simulation_parser
from vdp_chain.results.estimation.cross_table import Breakdown, breakdown_groups, question_of
from vdp_chain.results.figures import change_figures, group_panels, told_groups
from vdp_chain.results.model.analysis import analyse
from vdp_chain.results.model.comparison import compare
from vdp_chain.results.model.results import Results

#: One question of each kind, and those to group by.
QUESTIONS = (
    "gender",
    "age",
    "education",
    "health",
    "conditions",
    "sleep_hours",
    "smoked",
    "smokes_now",
)
GROUPS = {"age": {"groups": {"Under 35": [20, 34]}}}


class Case(NamedTuple):
    """One row of the table: whom the intervals are for, the grouping and the survey's size."""

    #: Whom the intervals are for.
    whom: Literal["respondents", "population", "weighted"]
    by: str
    #: In each survey. When it is weighted, the young and men respond less, which leaves about 1,100.
    people: int


CASES = [
    Case("respondents", "education", 1_200),
    Case("respondents", "education", 150),
    Case("respondents", "age", 2_000),
    Case("population", "education", 600),
    Case("weighted", "education", 1_100),
]

#: By question, by group (None for everyone), and by target.
_Truths = dict[str, dict[str | None, dict[str, float]]]


def _truths(polls: HealthPolls, people: People, by: str) -> _Truths:
    groups = breakdown_groups(question_of(polls.survey, by))
    within: dict[str | None, People] = {None: people}
    within |= {label: people & polls.members(group) for label, group in groups.items()}
    return {
        question.id: {label: polls.truths(question, each) for label, each in within.items()}
        for question in polls.survey.questions
    }


def _score_groups(scores: Scores, breakdown: Breakdown, truths: _Truths) -> None:
    for table in breakdown.tables:
        for group in told_groups(table)[0]:
            true = truths[table.question.id][group.label]
            for panel in group_panels(table.question, group.estimates):
                for key in (each.key for each in panel.figures if each.key in true):
                    name = (table.question.id, key, breakdown.by.id, group.label)
                    scores.add(name, group.estimates[key], true[key])


def _score_changes(
    of_everyone: Scores,
    of_groups: Scores,
    found: list[tuple[Results, Breakdown]],
    truths: list[_Truths],
) -> None:
    (after, after_groups), (before, before_groups) = found
    for each in compare(after, before, (after_groups, before_groups)).questions:
        for label, changes in [(None, each.changes), *each.groups.items()]:
            figures = change_figures(each.question, changes, of_a_group=label is not None)
            now, then = (own[each.question.id][label] for own in truths)
            if label is None or figures[-1][-1].is_telling:
                for key in (
                    figure.key for *_, figure in figures if figure.key in now.keys() & then
                ):
                    name = (each.question.id, key, *((after_groups.by.id, label) if label else ()))
                    scores = of_groups if label else of_everyone
                    scores.add(name, changes[key].difference, now[key] - then[key])


def simulate(polls: HealthPolls, runs: int, seed: int, case: Case) -> dict[str, Scores]:
    """Score the groups' and the changes' intervals, over so many pairs of surveys."""
    generator, scores = np.random.default_rng(seed), defaultdict[str, Scores](Scores)
    weights = polls.margins if case.whom == "weighted" else None
    is_of_respondents = case.whom == "respondents"
    # A population of just the respondents has no sampling error.
    population = case.people if is_of_respondents else len(polls.everyone)

    def draw() -> People:
        return (
            polls.uneven_sample(generator)
            if weights
            else polls.random_sample(generator, case.people)
        )

    # Respondents stay the same from run to run, so that their truths are worked out once.
    same = [draw(), draw()]
    truths = [
        _truths(polls, each if is_of_respondents else polls.everyone, case.by) for each in same
    ]
    for _ in range(runs):
        found = []
        for place, people in enumerate(same):
            poll = polls.poll(people if is_of_respondents else draw(), generator, place)
            results, breakdown, _ = analyse(
                poll, by=case.by, population=population, weights=weights
            )
            if breakdown is not None:
                found.append((results, breakdown))
                _score_groups(scores["groups"], breakdown, truths[place])
        _score_changes(scores["changes"], scores["groups' changes"], found, truths)
    return scores


def main() -> int:
    """Print each case's coverage, and fail if that of all its intervals is outside the target."""
    parser = simulation_parser(__doc__, runs=1_000)
    parser.add_argument("--whom", help="only the rows for these, such as weighted")
    arguments = parser.parse_args()

    polls, missed = HealthPolls(GROUPS, QUESTIONS), []
    print("| For | By | People | Of | Intervals | All cover | Figures | Each covers | Outside |")
    for case in (each for each in CASES if arguments.whom in (None, each.whom)):
        for what, scores in simulate(polls, arguments.runs, arguments.seed, case).items():
            if not scores.intervals:
                continue
            coverages = scores.coverages(fewest=arguments.runs // 2)
            each = (len(coverages), range_of(coverages), len(misses(coverages)))
            cells = (*case, what, scores.intervals, f"{scores.pooled():.1%}", *each)
            print("|", " | ".join(map(str, cells)), "|", flush=True)
            missed += misses({(*map(str, case), what): scores.pooled()})
    print(*missed, sep="\n")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
