"""The question word: all that the circuit knows of a question, in one field element."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from vdp_chain.crypto.field import pack, unpack
from vdp_chain.privacy.mechanisms import COIN_BITS, Laplace, Mechanism, Window
from vdp_chain.protocol.identity.attributes import MISSING

QUESTION_SLOTS = 4

_PARAMETERS = 7
# window, laplace, range, missing bucket, same answer; attribute, buckets, lower, step; parameters
_WIDTHS = (1, 1, 1, 1, 1, 4, 8, 32, 32, *[COIN_BITS] * _PARAMETERS)


@dataclass(frozen=True)
class Bucketing:
    """How an attribute's code becomes a bucket.

    A range has two buckets: 1 for lower <= code < lower + step, and 0 for the rest. Otherwise the
    buckets are runs of `step` codes from `lower`, and the outer two take in all that lies beyond.
    With `missing_bucket`, one more bucket follows, for "not stated".
    """

    attribute: int
    buckets: int
    lower: int
    step: int
    is_range: bool = False
    missing_bucket: bool = False

    def __post_init__(self) -> None:
        if not (0 <= self.lower < MISSING and 1 <= self.step <= MISSING):
            raise ValueError(f"expected a real code and a step of 1 or more, got {self}")
        if self.value_buckets < 2:
            raise ValueError(f"expected at least two buckets of values, got {self}")
        if self.is_range and (self.value_buckets != 2 or self.lower + self.step > MISSING):
            raise ValueError(f"expected two buckets and a range of real codes, got {self}")

    @property
    def value_buckets(self) -> int:
        """How many buckets stand for values, which leaves out "not stated"."""
        return self.buckets - self.missing_bucket

    def bucket_in(self, codes: Sequence[int]) -> int:
        """Give the bucket of someone with these attributes, or raise ValueError if they have none."""
        bucket = self.bucket_of(codes[self.attribute])
        if bucket is None:
            raise ValueError("a value that the survey asks for is missing")
        return bucket

    def bucket_of(self, code: int) -> int | None:
        """Give a code's bucket, or None for a missing value with none, whose holder can't answer."""
        if code == MISSING:
            return self.buckets - 1 if self.missing_bucket else None
        if self.is_range:
            return int(self.lower <= code < self.lower + self.step)
        return min(max(code - self.lower, 0) // self.step, self.value_buckets - 1)


@dataclass(frozen=True)
class QuestionWord:
    """A signed question's parameters, as the circuit takes them.

    Only a valid word can be made. contracts/libraries/Question.sol accepts the same ones.
    """

    bucketing: Bucketing
    mechanism: Mechanism
    same_answer: bool = False

    def __post_init__(self) -> None:
        if self.mechanism.buckets != self.bucketing.buckets:
            raise ValueError(
                f"expected {self.bucketing.buckets} buckets, got {self.mechanism.buckets}"
            )
        plain = isinstance(self.mechanism, Window) and self.mechanism.width == 1
        if self.bucketing.missing_bucket and not plain:
            raise ValueError('a bucket for "not stated" needs a window of width 1')

    def pack(self) -> int:
        """Give the word as its one field element."""
        bucketing, mechanism = self.bucketing, self.mechanism
        is_window = isinstance(mechanism, Window)
        parameters = (
            (mechanism.threshold, mechanism.width)
            if isinstance(mechanism, Window)
            else mechanism.thresholds
        )
        flags = (
            is_window,
            not is_window,
            bucketing.is_range,
            bucketing.missing_bucket,
            self.same_answer,
        )
        numbers = (bucketing.attribute, bucketing.buckets, bucketing.lower, bucketing.step)
        return pack(
            (*flags, *numbers, *parameters, *[0] * (_PARAMETERS - len(parameters))), _WIDTHS
        )

    @classmethod
    def unpack(cls, word: int) -> Self:
        """Read a field element. Raises ValueError for an invalid word, and for an unused slot's."""
        fields = unpack(word, _WIDTHS)
        is_window, _, is_range, missing_bucket, same_answer = map(bool, fields[:5])
        attribute, buckets, lower, step, *parameters = fields[5:]
        mechanism = (
            Window(buckets, width=parameters[1], threshold=parameters[0])
            if is_window
            else Laplace(tuple(parameters[: buckets.bit_length() - 1]))
        )
        bucketing = Bucketing(attribute, buckets, lower, step, is_range, missing_bucket)
        question = cls(bucketing, mechanism, same_answer)
        # Catches every bit that the fields above didn't use.
        if question.pack() != word:
            raise ValueError("expected one mechanism, and unused parameters to be zero")
        return question
