"""A survey's other questions, within each group that one question divides people into."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from vdp_chain.errors import VdpError
from vdp_chain.privacy.estimate import Estimate, Vector
from vdp_chain.privacy.groups import Group
from vdp_chain.privacy.mechanisms import Window
from vdp_chain.protocol.question import Question
from vdp_chain.protocol.survey import Survey
from vdp_chain.results.estimation import bin_spans, span_text, targets_of
from vdp_chain.results.results import estimate_json
from vdp_chain.text import folded, quoted

#: Given two question slots, how often each pair of noisy answers to them was given.
PairCounts = Callable[[int, int], Mapping[tuple[int, int], int]]

# A number question with more bins than this is grouped into a few bands, as narrow ones are noise.
_MOST_BINS = 8
_BANDS = 3

_NOT_INVERTIBLE = "it uses the laplace mechanism, whose noise can't be taken out of a cross-table"


@dataclass(frozen=True)
class GroupResult:
    label: str
    #: The "mean", or each label's share, within the group. None where the group may be empty.
    estimates: dict[str, Estimate | None]


@dataclass(frozen=True)
class CrossTable:
    question: Question
    groups: tuple[GroupResult, ...]


@dataclass(frozen=True)
class Breakdown:
    by: Question
    #: Each group's share of all who answered. None with no responses.
    groups: dict[str, Estimate | None]
    tables: tuple[CrossTable, ...]
    #: Why a question has no table, by its id.
    left_out: dict[str, str]

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.by.id,
            "groups": {label: estimate_json(share) for label, share in self.groups.items()},
            "questions": [_table_json(table) for table in self.tables],
            "left_out": self.left_out,
        }


def break_down(survey: Survey, by: str, pair_counts: PairCounts) -> Breakdown:
    """A cross-table of each other question by the one whose id is `by`."""
    by_slot = _slot_of(survey, by)
    grouping = survey.questions[by_slot]
    window = grouping.mechanism
    if not isinstance(window, Window):
        raise _no_table(grouping, _NOT_INVERTIBLE)
    if len(survey.questions) == 1:
        raise _no_table(grouping, "it is the survey's only question")

    memberships = _memberships(grouping)
    sizes: dict[str, Estimate | None] = {}
    tables, left_out = [], {}
    for slot, question in enumerate(survey.questions):
        if slot == by_slot:
            continue
        mechanism = question.mechanism
        pairs = np.zeros((mechanism.answer_count, window.answer_count))
        for cell, count in pair_counts(slot, by_slot).items():
            pairs[cell] = count
        groups = {
            label: Group(window, members, pairs) if pairs.any() else None
            for label, members in memberships.items()
        }
        sizes = {label: group.share if group else None for label, group in groups.items()}
        if not isinstance(mechanism, Window):
            left_out[question.id] = _NOT_INVERTIBLE
        elif question.word == grouping.word:
            left_out[question.id] = "it is the same question, so it has the same noise"
        else:
            tables.append(_cross_table(question, mechanism, groups))
    return Breakdown(grouping, sizes, tuple(tables), left_out)


def _cross_table(question: Question, window: Window, groups: dict[str, Group | None]) -> CrossTable:
    targets = targets_of(question).items()
    rows = (
        GroupResult(
            label, {name: group.mean(window, values) if group else None for name, values in targets}
        )
        for label, group in groups.items()
    )
    return CrossTable(question, tuple(rows))


def _memberships(question: Question) -> dict[str, Vector]:
    """For each group, 1 for the buckets in it and 0 for the rest."""
    if question.kind != "number":
        return targets_of(question)
    spans = bin_spans(question)
    bins = sorted(set(spans))
    count = len(bins) if len(bins) <= _MOST_BINS else _BANDS
    bands = (bins[len(bins) * n // count : len(bins) * (n + 1) // count] for n in range(count))
    return {
        span_text(band[0][0], band[-1][1]): np.array([float(span in band) for span in spans])
        for band in bands
    }


def _slot_of(survey: Survey, wanted: str) -> int:
    ids = [question.id for question in survey.questions]
    if wanted in ids:
        return ids.index(wanted)
    if folded(wanted) in (spellings := list(map(folded, ids))):
        return spellings.index(folded(wanted))
    raise VdpError(
        "unknown-question",
        f"Survey {survey.id} has no question {quoted(wanted)}. "
        f"Its questions are {', '.join(map(quoted, ids))}.",
    )


def _no_table(question: Question, reason: str) -> VdpError:
    return VdpError("no-cross-table", f"Can't group by question {quoted(question.id)}: {reason}.")


def _table_json(table: CrossTable) -> dict[str, Any]:
    groups = {}
    for group in table.groups:
        estimates = {name: estimate_json(each) for name, each in group.estimates.items()}
        groups[group.label] = (
            estimates if table.question.kind == "number" else {"shares": estimates}
        )
    return {"id": table.question.id, "kind": table.question.kind, "groups": groups}
