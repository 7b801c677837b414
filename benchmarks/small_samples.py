"""How often intervals hold the truth from 10 respondents up, before and after their correction.

"Before" is the interval of version 1 results. A survey that gives no figure misses nothing, so each
setting is also judged by only the surveys that give one, wherever at least half do.
"""

import argparse
import functools
import itertools
import math
import sys
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.stats import binom, hypergeom

import vdp_chain as vdp
from benchmarks.health_polls import unopened_survey
from benchmarks.options import simulation_parser
from vdp_chain.privacy.estimate import Vector, transition_matrix
from vdp_chain.privacy.means import mean_interval
from vdp_chain.privacy.sampling import unseen_share
from vdp_chain.protocol.questions.reading import AnyQuestion
from vdp_chain.protocol.questions.specs import NOT_STATED
from vdp_chain.protocol.survey.survey import Survey
from vdp_chain.results.estimation.targets import Target, skipping_of, targets_of, value_slots

EPSILONS = (0.5, 1, 2, 3, 4, 5)
SIZES = (10, 15, 20, 30, 50, 100, 300, 1_000)
#: How many times as many people the population has as responded. 1 is for those who responded.
POPULATIONS = (1, 2, 1_000)
LEAST, MOST_AT_1000 = 0.94, 0.98

SCHEMA = vdp.Schema.model_validate(
    {
        "name": "People",
        "attributes": {
            "age": {"type": "number", "min": 18, "max": 90},
            "site": {"type": "choice", "options": list("abcdefgh"), "optional": True},
        },
    }
)
_FIVE = list("abcde")
_HOURS = {"type": "number", "min": 0, "max": 20}
_OPTIONAL = {"optional": True}
_FOLLOW_UP = {"show_if": {"question": "lead", "is": True}}
#: A question of each kind, and the share of people who state an answer to it.
KINDS: dict[str, tuple[dict[str, Any], float]] = {
    "yes/no": ({"type": "yes-no"}, 1),
    "signed yes/no": ({"attribute": "age", "at_least": 40}, 1),
    "choice of 5": ({"type": "choice", "options": _FIVE}, 1),
    "choice of 20": ({"type": "choice", "options": [f"o{n}" for n in range(20)]}, 1),
    "scale of 3": ({"type": "scale", "options": _FIVE[:3]}, 1),
    "scale of 5": ({"type": "scale", "options": _FIVE}, 1),
    "ticks": ({"type": "multiple", "options": _FIVE[:2]}, 1),
    "number": (_HOURS, 1),
    "signed number": ({"attribute": "age"}, 1),
    "signed choice, may be missing": ({"attribute": "site", "missing": "bucket"}, 0.9),
    "optional yes/no": ({"type": "yes-no"} | _OPTIONAL, 0.9),
    "optional scale": ({"type": "scale", "options": _FIVE} | _OPTIONAL, 0.9),
    "optional ticks": ({"type": "multiple", "options": _FIVE[:2]} | _OPTIONAL, 0.9),
    "optional number": (_HOURS | _OPTIONAL, 0.9),
    "follow-up choice": ({"type": "choice", "options": _FIVE} | _FOLLOW_UP, 0.5),
    "follow-up ticks": ({"type": "multiple", "options": _FIVE[:2]} | _FOLLOW_UP, 0.5),
    "follow-up number": (_HOURS | _FOLLOW_UP, 0.5),
}
#: Given how many values there are, how common each is.
TRUTHS: dict[str, Callable[[int], Vector]] = {
    "all at one end": lambda count: np.eye(count)[0],
    "3% at the other end": lambda count: np.eye(count)[[0, -1]].T @ [0.97, 0.03],
    "12% at the other end": lambda count: np.eye(count)[[0, -1]].T @ [0.88, 0.12],
    "half at each end": lambda count: np.eye(count)[[0, -1]].sum(axis=0),
    "skewed": lambda count: np.exp(-4 * np.arange(count) / count),
    "bell-shaped": lambda count: binom.pmf(np.arange(count), count - 1, 0.6),
    "even": np.ones,
}

