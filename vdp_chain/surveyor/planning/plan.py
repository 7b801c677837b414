"""What a survey will cost, and how precise it will be, before any money is spent."""

import dataclasses
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import numpy as np

from vdp_chain.errors import VdpError
from vdp_chain.privacy.mechanisms import Mechanism
from vdp_chain.protocol.amounts import Currency
from vdp_chain.protocol.identity.schema import Schema
from vdp_chain.protocol.questions.asked import Asked
from vdp_chain.protocol.questions.grouping import check_groups
from vdp_chain.protocol.questions.reading import (
    AnyQuestion,
    epsilon_with_follow_ups,
    questions_of,
    total_epsilon,
)
from vdp_chain.protocol.questions.replies import Answers
from vdp_chain.protocol.survey.compiler import compile_survey
from vdp_chain.protocol.survey.population_counts import Margins
from vdp_chain.protocol.survey.survey_file import MAX_RESPONSES, SurveyFile
from vdp_chain.protocol.survey.wording import Wording
from vdp_chain.results.estimation.targets import value_slots
from vdp_chain.results.weighting.population_counts import Known, fit_margins
from vdp_chain.roster.answers import read_answers_table
from vdp_chain.roster.reader import Person
from vdp_chain.roster.weights import read_weights
from vdp_chain.storage.files import PathLike
from vdp_chain.surveyor.planning.costs import SHORT_SURVEY, LikelyGas, likely_gas
from vdp_chain.surveyor.planning.forecast import Forecast
from vdp_chain.surveyor.planning.group_plan import (
    GroupPlan,
    group_warnings,
    grouping_of,
    plan_groups,
)
from vdp_chain.surveyor.planning.naming import Naming, naming_of
from vdp_chain.surveyor.planning.population import Population
from vdp_chain.surveyor.planning.pricing import Cost, Dollars, WrittenPrice, cost_of
from vdp_chain.surveyor.planning.setting import PlanSetting
from vdp_chain.surveyor.planning.simulation import (
    Participant,
    QuestionRehearsal,
    Rehearsal,
    choose_runs,
    rehearse,
    sift,
)
from vdp_chain.surveyor.planning.warnings import holder_warnings, survey_warnings
from vdp_chain.text import counted, quoted

_USUALLY = 0.95


@dataclass(frozen=True)
class QuestionPlan:
    forecast: Forecast
    #: For the wanted margin. None if no survey can hold so many.
    respondents_needed: int | None
    rehearsal: QuestionRehearsal | None


@dataclass(frozen=True)
class Plan:
    title: str
    respondents: int
    max_responses: int
    questions: tuple[QuestionPlan, ...]
    #: In base units. None for a token whose decimals aren't known.
    escrow: int | None
    escrow_text: str
    rehearsal: Rehearsal | None
    warnings: tuple[str, ...]
    gas: LikelyGas = SHORT_SURVEY
    cost: Cost | None = None
    groups: GroupPlan | None = None
    naming: Naming = dataclasses.field(kw_only=True)

    @property
    def best_guess(self) -> float:
        """The most often that the issuer's best guess at a response's author is right."""
        return self.naming.best_guess

    @property
    def epsilon(self) -> Decimal:
        """Of all of a response's answers together."""
        return total_epsilon(self._asked)

    @property
    def signed_epsilon(self) -> Decimal:
        """The part that is charged to a holder's budget."""
        return total_epsilon(each for each in self._asked if each.source == "signed")

    @property
    def answers(self) -> int:
        """How many of a response's slots are used."""
        return sum(len(each.slots) for each in self._asked)

    @property
    def _asked(self) -> list[AnyQuestion]:
        return [each.forecast.question for each in self.questions]

    @property
    def respondents_needed(self) -> int | None:
        """For every margin that the file states; if it states none, for the default ones."""
        stated = [each for each in self.questions if each.forecast.stated_margin is not None]
        needs = [each.respondents_needed for each in stated or self.questions]
        return None if None in needs else max(need or 0 for need in needs)

    def to_json(self) -> dict[str, Any]:
        gas = {"in_batches": self.gas.in_batches, "singly": self.gas.singly}
        with_follow_ups = epsilon_with_follow_ups(self._asked)
        fields = {
            "version": 1,
            "title": self.title,
            "respondents": self.respondents,
            "respondents_needed": self.respondents_needed,
            "epsilon_total": float(self.epsilon),
            "epsilon_signed": float(self.signed_epsilon),
            "answers": self.answers,
            "best_guess": self.best_guess,
            "mixing": self.naming.to_json(),
            "escrow": None if self.escrow is None else str(self.escrow),
            "gas": {name: dataclasses.asdict(x.times(self.respondents)) for name, x in gas.items()},
            "gas_to_open": dataclasses.asdict(self.gas.opening),
            "gas_per_response": {name: dataclasses.asdict(each) for name, each in gas.items()},
            "cost": self.cost and self.cost.to_json(),
            "questions": [_question_json(x, with_follow_ups, self.groups) for x in self.questions],
            "warnings": list(self.warnings),
        }
        fields |= {"by": self.groups.to_json()} if self.groups else {}
        return fields | (_rehearsal_json(self.rehearsal) if self.rehearsal else {})


