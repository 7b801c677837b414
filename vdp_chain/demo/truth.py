"""The true answers, which only a demo can know."""

import math
import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from vdp_chain.protocol.questions.reading import AnyQuestion
from vdp_chain.protocol.questions.reported_question import Reply
from vdp_chain.protocol.sealing.tables import OTHER, Table
from vdp_chain.protocol.survey.survey import Survey
from vdp_chain.results.estimation.cross_table import Breakdown
from vdp_chain.results.estimation.targets import QUARTILE_NAMES, Target, targets_of
from vdp_chain.roster.reader import Person
from vdp_chain.surveyor.planning.simulation import Participant, true_buckets

#: By the name of each of a question's estimates. None if there is nobody for it to be true of.
Truth = dict[str, float | None]


class TrueBreakdown(NamedTuple):
    """One of a sealed survey's tables, beside the truth."""

    breakdown: Breakdown
    #: By each row's name, and then by each question's id.
    truths: dict[str, dict[str, Truth]]


def true_breakdown(
    survey: Survey,
    table: Table,
    breakdown: Breakdown,
    replies: Mapping[Person, Mapping[str, Reply]],
) -> TrueBreakdown:
    """Work out the truth in each row of a table, from the respondents' own values."""
    members = defaultdict[str, list[Person]](list)
    for person in replies:
        group = table.groups[table.group_of(survey.asked.labels_of(person.codes) or b"")]
        members[group if group in breakdown.groups else OTHER].append(person)
    truths = {
        row: {
            question.id: truth_of(question, people, [replies[person] for person in people])
            for question in survey.questions
        }
        for row, people in members.items()
    }
    return TrueBreakdown(breakdown, truths)


def truth_of(
    question: AnyQuestion, respondents: Sequence[Person], replies: Sequence[Mapping[str, Reply]]
) -> Truth:
    """Work out what a question's estimates aim at, with each value as its bucket's midpoint."""
    people = [
        dict(
            zip(question.slots, true_buckets(question, Participant(person.codes, own)), strict=True)
        )
        for person, own in zip(respondents, replies, strict=True)
    ]
    values = {target.name: _values(target, people) for target in targets_of(question)}
    truth = {name: statistics.fmean(each) if each else None for name, each in values.items()}
    if question.kind == "number":
        ordered = sorted(values["mean"])
        for quarters, name in enumerate(QUARTILE_NAMES, 1):
            truth[name] = ordered[math.ceil(quarters * len(ordered) / 4) - 1] if ordered else None
    return truth


def _values(target: Target, people: Sequence[Mapping[int, int]]) -> list[float]:
    stated = target.among.stated if target.among else None
    return [
        float(target.values[buckets[target.slot]])
        for buckets in people
        if stated is None or stated.values[buckets[stated.slot]]
    ]
