"""Simulated surveys of the health example's people, estimated as `vdp results` does."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import UTC, date, datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

import vdp_chain as vdp
from vdp_chain.demo.inputs import EXAMPLES
from vdp_chain.issuer.population_counts import counts_by_attribute
from vdp_chain.privacy.estimate import Estimate
from vdp_chain.privacy.groups import Group
from vdp_chain.privacy.simulation import noisy_answers
from vdp_chain.privacy.stated import Reading
from vdp_chain.protocol.encoding.scope import Scope
from vdp_chain.protocol.questions.reading import AnyQuestion
from vdp_chain.protocol.survey.read_back import read_questions
from vdp_chain.protocol.survey.survey import Opening, Survey, Terms
from vdp_chain.protocol.survey.wording import Wording
from vdp_chain.protocol.values import ZERO_ADDRESS
from vdp_chain.results.estimation.targets import targets_of
from vdp_chain.results.model.tally import Tally
from vdp_chain.roster.answers import read_answers_table
from vdp_chain.surveyor.planning.simulation import Participant, sift, true_buckets

TARGET = (0.93, 0.98)
YOUNG_BELOW = 35

#: For each person of the roster, whether they are meant.
People = NDArray[np.bool_]

_HEALTH = EXAMPLES / "health"
HEALTH_SCHEMA = vdp.Schema.from_toml(_HEALTH / "schema.toml")
HEALTH_FILE = vdp.SurveyFile.from_toml(_HEALTH / "survey.toml")


def health_people(
    questions: Sequence[AnyQuestion],
) -> tuple[list[vdp.Person], dict[str, dict[str, Any]]]:
    """Read the example's roster, and by id each person's own answers to these questions."""
    answers = read_answers_table(_HEALTH / "answers.csv", HEALTH_SCHEMA, questions)
    return vdp.read_roster(_HEALTH / "roster.csv", HEALTH_SCHEMA), answers


def buckets_by_slot(survey: Survey, people: Sequence[Participant]) -> dict[int, Any]:
    """Give an array for each slot, with each person's true bucket."""
    buckets: dict[int, Any] = {}
    for question in survey.questions:
        columns = np.array([true_buckets(question, person) for person in people]).T
        buckets |= dict(zip(question.slots, columns, strict=True))
    return buckets


def unopened_survey(wording: Wording, schema: vdp.Schema) -> Survey:
    """A survey as it would read once opened, with no chain."""
    asked, questions = read_questions(wording, schema)
    terms = Terms(1, ZERO_ADDRESS, 0, 0, 1, 0, 0, ())
    opening = Opening(1, ZERO_ADDRESS, terms, 0, 0, 1, b"", 0, b"")
    return Survey(opening, schema, wording, questions, None, Scope(0, 0, None), asked)


