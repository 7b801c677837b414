"""What an observer could learn from a response, in plain words, from the question words alone."""

import math
from collections.abc import Iterator
from decimal import Decimal

from vdp_chain.privacy.estimate import transition_matrix
from vdp_chain.protocol.question import Question
from vdp_chain.protocol.questions import total_epsilon
from vdp_chain.protocol.survey import Survey
from vdp_chain.text import printable, quoted

#: Said always: a credential's dates are the issuer's word, and no relayer can show how it batches.
TIMING = (
    "The issuer knows when you enrolled, so it can link you to a response that follows within "
    "minutes. A relayer hides that only if it holds responses, shuffles them, and isn't the issuer. "
    "This wallet can't tell that any does, so to hide it, answer on another day."
)


def disclosures(survey: Survey) -> Iterator[str]:
    signed = survey.signed
    for number, question in enumerate(survey.questions, 1):
        if isinstance(question, Question):
            yield (
                f"From answer {number}, about {quoted(question.attribute_name)}: {_noise(question)} "
                f"Someone torn 50:50 between two values could become {_certainty(question.epsilon)}."
            )
    if len(signed) > 1:
        together = total_epsilon(signed)
        yield (
            f"From the {'signed ' if survey.reported else ''}answers together (ε = {together:.2f}): "
            "they are published side by side, so someone torn 50:50 between two whole sets of "
            f"values could become {_certainty(together)}."
        )
    if survey.reported:
        yield from _of_own_answers(survey)
    yield f"For certain: that whoever answered {_certainties(survey)}."
    if signed:
        yield (
            "Someone who knows everyone's values, as the issuer does, can guess from the answers "
            "whose they are. The smaller the crowd and the higher the ε, the better the guess."
        )
    yield TIMING
    yield (
        "The response doesn't name you or your credential, but it is public for good. Your IP "
        "address, its timing, the account that sends it or where its reward goes could tie it to you."
    )


def _of_own_answers(survey: Survey) -> Iterator[str]:
    highest = max(question.epsilon for question in survey.reported)
    yield (
        "From any one of your own answers: it has noise, so you can deny it, and nothing shows "
        f"whether you skipped it. Someone torn 50:50 could become {_certainty(highest)}."
    )
    yield (
        f"From your own answers together (ε = {total_epsilon(survey.reported):.2f}): related "
        "answers add up. A long response as a whole is protected by having no name on it, and not "
        "by its ε. Someone who knows much about you may recognise it."
    )
    yield (
        "Whoever can open this wallet, or any backup of it, can work out your noise, and from that "
        "most of your true answers, at any later time."
    )


def _noise(question: Question) -> str:
    mechanism = question.mechanism
    truthful = transition_matrix(mechanism).diagonal().max()
    if question.kind == "number" or mechanism.answer_count != mechanism.buckets:
        sent = "it is a random number whose chances depend on yours"
    else:
        sent = f"it is the truth {_percent(truthful)} of the time, and nobody can tell when"
    again = ", and is the same in every survey that asks it" if question.word.same_answer else ""
    return f"{sent}{again}."


def _certainty(epsilon: Decimal) -> str:
    chance = 1 / (1 + math.exp(-epsilon))
    return "all but certain" if chance > 0.999 else f"at most {_percent(chance)} sure"


def _percent(chance: float) -> str:
    # Rounded up, as it bounds a loss of privacy. The margin absorbs epsilon's own rounding.
    return f"{math.ceil(1000 * chance - 1e-4) / 10:g}%"


def _certainties(survey: Survey) -> str:
    facts = [f"has a credential from issuer {survey.opening.terms.issuer}"]
    if survey.restriction is not None:
        facts.append(f"is someone whose {printable(survey.restriction.meaning)}")
    stated = dict.fromkeys(
        quoted(question.attribute_name)
        for question in survey.signed
        if question.attribute.optional and not question.word.bucketing.missing_bucket
    )
    if stated:
        facts.append(f"has stated {' and '.join(stated)}")
    return ", and ".join(facts)
