"""How precise a breakdown will be: its own estimator, on the counts that are to be expected."""

import functools
from collections.abc import Sequence

from vdp_chain.privacy.estimate import Estimate, Vector, transition_matrix
from vdp_chain.privacy.groups import Group, Groups, Mean
from vdp_chain.protocol.questions import AnyQuestion
from vdp_chain.results.targets import leading_targets
from vdp_chain.surveyor.population import Population

#: Results cut an interval off at what is possible, which would hide how far out its estimate may
#: be. Here it may reach this many ranges beyond.
_REACH = 50


def group_margins(
    population: Population,
    grouping: AnyQuestion,
    groups: Sequence[Group],
    question: AnyQuestion,
    respondents: int,
) -> list[float | None]:
    """For a number's mean or the least precise share. None where results would tell nothing."""

    @functools.cache
    def pairs(slot: int, group_slot: int) -> Vector:
        rows, columns = map(transition_matrix, (question.slots[slot], grouping.slots[group_slot]))
        return respondents * rows.T @ population.joint(slot, group_slot) @ columns

    targets = leading_targets(question)
    least, most = targets[0].bounds
    reach = _REACH * (most - least or 1)
    wanted = [Mean(each.reading, (least - reach, most + reach), each.among) for each in targets]
    return [_widest(each, reach) for each in Groups(groups, pairs, respondents).means(wanted)]


def share_in(population: Population, group: Group) -> float:
    inside, outside = (
        float(population.group_shares(each.slot) @ each.values) if each else 0
        for each in (group.members, group.but_for)
    )
    return max(inside - outside, 0)


def _widest(estimates: Sequence[Estimate | None], reach: float) -> float | None:
    widest = max(reach if each is None else each.high - each.low for each in estimates)
    return widest / 2 if widest < reach else None
