"""Finds the show_if that means what a form's `relevant` conditions do.

They are tried on every way to answer the questions that they depend on. So it doesn't matter how one
is written, or that it repeats what an earlier question's own condition implies. A number
is tried as the person would type it, before it is rounded to a step.
"""

import functools
import itertools
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

from vdp_chain.protocol.questions.choices import nearest_place
from vdp_chain.protocol.questions.specs import ReportedSpec
from vdp_chain.surveyor.xlsform import expressions
from vdp_chain.surveyor.xlsform.expressions import Expression, holds, tokens_in
from vdp_chain.surveyor.xlsform.numbers import Typed
from vdp_chain.surveyor.xlsform.remarks import UnaskableError
from vdp_chain.text import quoted

_MOST_CASES = 4096

#: By each question's name in the form, the places that are picked. A skip picks none.
_Case = dict[str, frozenset[int]]


@dataclass(frozen=True)
class Lead:
    """A question that later ones can depend on."""

    spec: ReportedSpec
    #: What ODK stores for each of its choices.
    values: tuple[str, ...]
    #: Its place in the order of asking.
    number: int
    #: The form's name for the question that it depends on in turn.
    after: str | None
    #: For a number, what the form takes. That may be finer than the survey's steps.
    typed: Typed | None


class _Reply(NamedTuple):
    #: The places that are picked. A skip picks none.
    places: frozenset[int]
    #: As ODK would store it.
    stored: str


_SKIP = _Reply(frozenset(), "")


@dataclass(frozen=True)
class Showing:
    """When a question is shown: its `show_if`, and how that differs from the form's condition."""

    after: str | None = None
    show_if: dict[str, Any] | None = None
    change: str | None = None
    #: Whether some are asked whom the form wouldn't ask. They must be able to skip it.
    is_wider: bool = False


def showing(conditions: Sequence[str], leads: Mapping[str, Lead]) -> Showing:
    """Find the `show_if` that comes nearest to a question's conditions.

    `conditions` are a question's own and its groups'. `leads` are all that were asked before.
    """
    named = re.findall(r"\$\{\s*([^{}\s]+)", " ".join(conditions))
    needed = sorted(_with_ancestors(named, leads), key=lambda name: leads[name].number)
    return _showing(tuple(conditions), tuple((name, leads[name]) for name in needed))


def _with_ancestors(names: Iterable[str], leads: Mapping[str, Lead]) -> set[str]:
    """Collect the named questions that are asked, and those that they depend on in turn."""
    found: set[str] = set()
    for first in names:
        name: str | None = first
        while name is not None and name in leads and name not in found:
            found.add(name)
            name = leads[name].after
    return found


# All of a group's questions share its condition.
@functools.lru_cache(maxsize=256)
def _showing(conditions: tuple[str, ...], in_order: tuple[tuple[str, Lead], ...]) -> Showing:
    leads = dict(in_order)
    parts, doubt = _usable_parts(conditions, leads)
    while (ways := _ways_to_answer(parts, leads)) is None:
        parts, doubt = parts[:-1], "depends on too many answers"
    cases = [{name: reply.places for name, reply in way.items()} for way in ways]
    stored = ({name: reply.stored for name, reply in way.items()} for way in ways)
    verdicts = [all(holds(part, answers) for part in parts) for answers in stored]
    met = list(itertools.compress(cases, verdicts))
    unmet = [case for case, verdict in zip(cases, verdicts, strict=True) if not verdict]
    if not met:
        raise UnaskableError("No answer that can be given meets its condition, so nobody sees it.")

    after, among, change = None, frozenset[int](), None
    if unmet:
        after, among, misses_skips, is_exact = _nearest(met, unmet, leads)
        if not is_exact:
            doubt = doubt or _lost_in_rounding(met, unmet, parts, leads)
            doubt = doubt or "is more than a choice among one question's answers"
        if misses_skips:
            change = f"The form also asks it of those who don't answer {after}. The survey can't."
    if doubt:
        who = f"whoever its show_if on {after} allows" if after else "everyone"
        change = f"Its condition {doubt}. It is asked of {who}, and is optional."
    show_if = None if after is None else _show_if(leads[after].spec, sorted(among))
    return Showing(after, show_if, change, is_wider=doubt is not None)


def _usable_parts(
    conditions: Sequence[str], leads: Mapping[str, Lead]
) -> tuple[list[Expression], str | None]:
    """Split conditions into the parts that can be tried, and say what is wrong with any others."""
    usable, doubt = [], None
    for condition in conditions:
        parsed = expressions.parse(condition)
        for part in expressions.split(parsed, "both") if parsed else [None]:
            if part is None or not expressions.can_evaluate(part):
                doubt = f"{quoted(condition)} is no simple test of an answer"
            elif unknown := tokens_in(part, "answer") - leads.keys():
                doubt = f"depends on {min(unknown)}, which the survey doesn't ask before it"
            else:
                usable.append(part)
    return usable, doubt


def _lost_in_rounding(
    met: Sequence[_Case],
    unmet: Sequence[_Case],
    parts: Sequence[Expression],
    leads: Mapping[str, Lead],
) -> str | None:
    """Say so if two answers that count as the same step fall on either side of the condition."""
    if {tuple(case.values()) for case in met}.isdisjoint(tuple(case.values()) for case in unmet):
        return None
    named = sorted({name for part in parts for name in tokens_in(part, "answer")})
    rounded = (
        f"{name}, which is rounded to steps of {leads[name].spec.step:f}"
        for name in named
        if (typed := leads[name].typed) and typed.unit != leads[name].spec.step
    )
    return f"needs the exact value of {', and of '.join(rounded)}"


