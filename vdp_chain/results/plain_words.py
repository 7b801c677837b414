"""What an ε means, for people who have never met one."""

import math
from decimal import Decimal

from vdp_chain.privacy.estimate import transition_matrix
from vdp_chain.protocol.questions import AnyQuestion
from vdp_chain.results.targets import skipping_of

# Beyond this the bound says nothing that a reader could use.
_MEANINGLESS = 10


def explain_epsilon(epsilon: Decimal) -> str:
    if epsilon > _MEANINGLESS:
        return "That is so high that the noise alone promises almost no privacy."
    ratio = math.exp(epsilon)
    # Both are upper bounds, so both are rounded up. The margin absorbs ε's own rounding.
    times = math.ceil(100 * ratio - 1e-4) / 100 if ratio < 10 else math.ceil(ratio)
    certainty = math.ceil(1000 * ratio / (1 + ratio) - 1e-4) / 10
    sure = f"at most {certainty:g}% sure" if certainty < 100 else "all but certain, at worst"
    return (
        f"What a person sent is at most {times:,g} times as likely under one truth as under any "
        f"other. Someone torn 50:50 between two guesses about them could become {sure}."
    )


def explain_noise(question: AnyQuestion) -> str:
    can_skip = question.source == "self-reported" and skipping_of(question) is not None
    return _what_was_sent(question) + " Skipping it got noise too." * can_skip


def _what_was_sent(question: AnyQuestion) -> str:
    mechanism = question.mechanism
    if question.kind == "number" or mechanism.answer_count != mechanism.buckets:
        return "Each wallet sent a random value, likelier near the true one than far from it."
    truthful = transition_matrix(mechanism)[0, 0]
    if question.kind == "multiple":
        return f"For each option, a wallet sent the true yes or no with a chance of {truthful:.1%}."
    return f"Each wallet sent the true answer with a chance of {truthful:.1%}, or else another."
