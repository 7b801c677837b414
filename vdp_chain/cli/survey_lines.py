"""A survey, in lines for a terminal."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from vdp_chain.cli.terminal import table
from vdp_chain.text import moment

if TYPE_CHECKING:
    from vdp_chain.protocol.live_survey import LiveSurvey
    from vdp_chain.protocol.question import Question


def survey_lines(live: LiveSurvey) -> Iterator[str]:
    survey, state, money = live.survey, live.state, live.currency.format
    token = "" if live.currency.is_ether else f" (token {state.token})"
    yield f"Survey {survey.id}: {survey.title}"
    rows = [
        (
            "Status",
            f"{state.status}, with {state.responses:,} of {state.max_responses:,} responses",
        ),
        ("Closes", moment(state.closes_at)),
        ("Issuer", f"{survey.opening.terms.issuer}, {survey.schema.name}"),
        ("Reward", f"{money(state.reward)}{token}, and {money(state.relayer_fee)} for the relayer"),
        ("In escrow", money(state.escrow_left)),
        (
            "Only for",
            f"people whose {survey.restriction.meaning}" if survey.restriction else "any holder",
        ),
    ]
    if survey.wording and survey.wording.relayer_url:
        rows.append(("Relayer", survey.wording.relayer_url))
    yield from table(rows, "  ")
    yield from question_lines(survey.questions)


def question_lines(questions: Sequence[Question]) -> Iterator[str]:
    for number, question in enumerate(questions, 1):
        repeat = ", the same answer each time" if question.word.same_answer else ""
        yield f"{number}. Really asks: {question.meaning}"
        yield f"   Worded as:   {question.text or '(no wording)'}"
        yield f"   Privacy:     ε = {question.epsilon:.4f} ({question.mechanism.name}{repeat})"
