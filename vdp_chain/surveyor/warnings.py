"""What a surveyor should know before spending money."""

from collections.abc import Iterator, Sequence

from vdp_chain.protocol.defaults import BUDGET, LEAST_CROWD, QUESTION_LIMIT
from vdp_chain.protocol.question import Question
from vdp_chain.text import counted, quoted


def survey_warnings(questions: Sequence[Question], max_responses: int, crowd: int) -> Iterator[str]:
    published = f"The issuer has published {counted(crowd, 'valid credential')}"
    if crowd < LEAST_CROWD:
        yield f"{published}, and by default wallets refuse a crowd below {LEAST_CROWD}."
    if crowd < max_responses:
        yield f"{published}, so the survey can't fill. The rest is refunded after it closes."
    for question in questions:
        if question.epsilon > QUESTION_LIMIT:
            yield (
                f"Question {quoted(question.id)} has ε = {question.epsilon:.2f}, and by default "
                f"wallets refuse one above {QUESTION_LIMIT}."
            )
    if sum(question.epsilon for question in questions) > BUDGET:
        yield f"The questions together exceed a wallet's default budget of ε = {BUDGET}."
