"""A plan's groups, in lines for a terminal."""

from collections.abc import Iterator, Mapping

from vdp_chain.cli.runtime.terminal import table
from vdp_chain.protocol.sealing.tables import OTHER
from vdp_chain.surveyor.planning.forecast import Forecast
from vdp_chain.surveyor.planning.group_plan import Advice, GroupMargin, GroupPlan
from vdp_chain.text import counted, first_few, quoted

_COLUMNS = 5
_MOST_NAMED = 12
#: A group that is opened in a smaller share of the drawn samples is named as at risk.
_SAFE_CHANCE = 0.9
_SIZES = {
    "weights": "sizes from the weights",
    "people": "the sizes among the people given",
    "supposed": "an even spread",
}


def group_lines(plan: GroupPlan, forecasts: Mapping[str, Forecast]) -> Iterator[str]:
    """Show each question's margin in each group, and what would narrow the worst."""
    yield f"Margins by {quoted(plan.by)}, with {_SIZES[plan.sizes_from]}:"
    yield from _tables(plan, forecasts)
    yield from _folding_lines(plan)
    for name, reason in plan.left_out.items():
        yield f"There will be none for {quoted(name)}: {reason}."
    if plan.supposed:
        yield (
            f"With no likely answers to {counted(len(plan.supposed), 'question')}, it supposes that "
            "half choose one option, and that numbers are evenly spread. --roster and --answers give them."
        )
    if plan.advice is not None:
        yield from _advice_lines(plan.advice, forecasts[plan.advice.question])


def _tables(plan: GroupPlan, forecasts: Mapping[str, Forecast]) -> Iterator[str]:
    """Lay out the margins, with the longer of the questions and the groups down the page."""
    tabled = {name: each for name, each in plan.margins.items() if name not in plan.left_out}
    every = [each for groups in tabled.values() for each in groups]
    sizes = {each.group: each.respondents for each in every}
    telling = {
        each.group
        for name, groups in tabled.items()
        for each in groups
        if forecasts[name].tells_anything(each.margin)
    }
    told = [name for name in sizes if name in telling]
    rows = [["", *told], ["Respondents", *(f"{sizes[name]:,}" for name in told)]]
    for name, groups in tabled.items():
        cells = {each.group: _margin(each, forecasts[name]) for each in groups}
        rows.append([name, *(cells.get(group, "not asked") for group in told)])
    if len(told) > max(len(tabled), _COLUMNS):
        rows = list(map(list, zip(*rows, strict=True)))
    for first in range(1, len(rows[0]) if told else 0, _COLUMNS):
        yield from [""] * (first > 1)
        yield from table([[row[0], *row[first : first + _COLUMNS]] for row in rows], "  ")
    if untold := [f"{quoted(name)} ({size:,})" for name, size in sizes.items() if name not in told]:
        yield f"Too few people to tell anything: {first_few(untold, _COLUMNS)}."
    for name in tabled:
        if unlisted := [quoted(x) for x in plan.not_asked.get(name, ()) if x not in telling]:
            yield f"Not asked {quoted(name)}: {first_few(unlisted, _COLUMNS)}."


def _folding_lines(plan: GroupPlan) -> Iterator[str]:
    at_risk = [x for x in plan.openings if not x.is_folded and x.chance < _SAFE_CHANCE]
    for verdict, groups in (("Probably", plan.folded), ("Possibly", at_risk)):
        if named := [f"{quoted(each.group)} ({each.respondents:,})" for each in groups]:
            yield f"{verdict} folded into {quoted(OTHER)}: {first_few(named, _MOST_NAMED)}."
    if plan.openings and not (plan.folded or at_risk):
        yield "Every group will probably be opened alone."


def _advice_lines(advice: Advice, forecast: Forecast) -> Iterator[str]:
    group = advice.group
    remedies = [each for each in advice.remedies if forecast.tells_anything(each.margin)]
    if not remedies:
        return
    yield ""
    yield (
        f"What would help. In {quoted(group.group)}, a middling group of {group.respondents:,}, the "
        f"least precise question is {quoted(advice.question)}: {_margin(group, forecast)}. It would be"
    )
    rows = [(forecast.in_units(each.margin), f"with {each.change}") for each in remedies]
    yield from table(rows, "  ")


def _margin(group: GroupMargin, forecast: Forecast) -> str:
    if group.margin is None or not forecast.tells_anything(group.margin):
        return "too few to tell"
    return forecast.in_units(group.margin)
