"""The true values that a plan expects of those who will answer."""

from collections.abc import Collection, Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from vdp_chain.privacy.estimate import Vector
from vdp_chain.privacy.groups import Group
from vdp_chain.privacy.simulation import Crowds
from vdp_chain.protocol.questions.reading import AnyQuestion
from vdp_chain.protocol.questions.specs import NOT_STATED
from vdp_chain.results.estimation.targets import value_slots
from vdp_chain.results.weighting.population_counts import Known
from vdp_chain.surveyor.planning.simulation import Participant, true_buckets

Basis = Literal["weights", "people", "supposed"]


class Population:
    """The expected spread of true answers, from known counts or else from given people.

    `people` count only for the questions whose source is among `sources`.

    Failing both, it supposes groups of equal size, evenly spread numbers, an option that half of
    each group choose, and no skips.
    """

    def __init__(
        self,
        questions: Sequence[AnyQuestion],
        people: Sequence[Participant],
        sources: Collection[str],
        known: Sequence[Known],
    ) -> None:
        self._questions = {slot: each for each in questions for slot in each.slots}
        self._known = {each.question.id: each for each in known}
        #: Each person's signed values, if there is a roster.
        self.codes = [each.codes for each in people] if "signed" in sources else []
        #: By slot, each person's true bucket.
        self._buckets: dict[int, NDArray[np.uint8]] = {}
        for question in questions:
            if people and question.source in sources:
                rows = np.array([true_buckets(question, person) for person in people], np.uint8)
                self._buckets |= dict(zip(question.slots, rows.T, strict=True))

    def basis(self, question: AnyQuestion) -> Basis:
        """Say where a question's expected answers come from."""
        if question.id in self._known:
            return "weights"
        return "people" if min(question.slots) in self._buckets else "supposed"

    def share_in(self, group: Group) -> float:
        """Give the share of people who are expected in a group."""
        inside, outside = (
            float(self.group_shares(each.slot) @ each.values) if each else 0
            for each in (group.members, group.but_for)
        )
        return max(inside - outside, 0)

    def group_shares(self, slot: int) -> Vector:
        """Give the share of people who are expected in each bucket of a slot."""
        question = self._questions[slot]
        shares = np.zeros(question.slots[slot].buckets)
        if known := self._known.get(question.id):
            for part, count in known.parts.items():
                shares[list(part)] = count / len(part)
        elif slot in self._buckets:
            shares += np.bincount(self._buckets[slot].astype(int), minlength=len(shares))
        else:
            shares[_stated_buckets(question, slot)] = 1
        shares /= shares.sum()
        return shares

    def joint(self, slot: int, group_slot: int) -> Vector:
        """The share of everyone with each pair of buckets. A row is a bucket of `slot`."""
        groups = self.group_shares(group_slot)
        group_of = self.true_buckets(group_slot) if group_slot in self._buckets else None
        return self.shares_within(slot, group_of, len(groups)) * groups

    def shares_within(self, slot: int, group_of: Crowds | None, groups: int) -> Vector:
        """Give the share in each bucket of a slot, in a column for each of so many groups.

        `group_of` has each person's group. A group with nobody in it is taken to be like everyone.
        """
        within = np.outer(self._answer_shares(slot), np.ones(groups))
        if slot in self._buckets and group_of is not None:
            cells = self.true_buckets(slot) * groups + group_of
            seen = np.bincount(cells, minlength=within.size).reshape(within.shape)
            np.divide(seen, seen.sum(axis=0), out=within, where=seen.any(axis=0))
        return within

    def true_buckets(self, slot: int) -> Crowds:
        """Give each person's true bucket, in a slot of a question that has people's values."""
        return self._buckets[slot].astype(np.int64)

    def _answer_shares(self, slot: int) -> Vector:
        question, shares = self._questions[slot], self.group_shares(slot)
        options = np.count_nonzero(shares)
        if self.basis(question) == "supposed" and question.kind != "number" and options > 2:
            # Half is the share that the noise in who is in a group blurs most.
            shares *= options / (options - 1) / 2
            shares[0] = 1 / 2
        return shares


def _stated_buckets(question: AnyQuestion, slot: int) -> slice:
    if slot not in value_slots(question):
        return slice(1, None)
    has_bucket = question.kind not in {"number", "multiple"} and question.labels[-1] == NOT_STATED
    return slice(-1 if has_bucket else None)
