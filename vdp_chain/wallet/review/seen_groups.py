"""What a sealed survey's trustees see of a holder exactly: the bucket of each word that is a group.

It is read from the words, since a word can be finer than the groups that the tables name.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date

from vdp_chain.protocol.identity.attributes import MISSING, Attribute, YesNoAttribute
from vdp_chain.protocol.questions.question_word import Bucketing
from vdp_chain.protocol.questions.ranges import describe_range
from vdp_chain.protocol.questions.specs import NOT_STATED
from vdp_chain.protocol.survey.survey import Survey
from vdp_chain.text import printable, quoted


@dataclass(frozen=True)
class SeenGroup:
    """One attribute of which the trustees see the holder's group, with no noise."""

    attribute: str
    #: How many groups they can tell apart.
    buckets: int
    #: Whether the same word is also a signed question.
    is_question: bool
    #: The holder's own group. It is None without a credential that has one.
    own: str | None = field(repr=False)

    @property
    def phrase(self) -> str:
        """What they see, in words that can follow "they see"."""
        if self.own is None:
            return f"which of {self.buckets:,} groups your {quoted(self.attribute)} is in"
        return f"that your {quoted(self.attribute)} is {printable(self.own)}"


def seen_groups(survey: Survey, codes: Sequence[int] | None) -> tuple[SeenGroup, ...]:
    """List what the trustees would see of someone with these signed values, if they are known."""
    words = survey.asked.seal.groups if survey.asked.seal else {}
    as_of, found = survey.wording.as_of if survey.wording else None, []
    for place, word in words.items():
        name, attribute = survey.schema.at(word.attribute)
        bucket = None if codes is None else word.bucket_of(codes[word.attribute])
        own = None if bucket is None else _values_in(bucket, word, attribute, as_of)
        found.append(SeenGroup(name, word.buckets, place < len(survey.asked.words), own))
    return tuple(found)


def _values_in(bucket: int, word: Bucketing, attribute: Attribute, as_of: date | None) -> str:
    if bucket == word.value_buckets:
        return NOT_STATED
    if word.is_range:
        inside = describe_range(attribute, word.lower, word.lower + word.step - 1, as_of)
        if bucket:
            return inside
        if isinstance(attribute, YesNoAttribute):
            return " or ".join(
                x for code, x in enumerate(attribute.options) if not word.bucket_of(code)
            )
        return f"anything but {inside}"
    # The outer two buckets take in all that lies beyond them.
    start = word.lower + bucket * word.step
    end = MISSING if bucket == word.value_buckets - 1 else start + word.step
    return describe_range(attribute, start if bucket else 0, end - 1, as_of)