Crowd = NDArray[np.int64]


class Setting(NamedTuple):
    """One point of the grid. `population` is how many times as many people there are as respond."""

    kind: str
    epsilon: float
    people: int
    population: int
    truth: str
    figure: str = ""


@dataclass(frozen=True)
class Coverage:
    """How one figure's intervals fared in one setting."""

    #: How many surveys were tried, which is infinite if the other two are exact.
    runs: float
    #: The shares of them that gave an interval, and that gave one which missed.
    given: float
    missed: float

    @classmethod
    def of(cls, found: Vector, truth: float, chances: Vector | None = None) -> "Coverage":
        """Score many surveys' estimates, lows and highs, which are NaN where a survey gave none."""
        _, low, high = found
        missed = (truth < low - 1e-9) | (high + 1e-9 < truth)
        shares = (float(np.average(each, weights=chances)) for each in (~np.isnan(low), missed))
        return cls(len(low) if chances is None else math.inf, *shares)

    @property
    def held(self) -> float:
        """The share that didn't miss, among only those that gave an interval if at least half did."""
        return 1 - self.missed / (self.given if self.given >= 1 / 2 else 1)

    def is_near(self, limit: float) -> bool:
        """Whether more runs could well put it on the other side of `limit`."""
        error = math.sqrt(limit * (1 - limit) / self.runs / max(self.given, 1 / 2))
        return abs(self.held - limit) < 2 * error


class Outcome(NamedTuple):
    """One figure's coverage, before and after the corrections for small samples."""

    setting: Setting
    before: Coverage
    after: Coverage

    @property
    def is_capped(self) -> bool:
        """Whether `MOST_AT_1000` applies to it."""
        return self.setting.people == 1_000 and self.after.given >= 1 / 2

    @property
    def is_in_doubt(self) -> bool:
        """Whether it misses a limit, and by so little that it may be luck."""
        return (self.after.held < LEAST and self.after.is_near(LEAST)) or (
            self.is_capped and self.after.held > MOST_AT_1000 and self.after.is_near(MOST_AT_1000)
        )


#: Given a setting, a number of runs and a seed, it gives the outcome of each figure.
Measure = Callable[[Setting, int, int], Iterable[Outcome]]


def settled(measure: Measure, setting: Setting, runs: int, seed: int) -> list[Outcome]:
    """Measure a setting, and again with ten times as many fresh runs if a miss may be luck."""
    found = list(measure(setting, runs, seed))
    if not any(each.is_in_doubt for each in found):
        return found
    return list(measure(setting, 10 * runs, seed + 1))


def generator_for(setting: Setting, seed: int) -> np.random.Generator:
    """Seed a generator for this setting alone, so that it doesn't matter which others are run."""
    return np.random.default_rng([seed, zlib.crc32(str(setting).encode())])


def survey_with(epsilon: float, kinds: Iterable[str]) -> Survey:
    """A yes/no that is called "lead", and then a question of each of these kinds."""
    listed = [{"id": "lead", "text": "lead", "type": "yes-no"}]
    listed += ({"id": f"q{n}", "text": kind, **KINDS[kind][0]} for n, kind in enumerate(kinds))
    file = vdp.SurveyFile.model_validate(
        {"title": "T", "reward": "1 wei", "max_responses": 1, "closes": "1d"}
        | {"epsilon": Decimal(str(epsilon)), "questions": listed}
    )
    return unopened_survey(file.wording(date(2030, 1, 1)), SCHEMA)


def classes_of(
    question: AnyQuestion, truth: str, stating: float
) -> tuple[Vector, dict[int, Crowd]]:
    """The share of people in each class, and by slot each class's bucket. The last class skips."""
    slot, skipping = value_slots(question)[0], skipping_of(question)
    count = question.mechanism.buckets - (skipping is not None and skipping.stated.slot == slot)
    shares = TRUTHS[truth](count)
    buckets = {slot: np.append(np.arange(count), skipping.bucket if skipping else 0)}
    if skipping is not None:
        buckets.setdefault(skipping.stated.slot, np.append(np.ones(count, np.int64), 0))
    return np.append(stating * shares / shares.sum(), 1 - stating), buckets


