"""Reads a survey that hasn't been opened yet, as holders will read it."""

from vdp_chain.protocol.identity.schema import Schema
from vdp_chain.protocol.questions.asked import Asked
from vdp_chain.protocol.questions.grouping import check_groups
from vdp_chain.protocol.questions.reading import AnyQuestion, questions_of
from vdp_chain.protocol.survey.compiler import compile_survey
from vdp_chain.protocol.survey.wording import Wording


def read_questions(wording: Wording, schema: Schema) -> tuple[Asked, tuple[AnyQuestion, ...]]:
    """Compile a survey, and read it back as holders will. Raises unless it could be opened."""
    wording.published()
    asked = compile_survey(wording, schema)
    questions = questions_of(asked, schema, wording)
    check_groups(questions)
    return asked, questions
