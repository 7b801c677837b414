"""Chooses what to hold a survey's responses to: its known margins, as finely as the noise allows."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from vdp_chain.errors import VdpError
from vdp_chain.privacy.estimate import Vector, transition_matrix
from vdp_chain.privacy.mechanisms import Window
from vdp_chain.privacy.raking import Margin, NoWeightsError, Raking, Read
from vdp_chain.privacy.stated import Reading
from vdp_chain.privacy.unbiased import smallest_scores
from vdp_chain.protocol.questions.grouping import Buckets, buckets_text
from vdp_chain.results.estimation.targets import leading_targets
from vdp_chain.results.weighting.population_counts import Known
from vdp_chain.text import counted, quoted

#: Their noises multiply, so with more the intervals widen faster than any bias falls.
MOST_QUESTIONS = 8

#: A margin is used only if it is so many times the noise in its estimate. Below that, weights run wild.
_LEAST_STRENGTH = 4
#: The same for detail in a number that its window blurs, which costs more precision than it gains.
_LEAST_FOR_DETAIL = 15
_FEWEST_EXPECTED = 5
#: One deviation of how far a band's ends are from being as crowded as its middle.
_UNEVENNESS = 0.3
_MOST_STEPS = 6
_MOMENTS = ("its mean", "its mean and spread")


@dataclass(frozen=True)
class _Groups:
    """A question's margin, held exactly: each part has its known share."""

    known: Known
    parts: dict[Buckets, float]

    @cached_property
    def margin(self) -> Margin:
        reading, members, shares = _reading(self.known), *_table(self.known, self.parts)
        # A "not stated" that the table lacks is in no part, and keeps the share that it has.
        features = (members - np.outer(members.sum(axis=1), shares))[:, shares > 0][:, 1:]
        return Margin(
            reading.slot, reading.window, features, 1 - members[:, shares == 0].sum(axis=1)
        )

    def strengths(self, responses: int, seen: Vector | None = None) -> Vector:
        """Give each part's share over its noise.

        `seen` is the share of responses with each answer.
        """
        window, (members, known) = self.margin.window, _table(self.known, self.parts)
        shares = (
            known if seen is None else np.minimum(known, seen @ smallest_scores(window, members))
        )
        by_noise = shares / _errors(window, members, responses)
        by_noise *= _LEAST_STRENGTH / _LEAST_FOR_DETAIL if window.width > 1 else 1
        by_size = _LEAST_STRENGTH * shares * responses / _FEWEST_EXPECTED
        return np.where(known > 0, np.minimum(by_noise, by_size), np.inf)

    def coarser(self, weakest: int) -> "_Held | None":
        """Merge the weakest part into another, or hold a number smoothly.

        None if nothing is left.
        """
        occupied = {part: count for part, count in self.parts.items() if count}
        if self.known.has_every_value:
            return _Smooth(self.known, min(len(_MOMENTS), len(occupied) - 1))
        if self.margin.window.width > 1:
            return _Smooth(self.known, min(_MOST_STEPS, len(occupied) - 1))
        if len(occupied) <= 2:
            return None
        order, part = list(occupied), list(self.parts)[weakest]
        if self.known.question.kind in {"number", "scale"}:
            order = order[max(order.index(part) - 1, 0) : order.index(part) + 2]
        other = min((each for each in order if each != part), key=occupied.__getitem__)
        merged = {each: count for each, count in self.parts.items() if each not in (part, other)}
        merged[part | other] = occupied[part] + occupied[other]
        return replace(self, parts=dict(sorted(merged.items(), key=lambda each: min(each[0]))))

    @property
    def note(self) -> str | None:
        question = self.known.question
        merged = [part for part in self.parts if part not in self.known.parts]
        listed = "; ".join(quoted(buckets_text(question, part)) for part in merged)
        return f"In {quoted(question.id)}, small groups count as one: {listed}." if merged else None