def whole_people(shares: Vector, people: int) -> Crowd:
    """Round shares to counts that add up to `people`."""
    crowd: Crowd = np.diff(np.round(people * shares.cumsum()), prepend=0).astype(np.int64)
    return crowd


def true_figure(target: Target, crowd: Crowd, buckets: Mapping[int, Crowd]) -> float:
    """Give a figure's true value in this crowd, or NaN if nobody counts in it."""
    if target.among is not None:
        crowd = crowd * (target.among.stated.values[buckets[target.among.stated.slot]] == 1)
    values = target.values[buckets[target.slot]]
    return float(crowd @ values / crowd.sum()) if crowd.any() else np.nan


def tried_targets(question: AnyQuestion) -> list[Target]:
    """Its mean, who stated it, and its first and last option, or its first tick."""
    options = [] if question.kind == "number" else [x for x in question.labels if x != NOT_STATED]
    ends = options[:1] if question.kind == "multiple" else options[:1] + options[-1:]
    return [each for each in targets_of(question) if each.option in (None, *ends)]


def _simulated_counts(
    question: AnyQuestion,
    crowds: Crowd,
    buckets: Mapping[int, Crowd],
    generator: np.random.Generator,
) -> dict[int, Vector]:
    """Draw each slot's noisy counts from its own matrix, since slots have independent noise."""
    counts: dict[int, Vector] = {}
    for slot, of_class in buckets.items():
        rows = transition_matrix(question.slots[slot])[of_class]
        peopled = np.flatnonzero(crowds.any(axis=0))
        drawn = (generator.multinomial(crowds[:, each], rows[each]) for each in peopled)
        counts[slot] = np.sum(list(drawn), axis=0, dtype=np.float64)
    return counts


def _every_count(target: Target, people: int) -> Vector:
    """For a share of everyone: a survey for each number of its answers, from 0 to `people`."""
    counts, each = np.zeros((people + 1, target.mechanism.answer_count)), np.arange(people + 1)
    counts[:, target.values.argmax()], counts[:, target.values.argmin()] = each, people - each
    return counts


def _chances_of_counts(target: Target, members: int, population: int, people: int) -> Vector:
    """The chance of each of those surveys, if so many of the population count in the share."""
    chances = transition_matrix(target.mechanism) @ target.values
    each = np.arange(people + 1)
    drawn = np.exp(hypergeom.logpmf(each, population, members, people))
    sizes = each[drawn > 1e-12][:, None]
    # The count's generating function, at the roots of unity.
    roots = np.exp(-2j * np.pi * each / (people + 1))
    member, outsider = (
        np.log(1 + chance * (roots - 1)) for chance in (chances.max(), chances.min())
    )
    transform = drawn[sizes[:, 0]] @ np.exp(sizes * member + (people - sizes) * outsider)
    found: Vector = np.maximum(np.fft.ifft(transform).real, 0)
    return found


