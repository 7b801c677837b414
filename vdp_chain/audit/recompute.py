"""Works out a published file's results again, by the version and the options that it states."""

from collections import defaultdict
from dataclasses import replace
from typing import Annotated, Any

from pydantic import BaseModel, Field, StrictInt, ValidationError

from vdp_chain.audit.published import version_of
from vdp_chain.errors import VdpError
from vdp_chain.protocol.questions.grouping import Buckets
from vdp_chain.protocol.questions.signed_question import Question
from vdp_chain.protocol.survey.survey import Survey
from vdp_chain.results.estimation.cross_table import Breakdown, CrossTable, GroupResult, question_of
from vdp_chain.results.estimation.table_grouping import table_groupings, table_named
from vdp_chain.results.estimation.targets import has_unbiased_scores, targets_of
from vdp_chain.results.model.analysis import analyse
from vdp_chain.results.model.tally import Tally
from vdp_chain.results.weighting.population_counts import Known
from vdp_chain.results.weighting.table_counts import KnownTable
from vdp_chain.storage.documents import explain
from vdp_chain.text import quoted


class _Part(BaseModel):
    question: str
    buckets: Annotated[frozenset[StrictInt], Field(min_length=1)]
    count: Annotated[float, Field(ge=0, le=1e18)]


class _Weights(BaseModel):
    margins: Annotated[list[_Part], Field(min_length=1)]


class _Options(BaseModel):
    population: StrictInt | None = None
    weights: _Weights | None = None


def recomputed(published: dict[str, Any], tally: Tally) -> dict[str, Any]:
    """Work out the file as it should be, in its own version, from the audit's own tally.

    The file's population and margins are taken on trust.
    """
    try:
        options = _Options.model_validate(published)
    except ValidationError as error:
        raise VdpError("damaged-file", explain(error.errors()[0])) from None
    survey, by, version = tally.survey, published.get("by"), version_of(published)
    known = _known(options.weights, survey) if options.weights else None
    name = str(by.get("id")) if isinstance(by, dict) else None
    results, breakdown, _ = analyse(
        tally, by=name, population=options.population, weights=known, version=version
    )
    ours = results.to_json()
    if known:
        # Some speak of rows in the weights file that weren't used, which the results leave out.
        del ours["weights"]["notes"]
    if breakdown and isinstance(by, dict):
        is_of_first_release = version == 1 and "respondents" not in by
        ours["by"] = (
            (_held_to_range(breakdown) if is_of_first_release else breakdown).shape().to_json()
        )
    for question, own, theirs in zip(
        survey.questions, ours["questions"], published["questions"], strict=False
    ):
        asks = theirs.get("asks") if isinstance(theirs, dict) else None
        if isinstance(question, Question) and asks == question.first_release_meaning:
            own["asks"] = asks
    return ours


def _known(weights: _Weights, survey: Survey) -> list[Known] | KnownTable:
    if survey.asked.seal is not None:
        table = table_named(weights.margins[0].question, table_groupings(survey), survey.questions)
        counts = {each.buckets: each.count for each in weights.margins}
        _check_parts(table.id, counts, len(table.table.groups))
        return KnownTable(table, counts)
    parts: dict[str, dict[Buckets, float]] = defaultdict(dict)
    for each in weights.margins:
        parts[question_of(survey, each.question).id][each.buckets] = each.count
    known = [Known(question_of(survey, name), own) for name, own in parts.items()]
    for found in known:
        question = found.question
        is_usable = has_unbiased_scores(question) and len(question.slots) == 1
        _check_parts(question.id, found.parts, question.mechanism.buckets if is_usable else 0)
    return known


def _check_parts(name: str, parts: dict[Buckets, float], buckets: int) -> None:
    """Raise unless the parts count somebody, and each has its own of so many buckets."""
    named = [bucket for part in parts for bucket in part]
    if len(set(named).intersection(range(buckets))) != len(named) or not sum(parts.values()):
        raise VdpError("damaged-file", f"the margins of {quoted(name)} don't fit it.")


def _held_to_range(breakdown: Breakdown) -> Breakdown:
    """Clip each group's interval, though not its estimate, as the first release did."""

    def held(table: CrossTable, group: GroupResult) -> GroupResult:
        estimates = group.estimates.copy()
        for target in targets_of(table.question):
            if found := estimates[target.name]:
                estimates[target.name] = replace(
                    found.clipped(*target.bounds), estimate=found.estimate
                )
        return replace(group, estimates=estimates)

    tables = (
        replace(table, groups=tuple(held(table, group) for group in table.groups))
        for table in breakdown.tables
    )
    return replace(breakdown, tables=tuple(tables))
