"""Turns what a surveyor wrote into the words that the contract and the circuit take."""

import math
from collections.abc import Sequence
from datetime import date
from decimal import Decimal

from vdp_chain.errors import VdpError
from vdp_chain.privacy.calibration import laplace_for, window_for
from vdp_chain.privacy.mechanisms import MAX_BUCKETS, TWO_COINS, Mechanism
from vdp_chain.protocol.encoding.scope import Eligibility
from vdp_chain.protocol.identity.attributes import (
    MISSING,
    YEAR,
    Attribute,
    ChoiceAttribute,
    DateAttribute,
    NumberAttribute,
    Written,
    YesNoAttribute,
    as_number,
    date_code,
)
from vdp_chain.protocol.identity.schema import Schema
from vdp_chain.protocol.questions.answer_limits import PUBLIC_LIMITS, AnswerLimits
from vdp_chain.protocol.questions.asked import Asked, Seal
from vdp_chain.protocol.questions.question_word import Bucketing, QuestionWord
from vdp_chain.protocol.questions.reported_slots import compile_slots
from vdp_chain.protocol.questions.slot import Slot
from vdp_chain.protocol.questions.specs import QuestionSpec, RangeSpec
from vdp_chain.protocol.sealing.compiler import group_words, part_sizes
from vdp_chain.protocol.survey.wording import Wording
from vdp_chain.text import quoted

OLDEST_BY_DEFAULT = 127
_MOST_YEARS = 1000


def compile_survey(wording: Wording, schema: Schema) -> Asked:
    """Compile a wording against a schema, or raise `invalid-survey` and name the faulty part."""
    place, limits = "eligibility", wording.limits
    words: dict[str, QuestionWord] = {}
    slots: dict[str, list[Slot]] = {}
    try:
        ranges = compile_ranges(wording, schema)
        for spec in wording.questions:
            place = f"question {quoted(spec.name)}"
            if isinstance(spec, QuestionSpec):
                words[spec.name] = compile_word(spec, schema, wording.as_of, limits)
            else:
                slots[spec.name] = compile_slots(spec, limits)
        place, seal = "[sealed]", None
        if wording.sealed is not None:
            signed = [word.bucketing for word in words.values()]
            questions: list[tuple[str, Sequence[Mechanism]]] = [
                *((name, [word.mechanism]) for name, word in words.items()),
                *((name, [slot.window for slot in own]) for name, own in slots.items()),
            ]
            groups = group_words(wording.sealed.by, signed, schema, wording.as_of)
            seal = Seal(groups, part_sizes(questions))
    except ValueError as error:
        raise VdpError("invalid-survey", f"In the survey's {place}: {error}") from None
    reported = tuple(slot for own in slots.values() for slot in own)
    return Asked(ranges, tuple(words.values()), reported, seal)


def compile_ranges(wording: Wording, schema: Schema) -> tuple[Eligibility, ...]:
    """Turn a wording's eligibility into ranges of codes. Raises ValueError for an empty one."""
    ranges = []
    for spec in wording.ranges:
        if not spec.has_bounds:
            raise ValueError("give at_least, at_most or is.")
        index = schema.index_of(spec.attribute)
        ranges.append(Eligibility(index, *_code_range(spec, schema.at(index)[1], wording.as_of)))
    return tuple(ranges)


def compile_bucketing(
    spec: QuestionSpec, schema: Schema, as_of: date | None, limits: AnswerLimits = PUBLIC_LIMITS
) -> Bucketing:
    """Work out how a signed question puts codes in buckets. Raises ValueError if it can't."""
    index = schema.index_of(spec.attribute)
    attribute = schema.at(index)[1]
    missing = spec.missing == "bucket"

    if isinstance(attribute, NumberAttribute | DateAttribute) and not spec.has_bounds:
        if missing:
            raise ValueError('missing = "bucket" is only for yes/no and choice questions.')
        if isinstance(attribute, DateAttribute):
            return _ages(spec, index, as_of, limits)
        return _numbers(spec, index, attribute, limits)

    if (spec.min, spec.max, spec.step, spec.mechanism) != (None, None, None, "window"):
        raise ValueError("min, max, step and mechanism are only for number questions.")
    if isinstance(attribute, ChoiceAttribute) and not spec.has_bounds:
        buckets = len(attribute.options) + missing
        if buckets > MAX_BUCKETS:
            raise ValueError(f"it has {buckets} possible answers, and the most is {MAX_BUCKETS}.")
        return Bucketing(index, buckets, lower=0, step=1, missing_bucket=missing)

    lower, upper = _code_range(spec, attribute, as_of) if spec.has_bounds else (1, 1)
    if lower == 0 and upper >= attribute.last_code:
        raise ValueError("every value lies within its bounds, so everyone would answer yes.")
    return Bucketing(
        index, 2 + missing, lower, upper - lower + 1, is_range=True, missing_bucket=missing
    )


def compile_word(
    spec: QuestionSpec, schema: Schema, as_of: date | None, limits: AnswerLimits = PUBLIC_LIMITS
) -> QuestionWord:
    """Compile one signed question. Raises ValueError if it can't be asked."""
    bucketing = compile_bucketing(spec, schema, as_of, limits)
    mechanism = _mechanism(spec, bucketing, schema.at(bucketing.attribute)[1], limits)
    return QuestionWord(bucketing, mechanism, spec.repeat == "same-answer")


