"""How finely one question may be asked, which is less in a sealed survey than in a public one."""

from typing import NamedTuple

from vdp_chain.privacy.mechanisms import MAX_BUCKETS


class AnswerLimits(NamedTuple):
    """The bounds on one slot."""

    #: A number with no step gets at most this many values.
    usual_values: int
    #: How many different noisy answers a slot may have.
    most_answers: int


PUBLIC_LIMITS = AnswerLimits(MAX_BUCKETS, 2 * MAX_BUCKETS - 1)
#: The usual number of values leaves room for the best window.
SEALED_LIMITS = AnswerLimits(48, 64)