class Trial:
    """One setting's people, and surveys of them."""

    def __init__(self, setting: Setting, runs: int, seed: int) -> None:
        self.question, self._people = _question(setting.kind, setting.epsilon), setting.people
        shares, self._buckets = classes_of(self.question, setting.truth, KINDS[setting.kind][1])
        self._everyone = whole_people(shares, setting.people * setting.population)
        self._runs, self._generator = runs, generator_for(setting, seed)
        self._unseen = unseen_share(setting.people, int(self._everyone.sum()))

    def truth(self, target: Target) -> float:
        """Give a figure's true value in the whole population."""
        return true_figure(target, self._everyone, self._buckets)

    def simulated(self, target: Target, *, corrected: bool) -> Vector:
        """Give every simulated survey's estimate of a figure, with its interval."""
        return mean_interval(target.mean, self._counts, self._unseen, corrected=corrected)

    def coverages(self, target: Target) -> list[Coverage]:
        """Give a figure's coverage before and after correction. For a share of everyone it is exact."""
        truth, total = self.truth(target), int(self._everyone.sum())
        if target.among is not None or target.statistic == "mean":
            return [Coverage.of(self.simulated(target, corrected=x), truth) for x in (False, True)]
        counts = {target.slot: _every_count(target, self._people)}
        chances = _chances_of_counts(target, round(truth * total), total, self._people)
        return [
            Coverage.of(
                mean_interval(target.mean, counts, self._unseen, corrected=x), truth, chances
            )
            for x in (False, True)
        ]

    @functools.cached_property
    def _counts(self) -> dict[int, Vector]:
        generator = self._generator
        crowds = generator.multivariate_hypergeometric(self._everyone, self._people, self._runs)
        return _simulated_counts(self.question, crowds, self._buckets, generator)


def measure(setting: Setting, runs: int, seed: int) -> Iterator[Outcome]:
    """Give the outcome of each figure that is tried for this setting's question."""
    trial = Trial(setting, runs, seed)
    for target in tried_targets(trial.question):
        yield Outcome(setting._replace(figure=target.name), *trial.coverages(target))


@functools.cache
def _question(kind: str, epsilon: float) -> AnyQuestion:
    return survey_with(epsilon, [kind]).questions[1]


def print_table(found: Sequence[Outcome], listed: int) -> None:
    """Print a row for each kind, and then so many of the settings that cover least and most."""
    rows = defaultdict(list)
    for each in found:
        rows[each.setting.kind].append(each)
    print("| Kind | Figures | Least, before | Least | At 1,000, before | At 1,000 |")
    print("|---" * 6 + "|")
    for kind, own in (*rows.items(), ("All", found)):
        least = (min(each.before.held for each in own), min(each.after.held for each in own))
        capped = [(each.before.held, each.after.held) for each in own if each.is_capped]
        ranges = [f"{min(each):.1%} to {max(each):.1%}" for each in zip(*capped, strict=True)]
        cells = (kind, f"{len(own):,}", *(f"{each:.1%}" for each in least), *(ranges or ("", "")))
        print(f"| {' | '.join(cells)} |")
    in_order = sorted(found, key=lambda each: each.after.held)
    highest = [each for each in reversed(in_order) if each.is_capped]
    for setting, _, after in (*in_order[:listed], *highest[:listed]):
        print(f"{after.held:.1%}, with a figure in {after.given:.0%}", *setting, sep=" | ")
    before, after = (
        sum(x.held < LEAST for x in side) for side in list(zip(*found, strict=True))[1:]
    )
    over = sum(each.after.held > MOST_AT_1000 for each in highest)
    print(f"Under {LEAST:.0%}: {before:,} before, and {after:,} after.")
    print(f"Over {MOST_AT_1000:.0%} at 1,000: {over:,} of {len(highest):,}.")


def options(description: str | None, sizes: Sequence[int], runs: int) -> argparse.ArgumentParser:
    """Make the parser that this benchmark shares with `small_groups`."""
    parser = simulation_parser(description, runs)
    parser.add_argument("--sizes", nargs="+", type=int, default=sizes)
    parser.add_argument("--listed", type=int, default=5, help="settings to list at each extreme")
    return parser


def main() -> int:
    """Measure the whole grid, and fail if any figure is outside its limits."""
    parser = options(__doc__, SIZES, runs=2_000)
    parser.add_argument("--only", nargs="+", choices=KINDS, default=list(KINDS))
    given = parser.parse_args()

    grid = itertools.product(given.only, EPSILONS, given.sizes, POPULATIONS, TRUTHS)
    found = [x for each in grid for x in settled(measure, Setting(*each), given.runs, given.seed)]
    print_table(found, given.listed)
    return int(
        any(x.after.held < LEAST or (x.is_capped and x.after.held > MOST_AT_1000) for x in found)
    )


if __name__ == "__main__":
    sys.exit(main())
