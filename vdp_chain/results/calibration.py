"""Chooses what to hold a survey's responses to: its known margins, as finely as the noise allows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from vdp_chain.errors import VdpError
from vdp_chain.privacy.estimate import Vector, transition_matrix
from vdp_chain.privacy.raking import Margin, NoWeightsError, Raking, Read
from vdp_chain.privacy.unbiased import smallest_scores
from vdp_chain.protocol.grouping import Buckets, buckets_text
from vdp_chain.results.known import Known
from vdp_chain.results.targets import leading_targets
from vdp_chain.text import counted, quoted

#: A margin is used only if it is so many times the noise in its estimate. Below that, weights run wild.
_LEAST_STRENGTH = 4
_FEWEST_EXPECTED = 5
#: What is matched of a number that is too noisy to match value by value.
_MOMENTS = ("its mean", "its mean and spread")


@dataclass(frozen=True)
class _Held:
    """One question's margin, by its `parts`; or for a number, by so many `moments` in their place."""

    known: Known
    parts: dict[Buckets, float]
    moments: int = 0

    @cached_property
    def margin(self) -> Margin:
        reading = leading_targets(self.known.question)[0].reading
        members, shares = self._members, self._shares
        if self.moments:
            people = members @ (shares / members.sum(axis=0))
            powers = _standard(np.array(self.known.question.values)[:, None], people)
            if self.moments > 1:
                powers = np.hstack((powers, _standard(powers**2, people)))
            return Margin(reading.slot, reading.window, powers, np.ones(len(people)))
        # A "not stated" that the table lacks is in no part, and keeps the share that it has.
        counted_in = members.sum(axis=1)
        features = (members - np.outer(counted_in, shares))[:, shares > 0][:, 1:]
        return Margin(
            reading.slot, reading.window, features, 1 - members[:, shares == 0].sum(axis=1)
        )

    def strengths(self, responses: int, seen: Vector | None = None) -> Vector:
        """Each part's share, or each moment's spread, over its noise. `seen` has each answer's share."""
        window = self.margin.window
        values = self.margin.features if self.moments else self._members
        scores = smallest_scores(window, values)
        variances = (transition_matrix(window) @ scores**2 - values**2).mean(axis=0)
        errors = np.sqrt(np.maximum(variances, 0) / responses) + 1e-12
        if self.moments:
            found: Vector = 1 / errors
            return found
        shares = self._shares if seen is None else np.minimum(self._shares, seen @ scores)
        by_size = _LEAST_STRENGTH * shares * responses / _FEWEST_EXPECTED
        return np.where(self._shares > 0, np.minimum(shares / errors, by_size), np.inf)

    def coarser(self, weakest: int) -> "_Held | None":
        """None if nothing would be left."""
        if self.moments:
            return replace(self, moments=self.moments - 1) if self.moments > 1 else None
        occupied = {part: count for part, count in self.parts.items() if count}
        if len(occupied) <= 2:
            return None
        if self.known.has_every_value:
            return replace(self, moments=len(_MOMENTS))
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
        if self.moments:
            matched = _MOMENTS[self.moments - 1]
            return f"Question {quoted(question.id)} is matched in {matched}, not value by value."
        merged = [part for part in self.parts if part not in self.known.parts]
        listed = "; ".join(quoted(buckets_text(question, part)) for part in merged)
        return f"In {quoted(question.id)}, small groups count as one: {listed}." if merged else None

    @cached_property
    def _members(self) -> Vector:
        members = np.zeros((self.known.question.mechanism.buckets, len(self.parts)))
        for column, part in enumerate(self.parts):
            members[list(part), column] = 1
        return members

    @property
    def _shares(self) -> Vector:
        return np.array(list(self.parts.values())) / self.known.total


def rake(
    known: Sequence[Known], read: Read, responses: int, sampled: float
) -> tuple[Raking, list[Known], list[str]]:
    """The weights, the margins that they rest on, and a sentence on each that had to give way."""
    usable = (each for each in known if sum(map(bool, each.parts.values())) > 1)
    start = [_Held(each, each.parts) for each in usable] if responses else []
    held = [found for each in start if (found := _strong_enough(each, responses))]
    while held:
        try:
            raking = Raking([each.margin for each in held], read, sampled)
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


def _standard(values: Vector, people: Vector) -> Vector:
    centred = values - people @ values
    return centred / (math.sqrt((people @ centred**2).item()) or 1)
