"""How often each kind of question's intervals hold the truth, on the health example's people."""

import argparse
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import numpy as np

import vdp_chain as vdp
from vdp_chain.demo.inputs import EXAMPLES
from vdp_chain.privacy.quartiles import QUARTILES
from vdp_chain.privacy.simulation import noisy_counts
from vdp_chain.protocol.questions import AnyQuestion
from vdp_chain.results.estimation import estimate_question
from vdp_chain.results.targets import Target, skipping_of, targets_of, value_slots
from vdp_chain.roster.answers import read_answers_table
from vdp_chain.surveyor.plan import read_questions
from vdp_chain.surveyor.rehearsal import Participant, crowds_for, rehearse, sift

PEOPLE = 1_000
TARGET = (0.93, 0.97)

_HEALTH = EXAMPLES / "health"
_TROUBLES = ("no_interest", "low_mood", "tired")
#: The example has neither kind. Their answers are worked out from its people's own.
_FURTHER: list[dict[str, Any]] = [
    {"id": "troubles", "type": "multiple", "options": _TROUBLES, "optional": True},
    {"id": "poor_sleep", "type": "number", "min": 2, "max": 14, "step": 0.5, "epsilon": 4}
    | {"show_if": {"question": "sleep_doctor", "is": True}},
]


def health_example() -> tuple[tuple[AnyQuestion, ...], list[Participant]]:
    """With an optional multiple question, and a number as a follow-up."""
    schema = vdp.Schema.from_toml(_HEALTH / "schema.toml")
    file, today = vdp.SurveyFile.from_toml(_HEALTH / "survey.toml"), datetime.now(UTC).date()
    _, questions = read_questions(file.wording(today), schema)
    answers = read_answers_table(_HEALTH / "answers.csv", schema, questions)
    for own in answers.values():
        if all(name in own for name in _TROUBLES):
            own["troubles"] = [name for name in _TROUBLES if own[name] != "Not at all"]
        if own["sleep_doctor"] in (True, "yes"):
            own["poor_sleep"] = own.get("sleep_hours")

    further = [each | {"text": each["id"], "optional": True} for each in _FURTHER]
    longer = vdp.SurveyFile(**dict(file) | {"questions": [*file.questions, *further]})
    asked, questions = read_questions(longer.wording(today), schema)
    roster = vdp.read_roster(_HEALTH / "roster.csv", schema)
    return questions, sift(roster, answers, schema, asked.ranges, questions)[0]


def coverages(
    question: AnyQuestion, people: list[Participant], runs: int, generator: np.random.Generator
) -> Iterator[tuple[str, float]]:
    """Of each share and mean. A survey that gives no interval counts as a miss."""
    tried = rehearse(question, people, PEOPLE, runs, generator)
    for target in targets_of(question):
        found = tried.figures.get(target.name) if tried else None
        yield _figure_name(target), found.coverage * found.estimated if found else 0


def quartile_coverages(
    question: AnyQuestion, people: list[Participant], runs: int, generator: np.random.Generator
) -> list[float]:
    (crowds,) = crowds_for(question, people, PEOPLE, runs, generator)
    counts = {slot: noisy_counts(question.slots[slot], crowds[slot], generator) for slot in crowds}
    stating = crowds[value_slots(question)[0]].copy()
    if skipping := skipping_of(question):
        stating[:, skipping.bucket] -= crowds[skipping.stated.slot][:, 0]
    held = np.zeros(len(QUARTILES))
    for run, crowd in enumerate(stating):
        truths = np.quantile(np.repeat(question.values, crowd), QUARTILES, method="inverted_cdf")
        found = estimate_question(question, {slot: counts[slot][run].tolist() for slot in counts})
        held += [
            each is not None and each.low <= truth <= each.high
            for each, truth in zip(found.quartiles, truths, strict=True)
        ]
    return list(held / runs)


def _figure_name(target: Target) -> str:
    name = {"share": "shares", "mean": "mean", "stated": "share who stated"}[target.statistic]
    return f"{name} among those who stated" if target.among else name


def _kind_name(question: AnyQuestion) -> str:
    if question.source == "signed":
        return f"signed {question.kind}"
    if question.spec.show_if:
        return f"follow-up {question.kind}"
    return f"optional {question.kind}" if question.spec.optional else question.kind


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2_000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()

    questions, people = health_example()
    generator, rows = np.random.default_rng(arguments.seed), defaultdict(list)
    for question in questions:
        for figure, coverage in coverages(question, people, arguments.runs, generator):
            rows[_kind_name(question), figure].append(coverage)
    every = [coverage for row in rows.values() for coverage in row]
    for question in (each for each in questions if each.kind == "number"):
        found = quartile_coverages(question, people, arguments.runs, generator)
        rows[_kind_name(question), "quartiles"] += found

    print("| Question | Figure | How many | Coverage |\n|---|---|---|---|")
    for (kind, figure), row in sorted(rows.items(), key=lambda row: row[0][0].split()[::-1]):
        ends = dict.fromkeys(f"{end:.1%}" for end in (min(row), max(row)))
        print(f"| {kind} | {figure} | {len(row)} | {' to '.join(ends)} |")
    missed = sum(not TARGET[0] <= coverage <= TARGET[1] for coverage in every)
    # A quartile's interval is conservative, so it is held to the lower limit only.
    missed += sum(min(row) < TARGET[0] for key, row in rows.items() if key[1] == "quartiles")
    print(f"\n{len(every)} shares and means cover {min(every):.1%} to {max(every):.1%}.")
    print(f"{missed} figures missed their target. {time.process_time():.0f} s of CPU.")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
