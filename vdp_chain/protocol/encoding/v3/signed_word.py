"""A sealed survey's signed word. contracts/v3/SignedWord.sol accepts the same ones."""

from dataclasses import dataclass
from typing import Self

from vdp_chain.crypto.field import pack, unpack
from vdp_chain.protocol.questions.question_word import Bucketing

# question, group, range, missing bucket; attribute, buckets, lower, step
_WIDTHS = (1, 1, 1, 1, 4, 8, 32, 32)


@dataclass(frozen=True)
class SignedWord:
    """How one attribute is read: as a slot's value, as a label for the trustees, or as both."""

    bucketing: Bucketing
    is_question: bool
    is_group: bool

    def __post_init__(self) -> None:
        if not self.is_question and not (self.is_group and self.bucketing.missing_bucket):
            raise ValueError("expected a question, or a group with a bucket for a missing value")

    def pack(self) -> int:
        """Give the word as a field element."""
        read = self.bucketing
        flags = (self.is_question, self.is_group, read.is_range, read.missing_bucket)
        return pack((*flags, read.attribute, read.buckets, read.lower, read.step), _WIDTHS)

    @classmethod
    def unpack(cls, word: int) -> Self:
        """Read a word, or raise ValueError if it is invalid or unused."""
        fields = unpack(word, _WIDTHS)
        is_question, is_group, is_range, missing_bucket = map(bool, fields[:4])
        attribute, buckets, lower, step = fields[4:]
        bucketing = Bucketing(attribute, buckets, lower, step, is_range, missing_bucket)
        return cls(bucketing, is_question, is_group)