def plan_survey(
    file: SurveyFile,
    setting: Schema | PlanSetting,
    *,
    respondents: int | None = None,
    roster: Sequence[Person] | None = None,
    answers: Mapping[str, Answers] | PathLike | None = None,
    runs: int | None = None,
    seed: int = 0,
    by: str | None = None,
    weights: Margins | PathLike | None = None,
    gas_price: int | None = None,
    ether_price: WrittenPrice | None = None,
    token_price: WrittenPrice | None = None,
) -> Plan:
    """Plan for `respondents`, by default a full survey. Given people, also simulate `runs` of it.

    Signed questions are simulated from `roster`, and self-reported ones from `answers`: each
    person's own by their id, or a table of them.

    `by` is the id of a question by whose groups to give the others' margins. Their sizes come
    from `weights`, or else from the people.

    `gas_price` is in wei, and by default the setting's. The other two prices are in dollars.
    """
    setting = PlanSetting(setting) if isinstance(setting, Schema) else setting
    respondents = file.max_responses if respondents is None else respondents
    if not 1 <= respondents <= MAX_RESPONSES or seed < 0:
        raise VdpError(
            "invalid-plan",
            f"The respondents must be from 1 to {MAX_RESPONSES:,}, and the seed 0 or more.",
        )
    wording = file.wording(setting.today)
    asked, questions = read_questions(wording, setting.schema)
    escrow, escrow_text = _escrow(file, setting.currency)
    if by is None and weights is not None:
        raise VdpError(
            "invalid-plan", "Weights give the sizes of groups, so name a question to group by."
        )
    grouping = None if by is None else grouping_of(questions, by)
    known = _known(weights, questions, setting.schema, asked)
    dollars = Dollars.of(ether_price, token_price)
    cost = cost_of(file, wording, asked, _at_gas_price(setting, gas_price), respondents, dollars)

    sources = {"signed"} if roster is not None else set()
    if answers is not None:
        sources.add("self-reported")
        if not asked.reported:
            raise VdpError(
                "invalid-plan", "The survey has no self-reported questions, so it takes no answers."
            )
        if not isinstance(answers, Mapping):
            answers = read_answers_table(answers, setting.schema, questions)
    rehearsal, eligible = None, list[Participant]()
    if sources:
        runs, generator = choose_runs(runs, questions, respondents), np.random.default_rng(seed)
        eligible, exclusions = sift(roster, answers, setting.schema, asked.ranges, questions)
        tried = tuple(
            rehearse(each, eligible, respondents, runs, generator)
            if each.source in sources
            else None
            for each in questions
            if eligible
        )
        people = len(eligible if roster is None else roster)
        rehearsal = Rehearsal(runs, seed, people, len(eligible), exclusions, tried)

    forecasts = [Forecast.of(question, respondents) for question in questions]
    trials = rehearsal.questions if rehearsal else ()
    groups = None
    if grouping is not None:
        population = Population(questions, eligible, sources, known)
        groups = plan_groups(grouping, forecasts, population, wording, setting.schema)
    crowd = len(roster) if setting.crowd is None and roster else setting.crowd
    naming = naming_of(wording, asked, respondents, crowd, file.max_responses)
    return Plan(
        title=file.title,
        respondents=respondents,
        max_responses=file.max_responses,
        questions=tuple(
            QuestionPlan(each, each.respondents_needed(), trials[place] if trials else None)
            for place, each in enumerate(forecasts)
        ),
        escrow=escrow,
        escrow_text=escrow_text,
        rehearsal=rehearsal,
        warnings=(
            *holder_warnings(file, wording, asked, setting, naming),
            *survey_warnings(questions, asked.ranges, respondents, setting.crowd),
            *_rehearsal_warnings(questions, trials, sources),
            *_size_warnings(respondents, file.max_responses, rehearsal),
            *(group_warnings(groups, forecasts) if groups else ()),
            *cost.warnings(),
        ),
        gas=likely_gas(asked, len(wording.published())),
        cost=cost,
        groups=groups,
        naming=naming,
    )


