"""How often the intervals of groups, weighted figures and changes hold the truth in small samples.

It measures and prints as `benchmarks.small_samples` does. A yes/no divides the people into two
equal groups, which are also what they are weighted by. Unless everyone responds, the second group
responds half as often as the first.
"""

import contextlib
import functools
import itertools
import math
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

import vdp_chain as vdp
from benchmarks.small_samples import (
    KINDS,
    LEAST,
    Coverage,
    Crowd,
    Outcome,
    Setting,
    Trial,
    classes_of,
    generator_for,
    options,
    print_table,
    settled,
    survey_with,
    tried_targets,
    true_figure,
    whole_people,
)
from vdp_chain.privacy.estimate import Estimate, Vector
from vdp_chain.privacy.raking import Raking
from vdp_chain.privacy.simulation import noisy_answers
from vdp_chain.protocol.survey.survey import Survey
from vdp_chain.results.estimation.cross_table import break_down
from vdp_chain.results.estimation.pairs import Answers, PairCounter
from vdp_chain.results.model.comparison import Change
from vdp_chain.results.weighting.calibration import rake
from vdp_chain.results.weighting.population_counts import Known

EPSILONS = (1, 3, 5)
SIZES = (21, 60)
POPULATIONS = (1, 1_000)
TRIED = ("yes/no", "scale of 5", "optional yes/no", "number")
#: The truths of the two groups, or of the surveys before and after a change.
PAIRS = (
    "3% at the other end; 3% at the other end",
    "all at one end; even",
    "half at each end; 12% at the other end",
)
WITHIN, WEIGHTED, WEIGHTED_WITHIN = ("within groups", "weighted", "weighted, within groups")

_NONE = (np.nan,) * 3
#: The way of estimating, the group if any, and the figure.
_Name = tuple[str, str, str]


