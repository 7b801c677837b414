"""How precise a breakdown will be: its own estimator, on the counts that are to be expected."""

import functools
import math
from collections.abc import Sequence

from vdp_chain.privacy.estimate import Estimate, Vector, transition_matrix
from vdp_chain.privacy.groups import Group, Groups
from vdp_chain.protocol.questions.reading import AnyQuestion
from vdp_chain.results.estimation.targets import leading_targets
from vdp_chain.surveyor.planning.population import Population


def group_margins(
    population: Population,
    grouping: AnyQuestion,
    groups: Sequence[Group],
    question: AnyQuestion,
    respondents: int,
) -> list[float | None]:
    """For a number's mean or the least precise share.

    None where results would give no figure, or one whose margin is more than the whole range.
    """

    @functools.cache
    def pairs(slot: int, group_slot: int) -> Vector:
        rows, columns = map(transition_matrix, (question.slots[slot], grouping.slots[group_slot]))
        return respondents * rows.T @ population.joint(slot, group_slot) @ columns

    targets = leading_targets(question)
    least, most = targets[0].bounds
    found = Groups(groups, pairs, respondents).means([each.mean for each in targets])
    return [_widest(each, most - least) for each in found]


def share_in(population: Population, group: Group) -> float:
    inside, outside = (
        float(population.group_shares(each.slot) @ each.values) if each else 0
        for each in (group.members, group.but_for)
    )
    return max(inside - outside, 0)


def _widest(estimates: Sequence[Estimate | None], span: float) -> float | None:
    widest = max(math.inf if each is None else (each.high - each.low) / 2 for each in estimates)
    return widest if widest <= span else None