@dataclass(frozen=True)
class _Smooth:
    """A number's margin, held by so many smooth functions of it: a sharp edge is too noisy.

    They are its moments if every value's count is known, or else soft steps at its bands' edges.
    """

    known: Known
    count: int

    @cached_property
    def margin(self) -> Margin:
        reading, members, shares = _reading(self.known), *_table(self.known, self.known.parts)
        within = members * shares / members.sum(axis=0)
        people, places = within.sum(axis=1), np.arange(len(members))[:, None]
        if self.known.has_every_value:
            values: Vector = np.array(self.known.question.values)
            powers = np.column_stack([values**power for power in range(1, self.count + 1)])
            features = _uncorrelated(powers, people)
            return Margin(reading.slot, reading.window, features, np.ones(len(people)))
        steps = np.tanh(2 * (places - self._edges()) / reading.window.width)
        features = _uncorrelated(steps, people)
        # The table doesn't say how a band's people lie within it, which a soft step depends on.
        sizes = members.sum(axis=0)
        slopes = (places - places.T @ members / sizes) / (sizes / 2)
        doubts = _UNEVENNESS * (within * slopes).T @ features
        return Margin(reading.slot, reading.window, features, np.ones(len(people)), doubts)

    def strengths(self, responses: int, _seen: Vector | None = None) -> Vector:
        features, window = self.margin.features, self.margin.window
        errors = _errors(window, np.hstack((features, features**2)), responses)
        return (_LEAST_STRENGTH / _LEAST_FOR_DETAIL if self.count > 1 else 1) / errors

    def coarser(self, _weakest: int) -> "_Held | None":
        return replace(self, count=self.count - 1) if self.count > 1 else None

    @property
    def note(self) -> str:
        name = quoted(self.known.question.id)
        if self.known.has_every_value:
            return f"Question {name} is matched in {_MOMENTS[self.count - 1]}, not value by value."
        return (
            f"Noise blurs the bands of {name}, so they are matched roughly, which the intervals allow "
            "for. A count for each value would be better."
        )

    def _edges(self) -> Vector:
        """Those of the bands' edges that divide the people most evenly."""
        occupied = {part: count for part, count in self.known.parts.items() if count}
        edges = [min(part) - 1 / 2 for part in occupied][1:]
        below = list(itertools.accumulate(occupied.values()))[:-1]
        chosen = []
        for wanted in self.known.total * np.arange(1, self.count + 1) / (self.count + 1):
            nearest = int(np.abs(np.array(below) - wanted).argmin())
            del below[nearest]
            chosen.append(edges.pop(nearest))
        return np.array(chosen)


_Held = _Groups | _Smooth


def rake(
    known: Sequence[Known], read: Read, responses: int, sampled: float, *, corrected: bool
) -> tuple[Raking, list[Known], list[str]]:
    """Fit weights, and give the margins that they rest on and a sentence on each that gave way.

    A margin is made coarser until each of its parts is `_LEAST_STRENGTH` times its noise, and again
    for as long as no weights fit. Raises `too-few-responses` if none is left.
    """
    if len(known) > MOST_QUESTIONS:
        raise VdpError(
            "invalid-weights",
            f"The weights are for {len(known)} questions, and the most is {MOST_QUESTIONS}: each "
            "adds noise. Keep those that say most about who responds.",
        )
    usable = (each for each in known if sum(map(bool, each.parts.values())) > 1)
    start = [_Groups(each, each.parts) for each in usable] if responses else []
    held = [found for each in start if (found := _strong_enough(each, responses))]
    while held:
        try:
            raking = Raking([each.margin for each in held], read, sampled, corrected=corrected)
        except NoWeightsError:
            held = _with_the_weakest_coarser(held, read, responses)
            continue
        used = [each.known for each in held]
        notes = [note for each in held if (note := each.note)] + [
            f"The counts of {quoted(each.known.question.id)} aren't used: they can't be told from "
            "the noise, or they clash with the others."
            for each in start
            if each.known not in used
        ]
        return raking, used, notes
    raise VdpError(
        "too-few-responses",
        f"{counted(responses, 'response')} can't be weighted by "
        f"{' or '.join(quoted(each.question.id) for each in known)}: there aren't two groups large "
        "enough to tell from the noise. Wait for more responses, or weight by another question.",
    )


def _strong_enough(held: _Held | None, responses: int) -> _Held | None:
    while held and (strengths := held.strengths(responses)).min() < _LEAST_STRENGTH:
        held = held.coarser(int(strengths.argmin()))
    return held


def _with_the_weakest_coarser(held: Sequence[_Held], read: Read, responses: int) -> list[_Held]:
    def strengths(each: _Held) -> Vector:
        counts = np.bincount(read(each.margin.slot), minlength=each.margin.window.answer_count)
        return each.strengths(responses, counts / responses)

    weakest = min(held, key=lambda each: strengths(each).min())
    coarser = weakest.coarser(int(strengths(weakest).argmin()))
    return [found for each in held if (found := coarser if each is weakest else each)]


def _reading(known: Known) -> Reading:
    return leading_targets(known.question)[0].reading


def _table(known: Known, parts: Mapping[Buckets, float]) -> tuple[Vector, Vector]:
    """A column for each part, with 1 in the rows of its buckets; and each part's share."""
    members = np.zeros((known.question.mechanism.buckets, len(parts)))
    for column, part in enumerate(parts):
        members[list(part), column] = 1
    return members, np.array(list(parts.values())) / known.total


def _errors(window: Window, values: Vector, responses: int) -> Vector:
    """The noise in the estimate of each column's mean, as a standard error that is never zero.

    For n responses, with t a column's scores and v its values, it is

        √(mean over the buckets of (E[t² | bucket] − v²) / n)
    """
    squares = transition_matrix(window) @ smallest_scores(window, values) ** 2
    errors: Vector = np.sqrt(np.maximum((squares - values**2).mean(axis=0), 1e-24) / responses)
    return errors


def _uncorrelated(columns: Vector, people: Vector) -> Vector:
    """Make the columns orthonormal among these people, each with mean 0, by Gram-Schmidt."""
    found = np.ones((len(people), 1))
    for column in columns.T:
        rest = column - found @ (found.T @ (people * column))
        found = np.column_stack((found, rest / (np.sqrt(people @ rest**2) or 1)))
    return found[:, 1:]