def _mechanism(
    spec: QuestionSpec, bucketing: Bucketing, attribute: Attribute, limits: AnswerLimits
) -> Mechanism:
    if spec.epsilon is None:
        if bucketing.is_range and bucketing.buckets == 2:
            return TWO_COINS
        if bucketing.is_range:
            # A third bucket, at the two coins' epsilon.
            return window_for(bucketing.buckets, TWO_COINS.epsilon, width=1)
        raise ValueError("epsilon is required, except for a yes/no question.")
    if spec.mechanism == "laplace":
        return laplace_for(bucketing.buckets, spec.epsilon)
    is_number = not bucketing.is_range and not isinstance(attribute, ChoiceAttribute)
    return window_for(
        bucketing.buckets, spec.epsilon, None if is_number else 1, limits.most_answers
    )


def _numbers(
    spec: QuestionSpec, index: int, attribute: NumberAttribute, limits: AnswerLimits
) -> Bucketing:
    least = attribute.min if spec.min is None else spec.min
    most = attribute.max if spec.max is None else spec.max
    if least < attribute.min or most > attribute.max:
        raise ValueError(
            f"min and max must lie within the schema's {attribute.min} to {attribute.max}."
        )
    step, buckets = _grid(spec, least, most, attribute.unit, limits)
    return Bucketing(index, buckets, int(attribute.position(least)), step)


def _ages(spec: QuestionSpec, index: int, as_of: date | None, limits: AnswerLimits) -> Bucketing:
    youngest = Decimal(0) if spec.min is None else spec.min
    oldest = Decimal(OLDEST_BY_DEFAULT) if spec.max is None else spec.max
    if youngest < 0 or oldest > _MOST_YEARS:
        raise ValueError(f"min and max are in completed years, from 0 to {_MOST_YEARS}.")
    step, buckets = _grid(spec, youngest, oldest, Decimal(1), limits)
    # Dates rise as ages fall, so the first bucket is the oldest.
    lower = _last_date_at_age(int(youngest) + buckets * step, as_of) + 1
    return Bucketing(index, buckets, lower, step * YEAR)


def _grid(
    spec: QuestionSpec, least: Decimal, most: Decimal, unit: Decimal, limits: AnswerLimits
) -> tuple[int, int]:
    """Choose a number question's step, in units, and its number of buckets."""
    if least >= most:
        raise ValueError("min must be below max.")
    if least % unit or most % unit or (spec.step or unit) % unit:
        raise ValueError(f"min, max and step must be multiples of {unit:f}.")
    values = int((most - least) / unit) + 1
    most_buckets = min(MAX_BUCKETS, limits.most_answers)
    finest = math.ceil(values / most_buckets)
    step = math.ceil(values / limits.usual_values) if spec.step is None else int(spec.step / unit)
    if step < finest:
        raise ValueError(
            f"that is over {most_buckets} buckets. Use a step of {finest * unit:f} or more."
        )
    if step >= values:
        raise ValueError("step leaves only one bucket. Make it smaller.")
    buckets = math.ceil(values / step)
    # Algorithm 2 needs a power of two. The results count the extra buckets as `max`.
    return step, 1 << (buckets - 1).bit_length() if spec.mechanism == "laplace" else buckets


def _code_range(spec: RangeSpec, attribute: Attribute, as_of: date | None) -> tuple[int, int]:
    lower, upper = 0, MISSING - 1
    bounds = (
        (spec.at_least, True),
        (spec.at_most, False),
        (spec.equals, True),
        (spec.equals, False),
    )
    for written, is_least in bounds:
        if written is not None:
            code, is_lower = _bound(written, is_least, attribute, as_of)
            lower, upper = (max(lower, code), upper) if is_lower else (lower, min(upper, code))
    if lower > min(upper, attribute.last_code):
        raise ValueError("no value lies within its bounds.")
    return lower, upper


def _bound(
    written: Written, is_least: bool, attribute: Attribute, as_of: date | None
) -> tuple[int, bool]:
    """The code at a bound, and whether it bounds the codes from below."""
    if isinstance(attribute, YesNoAttribute | ChoiceAttribute):
        return attribute.encode(written), is_least
    if isinstance(attribute, NumberAttribute):
        position = attribute.position(as_number(written))
        return (math.ceil(position) if is_least else math.floor(position)), is_least
    if isinstance(written, date) or str(written).count("-") == 2:
        return attribute.encode(written), is_least

    years = as_number(written)
    if years % 1 or not 0 <= years <= _MOST_YEARS:
        raise ValueError(f"{quoted(written)} is neither a date nor a number of completed years.")
    if is_least:
        return _last_date_at_age(int(years), as_of), False
    return _last_date_at_age(int(years) + 1, as_of) + 1, True


def _last_date_at_age(years: int, as_of: date | None) -> int:
    """The code of the latest date from which `years` years are complete on `as_of`."""
    if as_of is None or as_of.year <= years:
        raise ValueError(f"as_of must be a date at least {years} years into the calendar.")
    return date_code(as_of) - years * YEAR