class HealthPolls:
    """Draws surveys of the example. `changes` are laid over its questions, and `only` picks some."""

    def __init__(
        self, changes: Mapping[str, Mapping[str, Any]] = {}, only: Collection[str] | None = None
    ) -> None:
        schema, file = HEALTH_SCHEMA, HEALTH_FILE
        kept = (each for each in file.questions if only is None or each.name in only)
        changed = [dict(each) | dict(changes.get(each.name, {})) for each in kept]
        wording = vdp.SurveyFile(**dict(file) | {"questions": changed}).wording(date(2030, 1, 1))
        self.survey = unopened_survey(wording, schema)
        asked, questions = self.survey.asked, self.survey.questions

        roster, answers = health_people(questions)
        people = sift(roster, answers, schema, asked.ranges, questions)[0]
        self.margins = counts_by_attribute(
            (each.codes for each in roster), schema, datetime.now(UTC).date()
        )
        self.buckets = buckets_by_slot(self.survey, people)
        values = [schema.decode(each.codes) for each in people]
        self.is_young = np.array([int(str(each["age"])) < YOUNG_BELOW for each in values])
        self.is_male = np.array([each["gender"] == "Male" for each in values])
        self.everyone = np.ones(len(people), bool)

    def uneven_sample(self, generator: np.random.Generator, chance: float = 0.9) -> People:
        """Draw who responds. Being young halves the `chance`, and so does being a man."""
        chances = chance / (1 + self.is_young) / (1 + self.is_male)
        responded: People = generator.random(len(chances)) < chances
        return responded

    def random_sample(self, generator: np.random.Generator, size: int) -> People:
        """Draw so many respondents, with every person as likely as another."""
        return generator.permutation(len(self.everyone)) < size

    def poll(self, people: People, generator: np.random.Generator, place: int = 0) -> Tally:
        """Draw these people's noisy answers, and count them."""
        slots = self.survey.slots
        answers = {
            slot: noisy_answers(mechanism, self.buckets[slot][people], generator).astype(np.uint8)
            for slot, mechanism in slots.items()
        }
        counts = {
            slot: tuple(np.bincount(answers[slot], minlength=mechanism.answer_count).tolist())
            for slot, mechanism in slots.items()
        }
        responses = len(answers[min(slots)])
        return Tally(1, str(place), 0, True, self.survey, responses, counts, answers.__getitem__)

    def truths(self, question: AnyQuestion, people: People) -> dict[str, float]:
        """Give the true value of each figure that any of these people count in, by its name."""
        found = {}
        for target in targets_of(question):
            counted = people & self._has(target.among.stated) if target.among else people
            if counted.any():
                found[target.name] = float(target.values[self.buckets[target.slot][counted]].mean())
        return found

    def members(self, group: Group) -> People:
        """Say who is truly in a group."""
        inside = self._has(group.members)
        return inside & ~self._has(group.but_for) if group.but_for else inside

    def _has(self, reading: Reading) -> People:
        found: People = reading.values[self.buckets[reading.slot]] == 1
        return found


class Scores:
    """How each figure's intervals fared over many surveys."""

    def __init__(self) -> None:
        self._tries: dict[tuple[str, ...], list[tuple[float, float, float]]] = defaultdict(list)

    def add(self, name: tuple[str, ...], found: Estimate | None, truth: float) -> None:
        """Note one survey's estimate of a figure, if it gave one."""
        if found is not None:
            self._tries[name].append(
                (found.estimate - truth, found.low - truth, found.high - truth)
            )

    @property
    def intervals(self) -> int:
        """How many intervals have been noted, for all figures."""
        return sum(map(len, self._tries.values()))

    def coverages(self, fewest: int = 1) -> dict[tuple[str, ...], float]:
        """Give the coverage of each figure that had at least so many intervals."""
        return {
            name: float(np.mean((low <= 0) & (high >= 0)))
            for name, (_, low, high) in self._all(fewest)
        }

    def pooled(self) -> float:
        """Give the coverage of all figures' intervals together."""
        _, low, high = np.hstack([tries for _, tries in self._all(1)])
        return float(np.mean((low <= 0) & (high >= 0)))

    def describe(self, name: tuple[str, ...]) -> str:
        """Give a share's bias and mean half-width, in points, and its coverage."""
        error, low, high = 100 * np.array(self._tries[name]).T
        covered = np.mean((low <= 1e-6) & (high >= -1e-6))
        return f"bias {error.mean():+z.2f}, ±{np.mean(high - low) / 2:.2f}, covers {covered:.1%}"

    def _all(self, fewest: int) -> Iterator[tuple[tuple[str, ...], NDArray[np.float64]]]:
        for name, tries in self._tries.items():
            found = np.array(tries)
            # One that the weights fix, and fix rightly, is no trial of an interval.
            found = found[np.abs(found).max(axis=1) > 1e-6]
            if len(found) >= fewest:
                yield name, found.T


def range_of(coverages: Mapping[tuple[str, ...], float]) -> str:
    """Write the least and the greatest coverage."""
    return " to ".join(f"{end(coverages.values()):.1%}" for end in (min, max) if coverages)


def misses(coverages: Mapping[tuple[str, ...], float]) -> list[str]:
    """Describe each coverage that is outside `TARGET`."""
    return [
        f"{', '.join(name)}: {coverage:.1%}"
        for name, coverage in coverages.items()
        if not TARGET[0] <= coverage <= TARGET[1]
    ]