def read_questions(wording: Wording, schema: Schema) -> tuple[Asked, tuple[AnyQuestion, ...]]:
    """The survey as holders will read it. Raises unless it could be opened."""
    wording.published()
    asked = compile_survey(wording, schema)
    questions = questions_of(asked, schema, wording)
    check_groups(questions)
    return asked, questions


def _known(
    weights: Margins | PathLike | None,
    questions: Sequence[AnyQuestion],
    schema: Schema,
    asked: Asked,
) -> list[Known]:
    if weights is None:
        return []
    margins = weights if isinstance(weights, Margins) else read_weights(weights)
    return fit_margins(margins, questions, schema, asked.ranges)[0]


def _at_gas_price(setting: PlanSetting, gas_price: int | None) -> PlanSetting:
    if gas_price is None:
        return setting
    if gas_price < 0:
        raise VdpError("invalid-plan", "The gas price can't be negative.")
    return replace(setting, prices=replace(setting.prices, gas_price=gas_price))


def _escrow(file: SurveyFile, currency: Currency | None) -> tuple[int | None, str]:
    shown = currency or file.assumed_currency()
    escrow = file.max_responses * sum(file.amounts(shown))
    return escrow if currency or shown.is_ether else None, shown.format(escrow)


def _rehearsal_warnings(
    questions: Sequence[AnyQuestion], trials: Sequence[QuestionRehearsal | None], sources: set[str]
) -> Iterator[str]:
    for source, flag in (("signed", "--roster"), ("self-reported", "--answers")):
        if trials and source not in sources and any(each.source == source for each in questions):
            yield f"The {source} questions weren't simulated. To include them, pass {flag} FILE."
    for question, tried in zip(questions, trials, strict=False):
        if question.source not in sources:
            continue
        if tried is None or tried.leading[0].estimated < _USUALLY:
            often = 0 if tried is None else tried.leading[0].estimated
            yield (
                f"So few state an answer to question {quoted(question.id)} that only {often:.0%} of "
                "the simulated surveys could estimate its mean."
            )
        elif tried.clamped:
            yield (
                f"Question {quoted(question.id)} counts {counted(tried.clamped, 'person', 'people')} "
                "beyond its min or max as at that bound. The bias shown leaves that out."
            )


def _size_warnings(respondents: int, most: int, rehearsal: Rehearsal | None) -> Iterator[str]:
    if respondents > most:
        yield f"The plan is for {respondents:,} respondents, but max_responses is {most:,}."
    if rehearsal is None or rehearsal.eligible >= respondents:
        return
    if rehearsal.eligible == 0:
        yield "Nobody on the roster could answer, so nothing was simulated."
    else:
        yield (
            f"Only {counted(rehearsal.eligible, 'person', 'people')} on the roster could answer, so "
            f"the simulated {respondents:,} were drawn with replacement. For this roster alone, "
            f"pass --respondents {rehearsal.eligible}."
        )


def _question_json(
    plan: QuestionPlan, with_follow_ups: Mapping[str, Decimal], groups: GroupPlan | None
) -> dict[str, Any]:
    forecast, question = plan.forecast, plan.forecast.question
    fields = question.to_json() | {
        "margin": forecast.margin,
        "wanted_margin": forecast.wanted_margin,
        "respondents_needed": plan.respondents_needed,
        "channel": _channel_json(question.mechanism),
    }
    for slot in question.slots.keys() - value_slots(question):
        fields["stated_channel"] = _channel_json(question.slots[slot])
    if question.id in with_follow_ups:
        fields["epsilon_with_follow_ups"] = float(with_follow_ups[question.id])
    if groups is not None and question.id in groups.margins:
        fields["groups"] = list(map(dataclasses.asdict, groups.margins[question.id]))
    if (tried := plan.rehearsal) is not None:
        fields |= {"coverage": tried.coverage, "bias": tried.bias, "rmse": tried.rmse}
        fields["clamped"] = tried.clamped
        fields["figures"] = {name: dataclasses.asdict(x) for name, x in tried.figures.items()}
    return fields


def _channel_json(mechanism: Mechanism) -> dict[str, Any]:
    channel = mechanism.channel()
    rows = [list(map(str, row)) for row in channel.rows]
    return {"denominator": str(channel.denominator), "rows": rows}


def _rehearsal_json(rehearsal: Rehearsal) -> dict[str, Any]:
    by_cause = Counter({"ineligible": 0, "missing-value": 0})
    for exclusion in rehearsal.exclusions:
        by_cause[exclusion.cause] += exclusion.people
    return {
        "runs": rehearsal.runs,
        "seed": rehearsal.seed,
        "roster": rehearsal.people,
        "eligible": rehearsal.eligible,
        "excluded": dict(by_cause),
        "exclusions": list(map(dataclasses.asdict, rehearsal.exclusions)),
    }
