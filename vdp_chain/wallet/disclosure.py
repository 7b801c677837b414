"""What an observer could learn from a response, in plain words, from the question words alone."""

import math
from collections.abc import Iterator
from decimal import Decimal

from vdp_chain.privacy.estimate import transition_matrix
from vdp_chain.protocol.question import Question
from vdp_chain.protocol.questions import total_epsilon
from vdp_chain.protocol.survey import Survey
from vdp_chain.text import duration, printable, quoted

#: Said always, since a credential's dates are only the issuer's word.
_LINK_BY_TIME = (
    "The issuer knows when you enrolled or refreshed, so it can link you to a response that "
    "follows within minutes."
)
_ANOTHER_DAY = "To hide it, answer on another day."
#: For when no survey is in view.
TIMING = f"{_LINK_BY_TIME} A survey's review says whether batches hide that."
#: A batch that gathers for fewer seconds than this is still within minutes.
HIDING_WAIT = 600


def timing(survey: Survey) -> str:
    """From the survey alone, as no relayer is contacted before the holder agrees."""
    wait = survey.batch_wait or 0
    if wait < HIDING_WAIT:
        return (
            f"{_LINK_BY_TIME} A relayer that holds responses, shuffles them and isn't the issuer "
            f"would hide that, but this survey asks for {'too short a' if wait else 'no'} wait. "
            f"{_ANOTHER_DAY}"
        )
    return (
        f"{_LINK_BY_TIME} This survey asks relayers to hold responses for up to {duration(wait)} "
        "and shuffle them, so you are paid later. That hides yours among its batch, unless the "
        "issuer runs the relayer. A batch is small if few answer, or near the survey's end."
    )


def unhidden_warning(cause: str) -> str:
    return f"{cause}, so the issuer could link you by when you answered. {_ANOTHER_DAY}"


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
    yield timing(survey)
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
