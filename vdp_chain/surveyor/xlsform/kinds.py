"""What each of a form's types of question becomes."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from pyxform.question_type_dictionary import QUESTION_TYPE_DICT

from vdp_chain.privacy.mechanisms import MAX_BUCKETS
from vdp_chain.protocol.specs import NOT_STATED, YES_NO
from vdp_chain.surveyor.xlsform import numbers, reasons
from vdp_chain.surveyor.xlsform.remarks import Remarks, UnaskableError
from vdp_chain.surveyor.xlsform.tree import Element, place_of
from vdp_chain.surveyor.xlsform.words import Words
from vdp_chain.text import folded, quoted

_SELECTS = {"select one": "choice", "select all that apply": "multiple"}
_TICK_AS_YES_NO = "Its one box becomes a yes or no, and a no doesn't end the survey."


@dataclass
class Shaped:
    """The keys that depend on a question's type."""

    keys: dict[str, Any]
    #: What ODK stores for each choice. None for a number.
    values: list[str] | None = None
    #: The form's columns that went into it.
    columns: set[str] = field(default_factory=set)
    changes: list[str] = field(default_factory=list)
    must_be_optional: bool = False
    hint: str = ""


class Kinds:
    def __init__(self, form: Element, words: Words, remarks: Remarks) -> None:
        self._lists: dict[str, list[Element]] = form.get("choices", {})
        self._words = words
        self._remarks = remarks
        self._labels: dict[str, list[str]] = {}

    @property
    def unused_lists(self) -> list[str]:
        return [name for name in self._lists if name not in self._labels]

    def shaped(self, row: Element) -> Shaped:
        kind, known = row["type"], QUESTION_TYPE_DICT.get(row["type"], {})
        if kind.startswith("select") and "itemset" in row:
            return self._select(row)
        if kind == "range":
            return self._range(row)
        if known.get("control", {}).get("tag") == "trigger":
            return Shaped({"type": "yes-no"}, ["", "OK"], changes=[_TICK_AS_YES_NO])
        binding = known.get("bind", {}) | row.get("bind", {})
        if binding.get("type") not in {"int", "decimal"} or "control" not in known:
            raise UnaskableError(reasons.why_not_asked(kind))
        constraint, is_whole = binding.get("constraint", ""), binding["type"] == "int"
        grid = numbers.constrained(constraint, row["name"], is_whole=is_whole)
        return _number(grid, {"constraint"})

    def _range(self, row: Element) -> Shaped:
        parameters = row["parameters"]
        # pyxform copies the parameters among the row's columns.
        columns = set(parameters)
        if columns <= {"start", "end", "step"}:
            columns.add("parameters")
        shaped = _number(numbers.ranged(parameters), columns)
        if ticks := row.get("itemset"):
            pairs = zip(self._lists[ticks], self._labels_of(ticks), strict=True)
            shaped.hint = "; ".join(f"{tick['name']} = {label}" for tick, label in pairs)
            shaped.changes.append("The labels on its slider go in its hint.")
        return shaped

    def _select(self, row: Element) -> Shaped:
        listed = self._lists.get(row["itemset"])
        # With search(), the list only names the columns of a file.
        is_from_file = any(each.startswith("search(") for each in appearances(row))
        if listed is None or is_from_file or row["type"] not in _SELECTS:
            raise UnaskableError(
                "Its options aren't on the choices sheet. List them there, for a select_one or "
                "select_multiple."
            )
        if len(listed) > MAX_BUCKETS:
            raise UnaskableError(
                f"It has {len(listed):,} options, and the most is {MAX_BUCKETS}. Merge some."
            )
        kind, labels = _SELECTS[row["type"]], self._labels_of(row["itemset"])
        values, spellings = [each["name"] for each in listed], list(map(folded, labels))
        if len(listed) == 1:
            change = _TICK_AS_YES_NO + " The box's label goes in its hint."
            return Shaped({"type": "yes-no"}, ["", *values], changes=[change], hint=labels[0])
        if kind == "choice" and sorted(spellings) == list(YES_NO):
            return Shaped({"type": "yes-no"}, [values[spellings.index(each)] for each in YES_NO])
        shaped = Shaped({"type": kind, "options": labels}, values)
        if kind == "choice" and "likert" in appearances(row):
            shaped.keys["type"] = "scale"
            if values != [str(score) for score in range(1, len(values) + 1)]:
                shaped.changes.append(
                    f"Its options score 1 to {len(values)} in order, whatever their names. If one "
                    'is off the scale, as "don\'t know" is, delete it and make the question optional.'
                )
        return shaped

    def _labels_of(self, name: str) -> list[str]:
        if name in self._labels:
            return self._labels[name]
        listed, labels = self._lists[name], []
        places = [place_of(choice, "choices") for choice in listed]
        for choice, place in zip(listed, places, strict=True):
            label = self._words.of(choice, "label", place)
            if not label:
                self._remarks.change(place, "It has no label, so its name is shown.")
            for reason in reasons.unused_columns(choice, {"label"}):
                self._remarks.change(place, reason)
            labels.append(label or choice["name"])
        counts = Counter([NOT_STATED, *map(folded, labels)])
        for at, (label, place) in enumerate(zip(labels, places, strict=True)):
            if counts[folded(label)] > 1:
                labels[at] = f"{label} ({place.name})"
                clash = "a skip" if folded(label) == NOT_STATED else "another option"
                reason = f"Its name is added to its label, since {clash} is also {quoted(label)}."
                self._remarks.change(place, reason)
        self._labels[name] = labels
        return labels


def appearances(row: Element) -> list[str]:
    return folded(str(row.get("control", {}).get("appearance", ""))).split()


def _number(grid: numbers.Grid, columns: set[str]) -> Shaped:
    keys = {"type": "number", "min": grid.least, "max": grid.most, "step": grid.step}
    return Shaped(keys, None, columns, grid.changes, grid.has_codes)