def _ways_to_answer(
    parts: Sequence[Expression], leads: Mapping[str, Lead]
) -> list[dict[str, _Reply]] | None:
    """Each way to answer what the parts depend on, or None if there are too many."""
    named = {name for part in parts for name in tokens_in(part, "answer")}
    literals = {text for part in parts for text in tokens_in(part, "string", "number")}
    needed = _with_ancestors(named, leads)
    cases: list[dict[str, _Reply]] = [{}]
    for name in filter(needed.__contains__, leads):
        lead = leads[name]
        among = set(lead.spec.show_if.among) if lead.spec.show_if else set()
        gates = {
            place
            for each in needed
            if leads[each].after == name and (condition := leads[each].spec.show_if)
            for place in condition.among
        }
        replies = list(itertools.islice(_replies(lead, literals, gates), _MOST_CASES + 1))
        longer = (
            case | {name: reply}
            for case in cases
            for reply in (replies if not lead.after or case[lead.after].places & among else [_SKIP])
        )
        cases = list(itertools.islice(longer, _MOST_CASES + 1))
        if len(cases) > _MOST_CASES:
            return None
    return cases


def _replies(lead: Lead, literals: set[str], gates: set[int]) -> Iterator[_Reply]:
    """List the replies to a question that a condition could tell apart.

    `gates` are its choices that lead to other questions.
    """
    for places in _picks(lead, literals, gates):
        yield _Reply(places, " ".join(lead.values[place] for place in sorted(places)))
    if lead.typed is None:
        return
    # Between two steps, a condition can change only at a number that it names.
    offered = lead.spec.numbers
    named = (each for each in map(expressions.as_number, literals) if math.isfinite(each))
    typed = {each for number in named for each in lead.typed.around(Decimal(str(number)))}
    for number in sorted(typed.difference(offered)):
        if offered[0] < number < offered[-1]:
            yield _Reply(frozenset([nearest_place(offered, number)]), f"{number.normalize():f}")


def _picks(lead: Lead, literals: set[str], gates: set[int]) -> Iterator[frozenset[int]]:
    places = range(len(lead.values))
    if lead.spec.optional or lead.spec.type == "multiple":
        yield frozenset()
    yield from (frozenset([place]) for place in places)
    if lead.spec.type != "multiple":
        return
    # Ticks that nothing names differ only in how many they are.
    named = [place for place in places if lead.values[place] in literals or place in gates]
    others = [place for place in places if place not in named]
    for size in range(len(named) + 1):
        for ticks in itertools.combinations(named, size):
            for more in range(max(0, 2 - size), len(others) + 1):
                yield frozenset((*ticks, *others[:more]))


def _nearest(
    met: Sequence[_Case], unmet: Sequence[_Case], leads: Mapping[str, Lead]
) -> tuple[str | None, frozenset[int], bool, bool]:
    """Choose the one question and choices that best separate the met cases from the unmet.

    Also say whether that misses people who skipped the question, and whether it is otherwise exact.
    """
    best: tuple[str | None, frozenset[int]] = (None, frozenset())
    fewest_extra, missing_skips = len(unmet), None
    for name in reversed(met[0]):
        picks = [case[name] for case in met]
        among = frozenset().union(*(each for each in picks if len(each) == 1))
        if not all(among & each for each in picks if each):
            among = frozenset().union(*picks)
        extra = sum(bool(among & case[name]) for case in unmet)
        if all(picks) and extra < fewest_extra:
            best, fewest_extra = (name, among), extra
        elif among and not extra and _are_only_skips(name, met, leads):
            missing_skips = missing_skips or (name, among, True, True)
    return missing_skips if fewest_extra and missing_skips else (*best, False, not fewest_extra)


def _are_only_skips(name: str, met: Sequence[_Case], leads: Mapping[str, Lead]) -> bool:
    """Whether the only cases that a `show_if` on this question would miss are skips of it.

    That is so for `${smokes} != 'no'`, which is rarely meant for those who don't say.

    Ticking nothing is an answer, and so is what another question adds to the condition.
    """
    return (
        leads[name].spec.type != "multiple"
        and met[0].keys() == _with_ancestors([name], leads)
        and all(case[name] or _was_shown(leads[name], case) for case in met)
    )


def _was_shown(lead: Lead, case: _Case) -> bool:
    condition = lead.spec.show_if
    return not (lead.after and condition) or not case[lead.after].isdisjoint(condition.among)


def _show_if(lead: ReportedSpec, among: Sequence[int]) -> dict[str, Any]:
    picked: list[Any] = [lead.choices[place] for place in among]
    if lead.type == "yes-no":
        picked = list(map(bool, among))
    elif lead.type == "number":
        picked = [lead.numbers[place] for place in among]
        if among[-1] - among[0] == len(among) - 1 > 0:
            return {"question": lead.id, "at_least": picked[0], "at_most": picked[-1]}
    return {"question": lead.id, "is": picked if picked[1:] else picked[0]}
