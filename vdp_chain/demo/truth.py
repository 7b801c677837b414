"""The true answers, which only a demo can know."""

import math
from collections.abc import Sequence

from vdp_chain.protocol.question import Question
from vdp_chain.results.figures import QUARTILE_NAMES
from vdp_chain.roster.reader import Person

#: For each question, the true "mean" and quartiles, or the true share of each label. None with no respondents.
Truth = dict[str, float | None]


def truth_of(question: Question, respondents: Sequence[Person]) -> Truth:
    """What the estimates aim at: clamped values, each standing for its bucket's midpoint."""
    bucketing = question.word.bucketing
    buckets = [bucketing.bucket_of(person.codes[bucketing.attribute]) for person in respondents]
    shares = [buckets.count(bucket) / max(len(buckets), 1) for bucket in range(bucketing.buckets)]
    if question.kind == "number":
        truth = {
            "mean": sum(share * value for share, value in zip(shares, question.values, strict=True))
        }
        values = sorted(question.values[bucket] for bucket in buckets if bucket is not None)
        for quarters, name in enumerate(QUARTILE_NAMES, 1):
            truth[name] = values[math.ceil(quarters * len(values) / 4) - 1] if values else 0
    else:
        truth = dict(zip(question.labels, shares, strict=True))
    return {name: value if respondents else None for name, value in truth.items()}
