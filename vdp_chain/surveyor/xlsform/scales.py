"""What a list of choices with a `likert` appearance becomes.

A survey's scale scores its options 1, 2, 3 and so on, and results give their mean. So a list is a
scale only if those are the form's own scores. Every translation is weighed, so that the outcome
is the same in each language.
"""

import itertools
import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Literal, NamedTuple

from vdp_chain.surveyor.xlsform.codes import looks_like_a_code
from vdp_chain.surveyor.xlsform.vocabulary import is_no_answer, speaks_of_no_answer

_SCORE = re.compile(r"[+-]?[0-9]{1,9}(\.[0-9]{1,9})?")
#: A label that shows a score, such as "7" or "0 - Not at all", and unlike "1-2 days".
_SCORED_LABEL = re.compile(rf"({_SCORE.pattern})(\s*[-–—:=.(]\s*[^\d\s].*)?")


class Choice(NamedTuple):
    """One row of a form's list of choices."""

    name: str
    #: In each of the form's languages.
    labels: Sequence[str]


class Scoring(NamedTuple):
    """The type of question that a list becomes, and which choices it offers with what scores."""

    type: Literal["scale", "number", "choice"]
    #: The places in the list of the choices that are offered, from the lowest score up.
    places: list[int]
    #: The form's score for each of those. Empty if it gives none.
    scores: list[Decimal]


def scoring_of(choices: Sequence[Choice]) -> Scoring:
    """Decide whether a list is a scale, a number or, if its scores are in doubt, a choice."""
    unscored = Scoring("choice", list(range(len(choices))), [])
    places = [place for place, each in enumerate(choices) if not _is_off_the_scale(each, choices)]
    points = [choices[place] for place in places]
    # Only its author knows whether "not sure", or "no opinion" in the middle, is a point of a scale.
    is_doubtful = any(speaks_of_no_answer(label) for each in points for label in each.labels)
    if is_doubtful or len(places) < 2 or places[-1] - places[0] >= len(places):
        return unscored
    named, shown = [_as_score(each.name) for each in points], list(map(_shown_score, points))
    if all(each is None for each in named) and None in shown:
        return Scoring("scale", places, [])
    given = shown if all(each is None for each in named) else named
    if None in given or any(
        each not in (None, score) for each, score in zip(shown, given, strict=True)
    ):
        return unscored

    ranked = sorted(zip((each or Decimal(0) for each in given), places, strict=True))
    scores, places = [score for score, _ in ranked], [place for _, place in ranked]
    if scores == list(range(1, len(scores) + 1)):
        return Scoring("scale", places, scores)
    steps = {higher - lower for lower, higher in itertools.pairwise(scores)}
    # As a number, it is picked by its score, which suits only a list that mostly shows those.
    is_number = len(steps) == 1 and 0 not in steps and 2 * shown.count(None) < len(shown)
    return Scoring("number", places, scores) if is_number else unscored


def _is_off_the_scale(choice: Choice, choices: Sequence[Choice]) -> bool:
    if any(map(is_no_answer, (choice.name, *choice.labels))):
        return True
    score = _as_score(choice.name)
    if score is None or not looks_like_a_code(score):
        return False
    # Near the other scores, as on a scale from -3 to 3, it is one of them. A code stands far off.
    others = (_as_score(each.name) for each in choices)
    sizes = [abs(each) for each in others if each is not None and not looks_like_a_code(each)]
    return abs(score) >= 10 and abs(score) > 2 * max(sizes, default=abs(score))


def _as_score(text: str) -> Decimal | None:
    return Decimal(text) if _SCORE.fullmatch(text) else None


def _shown_score(choice: Choice) -> Decimal | None:
    """The score that a choice's label starts with, if that is the same in every language."""
    labels = (each.replace("\N{MINUS SIGN}", "-") for each in choice.labels or [choice.name])
    scores = {Decimal(found[1]) if (found := _SCORED_LABEL.fullmatch(x)) else None for x in labels}
    return scores.pop() if len(scores) == 1 else None
