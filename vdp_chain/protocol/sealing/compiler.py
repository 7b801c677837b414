"""Decides how a sealed survey's questions are divided among parts, and which words are groups."""

import contextlib
import dataclasses
from collections.abc import Sequence
from datetime import date

from vdp_chain.privacy.mechanisms import Mechanism
from vdp_chain.protocol.identity.schema import Schema
from vdp_chain.protocol.questions.question_word import QUESTION_SLOTS, Bucketing
from vdp_chain.protocol.sealing.counters import counter_count
from vdp_chain.protocol.sealing.limits import COUNTERS_A_PART, MAX_PARTS, SLOTS_A_PART
from vdp_chain.protocol.sealing.spec import TableSpec
from vdp_chain.protocol.sealing.tables import label_bucketings, tables_of
from vdp_chain.text import quoted


def part_sizes(questions: Sequence[tuple[str, Sequence[Mechanism]]]) -> tuple[int, ...]:
    """Fill parts in order, keeping each question within one, and give each part's number of slots.

    `questions` has each one's id and slots, the signed ones first. Raises ValueError if they don't fit.
    """
    parts: list[list[Mechanism]] = [[]]
    for name, slots in questions:
        if not _fits([*parts[-1], *slots]):
            parts.append([])
        parts[-1] += slots
        if not _fits(parts[-1]):
            raise ValueError(
                f"question {quoted(name)} takes {len(slots)} answers, and one question may take "
                f"{SLOTS_A_PART}. Split its options between two questions."
            )
        if len(parts) > MAX_PARTS:
            raise ValueError(
                f"question {quoted(name)} is more than a sealed survey holds: {MAX_PARTS} parts, "
                f"each of up to {SLOTS_A_PART} answers with {COUNTERS_A_PART} options beyond their "
                "first. Ask less, or give numbers a larger step."
            )
    return tuple(map(len, parts))


def group_words(
    specs: Sequence[TableSpec], questions: Sequence[Bucketing], schema: Schema, as_of: date | None
) -> dict[int, Bucketing]:
    """Choose the signed words that are groups, by their places, or raise ValueError.

    A signed question's word is also the group where it has the same buckets. It serves for coarser
    groups only if the words run out, since the trustees then see more than the tables need.
    """
    wanted = label_bucketings(specs, schema, as_of)
    shared: dict[int, Bucketing] = {}
    for is_exact in (True, False):
        for label in list(wanted):
            if not is_exact and len(questions) + len(wanted) <= QUESTION_SLOTS:
                break
            for place, question in enumerate(questions):
                is_same = _with_missing(question) == label
                if is_same or (not is_exact and _settles(question, label, specs, schema, as_of)):
                    shared[place] = question
                    wanted.remove(label)
                    break
    if len(questions) + len(wanted) > QUESTION_SLOTS:
        raise ValueError(
            f"its signed questions and tables need {len(questions) + len(wanted)} attributes' "
            f"words, and a survey has {QUESTION_SLOTS}. Drop a signed question or a table."
        )
    words = shared | dict(enumerate(wanted, len(questions)))
    tables_of(specs, words, schema, as_of)
    return dict(sorted(words.items()))


def _fits(slots: Sequence[Mechanism]) -> bool:
    return len(slots) <= SLOTS_A_PART and counter_count(slots) <= COUNTERS_A_PART


def _with_missing(bucketing: Bucketing) -> Bucketing:
    return dataclasses.replace(bucketing, buckets=bucketing.value_buckets + 1, missing_bucket=True)


def _settles(
    question: Bucketing,
    label: Bucketing,
    specs: Sequence[TableSpec],
    schema: Schema,
    as_of: date | None,
) -> bool:
    """Tell whether a question's bucket decides the group in every table by the label's attribute."""
    same = [
        spec
        for spec in specs
        if spec.attribute and schema.index_of(spec.attribute) == label.attribute
    ]
    with contextlib.suppress(ValueError):
        return bool(tables_of(same, {0: question}, schema, as_of))
    return False