def measure_groups(setting: Setting, runs: int, seed: int) -> Iterator[Outcome]:
    """Give the coverage of each figure within groups, weighted, and both at once."""
    survey, generator = survey_with(setting.epsilon, [setting.kind]), generator_for(setting, seed)
    population = setting.people * setting.population
    sizes = (population - population // 2, population // 2)
    second = sizes[1] if setting.population == 1 else setting.people // 3
    responding = (setting.people - second, second)
    lead, question = survey.questions
    known = Known(lead, {frozenset([group]): size for group, size in enumerate(sizes)})

    truths: dict[_Name, float] = {}
    buckets = {min(lead.slots): np.tile(np.repeat([0, 1], responding), (runs, 1))}
    crowds, drawn = [], []
    for shape, size, count in zip(setting.truth.split("; "), sizes, responding, strict=True):
        shares, of_class = classes_of(question, shape, KINDS[setting.kind][1])
        crowds.append(whole_people(shares, size))
        drawn.append(_people_from(crowds[-1], count, runs, generator))
    buckets |= {slot: each[np.hstack(drawn)] for slot, each in of_class.items()}
    for target in tried_targets(question):
        truths[WEIGHTED, "", target.name] = true_figure(target, crowds[0] + crowds[1], of_class)
        for way, group in itertools.product((WITHIN, WEIGHTED_WITHIN), range(2)):
            truths[way, lead.labels[group], target.name] = true_figure(
                target, crowds[group], of_class
            )

    found: dict[tuple[_Name, bool], list[tuple[float, ...]]] = defaultdict(list)
    for run in range(runs):
        answers = {
            slot: noisy_answers(survey.slots[slot], each[run], generator).astype(np.uint8)
            for slot, each in buckets.items()
        }
        for corrected in (False, True):
            given = dict(_estimates(survey, answers, known, corrected=corrected))
            for name in truths:
                each = given.get(name)
                found[name, corrected].append(
                    (each.estimate, each.low, each.high) if each else _NONE
                )
    for name, truth in truths.items():
        coverages = (Coverage.of(np.array(found[name, each]).T, truth) for each in (False, True))
        figure = ", ".join(filter(None, (setting.kind, *name[1:])))
        yield Outcome(setting._replace(kind=name[0], figure=figure), *coverages)


def _people_from(crowd: Crowd, count: int, runs: int, generator: np.random.Generator) -> Crowd:
    """For each run, the classes of so many people, drawn from the crowd and in a random order."""
    drawn = generator.multivariate_hypergeometric(crowd, count, size=runs)
    classes = np.repeat(np.tile(np.arange(len(crowd)), runs), drawn.ravel())
    return generator.permuted(classes.reshape(runs, count), axis=1)


def _estimates(
    survey: Survey, answers: Mapping[int, Answers], known: Known, *, corrected: bool
) -> Iterator[tuple[_Name, Estimate | None]]:
    read, population = answers.__getitem__, round(known.total)
    responses, pairs = len(read(min(answers))), PairCounter(survey.slots, read)
    rakings: dict[str, Raking | None] = {WITHIN: None}
    # Too few responses to weight are refused, which gives no figure.
    with contextlib.suppress(vdp.VdpError):
        raking = rake([known], read, responses, responses / population, corrected=corrected)[0]
        rakings[WEIGHTED_WITHIN] = raking
        targets = tried_targets(survey.questions[1])
        for target, each in zip(targets, raking.means([x.mean for x in targets]), strict=True):
            yield (WEIGHTED, "", target.name), each
    for way, used in rakings.items():
        for table in break_down(
            survey, "lead", pairs, population, used, corrected=corrected
        ).tables:
            for group in table.groups:
                for name, each in group.estimates.items():
                    yield (way, group.label, name), each


def measure_changes(setting: Setting, runs: int, seed: int) -> Iterator[Outcome]:
    """Give the coverage of each change, both as the JSON has it and as it is shown."""
    trials = [
        Trial(setting._replace(truth=truth, figure=str(place)), runs, seed)
        for place, truth in enumerate(setting.truth.split("; "))
    ]
    for target in tried_targets(trials[0].question):
        truth = trials[1].truth(target) - trials[0].truth(target)
        before, after = (
            list(map(Change, *(_each(x.simulated(target, corrected=corrected)) for x in trials)))
            for corrected in (False, True)
        )
        was = _coverage([each.difference for each in before], truth)
        for way, found in (
            ("changes", [each.difference for each in after]),
            ("changes, as shown", [each.shown(*target.bounds) for each in after]),
        ):
            named = setting._replace(kind=way, figure=f"{setting.kind}, {target.name}")
            yield Outcome(named, was, _coverage(found, truth))


def _each(found: Vector) -> list[Estimate | None]:
    return [None if math.isnan(each[0]) else Estimate(*each) for each in found.T.tolist()]


def _coverage(found: list[Estimate | None], truth: float) -> Coverage:
    rows = [(each.estimate, each.low, each.high) if each else _NONE for each in found]
    return Coverage.of(np.array(rows).T, truth)


def _pooled(found: list[Coverage]) -> float:
    return 1 - sum(each.missed for each in found) / sum(each.given for each in found)


def main() -> int:
    """Print each way's coverage, and fail if any figure's is too low."""
    parser = options(__doc__, SIZES, runs=200)
    parser.add_argument("--once", action="store_true", help="don't try a near miss again")
    given, found = parser.parse_args(), list[Outcome]()
    for each in itertools.product(TRIED, EPSILONS, given.sizes, POPULATIONS, PAIRS):
        for measure, runs in ((measure_groups, given.runs), (measure_changes, 5 * given.runs)):
            tried = measure if given.once else functools.partial(settled, measure)
            found += tried(Setting(*each), runs, given.seed)
    print_table(found, given.listed)
    for way in dict.fromkeys(each.setting.kind for each in found):
        own = [each for each in found if each.setting.kind == way]
        before, after = _pooled([x.before for x in own]), _pooled([x.after for x in own])
        print(f"Of all the intervals, {way}: {before:.1%} covered before, and {after:.1%} after.")
    return int(any(each.after.held < LEAST for each in found))


if __name__ == "__main__":
    sys.exit(main())
